"""A file on disk or in memory, opened the same way each time."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dataval.errors import ReadError

MOST_UNPACKED_BYTES = 16 * 2**30
MOST_GROWTH = 300
"""Real tables shrink 5 to 50 times. Below `_HARMLESS_BYTES`, any growth is accepted."""
_HARMLESS_BYTES = 2**28


class File:
    def __init__(self, name: str, content: Path | bytes) -> None:
        self.name = name
        self.content = content
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._stamp = self._current_stamp()

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        with self.unchanged():
            content = self.content
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                yield file

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Guard a reading: rows checked in one version of a file must not be exported from another."""
        self._refuse_change()
        try:
            yield
        except OSError as error:
            raise self._unopenable(error) from error
        self._refuse_change()

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else (self._stamp or (0, 0))[0]

    def start(self, size: int) -> bytes:
        with self.opened() as file:
            return file.read(size)

    def end(self, size: int) -> bytes:
        with self.opened() as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - size))
            return file.read()

    def gunzipped(self) -> "File":
        folder = tempfile.TemporaryDirectory(prefix="dataval-")
        path = Path(folder.name, "unpacked")
        with self.opened() as packed, gzip.open(packed) as source, path.open("wb") as target:
            try:
                while chunk := source.read(2**20):
                    target.write(chunk)
                    allowed = max(_HARMLESS_BYTES, MOST_GROWTH * packed.tell())
                    if target.tell() > min(allowed, MOST_UNPACKED_BYTES):
                        limits = f"{MOST_UNPACKED_BYTES >> 30} GB or {MOST_GROWTH} times its size"
                        raise self.error(f"it unpacks to over {limits}. Unpack it first.")
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise self.error("this gzip file is truncated or damaged. Fetch it again.") from None
        unpacked = File(self.name, path)
        unpacked._folder = folder
        return unpacked

    def error(self, cause: str) -> ReadError:
        return ReadError(f"Cannot read {self.name}: {cause}")

    def _current_stamp(self) -> tuple[int, int] | None:
        if isinstance(self.content, bytes):
            return None
        try:
            status = self.content.stat()
        except OSError as error:
            raise self._unopenable(error) from error
        return status.st_size, status.st_mtime_ns

    def _refuse_change(self) -> None:
        if self._current_stamp() != self._stamp:
            raise self.error("it changed after checking began. Check it again.")

    def _unopenable(self, error: OSError) -> ReadError:
        return self.error(f"{error.strerror or error}. Check the path, and that you may read the file.")
