"""Ties a browser tab to its state, and runs the actions that widgets ask for."""

import gc
import importlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import streamlit as st

from dataval.errors import DatavalError
from dataval.schema.edits import Edit
from dataval.ui import login
from dataval.ui.state import saved_corrections
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft, new_id
from dataval.ui.state.private_files import remove_expired
from dataval.ui.state.store import StateStore
from dataval.workspace import Workspace

_TOKEN = "work"
_SWEEP_SECONDS = 60
_NEEDED_SOON = ("dataval.schema.rewrite", "dataval.rules.expressions.clauses")


@st.cache_resource(show_spinner=False)
def store() -> StateStore:
    states = StateStore()

    def keep_sweeping() -> None:
        for module in _NEEDED_SOON:  # Loaded while the first visitor is still looking for a file.
            importlib.import_module(module)
        while True:
            for folder in ("drafts", saved_corrections.FOLDER):
                remove_expired(Workspace.default().folder / folder)
            time.sleep(_SWEEP_SECONDS)
            states.sweep()
            gc.collect()  # An idle server would otherwise hold forgotten uploads until its next visitor.

    threading.Thread(target=keep_sweeping, name="dataval-sweeper", daemon=True).start()
    return states


def current_state() -> AppState:
    known = st.session_state.get(_TOKEN) or st.query_params.get(_TOKEN)
    token, state = store().find(known, login.identity())
    if known and known != token:
        state.notices = ["The server was restarted, or your files expired. Saved schemas are kept."]
    st.session_state[_TOKEN] = token
    return state


@contextmanager
def drawing() -> Iterator[AppState]:
    """The state, which nothing else changes while a page or a dialog is being drawn."""
    login.require()
    state = current_state()
    with state.lock:
        state.choose_table(st.session_state.pop("table asked for", None))
        st.session_state["table drawn"] = state.table
        try:
            yield state
        finally:
            state.measure()
        st.session_state["drawn"] = state.draft, state.draft and state.draft.revision
    store().sweep()


def ask_for_table(table: str | None) -> None:
    """It is chosen once all callbacks have run: the same click may also end the typing in a field."""
    st.session_state["table asked for"] = table


def keep_token_in_address() -> None:
    if st.query_params.get(_TOKEN) != st.session_state[_TOKEN]:
        st.query_params[_TOKEN] = st.session_state[_TOKEN]


def address_parameters() -> dict[str, str]:
    return {_TOKEN: st.session_state[_TOKEN]}


def make_room(size: int) -> None:
    store().make_room(current_state(), size)


def action(do: Callable[[AppState], Any]) -> Callable[[], None]:
    """A widget's callback. What it cannot do is said at the top of the page.

    It looks the state up when it runs, so that a tab left open does not keep expired work in memory.
    In a set, it acts on the table that its widget was drawn for, whichever another tab has chosen since.
    """
    table = st.session_state.get("table drawn")

    def callback() -> None:
        if not login.is_admitted():
            return
        state, tab = current_state(), st.session_state.setdefault("tab", new_id())
        with state.lock:
            draft, revision = st.session_state.get("drawn", (None, None))
            is_outdated = draft and state.last_editor != tab and draft.revision != revision
            state.choose_table(table)
            before = state.draft and state.draft.revision
            try:
                if table is not None and draft is state.draft and state.table != table:
                    raise DatavalError(f"The table {table} is no longer in the schema.")
                with draft.as_seen(revision) if is_outdated else nullcontext():
                    do(state)
            except DatavalError as error:
                st.session_state["problem"] = str(error)
            if before is not (state.draft and state.draft.revision):
                state.last_editor = tab
            state.keep_work()

    return callback


def draft_action(do: Callable[[Draft], Any]) -> Callable[[], None]:
    return action(lambda state: do(state.draft) if state.draft else None)


def edit_action(edit: Edit) -> Callable[[], None]:
    return action(lambda state: state.edit(edit))


def setting(name: str, value: Any) -> Callable[[], None]:
    """The action that sets one attribute of the state."""
    return action(lambda state: setattr(state, name, value))


def take_problem() -> str | None:
    problem: str | None = st.session_state.pop("problem", None)
    return problem
