"""The dialog between uploading another tool's definitions and the draft that is made of them."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from dataval.errors import DatavalError
from dataval.support.phrases import clipped, counted
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.pending_import import PendingImport
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.text import message, small

_LABELS = {
    "name": "Column name",
    "allowed": "Allowed values",
    "min": "Minimum",
    "max": "Maximum",
    "key": "Primary key",
    "table": "Table name",
}


def offer(state: AppState) -> None:
    if state.pending_import:
        dismiss = session.setting("pending_import", None)
        st.dialog("Import a schema", width="large", on_dismiss=dismiss)(_dialog)()


def _dialog() -> None:
    with session.drawing() as state:
        if not (pending := state.pending_import):
            st.rerun()
        if pending.gathered.headers.found:
            left, right = st.columns(2, gap="medium")
            with left:
                _roles(pending)
            with right:
                _outcome(pending)
        else:
            _outcome(pending)


def _roles(pending: PendingImport) -> None:
    from dataval.exchange.dictionary.roles import ROLES  # sqlglot is slow to import.

    small("Which of the dictionary's columns gives what")
    for start in range(0, len(ROLES), 3):
        for role, place in zip(ROLES[start : start + 3], st.columns(3), strict=False):
            taken = pending.headers_of(role)
            with place:
                _choice(
                    _LABELS.get(role, role.capitalize()),
                    pending.gathered.headers.found,
                    next(iter(taken), None),
                    "None",
                    partial(_choose_column, role),
                )
                if taken[1:]:
                    small(f"Elsewhere: {', '.join(taken[1:])}")


def _choose_column(role: str, pending: PendingImport, header: str | None) -> None:
    pending.choose_column(role, header)


def _outcome(pending: PendingImport) -> None:
    outcome, tables = pending.outcome, pending.gathered.tables
    small(f"From {clipped(pending.gathered.origin, 120)}")
    if len(tables) > 1:
        everything = f"All {len(tables)} tables, as a set"
        _choice("Table to import", tables, pending.table, everything, PendingImport.choose_table)
    if problem := session.take_problem():
        message(problem, "bad")
    if isinstance(outcome, DatavalError):
        message(outcome, "bad")
    else:
        columns = sum(len(own.columns) for own in outcome.schema.tables.values() or [outcome.schema])
        rest = (
            "Everything carries over except the following." if outcome.notices else "Everything carries over."
        )
        message(f"{counted(columns, 'column')}. {rest}", "warn" if outcome.notices else "good")
        if outcome.notices:
            with st.container(height=240):
                message("\n\n".join(outcome.notices), "plain")
    with st.container(horizontal=True):
        finish = session.action(AppState.finish_import)
        st.button(
            "Make the draft", type="primary", disabled=isinstance(outcome, DatavalError), on_click=finish
        )
        st.button("Cancel", key="cancel import", on_click=session.setting("pending_import", None))


def _choice(
    label: str,
    options: Sequence[str],
    current: str | None,
    nothing: str,
    choose: Callable[[PendingImport, str | None], None],
) -> None:
    key, choices = widget_key(f"import {label}", current), ["", *options]

    def chosen(state: AppState) -> None:
        if state.pending_import:
            choose(state.pending_import, st.session_state[key] or None)

    index = choices.index(current) if current and current in options else 0
    st.selectbox(
        label, choices, index, lambda own: own or f"({nothing})", key, on_change=session.action(chosen)
    )
