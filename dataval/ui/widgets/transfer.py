"""Files in and out: drop zones, and downloads that are built when they are clicked."""

import mimetypes
import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dataval.ui import session
from dataval.ui.state.app_state import AppState, Files
from dataval.ui.streamlit_internals import owned_by_visitor, taken_uploads


def uploader(label: str, key: str, take: Callable[[AppState, Files], None], several: bool = False) -> None:
    """It empties itself once the work has the files, so the same name can be dropped again."""
    rounds = st.session_state.setdefault("upload rounds", {})
    widget = f"{key} {rounds.get(key, 0)}"

    def received(state: AppState) -> None:
        given = st.session_state.get(widget)
        if files := taken_uploads(given or () if several else [given]):
            rounds[key] = rounds.get(key, 0) + 1
            session.make_room(sum(len(content) for _, content in files))
            take(state, files)

    st.file_uploader(label, accept_multiple_files=several, key=widget, on_change=session.action(received))


def download(label: str, build: Callable[[], bytes], name: str, **look: Any) -> None:
    name, mime = (
        re.sub(r'[\\/:*?"<>|]+', "-", name),
        mimetypes.guess_type(name)[0] or "application/octet-stream",
    )
    look.setdefault("icon", ":material/download:")
    st.download_button(label, owned_by_visitor(build, name, mime), name, mime, on_click="ignore", **look)
