"""The status line. It runs the check, so no page can show a result that is out of date."""

import time

import streamlit as st

from dataval.errors import SchemaError
from dataval.phrases import clipped
from dataval.progress import reporting
from dataval.report.summary import Result, Summary
from dataval.ui import downloads, saving, session
from dataval.ui.state.work import Work
from dataval.ui.text import chip, message

_QUIET_SECONDS = 0.5


def show(work: Work) -> None:
    line, notes = st.empty(), st.container()
    problems = [session.take_problem()]
    try:
        if work.draft:
            work.draft.follow_disk()
    except SchemaError as error:
        problems.append(f"{error}\nThe version from before that change is still in use here.")
    results = _checked(work, line)

    with line.container(horizontal=True, vertical_alignment="center", key="status"):
        st.html(" ".join(_chips(work, results)), width="stretch")
        if work.is_cancelled:
            st.button(
                "Check again", on_click=session.action(lambda work: setattr(work, "is_cancelled", False))
            )
        saving.buttons(work)
        if any(isinstance(result, Summary) for result in results):
            downloads.report_button(work)
    with notes:
        for problem in filter(None, problems):
            message(problem)


def _checked(work: Work, line: st.delta_generator.DeltaGenerator) -> list[Result]:
    started, bar = time.monotonic(), None

    def progress(rows: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _QUIET_SECONDS:
            row = line.container(horizontal=True, vertical_alignment="center")
            bar = row.container(width="stretch").empty()
            row.button("Cancel", on_click=session.action(lambda work: setattr(work, "is_cancelled", True)))
        if bar:
            # Streamlit stops the script at this call once Cancel has been clicked.
            bar.html(chip(f"Checking {clipped(upload.name, 40)}: {rows:,} rows so far"))

    results: list[Result] = []
    with reporting(progress):
        for upload in work.uploads:
            if (result := work.result(upload)) is not None:
                results.append(result)
    return results


def _chips(work: Work, results: list[Result]) -> list[str]:
    chips = [chip("No file yet")]
    if work.upload:
        place = (
            f" ({work.uploads.index(work.upload) + 1} of {len(work.uploads)})"
            if len(work.uploads) > 1
            else ""
        )
        chips = [chip(f"File: {clipped(work.upload.name, 32)}{place}")]
    chips.append(chip(f"Schema: {clipped(work.draft.name, 28)}" if work.draft else "No schema yet"))
    if work.upload and results:
        result = results[work.uploads.index(work.upload)]
        if isinstance(result, Summary):
            chips.append(chip(result.verdict.partition(", ")[0], "good" if result.passed else "bad"))
        else:
            chips.append(chip("Could not be read", "bad"))
    if work.is_cancelled:
        chips.append(chip("Not checked: cancelled", "warn"))
    if work.draft and work.draft.is_unsaved:
        chips.append(chip("Unsaved changes", "warn"))
    return chips
