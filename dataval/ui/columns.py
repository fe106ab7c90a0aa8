"""The Columns page: what each schema column was matched with, and what became of its cells."""

import polars as pl
import streamlit as st

from dataval.engine.findings import Code
from dataval.engine.result import ColumnResult, Result
from dataval.report.details import conversions
from dataval.support.phrases import counted
from dataval.ui import links
from dataval.ui.editor import computing
from dataval.ui.results import fixes
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import heading, message, picked_row, small, table, visible_spaces

_MOST_VALUES = 1000
_ABOUT_HEADER = (Code.MISSING_COLUMN, Code.UNCLEAR_HEADER, Code.WRONG_TYPE)
_MATCHED_BY = {"name": "name", "alias": "alias", "spelling": "case or spacing"}
_BY_FORMULA = "formula"
_STATUSES = [
    "✕ Missing",
    "✕ Header",
    "✕ Wrong type",
    "✕ Failed casts",
    "Computed",
    "Renamed",
    "Dropped",
    "Cleaned",
    "Extra",
    "Absent",
    "✓ Fits",
]


def overview(result: Result) -> pl.DataFrame:
    """One line for each column, problems first."""
    lines = [_line(result, column) for column in result.columns.values()]
    lines += [{"Status": "Extra", "File column": result.label(p)} for p in result.extras]
    names = [
        "Status",
        "File column",
        "Schema column",
        "Matched by",
        "Type",
        "Failed casts",
        "Examples",
        "Changes",
    ]
    schema = {name: pl.Int64 if name == "Failed casts" else pl.String for name in names}
    return pl.DataFrame(sorted(lines, key=lambda line: _STATUSES.index(str(line["Status"]))), schema)


def _line(result: Result, column: ColumnResult) -> dict[str, object]:
    findings = [finding for finding in result.findings if finding.variable == column.name]
    changes = [
        change
        for change in result.changes
        if change.variable == column.name and change.action not in ("Extra", "Absent")
    ]
    casts = [finding for finding in findings if finding.is_failed_cast]
    counts = [f"{c.action} {c.cells:,}" for c in changes if c.cells and c.action != "Cast"]
    errors = {finding.code for finding in findings if finding.severity == "error"}
    applies = [Code.MISSING_COLUMN in errors, Code.UNCLEAR_HEADER in errors, Code.WRONG_TYPE in errors, casts]
    applies += [
        column.computation,
        column.match.how in ("alias", "spelling"),
        column.column.drop,
        counts,
        False,
        column.match.position is None,
        True,
    ]
    return {
        "Status": next(status for status, holds in zip(_STATUSES, applies, strict=True) if holds),
        "File column": column.subject.source_column,
        "Schema column": column.name,
        "Matched by": _MATCHED_BY.get(column.match.how or "", _BY_FORMULA if column.computation else None),
        "Type": next(
            (c.details.replace("->", "→") for c in changes if c.action == "Cast"), column.column.type
        ),
        "Failed casts": sum(finding.failed_rows or 0 for finding in casts) or None,
        "Examples": ", ".join(finding.examples for finding in casts),
        "Changes": ", ".join([*counts, *["Drop"] * column.column.drop]),
    }


def summary(lines: pl.DataFrame) -> None:
    renamed = lines["Matched by"].is_in(["alias", "case or spacing"]).sum()
    computed = int((lines["Matched by"] == _BY_FORMULA).sum())
    found, wanted = (lines[name].count() - computed for name in ("Matched by", "Schema column"))
    parts = [f"{found} of {counted(wanted, 'column')} found", *[f"{computed} computed"] * bool(computed)]
    parts += [f"{renamed} renamed", f"{lines['Failed casts'].count()} with failed casts"]
    heading(", ".join([*parts, f"{(lines['Status'] == 'Extra').sum()} extra"]), 3)


def pick(lines: pl.DataFrame) -> dict[str, str | None]:
    index = picked_row(lines, f"columns {hash(tuple(lines['Schema column']))}", 7)
    return lines.row(index, named=True)


def detail(state: AppState, result: Result, line: dict[str, str | None]) -> None:
    name = line["Schema column"]
    if name is None:
        heading(line["File column"])
        fate = "left out of" if result.schema.extra_columns == "drop" else "kept as it is in"
        small(f"The schema does not name this column. It is not checked, and is {fate} the harmonized data.")
        return
    column = result.columns[name]
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"{line['File column']} → {name}" if line["File column"] not in (None, name) else name)
        if st.button("Edit this column", icon=":material/edit:", type="tertiary"):
            state.editor_view, state.column = "Columns", name
            links.go("schema")
    for finding in (f for f in result.findings if f.variable == name and f.code in _ABOUT_HEADER):
        message(finding.description, "bad" if finding.severity == "error" else "warn")
    if column.column.compute:
        small(f"Where the file has no value, it is computed: {column.column.compute}")
    if column.column.drop:
        small("This column is checked, and left out of the harmonized data.")
    fixes.for_column(state, result, name)
    if column.is_read and state.upload:
        key = ("conversions", result.source, column.plan)
        values = state.upload.detail(key, lambda: conversions(result, name).head(_MOST_VALUES))
        values = values.with_columns(visible_spaces(pl.col("original")).alias("original"))
        values.columns = ["Computed" if column.computation else "Original", "Result", "Rows", "What happened"]
        if column.computation:
            inputs, outcomes = st.columns([1, 2])
            with inputs:
                table(computing.preview(result, name)[0], 7)
            with outcomes:
                table(values, 7)
        else:
            table(values, 7, {"Original": 200, "Result": 200, "Rows": 70, "What happened": 680})
    elif line["Status"] == "Absent":
        cells = "is empty" if column.column.default is None else "has its default"
        small(
            f"This column is optional, and the file does not have it. In table rules and outputs it {cells}."
        )
