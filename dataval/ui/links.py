"""The pages, and the ways from one to another."""

from pathlib import Path

import streamlit as st

from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.readers.source import Absence
from dataval.report.summary import Unreadable
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import message
from dataval.workspace import APP_FOLDER

PAGES = {
    "data": "upload_file",
    "columns": "view_column",
    "results": "fact_check",
    "schema": "rule",
    "compare": "difference",
    "history": "timeline",
}


def page_path(name: str) -> Path:
    return APP_FOLDER / "pages" / f"{name}.py"


def link(name: str, label: str) -> None:
    icon = f":material/{PAGES[name]}:"
    st.page_link(page_path(name), label=label, icon=icon, query_params=session.address_parameters())


def go(name: str) -> None:
    st.switch_page(page_path(name), query_params=session.address_parameters())


def go_to_rule(state: AppState, finding: Finding) -> None:
    if isinstance(finding.key, int) and state.draft:
        state.editor_view, state.rule = "Table rules", state.draft.revision.rule_ids[finding.key]
    elif finding.key:
        state.editor_view, state.column = "Columns", finding.variable
    else:
        state.editor_view = "Settings"
    go("schema")


def absence_message(absence: Absence) -> None:
    if absence.fault:
        message(absence.fault, "bad")
    else:
        message(f"The table {absence.table} is absent, and counts as empty.", "plain")


def result_or_next_step(state: AppState) -> Result | None:
    """The current result. Without one, the page says what to do next."""
    outcome = state.outcome(state.upload) if state.upload else None
    if isinstance(outcome, Result):
        if (absence := outcome.source.origin.absence) is None:
            return outcome
        absence_message(absence)  # Its columns are made up, and would all seem to fit.
    elif isinstance(outcome, Unreadable):
        message(outcome.error, "bad")
    elif state.is_cancelled:
        st.info("The check was cancelled. Click **Check again** to run it.")
        return None
    else:
        st.info(
            "Choose or draft a schema first." if state.upload else "Drop a file first, or try the example."
        )
    link("data", "Go to Data")
    return None
