"""Which file, sheet or database table is each table of a set."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePath

import polars as pl
from rapidfuzz.distance import OSA

from dataval.errors import ReadError
from dataval.readers import Readable, Sheet, files_of, is_list_of_files, open_source
from dataval.readers.databases.database import Database
from dataval.readers.files import File
from dataval.readers.formats import is_workbook
from dataval.readers.layout.header import LayoutHints
from dataval.readers.layout.matching import HOW_MATCHED, match_names
from dataval.readers.notes import Adjustment, Layout, Notes
from dataval.readers.source import Absence, Batches, Origin, Source, SourceColumn
from dataval.readers.stacking.archive import is_archive, unzipped
from dataval.readers.stacking.listing import names_several
from dataval.readers.workbook.opening import open_book
from dataval.schema.model import Schema
from dataval.support.names import loose
from dataval.support.phrases import counted, listed


@dataclass(frozen=True)
class Candidate:
    name: str
    """As it is matched: a file's name without its extension, or that of a folder, sheet or table."""
    label: str
    readable: Readable


@dataclass(frozen=True)
class FoundTables:
    name: str
    """Of all that was given."""
    tables: dict[str, Candidate | Absence]
    """In the schema's order."""
    adjustments: list[Adjustment] = field(default_factory=list)


class NoTable(Source):
    """Stands for a table that is not there, or cannot be read. It has the schema's columns, and no rows."""

    def __init__(self, schema: Schema, absence: Absence) -> None:
        self.origin, self.notes = Origin(absence.table, absence=absence), Notes(Layout("no table"))
        self.columns = [SourceColumn(name, pl.String()) for name in schema.columns]

    def _batches(self, positions: Sequence[int]) -> Batches:
        return iter(())


def find_tables(given: Readable, schema: Schema, named: Mapping[str, Readable] | None = None) -> FoundTables:
    """Tables are matched as columns are to headers. Those that are `named` take the place of any found."""
    name, candidates = _candidates(given, schema)
    matches = match_names(schema.table_aliases, [candidate.name for candidate in candidates])
    tables: dict[str, Candidate | Absence] = {}
    adjustments, taken = [], set()
    for table, match in matches.items():
        if named and table in named:
            tables[table] = Candidate(table, table, named[table])
        elif match.position is not None and not match.rivals:
            tables[table] = found = candidates[match.position]
            taken.add(match.position)
            if match.how in HOW_MATCHED:
                adjustments.append(
                    Adjustment("Rename", f"{found.label} -> {table} ({HOW_MATCHED[match.how]})")
                )
        elif match.rivals:
            rivals = listed(
                [candidates[at].label for at in (match.position, *match.rivals) if at is not None]
            )
            fit = f"also fits {listed(match.shared_with)}" if match.shared_with else "fit equally well"
            tables[table] = Absence(table, f"For the table {table}, {rivals} {fit}. Rename or remove one.")
        else:
            own = schema.tables[table]
            names = listed([table, *own.other_names])
            text = f"No table is called {names}. Add it, or list its name under `aliases`."
            unmatched = (
                c for at, c in enumerate(candidates) if at not in {m.position for m in matches.values()}
            )
            # An optional table that is only misspelt would go unchecked.
            if near := next(
                (c for c in unmatched if len(table) > 4 and OSA.distance(loose(c.name), loose(table)) < 2),
                None,
            ):
                text = (
                    f"No table is called {names}. If {near.label} is meant, list {near.name} under `aliases`."
                )
            tables[table] = Absence(table, None if own.optional and not near else text)
    if others := [candidate.label for at, candidate in enumerate(candidates) if at not in taken]:
        adjustments.append(
            Adjustment("Skip", f"not tables of the schema, and not read: {listed(others, 20)}")
        )
    return FoundTables(name, tables, adjustments)


def open_table(table: str, found: Candidate | Absence, schema: Schema) -> Source:
    """`schema` is that table's own."""
    try:
        return (
            NoTable(schema, found)
            if isinstance(found, Absence)
            else open_source(found.readable, LayoutHints.of(schema))
        )
    except ReadError as error:
        return NoTable(schema, Absence.unreadable(table, error))


def _candidates(given: Readable, schema: Schema) -> tuple[str, list[Candidate]]:
    if isinstance(given, Mapping):
        return counted(len(given), "table"), [
            Candidate(str(name), str(name), own) for name, own in given.items()
        ]
    if isinstance(given, Database) and not (given.table or given.query):
        from dataval.readers.databases.connections import Connections  # SQLAlchemy is slow to import.

        connections = Connections(given.url)
        return connections.name, [
            Candidate(name, name, Database(given.url, name)) for name in connections.tables()
        ]
    if not (is_list_of_files(given) or isinstance(given, str | os.PathLike | File) or hasattr(given, "read")):
        raise ReadError(
            "The schema is for a set of tables. Give a folder, a zip archive, a workbook, "
            "a database without a table, or a dict of tables by name."
        )
    name, files, _ = files_of(given if is_list_of_files(given) else [given])
    is_folder = isinstance(given, str | os.PathLike) and names_several(name)
    if len(files) == 1 and not is_archive(files[0]) and is_workbook(files[0]):
        book = files[0].with_parts_kept()
        sheets = [
            Candidate(sheet, f"{book.name}/{sheet}", Sheet(book, sheet)) for sheet in open_book(book).visible
        ]
        if not is_folder and _fitting(sheets, schema):
            return name, sheets
    return name, _among_files(files, schema)


def _among_files(files: Sequence[File], schema: Schema) -> list[Candidate]:
    """A folder or archive that is named after a table is that table.

    Otherwise each of its files may be one.
    """
    found, folders = [], defaultdict(list)
    files = [inner for file in files for inner in (unzipped(file).files if is_archive(file) else [file])]
    levels = zip(*(PurePath(file.name).parts[:-1] for file in files), strict=False)
    root = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    for file in files:
        parts = PurePath(file.name).parts
        own = Candidate(_stem(parts[-1]), file.name, file)
        above = [
            Candidate(_stem(parts[at]), str(PurePath(*parts[: at + 1])), file)
            for at in range(root, len(parts) - 1)
        ]
        if folder := next(iter(_fitting(above, schema)), None) if not _fitting([own], schema) else None:
            folders[folder.name, folder.label].append(file)
        else:
            found.append(own)
    return [*found, *(Candidate(name, label, own) for (name, label), own in folders.items())]


def _fitting(candidates: Sequence[Candidate], schema: Schema) -> list[Candidate]:
    return [
        own
        for own in candidates
        if any(m.how or m.rivals for m in match_names(schema.table_aliases, [own.name]).values())
    ]


def _stem(name: str) -> str:
    return PurePath(name.removesuffix(".gz")).stem
