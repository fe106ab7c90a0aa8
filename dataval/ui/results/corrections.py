"""Corrections beyond one problem: those made, those suggested, and those for a whole column."""

import io
from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from dataval.cells import EMPTY
from dataval.correcting import actions
from dataval.correcting.recurring import recurring
from dataval.correcting.suggested import NearMiss, as_corrections, near_misses
from dataval.correcting.usual import agreed_values
from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.readers.corrected.lines import SET
from dataval.report.rows import source_names
from dataval.report.tables import write_table
from dataval.support.phrases import clipped, counted
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.upload import Upload
from dataval.ui.widgets.text import code, escaped, message, small, table
from dataval.ui.widgets.transfer import download, uploader

_MOST_LISTED = 50
_MOST_SUGGESTED = 100


def action(label: str, make: Callable[[Result], pl.DataFrame]) -> Callable[[], None]:
    """A widget's callback that makes corrections to the file as it is by then."""

    def correct(state: AppState) -> None:
        if state.upload and (result := state.result):
            state.upload.bench.correct(label, make(result), holds=True)

    return session.action(correct)


def buttons(upload: Upload, result: Result) -> None:
    if st.button("Suggested corrections", icon=":material/auto_fix_high:"):
        _suggested_dialog()
    if st.button(f"Corrections ({result.corrections.height:,})", icon=":material/list:"):
        _list_dialog()


def offers(upload: Upload, result: Result, name: str | None) -> None:
    """To move a replacement that recurs into the schema."""
    found = (
        upload.detail(("recurring", result), lambda: list(recurring(result)))
        if result.corrections.height > 1
        else []
    )
    for offer in [offer for offer in found if name in (None, offer.name)][:1]:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            key = f"map {hash((offer.name, offer.old))}"
            st.button("Do so for every file", key=key, size="small", on_click=session.edit_action(offer.edit))
            old, new = (f'"{clipped(text, 30)}"' for text in (offer.old, offer.new))
            change = f"replaced {old} with {new}" if offer.new else f"emptied {old}"
            small(f"You {change} {offer.cells:,} times in {offer.name}.")


def column_tools(result: Result, position: int | None) -> None:
    popover = st.popover(
        "Find and replace", icon=":material/find_replace:", key="column tools", on_change="rerun"
    )
    if not popover.open:
        return
    names = {name: at for at, name in source_names(result).items()}
    with popover, st.container(width=360):
        name = st.selectbox(
            "Column", names, next((n for n, at in enumerate(names.values()) if at == position), 0)
        )
        left, right = st.columns(2)
        found = left.text_input("Find", placeholder="Empty cells", live=True)
        new = right.text_input("Replace with", placeholder="Nothing", live=True)

        def lines(result: Result) -> pl.DataFrame:
            at = names[name]
            return (
                actions.find_and_replace(result, at, found, new)
                if found
                else actions.fill_empties(result, at, new)
            )

        changes = lines(result)
        cells = counted(changes.height, "cell", grouped=True)
        label = (
            f'Find "{found}" and put "{new}" in {name}'
            if found
            else f'Fill the empty cells of {name} with "{new}"'
        )

        def apply() -> None:
            st.session_state["column tools"] = False
            action(label, lambda _: changes)()

        # The key keeps a click from applying anything but the changes that were shown.
        key = f"replace {hash(label)}"
        st.button(
            f"Replace in {cells}" if found else f"Fill {cells}",
            type="primary",
            disabled=changes.is_empty(),
            key=key,
            on_click=apply,
        )
        if changes.height:
            table(changes.head(100).select(Row="row", Now="old", Then="new"), 2)


@st.dialog("Suggested corrections, for this file", width="medium", on_dismiss="rerun")
def _suggested_dialog() -> None:
    with session.drawing() as state:
        if state.upload and (result := state.result):
            with st.spinner("Looking for near misses"):
                misses = state.upload.detail(
                    ("near misses", result), lambda: near_misses(result, result.columns)
                )
                odd_ones = state.upload.detail(("odd ones", result), lambda: agreed_values(result))
            _review(result, misses, odd_ones)


