"""Every use of Streamlit that has no public way. `tests/ui/test_internals.py` notices when one changes."""

from collections.abc import Callable, Iterable
from threading import Thread

from streamlit import net_util, runtime
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def never_look_up_own_address() -> None:
    """Met with an unknown origin, Streamlit would ask a web service for this machine's address."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def taken_uploads(given: Iterable[object]) -> list[tuple[str, bytes]]:
    """The name and content of each file that has not been taken before.

    Streamlit would keep its own copy for as long as the tab is open. Once that is released, a browser that
    sends the same upload again gets a placeholder for it.
    """
    files = [file for file in given if isinstance(file, UploadedFile)]
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return [(file.name, file.getvalue()) for file in files]


def owned_by_visitor(build: Callable[[], bytes], name: str, mime: str) -> Callable[[], bytes]:
    """Streamlit gives a deferred download no owner, so others' reruns can delete it before it is fetched."""
    visit = get_script_run_ctx()

    def content() -> bytes:
        built, files = build(), runtime.get_instance().media_file_mgr
        # The owner is taken from the thread, so this needs one that no other visit reuses.
        claim = Thread(target=files.add, args=(built, mime, "download", name, True))
        add_script_run_ctx(claim, visit).start()
        claim.join()
        return built

    return content
