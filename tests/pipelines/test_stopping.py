"""Failing fast, raising, and rules from Python."""

from datetime import date

import polars as pl
import pytest

import dataval
from tests.support import failing

RANGE = "schema: {id: {type: integer, range: [0, null]}}"


def test_fail_fast_reads_no_further_and_says_so(check, small_batches):
    taken = []

    def batches():
        for number in range(50):
            taken.append(number)
            yield pl.DataFrame({"id": [-1 if number >= 2 else 1] * 100})

    report = check(batches(), RANGE, fail_fast=True)
    assert (report.passed, report.rows, len(taken)) == (False, 300, 3)
    assert "Counts are partial" in str(report)
    assert report.failures().height == report.rejected().height == 100
    for rows in (report.valid, report.data):
        with pytest.raises(dataval.DatavalError, match="stopped early"):
            rows()


def test_fail_fast_reads_no_rows_when_a_column_is_missing(check):
    report = check(pl.LazyFrame({"x": ["a"]}).cast(pl.Int64), RANGE, fail_fast=True)
    assert failing(report) == {"id:Existence": None}


@pytest.mark.parametrize(
    ("column", "rules", "cells", "passes"),
    [
        ("type: date", "", ["03/04/2024"] * 400 + ["25/12/2024"], True),
        ("type: date, range: [2024-04-01, null]", "", ["03/04/2024"] * 400 + ["12/25/2024"], False),
        ("type: date", "", ["03/04/2024"] * 400, False),
        ("type: float, range: [0, 2]", "", ["1,234"] * 400 + ["1,5"], True),
        ("type: decimal, range: [0, 2]", "", ["1.5"] * 400 + ["1.25"] * 400 + ["1.125"], True),
        ("type: integer, tolerance: 1%", "", ["x"] * 3 + ["1"] * 900, True),
        ("type: integer, tolerance: 1%", "", ["x"] * 30 + ["1"] * 900, False),
        ("type: integer, unique: true", "", [*map(str, range(900)), "0"], False),
        ("type: integer", "{rows: [800, null]}", ["1"] * 900, True),
        ("type: integer", "{column: a, sum: [null, 800]}", ["1"] * 900, False),
        ("type: integer", "{check: a > 0}", ["1"] * 900 + ["0"], False),
    ],
)
def test_fail_fast_gives_the_verdict_of_a_full_run(check, small_batches, column, rules, cells, passes):
    frame, schema = pl.DataFrame({"a": cells}), f"schema: {{a: {{{column}}}}}\nrules: [{rules}]"
    fast, full = check(frame, schema, fail_fast=True), check(frame, schema)
    assert fast.passed == full.passed == passes
    assert failing(fast).keys() == failing(full).keys()
    assert fast.rows == len(cells) or not passes


def test_a_partial_report_blames_no_cell_that_later_rows_settle(check, small_batches):
    frame = pl.DataFrame({"id": [-1] + [1] * 400, "day": ["03/04/2024"] * 400 + ["25/12/2024"]})
    report = check(frame, "schema: {id: {type: integer, range: [0, 1]}, day: {type: date}}", fail_fast=True)
    assert (failing(report), report.rejected_rows) == ({"id:Range": 1}, 1)


def test_raising(check):
    check("id\n1\n", RANGE).raise_for_errors()
    report = check("id\n-1\n", RANGE)
    with pytest.raises(dataval.ValidationError, match="1 of 1 row rejected") as raised:
        report.raise_for_errors()
    assert raised.value.report is report
    assert report.valid().is_empty()
    with pytest.raises(dataval.ValidationError):
        report.valid(allow_empty=False)
    assert check("id\n-1\n1\n", RANGE).valid(allow_empty=False).height == 1


POLICIES = "Start,paid,note\n2024-01-01,1.50,a\n2023-01-01,0.25,b\nsoon,,c\n"
TERMS = "schema: {start: {type: date}, paid: {type: decimal}, note: {}}"


def test_rules_from_python_are_reported_like_any_other(check):
    rules = {
        "recent": pl.col("start") >= date(2024, 1, 1),
        "paid up": pl.col("paid") > 1,
        "noted": pl.col("note").map_elements(str.isalpha, return_dtype=pl.Boolean),
    }
    report = check(POLICIES, TERMS, rules=rules)
    assert failing(report) == {"start:Cast": 1, "recent:Rule": 1, "paid up:Rule": 1}
    assert report.failures().filter(check="Rule")["row", "value"].rows() == [(3, "2023-01-01"), (3, "0.25")]
    assert report.valid().height == 1


@pytest.mark.parametrize(
    "rule",
    [
        "paid > 1",
        pl.col("pad") > 1,
        pl.col("paid") + 1,
        pl.col("paid") > pl.col("paid").mean(),
        pl.col("start").is_unique(),
        pl.col("start") > pl.col("start").shift(),
        pl.all().is_not_null(),
        pl.all_horizontal(pl.col("paid") > 0, pl.col(pl.String) != ""),
    ],
    ids=range(8),
)
def test_a_rule_that_cannot_judge_a_row_is_refused(check, rule):
    with pytest.raises(dataval.SchemaError, match="mine"):
        check(POLICIES, TERMS, rules={"mine": rule})


@pytest.mark.parametrize(
    "rule", [pl.col("note").cast(pl.Int64) > 0, pl.col("note").is_unique()], ids=range(2)
)
def test_a_rule_that_breaks_on_the_data_is_no_pass(check, rule):
    report = check(POLICIES, TERMS, rules={"mine": rule})
    assert "mine:Rule" in failing(report)
    assert report.valid().is_empty()