def _review(result: Result, misses: list[NearMiss], odd_ones: list[tuple[Finding, pl.DataFrame]]) -> None:
    if not (misses or odd_ones):
        small("No value is a near miss of an allowed or far more common one, or differs from its group's.")
        return
    chosen, groups = [], []
    with st.container(height=min(44 * (len(misses) + len(odd_ones)) + 8, 400), border=False, gap="xsmall"):
        for finding, usual in odd_ones:
            old, new = (code(text or EMPTY, 24) for text in usual["old", "new"].row(0))
            label = (
                f"{code(finding.source_column, 24)}: {old} → {new}{' and others' * (usual.height > 1)} · "
                f"{counted(usual.height, 'row', grouped=True)}, the group's value by {code(finding.variable)}"
            )
            if st.checkbox(label, True, key=f"usual {hash(finding.subject)}"):
                groups.append(usual)
        for miss in misses[:_MOST_SUGGESTED]:
            change = (
                f"{code(miss.column.subject.source_column, 24)}: {code(miss.old, 24)} → {code(miss.new, 24)}"
            )
            label = f"{change} · {counted(miss.rows, 'row', grouped=True)}, {miss.note}"
            if st.checkbox(label, miss.is_likely, key=f"miss {hash((miss.column.name, miss.old, miss.new))}"):
                chosen.append(miss)
    if len(misses) > _MOST_SUGGESTED:
        small(f"{len(misses) - _MOST_SUGGESTED:,} more will show once these are dealt with.")
    lines = partial(as_corrections, misses=chosen, usual=groups)
    count = lines(result).height if groups else sum(miss.rows for miss in chosen)
    cells = counted(count, "cell", grouped=True)
    if st.button(f"Correct {cells}", type="primary", disabled=not count):
        action(f"Suggested corrections to {cells}", lines)()
        st.rerun()


@st.dialog("Corrections to this file", width="large", on_dismiss="rerun")
def _list_dialog() -> None:
    with session.drawing() as state:
        if (upload := state.upload) and (result := state.result):
            _list(upload, result)


def _list(upload: Upload, result: Result) -> None:
    ledger = upload.bench.ledger

    def on_ledger(do: Callable[[Upload], object]) -> Callable[[], None]:
        return session.action(lambda state: do(state.upload) if state.upload else None)

    small(
        "Your file is not changed. Download the corrections to keep a record, or to apply them in a pipeline."
    )
    with st.container(height=min(46 * len(ledger.steps), 280) or "content", border=False, gap="xsmall"):
        for step in ledger.steps[::-1][:_MOST_LISTED]:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                take_back = on_ledger(lambda upload, step_id=step.id: upload.bench.ledger.take_back(step_id))  # type: ignore[misc]
                st.button("Undo", key=f"take back {step.id}", size="small", on_click=take_back)
                noun = (
                    "cells"
                    if (step.lines["action"] == SET).all()
                    else "rows"
                    if (step.lines["action"] != SET).all()
                    else "lines"
                )
                st.html(escaped(step.label) + f" · {step.lines.height:,} {noun}" * (step.lines.height > 1))
        if len(ledger.steps) > _MOST_LISTED:
            small("To take back an earlier one, type its cell's original text in the grid.")
    with st.container(horizontal=True):
        if ledger.undone:
            st.button(
                "Redo",
                key=f"redo {ledger.undone[-1].id}",
                icon=":material/redo:",
                on_click=on_ledger(lambda upload: upload.bench.ledger.redo()),
            )
        if result.corrections.height:
            download(
                "Download corrections",
                partial(_as_csv, result.corrections),
                f"{upload.stem}_corrections.csv",
                type="primary",
            )
    if result.corrections.height:
        table(result.corrections.rename(str.title), 4, lazy=result.corrections.height > 1000)
    label = "Add a corrections file, corrected rejected rows, or the sender's corrected workbook"
    uploader(label, "corrections file", lambda state, files: state.take_corrections(*files[0]))
    if problem := session.take_problem():
        message(problem, "bad")


def _as_csv(lines: pl.DataFrame) -> bytes:
    write_table([lines], file := io.BytesIO(), "csv")
    return file.getvalue()


def resume_offer(upload: Upload) -> None:
    """For a file that has been corrected here before."""
    for earlier in upload.bench.earlier[:3]:

        def resume(state: AppState, path: object = earlier.path) -> None:
            for own in (
                own for own in (state.upload.bench.earlier if state.upload else ()) if own.path == path
            ):
                state.upload.bench.resume(own)  # type: ignore[union-attr]

        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            count = counted(earlier.ledger.lines.height, "correction", grouped=True)
            message(f"This file got {count} here, last on {earlier.saved_at:%Y-%m-%d at %H:%M} UTC.", "plain")
            st.button(
                "Resume",
                type="primary",
                key=f"resume {earlier.path.stem[-8:]}",
                on_click=session.action(resume),
            )
            afresh = session.action(
                lambda state: state.upload.bench.earlier.clear() if state.upload else None
            )
            st.button(
                "Start afresh", type="tertiary", key=f"afresh {earlier.path.stem[-8:]}", on_click=afresh
            )
