import json

import polars as pl
import pytest

import dataval
from dataval.rules.expressions.clauses import TESTS, Clause, as_sql, from_sql

TYPES = {"a": "integer", "x": "float", "y": "float", "m": "decimal", "s": "string", "b": "boolean"}
TYPES |= {"d": "date", "end": "date", "t": "datetime", "h": "time", "odd name": "string"}
ROWS = pl.DataFrame(
    {
        "a": ["5", "-3", "9223372036854775807"],
        "x": ["0.1", "1000.1", "0"],
        "y": ["0.2", "-1000", "0"],
        "m": ["1.10", "2.255", "3"],
        "s": ["a.b", "Cd", None],
        "b": ["y", "n", None],
        "d": ["2024-01-01", "2024-01-31", "2024-02-29"],
        "end": ["2024-01-03", "2024-03-01", "2025-02-28"],
        "t": ["2024-01-01 10:00", "2024-02-01", "2024-02-29"],
        "h": ["10:00", "12:00", "13:00"],
        "odd name": ["it's", "x", "x"],
    }
)


def schema_with(check):
    columns = {name: {"type": column_type} for name, column_type in TYPES.items()}
    return dataval.parse_schema(json.dumps({"schema": columns, "rules": [{"check": check}]}))


@pytest.mark.parametrize(
    ("check", "failing"),
    [
        ("end - d <= 3", [2, 3]),
        ("end - d <= INTERVAL '3 days'", [2, 3]),
        ("end >= d + 30", [1]),
        ("end = d + INTERVAL '1 year'", [1, 2]),
        ("t - d < INTERVAL '12 hours'", [2]),
        ("d > '2024-01-01'", [1]),
        ("d >= DATE '2024-01-31' AND d <= CURRENT_DATE", [1]),
        ("CAST(t AS DATE) = d", [2]),
        ("h < '12:00'", [2, 3]),
        ("YEAR(end) = 2024 AND EXTRACT(month FROM d) = 1 AND DAY(d) > MONTH(d)", [1, 3]),
        ("x + y = 0.3", [2, 3]),
        ("x + y <= 0.1", [1]),
        ("x / y < 0.5", [1]),
        ("1 / x < 100", [3]),
        ("x % 0.1 = 0", []),
        ("a + 1 > a", []),
        ("a / 2 = 2.5", [2, 3]),
        ("a % 2 = 1", [2]),
        ("-a < -3", [2]),
        ("m * m = 1.21", [2, 3]),
        ("m * 2 > 2.2", [1]),
        ("ROUND(m, 2) = 2.26", [1, 3]),
        ("ROUND(x + 0.905, 2) = 1.01", [2, 3]),
        ("ABS(y) > SQRT(POWER(x, 2)) OR FLOOR(x) = CEIL(x)", [2]),
        ("GREATEST(x, y) > LEAST(x, y)", [3]),
        ("a NOT BETWEEN -3 AND 4", [2]),
        ("A IN (5, 6)", [2, 3]),
        ("s NOT IN ('Cd')", [2]),
        ("s LIKE 'a.%'", [2]),
        ("s LIKE 'C.'", [1, 2]),
        ("s NOT ILIKE 'c_'", [2]),
        ("s IS DISTINCT FROM 'Cd'", [2]),
        ("COALESCE(NULLIF(s, 'Cd'), 'z') = 'z'", [1]),
        ("LENGTH(TRIM(s || ' ')) = 2", [1]),
        ("UPPER(LEFT(s, 1)) = SUBSTRING(s, 1, 1) AND LOWER(RIGHT(s, 1)) = 'd'", [1]),
        ("STARTS_WITH(s, 'a') AND ENDS_WITH(CONCAT(s, '!'), '!') AND CONTAINS(s, '.')", [2]),
        ("REGEXP_LIKE(s, '^[A-Z]')", [1]),
        ("NOT b", [1]),
        ("b IS TRUE", [2, 3]),
        ("CASE WHEN a > 3 THEN x ELSE y END > 0", [2, 3]),
        ("CASE s WHEN 'Cd' THEN FALSE ELSE TRUE END", [2]),
        ("\"odd name\" = 'it''s'", [2, 3]),
    ],
)
def test_an_expression_means_what_it_looks_like(check, failing):
    report = dataval.validate(ROWS, schema_with(check))
    assert report.failures()["row"].to_list() == failing
    assert report.passed == (not failing)


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ("0 < a < 3", "0 < a AND a < 3"),
        ("a > 0 adn", "'adn' is a stray word"),
        ("t - d < 1", "INTERVAL '3 days'"),
        ("d > 2024-01-01", "in quotes, such as '2024-01-31'"),
        ("d > '03/04/2024'", "'2024-01-31'"),
        ("end - d < INTERVAL '1 month'", "add them to a date"),
        ("s = NULL", "IS NULL"),
        ("s NOT IN ('a', NULL)", "IS NULL"),
        ('s = "motor"', "'single quotes'"),
        ("s > 1", "does not go with"),
        ("a", "true or false"),
        ("'a' = 'b'", "names no column"),
        ("a --1\n > 0", "comment"),
        ("a > 0; a < 3", "one condition"),
        ("a > AVG(a)", "`sum` or `mean`"),
        ("a IN (SELECT a FROM read_csv('rows.csv'))", "cannot hold a query"),
        ("read_csv('rows.csv') > 0", "not supported"),
        ("TRIM(LEADING 'a' FROM s) = 'b'", "not supported"),
        ("CAST(s AS INT) = 1", "Give the column its type"),
        ("REGEXP_LIKE(s, '(?=a)')", "look-around"),
        ("s = 'open", "never closed"),
        ("(" * 500 + "a > 1" + ")" * 500, "nested more than 30"),
        (" OR ".join(["a = 1"] * 1000), "Split it"),
    ],
)
def test_anything_else_is_refused_with_the_right_spelling(check, advice):
    with pytest.raises(dataval.SchemaError) as raised:
        schema_with(check)
    assert advice in str(raised.value)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize(
    ("column", "value"), [("a", "-5"), ("odd name", "it's"), ("end", "2024-01-31"), ("b", "true")]
)
def test_a_built_clause_is_valid_and_reads_back(test, column, value):
    clauses = [
        Clause(column, test, () if "NULL" in TESTS[test] else (value,)),
        Clause("x", "is", other_column="y"),
    ]
    sql = as_sql(clauses, TYPES)
    assert schema_with(sql).rules[0].columns(TYPES) == (column, "x", "y")
    assert from_sql(sql, TYPES) == clauses
