"""What dataval relies on inside Streamlit is still there. Browser tests cover the downloads."""

import inspect
from pathlib import Path

import pytest
from streamlit import net_util
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import DeletedFile
from streamlit.web.server import server_util

from dataval.ui import streamlit_internals


def test_the_server_never_asks_for_its_outside_address(monkeypatch):
    streamlit_internals.never_look_up_own_address()
    monkeypatch.setattr(
        net_util, "_make_blocking_http_get", lambda *_, **__: pytest.fail("a request was made")
    )
    assert net_util.get_external_ip() is None
    assert "net_util.get_external_ip" in Path(server_util.__file__).read_text()


def test_an_upload_is_taken_once():
    assert streamlit_internals.taken_uploads([DeletedFile("id"), None]) == []
    assert list(inspect.signature(MemoryUploadedFileManager.remove_file).parameters)[1:] == [
        "session_id",
        "file_id",
    ]


def test_a_download_can_be_claimed():
    names = list(inspect.signature(MediaFileManager.add).parameters)[1:6]
    assert names == ["path_or_data", "mimetype", "coordinates", "file_name", "is_for_static_download"]
