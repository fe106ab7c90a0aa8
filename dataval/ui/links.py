"""The pages, and the ways from one to another."""

from pathlib import Path

import streamlit as st

from dataval.engine.findings import Finding
from dataval.report.summary import Summary, Unreadable
from dataval.ui import session
from dataval.ui.state.work import Work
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


def go_to_rule(work: Work, finding: Finding) -> None:
    if isinstance(finding.key, int) and work.draft:
        work.editor_view, work.rule = "Table rules", work.draft.revision.rule_ids[finding.key]
    elif finding.key:
        work.editor_view, work.column = "Columns", finding.variable
    else:
        work.editor_view = "Settings"
    go("schema")


def report_or_next_step(work: Work) -> Summary | None:
    """The current report. Without one, the page says what to do next."""
    result = work.result(work.upload) if work.upload else None
    if isinstance(result, Summary):
        return result
    if isinstance(result, Unreadable):
        message(result.error, "bad")
    elif work.is_cancelled:
        st.info("The check was cancelled. Click **Check again** to run it.")
        return None
    else:
        st.info(
            "Choose or draft a schema first." if work.upload else "Drop a file first, or try the example."
        )
    link("data", "Go to Data")
    return None
