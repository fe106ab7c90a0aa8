"""Downloads. Each file is built when its button is clicked."""

import io
import re
import weakref
from collections.abc import Sequence
from typing import Any

import streamlit as st

from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.readers.databases.database import Database
from dataval.report.outputs import COMBINABLE, FORMATS, EmptyRows, Output, holds_a_set, preview, write
from dataval.report.rows import kept_columns, kept_extras, source_names
from dataval.report.sheets import MOST_ROWS
from dataval.report.summary import Outcome
from dataval.support.phrases import counted
from dataval.support.progress import reporting
from dataval.ui import session
from dataval.ui.data.databases import writable_tables
from dataval.ui.results.loading import table_form
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import message, small
from dataval.ui.widgets.transfer import download

_OUTPUTS: dict[Output, tuple[str, str]] = {
    "valid": ("Valid rows", "Renamed and typed, ready for the next system."),
    "rejected": ("Rejected rows", "As they came, with the reasons. Correct them and drop the file again."),
    "data": ("All rows, harmonized", "Cells that could not be cast are empty."),
    "annotated": (
        "Workbook for the sender",
        "A summary, and the data with failing cells marked and explained.",
    ),
    "failures": ("Every failing cell", "With its row, address, original value and reason."),
    "report": ("Report", "The findings. The HTML page has charts, and opens offline."),
}
_MOST_QUICK_CELLS = 1_000_000
"""A larger workbook takes so long to write that it needs a progress line."""
_DROPPING = {
    None: "Keep them",
    "any": "Drop if any of these is empty",
    "all": "Drop if all of these are empty",
}


def report_button(state: AppState) -> None:
    _button("Report CSV", _outcomes(state, "report"), "report", "csv")


def spreadsheet_format(rows: int, columns: int) -> str:
    """xlsx if that is quick to write, because a spreadsheet alters what it reads from CSV."""
    return "xlsx" if rows * columns <= _MOST_QUICK_CELLS else "csv"


def result_buttons(state: AppState, result: Result) -> None:
    counts: dict[Output, int] = {
        "valid": result.rows - result.rejected_rows,
        "rejected": result.rejected_rows,
    }
    # A table that passes is not the finished product while its set fails.
    has_passed = (run := state.run) is not None and run[1].passed
    for output, rows in counts.items():
        is_clean = output == "valid" and has_passed
        label = "Clean file" if is_clean else _OUTPUTS[output][0]
        look: dict[str, Any] = {"key": f"{output}-rows", "type": "primary" if is_clean else "secondary"}
        if rows and spreadsheet_format(rows, len(result.plan.header) + 2) == "xlsx":
            _button(label, [result], output, "xlsx", **look)
        elif rows and is_clean:
            _button(label, [result], output, "csv", **look)
        elif rows and st.button(label, icon=":material/download:"):
            _dialog(output)
    if st.button("More downloads", icon=":material/download:"):
        _dialog("valid")


@st.dialog("Download", width="medium")
def _dialog(first: Output) -> None:
    with session.drawing() as state:
        _choices(state, first)


def _choices(state: AppState, first: Output) -> None:
    if (result := state.result) is None or state.upload is None:
        return
    left, right = st.columns(2, gap="medium")
    captions, index = [caption for _, caption in _OUTPUTS.values()], list(_OUTPUTS).index(first)
    output = left.radio("What", _OUTPUTS, index, lambda output: _OUTPUTS[output][0], captions=captions)
    with right:
        has_sheets = state.table_set and output not in COMBINABLE and holds_a_set(output, "xlsx")
        if has_sheets and st.checkbox("All tables, as one workbook"):
            _workbook_button(state, output, None, all_tables=True)
            return
        usual = "xlsx" if result.rows < MOST_ROWS else FORMATS[output][0]
        tables = _writable_tables() if output == "valid" else {}
        kinds = [*FORMATS[output], *(["database"] if tables else [])]
        kind = st.segmented_control(
            "Format", kinds, default=usual, required=True, key=f"format {output}", wrap=True
        )
        if kind == "database":
            table_form(state.upload, result, tables)
            return
        if kind == "csv" and output == "rejected":
            message(
                "A spreadsheet alters some values as it opens a CSV file. To correct rows there, choose xlsx."
            )
        dropping, raw_csv, rows = None, False, result.rows
        if output in ("valid", "rejected", "data"):
            dropping = _empty_rows(result, output)
            with st.spinner("Counting"):
                written, dropped = state.upload.detail(
                    (result, output, dropping), lambda: preview(result, output, dropping)
                )
            rows = written.rows
            gone = f", after {dropped:,} with empty cells were dropped" if dropping else ""
            small(f"{counted(rows, 'row', grouped=True)}{gone}.")
            if kind == "csv" and written.guarded_cells:
                cells = counted(written.guarded_cells, "cell", grouped=True)
                raw_csv = not st.checkbox(
                    f"Put an apostrophe before {cells} that a spreadsheet would run", True
                )
        elif output == "failures":
            rows = sum(finding.failed_rows or 0 for finding in result.findings)
        if kind == "xlsx" and output != "report" and rows >= MOST_ROWS:
            message(
                f"A sheet holds {MOST_ROWS:,} rows, and this table has more. Choose CSV or Parquet.", "bad"
            )
        elif kind == "xlsx":
            _workbook_button(state, output, dropping)
        else:
            _button("Download", _outcomes(state, output), output, kind, raw_csv, dropping, type="primary")


