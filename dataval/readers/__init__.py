"""Turn whatever a user brings into a `Source`. Content decides the format, not the file's name."""

import io
import os
import re
from pathlib import Path
from typing import IO

import polars as pl

from dataval.errors import ReadError
from dataval.readers.delimited import Delimited
from dataval.readers.files import File
from dataval.readers.frames import Frame, Scan
from dataval.readers.header import Expected
from dataval.readers.json_records import JsonRecords
from dataval.readers.replay import Replay
from dataval.readers.source import Source
from dataval.readers.text import Text
from dataval.readers.workbook import Workbook

Readable = str | os.PathLike[str] | IO[bytes] | pl.DataFrame | pl.LazyFrame | File | Source

_PARQUET = re.compile(rb"PAR1[^ -~\t\r\n]")  # Not a CSV whose first column is called PAR1.
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*([{\[]|\]\s*$))')
_MARKUP = re.compile(rb"\s*<(!doctype|!--|\?xml|(html|head|body|meta|table|div)\b)", re.IGNORECASE)
_EXPORT = "Export the table as CSV, xlsx or Parquet."


def open_source(given: Readable, expected: Expected) -> Source:
    if isinstance(given, Source):
        return given
    if isinstance(given, pl.DataFrame):
        return Frame(given)
    if isinstance(given, pl.LazyFrame):
        return Replay(Scan(lambda: given, "LazyFrame"))
    file = _as_file(given)
    source = _open_file(file, expected)
    source.paths = (Path(file.name).absolute(),)
    return source


def _as_file(given: object) -> File:
    if isinstance(given, File):
        return given
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        # A pipe can be read only once.
        is_pipe = path.is_fifo() or path.is_char_device()
        return File(os.fspath(given), path.read_bytes() if is_pipe else path.absolute())
    if not hasattr(given, "read"):
        raise ReadError(f"Cannot read a {type(given).__name__}. Give a path, a binary file or a frame.")
    content = given.getvalue() if isinstance(given, io.BytesIO) else given.read()
    if not isinstance(content, bytes):
        raise ReadError("Cannot read a file that was opened as text. Open it with 'rb', or give its path.")
    return File(str(getattr(given, "name", "the file")), content)


def _open_file(file: File, expected: Expected) -> Source:
    if file.start(2) == b"\x1f\x8b":
        file = file.gunzipped()
    magic, content = file.start(8), file.content
    if not magic:
        raise file.error("it is empty.")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Workbook(file, expected)
    if _PARQUET.match(magic):
        return Scan(lambda: pl.scan_parquet(content, glob=False, hive_partitioning=False), "Parquet", file)
    if magic.startswith(b"ARROW1\0\0"):
        return Scan(lambda: pl.scan_ipc(content, glob=False, hive_partitioning=False), "Arrow", file)
    if magic.startswith(b"\xff\xff\xff\xff"):
        return Scan(lambda: pl.read_ipc_stream(content).lazy(), "Arrow", file)
    if magic.startswith(b"%PDF-"):
        raise file.error(f"it is a PDF document, not a table. {_EXPORT}")

    text = Text(file, expected.read.encoding)
    start = next(text.chunks(), b"")
    if _MARKUP.match(start):
        raise file.error(f"it is an HTML or XML page, not a table. {_EXPORT}")
    return JsonRecords(text, expected) if _JSON.match(start) else Delimited(text, start, expected)
