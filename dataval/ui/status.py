"""The status line. It runs the check, so no page can show a result that is out of date."""

import time

import streamlit as st

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import SchemaError
from dataval.report.summary import Outcome, Unreadable
from dataval.support.phrases import clipped, counted
from dataval.support.progress import reporting
from dataval.ui import saving, session, tables
from dataval.ui.results import corrections, downloads
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import chip, message

_QUIET_SECONDS = 0.5


def show(state: AppState) -> None:
    line, notes = st.empty(), st.container()
    problems = [session.take_problem()]
    try:
        state.follow_disk()
    except SchemaError as error:
        problems.append(f"{error}\nThe version from before that change is still in use here.")
    outcomes = _checked(state, line)

    with line.container(horizontal=True, vertical_alignment="center", key="status", gap="xsmall"):
        tables.chooser(state)
        st.html(" ".join(_chips(state, outcomes)), width="stretch")
        if state.is_cancelled:
            st.button("Check again", on_click=session.setting("is_cancelled", False))
        saving.buttons(state)
        if any(not isinstance(outcome, Unreadable) for outcome in outcomes):
            downloads.report_button(state)
    with notes:
        for problem in filter(
            None,
            [*problems, state.keeping_problem, *(u.bench.keeping_problem for u in state.checked_uploads)],
        ):
            message(problem)
        if state.notices:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                message("\n".join(state.notices))
                st.button("Dismiss", type="tertiary", on_click=session.setting("notices", []))
        saving.conflicts(state, "page")
        if state.upload:
            corrections.resume_offer(state.upload)


def _checked(state: AppState, line: st.delta_generator.DeltaGenerator) -> list[Outcome]:
    started, bar, name = time.monotonic(), None, ""

    def progress(rows: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _QUIET_SECONDS:
            row = line.container(horizontal=True, vertical_alignment="center")
            bar = row.container(width="stretch").empty()
            row.button("Cancel", on_click=session.setting("is_cancelled", True))
        if bar:
            # Streamlit stops the script at this call once Cancel has been clicked.
            bar.html(chip(f"Checking {clipped(name, 40)}: {rows:,} rows so far"))

    outcomes: list[Outcome] = []
    with reporting(progress):
        for upload in filter(None, [] if state.is_cancelled else [*state.checked_uploads, state.old]):
            name = upload.name
            upload.fetch()
        if state.table_set:
            name = state.table_set.name
            return [whole] if (whole := state.set_outcome) else []
        for upload in state.uploads:
            name = upload.name
            if (outcome := state.outcome(upload)) is not None:
                outcomes.append(outcome)
    return outcomes


def _chips(state: AppState, outcomes: list[Outcome]) -> list[str]:
    chips = [chip("No file yet")]
    if state.table_set:
        chips = [chip(f"Set: {clipped(state.table_set.name, 24)}")]
    elif state.upload:
        count = len(state.uploads)
        place = f" ({state.uploads.index(state.upload) + 1} of {count})" if count > 1 else ""
        chips = [chip(f"{'Combined' if state.separate else 'File'}: {clipped(state.upload.name, 32)}{place}")]
    chips.append(chip(f"Schema: {clipped(state.draft.name, 28)}" if state.draft else "No schema yet"))
    if outcomes:
        chips.append(_verdict(outcomes))
    each = (own for o in outcomes for own in (o.tables.values() if isinstance(o, SetResult) else [o]))
    results = [own for own in each if isinstance(own, Result)]
    warnings = sum(finding.severity == "warning" for own in results for finding in own.findings)
    if warnings and all(own.passed for own in results):
        chips.append(chip(counted(warnings, "warning", grouped=True), "warn"))
    if any(own.source.origin.is_excerpt for own in results):
        chips.append(chip("Partial: rejected rows only", "warn"))
    if count := sum(upload.bench.ledger.lines.height for upload in state.uploads_in_hand):
        chips.append(chip(counted(count, "correction", grouped=True)))
    if state.is_cancelled:
        chips.append(chip("Not checked: cancelled", "warn"))
    if state.draft and state.draft.has_unsaved_work:
        chips.append(chip("Unsaved changes", "warn"))
    return chips


def _verdict(outcomes: list[Outcome]) -> str:
    """One for all open files."""
    failed = sum(isinstance(outcome, Unreadable) or not outcome.passed for outcome in outcomes)
    if len(outcomes) > 1:
        text = (
            f"Failed: {failed} of {len(outcomes)} files" if failed else f"Passed: all {len(outcomes)} files"
        )
    else:
        text = "Could not be read" if isinstance(outcomes[0], Unreadable) else outcomes[0].headline
    return chip(text, "bad" if failed else "good")