def _writable_tables() -> dict[str, Database]:
    try:
        return writable_tables()
    except DatavalError as error:  # A fault in the secrets does not stop downloads.
        message(error, "bad")
        return {}


def _workbook_button(
    state: AppState, output: Output, dropping: EmptyRows | None, all_tables: bool = False
) -> None:
    """A workbook is slow to make and can be refused, and a download button could say neither."""
    if not st.button("Make the workbook", type="primary"):
        return
    outcomes, file, bar = _outcomes(state, output, all_tables), io.BytesIO(), st.empty()
    st.button("Cancel")  # A click reruns the dialog, which ends the writing at its next report.
    try:
        with reporting(lambda rows: bar.caption(f"{rows:,} rows written")):
            write(outcomes, output, file, "xlsx", dropping=dropping)
    except DatavalError as error:
        message(error, "bad")
    else:
        name = _file_name(outcomes, output, "xlsx")
        bar.download_button("Download", file.getvalue(), name, on_click="ignore", icon=":material/download:")


def _empty_rows(result: Result, output: Output) -> EmptyRows | None:
    how: Any = st.selectbox("Rows with empty cells", _DROPPING, format_func=_DROPPING.__getitem__)
    if how is None:
        return None
    names = (
        source_names(result).values()
        if output == "rejected"
        else [*kept_columns(result), *kept_extras(result).values()]
    )
    return EmptyRows(how, tuple(st.multiselect("Columns", list(names), placeholder="Every column")))


def _outcomes(state: AppState, output: Output, all_tables: bool = False) -> list[Outcome]:
    if state.table_set and (all_tables or output in COMBINABLE):
        return [whole] if (whole := state.set_outcome) else []
    uploads = state.uploads if output in COMBINABLE else filter(None, [state.upload])
    return [outcome for upload in uploads if (outcome := state.outcome(upload)) is not None]


def _button(
    label: str,
    outcomes: Sequence[Outcome],
    output: Output,
    kind: str,
    raw_csv: bool = False,
    dropping: EmptyRows | None = None,
    **look: Any,
) -> None:
    # The button outlives the work, and must not keep an expired upload in memory.
    held = [weakref.ref(outcome) for outcome in outcomes]

    def content() -> bytes:
        alive = [outcome for reference in held if (outcome := reference()) is not None]
        if len(alive) < len(held):
            raise DatavalError("This result has expired. Refresh the page.")
        file = io.BytesIO()
        write(alive, output, file, kind, raw_csv, dropping)
        return file.getvalue()

    download(label, content, _file_name(outcomes, output, kind), **look)


def _file_name(outcomes: Sequence[Outcome], output: Output, kind: str) -> str:
    files = sum(len(o.source.origin.files) or 1 if isinstance(o, Result) else 1 for o in outcomes)
    stem = re.sub(r"\.\w+$", "", outcomes[0].name) if files == 1 else "combined"
    if isinstance(first := outcomes[0], Result) and (table := first.schema.types.neighbourhood.name):
        stem = table  # A workbook's tables all have its name.
    return f"{stem}_{output}.{kind}"
