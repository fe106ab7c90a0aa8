"""What surrounds every page: the server's start and end, the navigation and the status line."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from dataval.errors import DatavalError
from dataval.readers.probe import probing
from dataval.support import scratch
from dataval.ui import session, status
from dataval.ui.data import importing
from dataval.ui.links import PAGES, page_path
from dataval.ui.streamlit_internals import never_look_up_own_address
from dataval.ui.widgets.text import message

_HEAD = Path(__file__).with_name("shell.html").read_text("utf-8")

never_look_up_own_address()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    scratch.remove_abandoned()
    try:
        with probing():
            yield
    finally:
        scratch.remove_own()


@st.fragment(run_every="1d")
def _redraw_after_a_restart() -> None:
    """A tab with a timer asks for its page when it reconnects. Others go on showing what the server lost."""


def run() -> None:
    st.set_page_config("dataval", str(page_path("data").with_name("icon.svg")), layout="wide")
    pages = [
        st.Page(page_path(name), title=name.title(), icon=f":material/{icon}:", default=name == "data")
        for name, icon in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    with st.container(key="head"):
        st.html(_HEAD, unsafe_allow_javascript=True)
        _redraw_after_a_restart()
    with session.drawing() as state:
        session.keep_token_in_address()
        try:
            status.show(state)
            importing.offer(state)
            page.run()
        except DatavalError as error:
            with st.container(key="page-error"):
                message(error, "bad")
