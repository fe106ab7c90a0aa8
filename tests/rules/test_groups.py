"""Rules across rows, against DuckDB's window functions and in their own words."""

import json
from datetime import date
from decimal import Decimal
from unittest import mock

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dataval
from dataval.readers import batches
from dataval.rules import failures, spool
from dataval.rules.expressions.recipes import RECIPES, recipe_of
from tests.support import failing

COLUMNS = {
    "g": ("string", pl.String, st.sampled_from(["a", "b", "c"])),
    "h": ("integer", pl.Int64, st.integers(0, 1)),
    "n": ("integer", pl.Int64, st.integers(-3, 6)),
    "x": ("float", pl.Float64, st.integers(-8, 8).map(lambda n: n / 4)),
    "m": ("decimal", pl.Decimal(9, 2), st.integers(-200, 200).map(lambda n: Decimal(n) / 100)),
    "d": ("date", pl.Date, st.dates(date(2024, 1, 1), date(2024, 1, 5))),
}
NUMBERS = st.sampled_from(["n", "x", "m", "n + h", "ABS(x)"])
ROWS = st.lists(st.tuples(*(st.none() | values | values for _, _, values in COLUMNS.values())), max_size=14)


def figures(argument):
    """Each as it is written here, and in DuckDB over the windows `whole` and `ordered`."""
    over = [f"{name}({argument})" for name in ("COUNT", "AVG", "MIN", "MAX")]
    pairs = [(call, f"{call} OVER whole") for call in (*over, f"COUNT(DISTINCT {argument})", "COUNT(*)")]
    pairs += [(f"SUM({argument})", f"COALESCE(SUM({argument}) OVER whole, 0)")]
    pairs += [(f"MEDIAN({argument})", f"MEDIAN(({argument})::DOUBLE) OVER whole")]
    pairs += [(f"STDDEV({argument})", f"ROUND(STDDEV({argument}) OVER whole, 9)")]
    near = (f"LAG({argument})", f"LEAD({argument})", f"LAG({argument}, 2)", "ROW_NUMBER()")
    return st.sampled_from([*pairs, *((call, f"{call} OVER ordered") for call in near)])


@st.composite
def rules(draw):
    (own, theirs), sign = draw(NUMBERS.flatmap(figures)), draw(st.sampled_from(["<", "<=", "=", ">", "<>"]))
    right = draw(NUMBERS | st.sampled_from(["0", "1", "2"]))
    is_ordered = "ordered" in theirs
    rule = {
        "check": f"{own} {sign} {right}",
        "per": draw(st.lists(st.sampled_from(["g", "h", "d"]), unique=True, max_size=2)),
        "order_by": draw(st.lists(st.sampled_from(list(COLUMNS)), unique=True, max_size=2 * is_ordered)),
        "when": draw(st.sampled_from([None, "n > 0", "g <> 'a'"])),
    }
    theirs = f"ROUND({theirs}, 9)" if own.startswith(("AVG", "MEDIAN")) else theirs
    return {key: value for key, value in rule.items() if value}, f"{theirs} {sign} {right}"


@settings(max_examples=300, deadline=None)
@given(ROWS, rules(), st.sampled_from([4, 16, 10**6]), st.sampled_from([0, 10**6]))
def test_random_rules_agree_with_window_functions(rows, drawn, cells, most_bytes):
    rule, condition = drawn
    table = pl.DataFrame(rows, {name: dtype for name, (_, dtype, _) in COLUMNS.items()}, orient="row")
    schema = {"schema": {name: {"type": kind} for name, (kind, _, _) in COLUMNS.items()}, "rules": [rule]}
    with mock.patch.object(batches, "BATCH_CELLS", cells), mock.patch.object(spool, "MOST_BYTES", most_bytes):
        report = dataval.validate(table, dataval.Schema.model_validate(schema))
    per = rule.get("per", [])
    partition = f"PARTITION BY {', '.join(per)}" if per else ""
    has_a_key = " OR ".join(f"{name} IS NOT NULL" for name in per) or "TRUE"
    verdicts = (
        duckdb.from_arrow(table.with_row_index("place", 1).to_arrow())
        .query(
            "t",
            f"""SELECT place, {condition} FROM t WHERE ({rule.get("when", "TRUE")}) AND ({has_a_key})
        WINDOW whole AS ({partition}),
            ordered AS ({partition} ORDER BY {", ".join([*rule.get("order_by", []), "place"])})""",
        )
        .fetchall()
    )
    is_of_table = not per and "OVER whole" in condition and condition[-1].isdigit()
    if not is_of_table:
        assert report.failures()["row"].to_list() == sorted(row for row, holds in verdicts if holds is False)
    elif verdicts:
        assert (report.passed, report.rejected_rows) == (bool(verdicts[0][1]), 0)


def run(columns, rules, tables=None, **cells):
    schema = dataval.parse_schema(f"schema: {columns}\nrules: {rules}")
    return dataval.validate(pl.DataFrame(cells), schema, tables=tables)


