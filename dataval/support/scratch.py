"""Temporary folders for users' rows. What a killed process leaves behind, the next one removes."""

import atexit
import secrets
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from dataval.errors import WriteError

Folder = tempfile.TemporaryDirectory[str]


def new_folder() -> Folder:
    """A private folder that is removed with the object that stands for it."""
    root = _own_root(tempfile.gettempdir())
    root.mkdir(mode=0o700, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True)


def no_room(error: Exception) -> WriteError:
    return WriteError(f"Cannot keep rows in {tempfile.gettempdir()}: {error}. Free some space.")


def remove_own() -> None:
    """Remove this process's folders. An exit does so by itself, unless a signal causes it."""
    if _own_root.cache_info().currsize:
        _remove(_own_root(tempfile.gettempdir()))


def remove_abandoned() -> None:
    """Remove the folders of processes that have ended. A living process holds the lock beside its own."""
    from filelock import FileLock  # Few runs need a temporary folder.

    for lock in Path(tempfile.gettempdir()).glob("dataval-*.lock"):
        with suppress(OSError), FileLock(lock, blocking=False):
            _remove(lock.with_suffix(""))


@cache
def _own_root(parent: str) -> Path:
    from filelock import FileLock

    remove_abandoned()
    root = Path(parent, f"dataval-{secrets.token_hex(8)}")
    lock = FileLock(root.with_suffix(".lock"), mode=0o600, thread_local=False)
    lock.acquire()
    atexit.register(_remove, root)
    atexit.register(lock.release)
    return root


def _remove(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    with suppress(OSError):
        root.with_suffix(".lock").unlink()
