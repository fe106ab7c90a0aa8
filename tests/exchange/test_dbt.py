import polars as pl
import pytest
import yaml

from dataval import validate
from dataval.exchange import dbt
from dataval.exchange.form import Definitions, Imported

ROWS = pl.DataFrame(
    {
        "id": ["1", "2", "3", "4"],
        "n": ["1", "2", "2", None],
        "s": ["a", "bb", "a", "c"],
        "day": ["2024-01-01", "2024-01-02", "2024-02-01", "2025-01-01"],
    }
)


def imported(text: str) -> Imported:
    document, into = yaml.load(text, yaml.BaseLoader), Definitions()
    assert dbt.recognises(document)
    dbt.read(document, into)
    return into.imported("models.yml")


def with_test(column: str, test: str) -> Imported:
    if not column:
        return imported(f"models: [{{name: t, columns: [{{name: id}}], data_tests: [{{{test}}}]}}]")
    return imported(f"models: [{{name: t, columns: [{{name: {column}, tests: [{{{test}}}]}}]}}]")


@pytest.mark.parametrize(
    ("column", "test", "kept"),
    [
        ("n", "not_null: {}", "123"),
        ("n", "not_null: {config: {where: \"s = 'a'\"}}", "1234"),
        ("n", "not_null: {severity: warn}", "1234"),
        ("n", "not_null: {config: {enabled: false}}", "1234"),
        ("n", "unique: {}", "14"),
        ("n", "accepted_values: {arguments: {values: [1], quote: false}}", "14"),
        ("n", "accepted_values: {values: [1], column_name: CAST(n AS STRING)}", "14"),
        ("s", "test_name: accepted_values, values: [a]", "13"),
        ("n", "dbt_utils.accepted_range: {min_value: 1, inclusive: false}", "234"),
        ("n", "dbt_utils.expression_is_true: {expression: '< 2'}", "14"),
        ("n", "relationships: {to: ref('t'), field: id}", "1234"),
        ("s", "dbt_expectations.expect_column_value_lengths_to_equal: {value: 1}", "134"),
        ("s", "dbt_expectations.expect_column_values_to_match_regex: {regex: '^[ab]'}", "123"),
        ("s", "expect_column_values_to_match_regex_list: {regex_list: [a, c]}", "134"),
        ("s", "expect_column_values_to_not_be_in_set: {value_set: [a]}", "24"),
        ("s", "expect_column_values_to_not_match_like_pattern: {like_pattern: 'b%'}", "134"),
        ("day", "expect_column_values_to_be_between: {max_value: \"'2024-01-31'\"}", "12"),
        ("day", "expect_column_max_to_be_between: {max_value: \"'2024-12-31'\", group_by: [s]}", "123"),
        ("n", "expect_column_unique_value_count_to_be_between: {max_value: 1, group_by: [s]}", "24"),
        ("id", "dbt_utils.sequential_values: {}", "1234"),
        ("n", "dbt_utils.not_null_proportion: {at_least: 0.5, group_by_columns: [s]}", "123"),
        ("", "dbt_utils.unique_combination_of_columns: {combination_of_columns: [n]}", "14"),
        ("", "unique: {column_name: (s || s)}", "24"),
        ("", "expect_table_row_count_to_be_between: {min_value: 2, group_by: [s]}", "13"),
        (
            "id",
            "expect_column_distinct_count_to_be_greater_than: {value: 1,"
            " group_by: [\"date_trunc('month', day)\"],"
            " row_condition: \"date_part('year', day) not in (2025)\"}",
            "124",
        ),
    ],
)
def test_a_test_keeps_the_same_rows(column: str, test: str, kept: str) -> None:
    found = with_test(column, test)
    assert [notice for notice in found.notices if "Left out" in notice] == []
    assert "".join(str(int(value)) for value in validate(ROWS, found.schema).valid()["id"]) == kept


@pytest.mark.parametrize(
    "test",
    [
        "our_own: {}",
        "accepted_values: {values: \"{{ var('x') }}\"}",
        "accepted_values: {values: {a: b}}",
        "not_null: {where: \"day > {{ var('x') }}\"}",
        "dbt_utils.expression_is_true: {expression: 'in (select 1)'}",
        "dbt_utils.expression_is_true: {expression: '> s'}",
        "expect_table_row_count_to_be_between: {min_value: many}",
    ],
)
def test_what_cannot_be_carried_over_is_listed(test: str) -> None:
    found = with_test("n", test)
    assert "Left out" in found.notices[-1]
    assert not found.schema.rules


def test_sources_and_constraints() -> None:
    found = imported("""
sources: [{name: raw, tables: [{name: a, columns: [{name: id, constraints: [{type: primary_key}]}]}]}]
models:
  - name: b
    columns: [{name: a_id, data_type: varchar}, {name: n, data_type: int64}]
    constraints:
      - {type: check, expression: n >= 0}
      - {type: foreign_key, columns: [a_id], to: "source('raw', 'a')", to_columns: [id]}
""")
    tables = yaml.safe_load(found.schema.to_yaml())["tables"]
    assert found.notices == []
    assert tables["a"]["schema"]["id"] == {"type": "string", "nullable": False, "unique": True}
    assert tables["b"]["schema"]["n"] == {"type": "integer", "range": [0, None]}
    assert tables["b"]["rules"] == [{"references": {"columns": ["a_id"], "table": "a", "key": ["id"]}}]


def test_references_reach_untyped_and_undefined_tables() -> None:
    found = imported("""
models:
  - {name: a, columns: [{name: id, data_type: int}], tests: [{unique: {column_name: (id || kind)}}]}
  - name: b
    columns:
      - {name: a_id, tests: [{relationships: {to: ref('a'), field: id}}]}
      - {name: code, tests: [{relationships: {to: ref('codes'), field: code}}]}
""")
    assert [notice for notice in found.notices if "Left out" in notice] == []
    data = {
        "a": pl.DataFrame({"id": [1, 1], "kind": ["x", "y"]}),
        "b": pl.DataFrame({"a_id": ["1"], "code": ["c"]}),
        "codes": pl.DataFrame({"code": ["c"]}),
    }
    assert validate(data, found.schema)
    assert not validate(data | {"codes": pl.DataFrame({"code": ["d"]})}, found.schema)
