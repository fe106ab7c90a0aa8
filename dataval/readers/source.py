"""What the engine needs from any table: its columns, and batches of raw cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal, cast

import polars as pl

from dataval.cells import MIXED
from dataval.parsing import Evidence
from dataval.readers.batches import FILE, FIRST_ROWS, MEMBER, MISSHAPEN, ROW, cell_column
from dataval.readers.databases.database import Database
from dataval.readers.files import File
from dataval.readers.notes import AppliedCorrections, Layout, Notes
from dataval.support.names import column_letters

Batches = Iterator[pl.DataFrame]
"""If reading them reveals more than opening the source did, this is a generator that returns `Notes`."""
Narrow = Callable[[pl.LazyFrame], pl.LazyFrame]


class Resubmitted(Enum):
    """For rows that come back corrected, what is known of how their original was read."""

    WITH_NOTES = auto()
    WITHOUT_NOTES = auto()
    WHOLE_WITHOUT_NOTES = auto()
    """The notes are gone, but every row is there, and so is all of the original's evidence."""


@dataclass(frozen=True)
class Dialect:
    """What a column's file says about how its cells are written."""

    is_exact: bool = False
    """Its text is meant as it stands: no padding, no error cells, no ="..." wrappers."""
    semicolons: bool = False
    dates_from_1904: bool = False
    evidence: Evidence = Evidence()
    """What the original of resubmitted rows showed."""
    resubmitted: Resubmitted | None = None
    corrected_texts: frozenset[str] = frozenset()
    """The texts that only corrections have put into the column.

    They are no evidence about its other cells.
    """


@dataclass(frozen=True)
class SourceColumn:
    name: str
    """As it is written. An unnamed column has an empty one."""
    dtype: pl.DataType
    """Of its raw cells."""
    dialect: Dialect = Dialect()
    is_typed: bool = False
    """Its source gives columns types, as Parquet and databases do."""
    declared: pl.DataType | None = None
    """That type, if it has one."""
    is_enforced: bool = False
    """Every cell is of that type. In SQLite it is only advice."""
    version: object = b""
    """Equal for equal corrections to its cells, or for an equal way of computing them."""
    stacked: "Stacked | None" = None

    @classmethod
    def typed(cls, name: str, dtype: pl.DataType) -> "SourceColumn":
        return cls(name, dtype, Dialect(is_exact=True), True, None if dtype == MIXED else dtype, True)


@dataclass(frozen=True)
class Form:
    """How some members of a stack hold one of its columns."""

    column: SourceColumn
    shape: int
    """Equal for members with the same header and delimiter."""
    lack: Literal["absent", "tied"] | None = None
    """Why they do not have it: no header fits it, or several fit equally well."""


@dataclass(frozen=True)
class Stacked:
    """One column of a stack, as each member has it."""

    forms: tuple[Form, ...]
    form_of: tuple[int, ...]
    """For each member, its place in `forms`."""

    def computed(self, keeps_cells: bool) -> "Stacked":
        """For a column that is computed where it is absent, and that `keeps_cells` of this one or does
        not."""
        forms = []
        for form in self.forms:
            own = form.column.dialect
            column = SourceColumn("", MIXED, own if keeps_cells else Dialect(own.is_exact, own.semicolons))
            forms.append(Form(column, form.shape, "tied" if keeps_cells and form.lack == "tied" else None))
        return Stacked(tuple(forms), self.form_of)

    def lacking(self) -> list[int]:
        return [member for member, form in enumerate(self.form_of) if self.forms[form].lack]


@dataclass(frozen=True)
class Member:
    """One of the files or sheets that a table is stacked from."""

    path: str
    """A file in an archive and a sheet are named as if these were folders."""
    file_name: str
    layout: Layout
    header: Sequence[str]
    places: Sequence[int]
    """Where the table has each of its columns."""
    unused: frozenset[int]


@dataclass(frozen=True)
class Absence:
    """Why a table of a set has no rows."""

    table: str
    fault: str | None
    """None if it is optional, and so counts as empty."""
    check: str = "Existence"

    @classmethod
    def unreadable(cls, table: str, error: Exception) -> "Absence":
        return cls(table, str(error), "Unreadable")