def test_messages_give_the_figures():
    report = run(
        "{policy: {}, share: {type: float}}",
        "[{per: policy, check: SUM(share) = 1}]",
        policy=list("ABAB"),
        share=[0.7, 0.5, 0.2, 0.5],
    )
    assert report.findings["check", "description", "examples"].rows() == [
        (
            "Aggregate",
            "2 rows breaking the rule SUM(share) = 1 per policy (policy A: share adds up to 0.9)",
            "policy A: share adds up to 0.9",
        )
    ]
    assert report.rejected()["_reasons"].str.contains("share adds up to 0.9").to_list() == [True, True]
    report = run("{n: {type: integer}}", "[{check: n > LAG(n)}, {check: 'MAX(n) < 2'}]", n=[2, 1])
    assert report.failures()["reason"].item().endswith("(n is 1, the previous n is 2)")
    assert report.findings["description"][1] == "The table breaks the rule MAX(n) < 2: the highest n is 2."


def test_rows_past_the_limit_still_fail_with_a_plain_reason(monkeypatch):
    monkeypatch.setattr(failures, "MOST_EXPLAINED", 2)
    reasons = run("{n: {type: integer}}", "[{check: n > LAG(n)}]", n=[4, 3, 2, 1]).failures()["reason"]
    assert reasons.str.contains("previous").to_list() == [True, True, False]


def test_a_sum_of_many_floats_does_not_drift():
    rules = "[{per: g, check: SUM(x) = 10000}, {name: near, per: g, check: SUM(x) = 10000.0000001}]"
    assert failing(run("{g: {}, x: {type: float}}", rules, g=["a"] * 100_000, x=[0.1] * 100_000)) == {
        "near:Aggregate": 100_000
    }


def test_a_sum_that_overflows_fails():
    cells = {"g": ["a"] * 4, "x": ["9" * 38] * 4}
    assert run("{g: {}, x: {type: decimal}}", "[{per: g, check: SUM(x) <> 0}]", **cells).rejected_rows == 4


def test_calls_nest():
    rules = "[{name: step, per: g, order_by: n, check: 'MAX(n - LAG(n)) <= 1'}]"
    report = run("{g: {}, n: {type: integer}}", rules, g=list("aabb"), n=[2, 1, 1, 3])
    assert report.failures()["row", "check"].rows() == [(3, "Aggregate"), (4, "Aggregate")]


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("per: g, rows: [2, null]", [3]),
        ("per: g, column: n, sum: [null, 3]", [3]),
        ("per: g, column: n, mean: [1.6, null]", [1, 2]),
        ("per: g, when: n > 1, rows: [null, 0]", [2, 3]),
        ("when: n > 1, references: {columns: [n], key: [k]}", [3]),
        ("check: ROW_NUMBER() <= 2", [3]),
    ],
)
def test_every_rule_takes_when_and_totals_take_per(rule, rows):
    report = run(
        "{g: {}, n: {type: integer}, k: {type: integer}}",
        f"[{{{rule}}}]",
        g=list("aab"),
        n=[1, 2, 9],
        k=[2, 2, 2],
    )
    assert report.failures()["row"].to_list() == rows


def test_when_chooses_the_rows_of_a_total():
    rules = "[{name: few, when: n > 1, rows: [2, null]}, {name: sum, when: n < 2, column: n, sum: [1, 1]}]"
    assert failing(run("{n: {type: integer}}", rules, n=[1, 2])) == {"few:Row Count": None}


def test_same_has_a_line_for_each_cell():
    cells = {"ZIP": [1, 1, 1], "Town": ["Bend", "Bned", "Bend"], "County": ["x", "y", "y"]}
    report = run(
        "{zip: {}, town: {}, county: {}}", "[{name: place, per: zip, same: [town, county]}]", **cells
    )
    assert report.failures()["row", "variable", "source_column", "value"].rows() == [
        (1, "place", "County", "x"),
        (2, "place", "Town", "Bned"),
    ]
    assert report.findings["examples"][0] == "zip 1: town is Bned, and 2 of 3 rows have Bend"


BROKERS = {"id": ["1", "2", "2", "3"], "cap": ["1,000.50", "5", "6", "n/k"], "until": ["2024-01-31"] * 4}
KNOWN = "{name: known, severity: warning, references: {columns: [broker], table: brokers, key: [id]}}"


@pytest.mark.parametrize(
    ("check", "rows"),
    [
        ("premium <= brokers.cap", [2, 3]),
        ("premium <= SUM(brokers.cap)", [2, 3, 4]),
        ("COUNT(brokers.*) = 1", [2, 4]),
        ("MAX(brokers.until) > '2024-02-01'", [1, 2, 3]),
        ("brokers.until - day <= 30", [2]),
        ("brokers.cap = 'n/k'", [1, 2]),
    ],
)
def test_look_ups_read_a_table_without_a_schema_as_they_need_it(check, rows):
    columns = "{broker: {type: integer}, premium: {type: integer}, day: {type: date}}"
    cells = {"broker": [1, 2, 3, 4], "premium": [900] * 4, "day": ["2024-01-01"] * 4}
    report = run(columns, f'[{KNOWN}, {{check: "{check}"}}]', {"brokers": pl.DataFrame(BROKERS)}, **cells)
    assert report.failures().filter(check="Rule")["row"].to_list() == rows


