"""Turn whatever a user brings into a `Source`. Content decides the format, not the file's name."""

import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl

from dataval.errors import ReadError
from dataval.readers.columnar.foreign import foreign_table, polars_table
from dataval.readers.databases.database import Database, is_url
from dataval.readers.files import File
from dataval.readers.folder import Folder
from dataval.readers.layout.header import LayoutHints
from dataval.readers.listing import list_files
from dataval.readers.replay import Replay
from dataval.readers.resubmitted.source import recognised
from dataval.readers.source import Origin, Source
from dataval.readers.text.delimited import Delimited
from dataval.readers.text.file import Text
from dataval.readers.text.json_records import JsonRecords
from dataval.readers.workbook import Workbook

Readable = str | os.PathLike[str] | IO[bytes] | pl.DataFrame | pl.LazyFrame | Database | File | Source | Any
"""`Any` is a pandas frame, or whatever else yields Arrow batches."""

_PARQUET = re.compile(rb"PAR1[^ -~\t\r\n]")  # Not a CSV whose first column is called PAR1.
# Comments and code fences are no JSON, but the message should say so.
_JSON = re.compile(rb'\s*((```|//|/\*|#)[^\n]*\n\s*+){0,9}(\{\s*["}]|\[\s*([{\[]|\]\s*$))')
_EXPORT = "Export the table as CSV, xlsx or Parquet."
_OTHER_FILES = {
    rb"\s*%PDF-": f"it is a PDF document, not a table. {_EXPORT}",
    rb"\{\\rtf": f"it is an RTF document, not a table. {_EXPORT}",
    rb"SQLite format 3\0": f"it is an SQLite database, not a table. {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff": f"it is an image, not a table. {_EXPORT}",
    rb"PARE[^ -~\t\r\n]": "it is an encrypted Parquet file. Save a copy without encryption.",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "it is an archive. Unpack it first.",
}
# A tag alone proves nothing: stock quotes come with headers such as <TICKER>,<DATE>.
_MARKUP = re.compile(
    rb"\s*<(!doctype|!--|\?xml|html\b|[a-z].{0,4096}?(</[a-z]|/>))", re.IGNORECASE | re.DOTALL
)
_RESUBMITTED = re.compile(rb'(?:"[^"]*+"|[^"\r\n])*?[,;\t|]"?_row"?[,;\t|]"?_reasons\b')
_ARROW_STREAM_START, _ARROW_STREAM_END = b"\xff\xff\xff\xff", b"\xff\xff\xff\xff\0\0\0\0"


def open_source(given: Readable, hints: LayoutHints) -> Source:
    return recognised(_opened(given, hints))


def _opened(given: Readable, hints: LayoutHints) -> Source:
    if isinstance(given, Source):
        return given
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return polars_table(given)
    if isinstance(given, Database):
        return database_rows(given)
    if isinstance(given, str | os.PathLike):
        if is_url(name := os.fsdecode(given)):
            raise ReadError("Cannot read a URL as a file. For a database, name a table or give a query.")
        if listing := list_files(name):
            return Folder(name, listing, partial(_open_member, hints=hints), hints)
    elif not isinstance(given, File) and (table := foreign_table(given)):
        return table
    file = _as_file(given)
    source = _open_file(file, hints)
    source.origin = Origin(file.name, (file,), (Path(file.name).absolute(),))
    return source


def database_rows(database: Database) -> Replay:
    # SQLAlchemy is slow to import, and PyMySQL is an extra.
    from dataval.readers.databases.connections import Connections
    from dataval.readers.databases.duckdb import DuckDbQuery
    from dataval.readers.databases.sql import Query

    connections = Connections(database.url)
    if connections.dialect == "mysql":
        from dataval.readers.databases.mysql import MySqlQuery

        return Replay(MySqlQuery(database, connections))
    return Replay((DuckDbQuery if connections.dialect == "duckdb" else Query)(database, connections))


def input_paths(inputs: Iterable[Readable]) -> list[Path]:
    """The files that these inputs name, those in folders and under patterns included."""
    paths: list[Path] = []
    for given in inputs:
        path = given.name if isinstance(given, io.BufferedReader) else given
        if isinstance(path, str | os.PathLike) and not is_url(name := os.fsdecode(path)):
            with suppress(ReadError):  # Reading it will say so.
                listing = list_files(name)
                paths += map(Path, listing.files if listing else [name])
    return paths


def _open_member(path: str, hints: LayoutHints) -> Source:
    member = open_source(path, hints)
    if any(column.dialect.resubmitted for column in member.columns):
        raise ReadError(
            f"Cannot read the files as one table: {path} holds corrected rows, "
            "which follow the conventions of their own original. Check it by itself."
        )
    return member


def _as_file(given: object) -> File:
    if isinstance(given, File):
        return given
    name = (
        os.fsdecode(given)
        if isinstance(given, str | os.PathLike)
        else str(getattr(given, "name", "the file"))
    )
    try:
        return File(name, _content(given))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise ReadError(f"Cannot read {name}: {cause}.") from error


def _content(given: object) -> Path | bytes:
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        # A pipe can be read only once.
        return path.read_bytes() if path.is_fifo() or path.is_char_device() else path.absolute()
    if not hasattr(given, "read"):
        raise ReadError(f"Cannot read a {type(given).__name__}. Give a path, a binary file or a frame.")
    if not isinstance(given.read(0), bytes):
        raise ReadError("Cannot read a file that was opened as text. Open it with 'rb', or give its path.")
    return given.getvalue() if isinstance(given, io.BytesIO) else bytes(given.read())


def _open_file(file: File, hints: LayoutHints) -> Source:
    if file.start(2) == b"\x1f\x8b":
        file = file.gunzipped()
    magic = file.start(32)
    if not magic:
        raise file.error("it is empty.")
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Workbook(file, hints)
    if _PARQUET.match(magic):
        from dataval.readers.columnar.parquet_pages import open_parquet  # pyarrow is slow to import.

        return open_parquet(file)
    if (is_stream := magic.startswith(_ARROW_STREAM_START)) or magic.startswith(b"ARROW1\0\0"):
        from dataval.readers.columnar.arrow_files import open_arrow

        # A stream that is cut between two batches would read as a shorter table.
        if is_stream and file.end(len(_ARROW_STREAM_END)) != _ARROW_STREAM_END:
            raise file.error("this Arrow stream is truncated: its end marker is missing. Fetch it again.")
        return open_arrow(file, is_stream)
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, magic):
            raise file.error(cause)

    if _RESUBMITTED.match(file.start(2**18).replace(b"\0", b"")):
        hints = hints.for_resubmission()
    text = Text(file, hints.read.encoding)
    start = text.head()
    if _MARKUP.match(start):
        raise file.error(f"it is an HTML or XML page, not a table. {_EXPORT}")
    return JsonRecords(text, hints) if _JSON.match(start) else Delimited(text, start, hints)
