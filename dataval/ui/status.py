"""The status line. It runs the check, so no page can show a result that is out of date."""

import time

import streamlit as st

from dataval.errors import SchemaError
from dataval.phrases import clipped
from dataval.progress import reporting
from dataval.report.summary import Result, Summary
from dataval.ui import saving, session
from dataval.ui.results import downloads
from dataval.ui.state.work import Work
from dataval.ui.widgets.text import chip, message

_QUIET_SECONDS = 0.5


def show(work: Work) -> None:
    line, notes = st.empty(), st.container()
    problems = [session.take_problem()]
    try:
        work.follow_disk()
    except SchemaError as error:
        problems.append(f"{error}\nThe version from before that change is still in use here.")
    results = _checked(work, line)

    with line.container(horizontal=True, vertical_alignment="center", key="status", gap="xsmall"):
        st.html(" ".join(_chips(work, results)), width="stretch")
        if work.is_cancelled:
            st.button("Check again", on_click=session.setting("is_cancelled", False))
        saving.buttons(work)
        if any(isinstance(result, Summary) for result in results):
            downloads.report_button(work)
    with notes:
        for problem in filter(None, [*problems, work.keeping_problem]):
            message(problem)
        if work.notices:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                message("\n".join(work.notices))
                st.button("Dismiss", type="tertiary", on_click=session.setting("notices", []))
        saving.conflicts(work, "page")


def _checked(work: Work, line: st.delta_generator.DeltaGenerator) -> list[Result]:
    started, bar = time.monotonic(), None

    def progress(rows: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _QUIET_SECONDS:
            row = line.container(horizontal=True, vertical_alignment="center")
            bar = row.container(width="stretch").empty()
            row.button("Cancel", on_click=session.setting("is_cancelled", True))
        if bar:
            # Streamlit stops the script at this call once Cancel has been clicked.
            bar.html(chip(f"Checking {clipped(upload.name, 40)}: {rows:,} rows so far"))

    results: list[Result] = []
    with reporting(progress):
        for upload in filter(None, [] if work.is_cancelled else [*work.uploads, work.old]):
            upload.fetch()
        for upload in work.uploads:
            if (result := work.result(upload)) is not None:
                results.append(result)
    return results


def _chips(work: Work, results: list[Result]) -> list[str]:
    chips = [chip("No file yet")]
    if work.upload:
        count = len(work.uploads)
        place = f" ({work.uploads.index(work.upload) + 1} of {count})" if count > 1 else ""
        chips = [chip(f"File: {clipped(work.upload.name, 32)}{place}")]
    chips.append(chip(f"Schema: {clipped(work.draft.name, 28)}" if work.draft else "No schema yet"))
    if results:
        chips.append(_verdict(results))
    if any(isinstance(result, Summary) and result.run.source.is_excerpt for result in results):
        chips.append(chip("Partial: rejected rows only", "warn"))
    if work.is_cancelled:
        chips.append(chip("Not checked: cancelled", "warn"))
    if work.draft and work.draft.has_unsaved_work:
        chips.append(chip("Unsaved changes", "warn"))
    return chips


def _verdict(results: list[Result]) -> str:
    """One for all open files."""
    failed = sum(not (isinstance(result, Summary) and result.passed) for result in results)
    if len(results) > 1:
        text = f"Failed: {failed} of {len(results)} files" if failed else f"Passed: all {len(results)} files"
    else:
        text = results[0].headline if isinstance(results[0], Summary) else "Could not be read"
    return chip(text, "bad" if failed else "good")