def test_a_total_is_held_against_a_whole_other_table():
    rules, tables = (
        "[{name: agrees, check: SUM(n) = SUM(ledger.n)}]",
        {"ledger": pl.DataFrame({"n": ["1", "2.0"]})},
    )
    assert run("{n: {type: integer}}", rules, tables, n=[3]).passed
    assert failing(run("{n: {type: integer}}", rules, tables, n=[4])) == {"agrees:Aggregate": None}


def test_a_column_is_not_computed_without_its_table():
    report = run("{broker: {}, cap: {compute: brokers.cap}}", f"[{KNOWN}]", broker=["1"])
    assert "Not computed: the table brokers was not supplied" in report.findings["description"][0]
    assert report.valid().is_empty()


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("check: SUM(n) OVER () = 1", "takes no OVER"),
        ("check: SUM(s) = 1", "a number is needed"),
        ("check: MAX(u) = 1", "has no type"),
        ("check: n = other.n", "nothing says which row of other"),
        ("check: SUM(n * other.n) = 1", "mixes the rows of several tables"),
        ("check: 'LAG(n, n) = 1'", "whole number of rows"),
        ("check: n > 1, per: s", "has no effect"),
        ("check: SUM(n) > 1, order_by: n", "has no effect"),
        ("check: n > LAG(n), order_by: u", "has no type"),
        ("check: SUM(n) > 1, tolerance: 1", "this rule has none"),
        ("check: n > 1, when: n > AVG(n)", "cannot look at other rows"),
        ("same: [s], per: s", "makes the groups"),
        ("same: [s], per: z", "'z' is not a column"),
        ("references: {columns: [n], table: [a, b], key: [n], as: c}", "needs one"),
    ],
)
def test_a_rule_that_cannot_work_is_a_fault_with_its_line(rule, words):
    with pytest.raises(dataval.SchemaError, match=words) as raised:
        dataval.parse_schema(
            f"schema: {{n: {{type: integer}}, s: {{type: string}}, u: {{}}}}\nrules:\n- {{{rule}}}"
        )
    assert [fault.line for fault in raised.value.faults] == [3]


def test_same_suggests_the_groups_value_but_nothing_in_a_tie():
    cells = {"zip": [1, 1, 1, 2, 2], "n": ["1,5", "7", "1,50", "3", "4"]}
    report = run("{zip: {}, n: {type: float}}", "[{per: zip, same: [n]}]", **cells)
    assert report.suggested_corrections()["row", "column", "old", "new"].rows() == [(2, "n", "7", "1,5")]


def test_a_failing_row_is_shown_with_its_group_or_its_neighbour():
    rules = "[{name: low, per: g, check: n <= MEDIAN(n)}, {name: rising, check: n > LAG(n)}]"
    report = run("{g: {}, n: {type: integer}}", rules, g=list("abab"), n=[1, 5, 2, 5])
    assert report.groups("low")["_row", "_fails"].rows() == [(1, False), (3, True)]
    assert report.groups("rising")["_row", "_fails"].rows() == [(2, False), (3, True)]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.label)
def test_a_recipe_writes_a_sound_check_and_knows_it_again(recipe):
    column = "end" if recipe.label == "Freshness" else 'a "b"'
    given = {"column": column, "start": "end", "end": "stop", "table": "other", "other": "id", "count": "2"}
    values = {name: blank.default or given[name] for name, blank in recipe.blanks.items()}
    order_by = [values[recipe.ordered_by]] if recipe.ordered_by else []
    columns = {'a "b"': {"type": "integer"}, "end": {"type": "date"}, "stop": {"type": "date"}}
    rules = [
        {"references": {"columns": ["end"], "table": "other", "key": ["id"]}},
        {"check": recipe.filled(values), "order_by": order_by},
    ]
    assert dataval.parse_schema(json.dumps({"schema": columns, "rules": rules})).rules[
        1
    ].check == recipe.filled(values)
    assert recipe_of(recipe.filled(values), order_by) == (recipe, values)


@pytest.mark.parametrize(("n", "passes"), [([1, 2], False), ([3, 2], True)])
def test_a_reference_does_not_change_what_two_totals_mean(n, passes):
    rules = "[{references: {columns: [k], table: o, key: [id]}}, {check: SUM(n) = SUM(o.v)}]"
    tables = {"o": pl.DataFrame({"id": [1, 2], "v": [3, 2]})}
    assert run("{k: {type: integer}, n: {type: integer}}", rules, tables, k=[1, 1], n=n).passed is passes


@pytest.mark.parametrize(
    ("rule", "words"),
    [("check: o.a < o.b", "nothing says whether o.a"), ("per: n, check: SUM(n) = SUM(o.v)", "other groups")],
)
def test_a_look_up_with_two_meanings_is_a_fault(rule, words):
    with pytest.raises(dataval.SchemaError, match=words):
        run(
            "{k: {}, n: {type: integer}}",
            f"[{{references: {{columns: [k], table: o, key: [id]}}}}, {{{rule}}}]",
        )
