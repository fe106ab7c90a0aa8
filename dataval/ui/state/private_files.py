"""Files in the workspace that hold a visitor's work. Only the server reads them, and they expire."""

import time
from contextlib import suppress
from pathlib import Path

from dataval.errors import WriteError
from dataval.support.files import written_whole

KEPT_DAYS = 30


class PrivateFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._content: bytes | None = None

    def read(self) -> bytes | None:
        with suppress(OSError):
            self._content = None if _has_expired(self._path) else self._path.read_bytes()
        return self._content

    def write(self, content: bytes | None) -> None:
        """None removes the file. Writing what it already holds does nothing."""
        if content == self._content:
            return
        try:
            if content is None:
                self._path.unlink(missing_ok=True)
            else:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with written_whole(self._path) as file:
                    file.write(content)
        except OSError as error:
            raise WriteError(f"Cannot write in {self._path.parent}: {error.strerror}.") from error
        self._content = content


def remove_expired(folder: Path) -> None:
    for path in folder.glob("*"):
        with suppress(OSError):
            if _has_expired(path):
                path.unlink()


def _has_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > KEPT_DAYS * 86_400
