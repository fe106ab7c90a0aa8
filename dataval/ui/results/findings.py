"""The Results page: the findings, and a closer look at the selected one."""

import math

import polars as pl
import streamlit as st

from dataval.cells import EMPTY
from dataval.engine.findings import Finding
from dataval.engine.result import Result, worst_first
from dataval.report import details, figures
from dataval.report.rows import source_names
from dataval.rules.column import Range
from dataval.trends.changes import stored_variable
from dataval.ui import links, session
from dataval.ui.results import fixes
from dataval.ui.state.app_state import AppState
from dataval.ui.state.upload import Upload
from dataval.ui.widgets import charts
from dataval.ui.widgets.grid import failing_grid
from dataval.ui.widgets.text import heading, message, picked_row, small, table, visible_spaces

_PAGE_ROWS = 200
_MOST_VALUES = 1000


def pick_finding(state: AppState, result: Result) -> Finding | None:
    findings, since = worst_first(result.findings), state.since_last_run(result)
    if since:
        small(f"Since this schema's last run: {since}")
    if (
        state.upload
        and state.draft
        and state.keeps_history
        and not state.upload.recording.has(result, state.draft.name)
    ):
        with st.container(horizontal=True, vertical_alignment="center"):
            small("This does not look like a whole file for this schema, so the history leaves it out.")
            st.button("Record it anyway", type="tertiary", on_click=session.action(AppState.record_anyway))
    if state.upload and state.upload.recording.problem:
        message(state.upload.recording.problem)
    if not findings:
        message("Every row keeps every rule.", "good")
        return None
    lines = pl.DataFrame(
        {
            "Severity": ["✕ error" if finding.severity == "error" else "! warning" for finding in findings],
            "Column or rule": [finding.variable for finding in findings],
            "Check": [finding.check for finding in findings],
            "Examples": [finding.examples for finding in findings],
            "What is wrong": [finding.description.replace("`", "") for finding in findings],
        }
    )
    if since:
        ages = ["new" if (stored_variable(f), f.check) in since.new else "lasting" for f in findings]
        lines = lines.insert_column(1, pl.Series("Since", ages))
    # When the findings change, the selection starts again at the worst.
    key = f"findings {hash(tuple((finding.variable, finding.key, finding.check) for finding in findings))}"
    widths = {"Severity": 85, "Column or rule": 170, "Check": 125, "Examples": 240, "What is wrong": 560}
    return findings[picked_row(lines, key, 5, widths)]


def finding_heading(state: AppState, result: Result, finding: Finding) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"{finding.variable}: {finding.check}")
        fixes.warning_button(result, finding)
        if st.button("Go to the rule", icon=":material/edit:", type="tertiary"):
            links.go_to_rule(state, finding)
    small(finding.description)


def bad_values(upload: Upload, result: Result, finding: Finding) -> None:
    if finding.rows is not None:
        counts = upload.detail(("values", finding.rows), lambda: details.failing_values(result, finding))
        value = visible_spaces(pl.col("raw")).fill_null(EMPTY)
        table(counts.head(_MOST_VALUES).select(Value=value, Rows="rows"), 4)


def chart(upload: Upload, result: Result, finding: Finding) -> None:
    """For a range, where the column's values lie."""
    if finding.check == Range.check_name:
        column = result.schema.columns[finding.variable]
        if figure := figures.histogram(column_values(upload, result, finding.variable)["value"], column):
            charts.show(figure, "histogram", "Histogram of the column, with its bounds")


def failures_chart(result: Result) -> None:
    if figure := figures.failures_by_column(result.findings):
        heading("Failures by column")
        charts.show(figure, "failures by column", "Bar chart of failures by column")


def column_values(upload: Upload, result: Result, name: str) -> pl.DataFrame:
    """A column's `raw` cells, their `value`, and whether the cast `failed`."""
    key = ("column", result.source, result.columns[name].position, result.columns[name].harmonizer)
    return upload.detail(key, lambda: details.column_values(result, [name])[0])


def failing_rows(upload: Upload, result: Result, finding: Finding) -> None:
    if not finding.failed_rows:
        return
    pages = math.ceil(finding.failed_rows / _PAGE_ROWS)
    with st.container(horizontal=True, vertical_alignment="center"):
        heading("Its rows")
        page = st.pagination(pages, key=f"page {finding.variable} {finding.key} {pages}") if pages > 1 else 1
    rows = upload.detail(
        ("rows", result, finding.rows, page),
        lambda: details.failing_rows(result, finding, (page - 1) * _PAGE_ROWS, _PAGE_ROWS),
    )
    failing_grid(rows, source_names(result), finding.positions, key="failing rows")