@dataclass(frozen=True)
class Origin:
    """Where a source's rows come from."""

    name: str
    files: tuple[File, ...] = ()
    """The files whose bytes are its content. A frame or a database has none."""
    paths: tuple[Path, ...] = ()
    """What it is read from, which no output may replace."""
    is_excerpt: bool = False
    """It holds only the rejected rows of a larger table."""
    is_resubmitted: bool = False
    """It is dataval's own output, so its name is not that of the file that its rows came from."""
    members: tuple[Member, ...] = ()
    """Only a stack has any."""
    database: Database | None = None
    """The table or query that it is read from."""
    absence: Absence | None = None

    @property
    def names_files(self) -> bool:
        """Whether its batches say which `FILE` and `MEMBER` each row is from."""
        return bool(self.members)

    @property
    def short_name(self) -> str:
        return PurePath(self.name).name if self.files else self.name


class Reading:
    """One pass over a source's batches. Once they are used up, `notes` covers all rows."""

    def __init__(self, batches: Batches, notes: Notes) -> None:
        self._batches, self.notes = batches, notes

    def __iter__(self) -> Batches:
        self.notes = (
            yield from cast(Generator[pl.DataFrame, None, Notes | None], self._batches)
        ) or self.notes

    def mapped(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Generator[pl.DataFrame, None, Notes]:
        yield from map(change, self)
        return self.notes


class Source(ABC):
    """A table that can be read any number of times, always in the same order. Reading does not change it."""

    origin: Origin
    columns: Sequence[SourceColumn]
    notes: Notes
    """As far as they are known before any row is read."""
    corrections = AppliedCorrections()
    holds_rows = False
    """Whether opening it has read all of its rows into memory."""

    @abstractmethod
    def _batches(self, positions: Sequence[int]) -> Batches:
        """The data rows: `ROW`, `MISSHAPEN`, and at least these columns."""

    def read(self, positions: Iterable[int] | None = None) -> Reading:
        wanted = list(range(len(self.columns)) if positions is None else positions)
        return Reading(self._batches(wanted), self.notes)

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame | None:
        """A batch of about `FIRST_ROWS` rows, or None if the table is too small for a first look to pay."""
        first = next(iter(self.read(positions)), None)
        return first.head(FIRST_ROWS) if first is not None and first.height > 2 * FIRST_ROWS else None

    @cached_property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    def empty_batch(self) -> pl.DataFrame:
        cells = {cell_column(position): column.dtype for position, column in enumerate(self.columns)}
        where = {FILE: pl.String(), MEMBER: pl.UInt32()} if self.origin.members else {}
        return pl.DataFrame(schema={**cells, ROW: pl.Int64(), MISSHAPEN: pl.String(), **where})


class Partitioned(Source):
    """A source in parts, which other processes can read."""

    @abstractmethod
    def partitions(self) -> Sequence[Callable[[], Source]]:
        """What opens each part, in order. Empty if this one cannot be read elsewhere."""

    def joined_notes(self, parts: Sequence[Notes]) -> Notes:
        return self.notes


class Searchable(Source):
    """A source that can search one column without reading the others, or even building all of its cells."""

    @abstractmethod
    def stretches(self) -> list[range]:
        """All row indices, in pieces that bound the memory of a search."""

    @abstractmethod
    def search(
        self, positions: Sequence[int], rows: range, name: str, narrow: Narrow | None
    ) -> list[pl.DataFrame]:
        """For each column, under this name, the cells that `narrow` keeps, with their `INDEX` in `rows`."""


class InMemory(Source):
    """Batches that have been read already, as a source of their own."""

    def __init__(self, like: Source, batches: Sequence[pl.DataFrame]) -> None:
        self.origin, self.columns, self.notes, self._held = like.origin, like.columns, like.notes, batches
        self.corrections = like.corrections

    def _batches(self, positions: Sequence[int]) -> Batches:
        return iter(self._held)

    def first_rows(self, positions: Sequence[int]) -> None:
        return None


def label(header: Sequence[str], position: int) -> str:
    """What to call a column, even if it has no name."""
    return header[position] if header[position].strip() else f"column {column_letters(position)}"
