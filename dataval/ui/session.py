"""Ties a browser tab to its work, and runs the actions that widgets ask for."""

import gc
import importlib
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dataval.errors import DatavalError
from dataval.schema.edits import Edit
from dataval.ui import login
from dataval.ui.state.draft import Draft
from dataval.ui.state.store import Store
from dataval.ui.state.work import Work

_TOKEN = "work"
_SWEEP_SECONDS = 60
_NEEDED_SOON = ("dataval.schema.rewrite", "dataval.rules.expressions.clauses")


@st.cache_resource(show_spinner=False)
def _store() -> Store:
    store = Store()

    def keep_sweeping() -> None:
        for module in _NEEDED_SOON:  # Loaded while the first visitor is still looking for a file.
            importlib.import_module(module)
        while True:
            time.sleep(_SWEEP_SECONDS)
            store.sweep()
            gc.collect()  # An idle server would otherwise hold forgotten uploads until its next visitor.

    threading.Thread(target=keep_sweeping, name="dataval-sweeper", daemon=True).start()
    return store


def current_work() -> Work:
    known = st.session_state.get(_TOKEN) or st.query_params.get(_TOKEN)
    token, work = _store().find(known, login.identity())
    if known and known != token:
        st.session_state["problem"] = (
            "Your earlier work has expired, or the server was restarted. Saved schemas are kept."
        )
    st.session_state[_TOKEN] = token
    return work


def keep_token_in_address() -> None:
    if st.query_params.get(_TOKEN) != st.session_state[_TOKEN]:
        st.query_params[_TOKEN] = st.session_state[_TOKEN]


def address_parameters() -> dict[str, str]:
    return {_TOKEN: st.session_state[_TOKEN]}


def action(do: Callable[[Work], Any]) -> Callable[[], None]:
    """A widget's callback. What it cannot do is said at the top of the page.

    It looks the work up when it runs, so that a tab left open does not keep expired work in memory.
    """

    def callback() -> None:
        try:
            do(current_work())
        except DatavalError as error:
            st.session_state["problem"] = str(error)

    return callback


def draft_action(do: Callable[[Draft], Any]) -> Callable[[], None]:
    return action(lambda work: do(work.draft) if work.draft else None)


def edit_action(edit: Edit) -> Callable[[], None]:
    return action(lambda work: work.edit(edit))


def release_uploads(files: Sequence[UploadedFile]) -> None:
    """Streamlit would keep its own hold on each upload for as long as the tab is open."""
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]


def take_problem() -> str | None:
    problem: str | None = st.session_state.pop("problem", None)
    return problem
