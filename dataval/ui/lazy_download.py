"""A download button whose file is built when it is clicked."""

import mimetypes
from collections.abc import Callable
from threading import Thread
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx


def lazy_download(label: str, build: Callable[[], bytes], name: str, **look: Any) -> None:
    mime, visit = mimetypes.guess_type(name)[0] or "application/octet-stream", get_script_run_ctx()

    def content() -> bytes:
        # Streamlit gives such a file no owner, so two reruns by other visitors delete it, even before
        # the browser has fetched it. This ties it to the visit, from a thread that no one else reuses.
        built, files = build(), runtime.get_instance().media_file_mgr
        claim = add_script_run_ctx(
            Thread(target=files.add, args=(built, mime, "download", name, True)), visit
        )
        claim.start()
        claim.join()
        return built

    look.setdefault("icon", ":material/download:")
    st.download_button(label, content, name, mime, on_click="ignore", **look)
