"""What surrounds every page: the navigation and the status line."""

import streamlit as st
from streamlit import net_util

from dataval.errors import DatavalError
from dataval.ui import login, session, status
from dataval.ui.links import PAGES, page_path
from dataval.ui.text import message

# Met with an unknown origin, Streamlit would ask a web service for this machine's address.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-left: 2rem; padding-right: 2rem; }
[data-testid="stVerticalBlock"] { gap: .6rem; }
.st-key-yaml textarea { font-family: "Source Code Pro", monospace; font-size: .85rem; white-space: pre; }
.st-key-column-list code, .st-key-rule code { font: inherit; color: inherit; background: none; padding: 0; }
</style>"""


def run() -> None:
    st.set_page_config("dataval", str(page_path("data").with_name("icon.svg")), layout="wide")
    pages = [
        st.Page(page_path(name), title=name.title(), icon=f":material/{icon}:", default=name == "data")
        for name, icon in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.html(_STYLE)
    login.require()
    work = session.current_work()
    session.keep_token_in_address()
    try:
        status.show(work)
        page.run()
    except DatavalError as error:
        message(error, "bad")
