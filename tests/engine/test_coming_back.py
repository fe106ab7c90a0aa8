"""Rejected rows that come back keep their values or fail, whatever was done to their notes."""

import io
import re
from dataclasses import replace

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from dataval.api.report import result_of
from dataval.report.outputs import write
from tests.engine.oracle import plain
from tests.engine.strategies import cases, examples
from tests.report.workbooks import cells
from tests.tables import WRITERS, as_xlsx

KINDS = ("integer", "float", "float", "decimal", "date", "datetime", "string")
WAYS = ["frame", "csv", "parquet", "xlsx"]
TREATMENTS = {
    "kept": lambda why, row: why,
    "cleared": lambda why, row: None,
    "cleared in some rows": lambda why, row: why if row % 2 else None,
    "typed over": lambda why, row: "a: done",
    "cut short": lambda why, row: re.sub(r"(?s) ?\[(The original|\w+ held).*", "", why),
}


def gated(case):
    """The case with only the keys that give cells their values, and every other row rejected."""
    kept = ("type", "trim", "replace", "case", "map", "missing", "default", "date_format", "decimal_mark")
    columns = {
        n: {k: keys[k] for k in kept if k in keys}
        for n, keys in case.schema["schema"].items()
        if n in case.cells
    }
    return replace(
        case, schema={"read": case.schema["read"], "schema": columns | {"id": {"regex": "[1357]$"}}}
    )


def sent_back(report, way, treat, folder):
    def treated(frame):
        reasons = [treat(why, row) for row, why in enumerate(frame["_reasons"])]
        return frame.with_columns(_reasons=pl.Series(reasons, dtype=pl.String))

    if way == "frame":
        return treated(report.rejected())
    write([result_of(report)], "rejected", file := io.BytesIO(), way)
    if way == "xlsx":
        (path := folder / "rejected.xlsx").write_bytes(file.getvalue())
        header, *rows = cells(path)
        return io.BytesIO(
            as_xlsx([header, *([*row[:-1], treat(row[-1], n)] for n, row in enumerate(rows))], "Data")
        )
    frame = (
        pl.read_csv(file.getvalue(), infer_schema=False) if way == "csv" else pl.read_parquet(file.getvalue())
    )
    return io.BytesIO(WRITERS["CSV" if way == "csv" else "Parquet"](treated(frame)))


def failed_casts(report, first_row):
    lines = report.failures().filter(pl.col("check").is_in(["Cast", "Ambiguous"]))
    return {(row - first_row, name) for row, name in lines["row", "variable"].rows()}


@examples(2)
@given(cases(KINDS).map(gated), st.sampled_from(WAYS), st.sampled_from(list(TREATMENTS)))
def test_values_are_kept_or_fail(tmp_path_factory, case, way, treatment):
    before = case.validate()
    after = case.validate(sent_back(before, way, TREATMENTS[treatment], tmp_path_factory.getbasetemp()))
    rows = (before.rejected()["_row"] - case.first_row).to_list()
    failed_before, failed_after = (
        failed_casts(before, case.first_row),
        failed_casts(after, 1 + (way in ("csv", "xlsx"))),
    )
    old, new = before.data(), after.data()
    # Without notes, nothing says whether text was typed, or whether other rows had time zones.
    is_sure = treatment == "kept"
    for name, keys in case.schema["schema"].items():
        for index, row in enumerate(rows):
            if (index, name) in failed_after:
                assert not is_sure or (row, name) in failed_before
            elif (row, name) in failed_before:
                assert not is_sure
                assert case.format == "frame" or keys["type"] == "datetime"
            elif is_sure or case.format != "frame" or keys.get("type") != "string":
                assert plain(new[name][index]) == plain(old[name][row])


@examples(0.4)
@given(cases(KINDS[:-1], formats=(",", ";")).map(gated))
def test_the_notes_do_not_depend_on_the_size(case):
    few, many = (case.repeated(times).validate().rejected() for times in (1, 5000 // case.rows))
    assert many["_reasons"].head(few.height).to_list() == few["_reasons"].to_list()
