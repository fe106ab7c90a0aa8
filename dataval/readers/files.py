"""A file on disk or in memory, opened the same way each time."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple, TypeVar, cast

from dataval.errors import ReadError
from dataval.readers.probe import aborts_polars
from dataval.support import scratch
from dataval.support.phrases import first_line

T = TypeVar("T")
MOST_UNPACKED_BYTES = 16 * 2**30
MOST_GROWTH = 300
"""Real tables shrink 5 to 50 times. Below `_HARMLESS_BYTES`, any growth is accepted."""
_HARMLESS_BYTES = 2**28
MOST_CHECKSUMMED_BYTES = 8 * 2**20
"""Taking a larger file's checksum would slow every run, to spare the rare one that a chmod interrupts."""


class _Stamp(NamedTuple):
    """What the file system says of a file. A program can put `modified` back, but not `status_changed`."""

    size: int
    modified: int
    inode: int
    status_changed: int


class File:
    def __init__(self, name: str, content: Path | bytes, keeps_parts: bool = False) -> None:
        """`keeps_parts` is for a file that will be opened with one schema after another."""
        self.keeps_parts = keeps_parts
        self.parts: dict[Hashable, Any] | None = {} if keeps_parts else None
        self.name = name
        self.content = content
        self.folder: scratch.Folder | None = None
        """The temporary one that holds it, if it was unpacked."""
        self._stamp = self._current_stamp()
        self._checksum = self._current_checksum()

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
        return (
            len(self.content) if isinstance(self.content, bytes) else self._stamp.size if self._stamp else 0
        )

    @cached_property
    def digest(self) -> str:
        with self.opened() as file:
            return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()

    def parsed(self, part: Hashable, parse: Callable[[], T]) -> T:
        """A part of the file that is the same under every schema, such as a workbook's sheet."""
        parts = {} if self.parts is None else self.parts
        found: T = parts[part] if part in parts else parts.setdefault(part, parse())
        return found

    def with_parts_kept(self) -> "File":
        return self if self.keeps_parts else File(self.name, self.content, keeps_parts=True)

    @contextmanager
    def keeping_parts(self) -> Iterator[None]:
        """Parse each part once while several sheets are opened."""
        before, self.parts = self.parts, {} if self.parts is None else self.parts
        try:
            yield
        finally:
            self.parts = before

    def refuse_if_it_aborts(self, kind: str, reader: str) -> None:
        """Call this before the file is given to `polars.<reader>`."""
        if aborts_polars(reader, self.content):
            raise self.damaged(kind, RuntimeError("it crashed its reader"))

    def start(self, size: int) -> bytes:
        with self.opened() as file:
            return file.read(size)

    def end(self, size: int) -> bytes:
        with self.opened() as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - size))
            return file.read()

    def gunzipped(self) -> "File":
        with self.opened() as packed, gzip.open(packed) as source:
            try:
                return Unpacking(self).add(self.name, source, packed.tell)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise self.error("this gzip file is truncated or damaged. Fetch it again.") from None

    def error(self, cause: str) -> ReadError:
        return ReadError(f"Cannot read {self.name}: {cause}")

    def damaged(self, kind: str, error: BaseException) -> ReadError:
        """The error for a file that its format's library could not read."""
        self._refuse_change()
        return self.error(f"this {kind} file is truncated or damaged ({first_line(error)}). Fetch it again.")

    def _current_stamp(self) -> _Stamp | None:
        if isinstance(self.content, bytes):
            return None
        try:
            status = self.content.stat()
        except OSError as error:
            raise self._unopenable(error) from error
        return _Stamp(status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)

    def _current_checksum(self) -> int | None:
        if isinstance(self.content, bytes) or self.size > MOST_CHECKSUMMED_BYTES:
            return None
        try:
            with self.content.open("rb") as file:
                return zlib.crc32(file.read(self.size + 1))
        except OSError as error:
            raise self._unopenable(error) from error

    def _refuse_change(self) -> None:
        if (stamp := self._current_stamp()) == self._stamp:
            return
        # New permissions or links change the stamp too. Only the content can tell them from a rewrite.
        if self._checksum is None or self._current_checksum() != self._checksum:
            what = "it, or its permissions or links," if self._checksum is None else "it"
            raise self.error(f"{what} changed after checking began. Check it again.")
        self._stamp = stamp

    def _unopenable(self, error: OSError) -> ReadError:
        return self.error(f"{error.strerror or error}. Check the path, and that you may read the file.")


class Unpacking:
    """Unpacks the files of one archive into a temporary folder, within one limit for them all."""

    def __init__(self, archive: File) -> None:
        self._archive, self._folder = archive, scratch.new_folder()
        self._files = self._size = 0

    def add(self, name: str, packed: io.BufferedIOBase | IO[bytes], packed_size: Callable[[], int]) -> File:
        """`packed_size` tells how much of the archive there is to show for the bytes so far."""
        self._files += 1
        path = Path(self._folder.name, str(self._files))
        with path.open("wb") as target:
            while chunk := packed.read(2**20):
                self._size += target.write(chunk)
                self.refuse_excess(self._size, packed_size())
        file = File(name, path, keeps_parts=self._archive.keeps_parts)
        file.folder = self._folder
        return file

    def refuse_excess(self, size: int, packed_size: int) -> None:
        if size > min(max(_HARMLESS_BYTES, MOST_GROWTH * packed_size), MOST_UNPACKED_BYTES):
            limits = f"{MOST_UNPACKED_BYTES >> 30} GB or {MOST_GROWTH} times its size"
            raise self._archive.error(f"it unpacks to over {limits}. Unpack it first.")
