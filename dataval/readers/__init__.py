"""Turn whatever a user brings into a `Source`."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypeGuard

import polars as pl

from dataval.errors import ReadError
from dataval.readers.columnar.foreign import foreign_table, polars_table
from dataval.readers.databases.database import Database, is_url
from dataval.readers.files import File
from dataval.readers.formats import open_file
from dataval.readers.layout.header import LayoutHints
from dataval.readers.replay import Replay
from dataval.readers.resubmitted.source import recognised
from dataval.readers.source import Origin, Source
from dataval.readers.stacking.archive import is_archive
from dataval.readers.stacking.listing import list_files, names_several
from dataval.readers.stacking.members import Contents, has_sheets_to_stack
from dataval.readers.stacking.stack import Stack
from dataval.readers.workbook.choice import sheets_to_stack
from dataval.support.phrases import counted


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook that holds a set of tables."""

    file: File
    name: str


Readable = (
    str | os.PathLike[str] | IO[bytes] | pl.DataFrame | pl.LazyFrame | Database | File | Sheet | Source | Any
)
"""`Any` is a list of paths, a pandas frame, or whatever else yields Arrow batches."""
_Named = str | os.PathLike[str] | File


def open_source(given: Readable, hints: LayoutHints) -> Source:
    return recognised(_opened(given, hints))


def _opened(given: Readable, hints: LayoutHints) -> Source:
    if isinstance(given, Source):
        return given
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return polars_table(given)
    if isinstance(given, Sheet):
        sheet = _opened(given.file, replace(hints, read=hints.read.model_copy(update={"sheet": given.name})))
        sheet.notes = sheet.notes.without_other_sheets()
        return sheet
    if isinstance(given, Mapping):
        raise ReadError("Cannot read a dict as one table. Give a frame, or use a schema with `tables`.")
    if isinstance(given, Database):
        return database_rows(given)
    if is_list_of_files(given):
        return _stack(given, hints)
    if isinstance(given, str | os.PathLike):
        if names_several(_file_name(given)):
            return _stack([given], hints)
    elif not isinstance(given, File) and (table := foreign_table(given)):
        return table
    file = _as_file(given)
    with file.keeping_parts():
        if is_archive(file) or (has_sheets_to_stack(file, hints) and sheets_to_stack(file, hints)):
            return _stack([file], hints)
        source = open_file(file, hints)
    source.origin = Origin(file.name, (file,), (Path(file.name).absolute(),))
    return source


def database_rows(database: Database) -> Replay:
    if not (database.table or database.query):
        raise ReadError("A database source needs a table (--from) or a query (--query).")
    # SQLAlchemy is slow to import, and the servers' drivers are extras.
    from dataval.readers.databases.connections import Connections
    from dataval.readers.databases.duckdb import DuckDbQuery
    from dataval.readers.databases.sql import Query

    connections = Connections(database.url)
    if connections.dialect == "mysql":
        from dataval.readers.databases.mysql import MySqlQuery

        return Replay(MySqlQuery(database, connections))
    if connections.dialect == "postgresql":
        from dataval.readers.databases.postgres import PostgresQuery

        return Replay(PostgresQuery(database, connections))
    return Replay((DuckDbQuery if connections.dialect == "duckdb" else Query)(database, connections))


def input_paths(inputs: Iterable[Readable]) -> list[Path]:
    """The files that these inputs name, those in folders and under patterns included."""
    paths: list[Path] = []
    for given in inputs:
        paths += input_paths(given.values()) if isinstance(given, Mapping) else []
        paths += input_paths(given) if is_list_of_files(given) else []
        path = given.name if isinstance(given, io.BufferedReader) else given
        if isinstance(path, str | os.PathLike) and not is_url(name := os.fsdecode(path)):
            with suppress(ReadError):  # Reading it will say so.
                listing = list_files(name)
                paths += map(Path, listing.files if listing else [name])
    return paths


def is_list_of_files(given: object) -> TypeGuard[Sequence[_Named]]:
    return (
        isinstance(given, list | tuple)
        and bool(given)
        and all(isinstance(e, str | os.PathLike | File) for e in given)
    )


def _stack(given: Sequence[_Named], hints: LayoutHints) -> Stack:
    name, files, left_out = files_of(given)
    return Stack(name, Contents(files, hints, left_out))


def files_of(given: Sequence[Readable]) -> tuple[str, list[File], list[str]]:
    """A name for them all, the files that they stand for, and what folders and patterns have left out."""
    given = [each if isinstance(each, str | os.PathLike) else _as_file(each) for each in given]
    names = [each.name if isinstance(each, File) else _file_name(each) for each in given]
    files: dict[Path | File, File] = {}
    left_out = []
    for each, name in zip(given, names, strict=True):
        listing = None if isinstance(each, File) else list_files(name)
        left_out += listing.left_out if listing else []
        for file in map(_as_file, listing.files if listing else [each]):
            # A file that two patterns match is still one file.
            files.setdefault(
                Path(os.path.normpath(file.content)) if isinstance(file.content, Path) else file, file
            )
    name = names[0] if len(names) == 1 else counted(len(files), "file")
    return name, list(files.values()), left_out


def _file_name(path: str | os.PathLike[str]) -> str:
    if is_url(name := os.fsdecode(path)):
        raise ReadError("Cannot read a URL as a file. For a database, name a table or give a query.")
    return name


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
