"""Random tables and schemas get the answer of a plain loop, whatever the format, size or earlier runs."""

import random
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import dataval
from dataval.engine.execute import Options, check
from dataval.engine.harmonizing.clean_ups import STEP_WORDS
from dataval.engine.references import Tables
from dataval.readers import open_source
from dataval.readers.layout.header import LayoutHints
from dataval.rules.base import Graded
from dataval.rules.column import COLUMN_RULES
from dataval.rules.table import TABLE_RULES
from dataval.schema.model import Column, ReadOptions, Schema
from tests.engine import strategies
from tests.engine.oracle import Oracle, column_rules, plain
from tests.engine.strategies import cases, examples
from tests.tables import WRITERS, shrink_batches


def test_the_cases_use_every_key_of_a_schema():
    """A new key needs a strategy, and a few lines in the oracle.

    `strict`, `compute`, `tables` and the rules across rows have tests of their own.
    """
    assert {
        *strategies.TOP_KEYS,
        "strict",
        "read",
        "columns",
        "rules",
        "tables",
    } == Schema.model_fields.keys()
    assert strategies.READ_KEYS.keys() == ReadOptions.model_fields.keys()
    assert strategies.GRADE_KEYS.keys() == Graded.model_fields.keys()
    assert {
        "type",
        "compute",
        *strategies.setting_keys("a", None),
        *COLUMN_RULES,
    } == Column.model_fields.keys()
    assert strategies.rule_keys(None).keys() == column_rules([], {}, False).keys() == COLUMN_RULES.keys()
    assert strategies.CELLS.keys() == {None, *dataval.parsing.PARSERS}
    kinds = strategies.table_rule_keys({"a": {"type": "float"}})
    across_rows = {"per", "order_by", "when"}
    assert {
        kind: {"name", "tolerance", *across_rows, *keys[0], *keys[1]} for kind, keys in kinds.items()
    } == {kind: {*rule.model_fields, *across_rows} for kind, rule in TABLE_RULES.items() if kind != "same"}


def assert_as_expected(report, case):
    expected = Oracle(case).expected
    data = {name: list(map(plain, values)) for name, values in report.data().to_dict(as_series=False).items()}
    kept = [item for item in expected.data.items() if not case.schema["schema"].get(item[0], {}).get("drop")]
    assert list(data.items()) == kept
    assert sorted(report.findings["variable", "check", "severity"].rows()) == sorted(expected.findings)
    failures = report.failures().select(pl.col("row") - case.first_row, "variable", "check")
    assert sorted(failures.rows()) == sorted(expected.failures)
    assert report.findings["description"].str.ends_with("Ask Ann").sum() == expected.messages
    assert report.passed is all(severity != "error" for _, _, severity in expected.findings)
    assert (report.rejected()["_row"] - case.first_row).to_list() == sorted(expected.rejected)
    kept = [row for row in range(case.rows) if row not in expected.rejected]
    assert_frame_equal(report.valid(), report.data()[kept] if kept else report.data().clear())
    actions = ["Absent", *(action for action, _ in STEP_WORDS.values())]
    changes = report.changes.filter(pl.col("action").is_in(actions))["variable", "action", "cells"].rows()
    assert Counter({(name, action): cells for name, action, cells in changes}) == expected.changes


@examples(3)
@given(cases())
def test_a_run_gives_what_a_plain_loop_does(case):
    assert_as_expected(case.validate(), case)


@examples(0.2)
@given(cases(formats=(",", ";", "frame")), st.integers(0, 99))
def test_so_does_a_run_on_many_rows_in_small_batches(case, seed):
    """The last rows come only once, so that what they show comes as a surprise."""
    common, times = (case.rows + 1) // 2, 4500 // ((case.rows + 1) // 2)
    case = replace(case, cells={name: cells[:common] * times + cells for name, cells in case.cells.items()})
    source = case.source()
    with pytest.MonkeyPatch.context() as patch:
        if seed % 2:
            shrink_batches(patch, random.Random(seed), 2000)
        if case.format == "frame" and seed % 3:
            source = dataval.readers.File("rows.parquet", WRITERS["Parquet"](source))
        assert_as_expected(case.validate(source), case)


@examples(0.4)
@given(cases(formats=(",", ";")))
def test_valid_rows_pass_again_unchanged(case):
    valid = case.validate().valid()
    assume(valid.height)
    kept = ("type", "range", "greater_than", "less_than", "unique")
    columns = {
        name: {key: keys[key] for key in kept if key in keys and name in case.cells}
        for name, keys in case.schema["schema"].items()
        if not keys.get("drop")
    }
    again = replace(case, schema={"schema": columns}).validate(valid)
    assert_frame_equal(again.data(), valid)


@st.composite
def edited(draw, case):
    """The case with one column's keys, the table rules, or how values are read, changed."""
    schema, name = dict(case.schema), draw(st.sampled_from(sorted(case.other)))
    column, part = schema["schema"][name], draw(st.sampled_from(["key", "key", "type", "rules", "read"]))
    if part in ("key", "type"):
        kind = draw(st.sampled_from(list(strategies.CELLS))) if part == "type" else column.get("type")
        new = draw(strategies.columns_of(name, kind))
        schema["schema"] = schema["schema"] | {name: column | new if part == "key" else new}
    if part in ("type", "rules"):
        schema["rules"] = draw(strategies.table_rules_of({n: schema["schema"][n] for n in case.other}))
    if part == "read":
        values = {key: strategies.READ_KEYS[key] for key in ("decimal_mark", "day_first", "missing")}
        schema["read"] = {k: v for k, v in schema["read"].items() if k not in values} | draw(
            strategies.some_of(values, 2)
        )
    return replace(case, schema=schema)


@examples(0.5)
@given(cases(), st.data())
def test_a_run_that_reuses_earlier_ones_equals_a_fresh_one(case, data):
    source = open_source(case.source(), LayoutHints.of(case.parsed_schema()))
    tables, earlier = {"other": pl.DataFrame(case.other)}, []
    kept_keys = Tables(tables)
    for _ in range(4):
        schema = case.parsed_schema()
        options = Options(tables=kept_keys)
        earlier.append(check(source, schema, options, earlier))
        reusing, fresh = dataval.Report(earlier[-1], options), dataval.validate(source, schema, tables=tables)
        for table in (
            lambda r: r.findings,
            lambda r: r.changes,
            dataval.Report.failures,
            dataval.Report.data,
        ):
            assert_frame_equal(table(reusing), table(fresh), check_exact=True)
        case = data.draw(edited(case))
