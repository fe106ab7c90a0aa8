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
        ("x / y < 0.5", [1, 3]),
        ("1 / x < 100", [3]),
        ("x % 0.1 = 0", []),
        ("a + 1 > a", []),
        ("ABS(-a - 1) > 0", []),
        ("FLOOR((x + 0.7) * 10) = 8", [2, 3]),
        ("m / 1.1 = 1", [2, 3]),
        ("a > 0 IS TRUE", [2]),
        ("d + INTERVAL '31536000 seconds' > end", [3]),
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


def failing_rows(rule, types, **cells):
    columns = {name: {"type": kind} if kind else {} for name, kind in zip(cells, types, strict=True)}
    schema = dataval.parse_schema(json.dumps({"schema": columns, "rules": [rule]}))
    return dataval.validate(pl.DataFrame(cells), schema).failures()["row"].to_list()


@pytest.mark.parametrize(
    ("rule", "failing"),
    [
        ({"check": "v / z > 0"}, [2]),
        ({"check": "v % z IS NULL"}, [1, 2]),
        ({"check": "NOT (v / z < 0)"}, [2]),
        ({"check": "GREATEST(v / z, 1) > 0"}, [2]),
        ({"check": "COALESCE(v / z, 1) > 0"}, [2]),
        ({"check": "COALESCE(z, v / z) >= 0"}, []),
        ({"check": "CASE WHEN z = 0 THEN 1 ELSE v / z END > 0"}, []),
        ({"check": "CASE WHEN v / z > 0 THEN TRUE ELSE TRUE END"}, [2]),
        ({"check": "COALESCE(v / NULLIF(z, 0), 1) > 0"}, []),
        ({"check": "z = 0 OR v / z > 0"}, []),
        ({"check": "v / z > 0 OR z = 0"}, []),
        ({"check": "NOT (v / z < 0 AND z <> 0)"}, []),
        ({"check": "z = 1 OR v / z > 0"}, [2]),
        ({"check": "z IN (v / z, 0)"}, []),
        ({"check": "SQRT(z - 1) >= 0"}, [2, 3]),
        ({"check": "POWER(z, -1) > 0"}, [2, 3]),
        ({"check": "POWER(v, 500) > 0"}, [2]),
        ({"check": "v * 4e307 > 0"}, [2]),
        ({"check": f"v * {2 * 10**37} > 0"}, [2]),
        ({"check": "v / (z * 1e-1 + 1e-1 - 3e-1) <> 0"}, [1]),
        ({"check": "SUBSTRING('abc', 1, z - 1) <> 'x'"}, [2, 3]),
        ({"check": "LEFT('abc', v * 9223372036854775807) = 'abc'"}, []),
        ({"when": "z <> 0", "check": "v / z > 0"}, []),
        ({"when": "v / z > 0", "check": "v > 0"}, [2]),
    ],
)
def test_only_a_row_that_cannot_be_calculated_fails(rule, failing):
    assert failing_rows(rule, ["integer"] * 2, v=[4, 5, None, 1], z=[2, 0, 0, None]) == failing


@pytest.mark.parametrize(
    ("check", "failing"),
    [
        ("d + n > d", [2, 3]),
        ("YEAR(d - n) < 9999", [2, 3]),
        ("d + n > TIMESTAMP '2000-01-01 00:00:00'", [2, 3]),
        ("d + INTERVAL '1 year' > d", []),
        ("d + INTERVAL '999999 years' > d", [1, 2, 3]),
        ("n = 4 OR d - INTERVAL '999999999999 weeks' < d", [2, 3]),
        ("t + INTERVAL '500 years' > t AND t < '9999-12-31'", []),
    ],
)
def test_a_date_beyond_the_calendar_fails_its_row(check, failing):
    days, nanoseconds = ["2024-01-01", "9999-12-31", "2024-01-01"], ["2024-01-01 00:00:00.000000001"] * 3
    cells = {"d": days, "n": [4, 999_999_999, 2**63 - 1], "t": nanoseconds}
    assert failing_rows({"check": check}, ["date", "integer", "datetime"], **cells) == failing


@pytest.mark.parametrize(
    "check", ["m * m >= 0", "m + 99999999999999999999 > 0", "m % 99999999999999999999 = m"]
)
def test_a_long_decimal_does_not_make_other_rows_overflow(check):
    assert failing_rows({"check": check}, ["decimal"], m=["1.5", "0." + "3" * 30, "20"]) == [2]


@pytest.mark.parametrize(
    "check",
    [
        *("a < b", "a >= '5'", "a BETWEEN s AND s", "s BETWEEN a AND s", "a + b = 1", "-a = 1", "a = 5"),
        *("GREATEST(a, b) = s", "COALESCE(a, '0') < s", "(NULLIF(a, '')) < s", "IF(s = '', s, a) < s"),
    ],
)
def test_order_and_arithmetic_ask_for_a_type(check):
    with pytest.raises(dataval.SchemaError, match="'a' has no type"):
        failing_rows({"check": check}, [None, None, "string"], a=[100], b=[20], s=["x"])


def test_a_column_without_a_type_is_matched_as_text():
    check = "a <> b AND a IN ('100') AND LEFT(a, 1) < '2' AND a LIKE '1%'"
    assert failing_rows({"check": check}, [None, None], a=[100, 20], b=[20, 20]) == [2]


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
        ("a > VARIANCE(a)", "Across rows there are"),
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
