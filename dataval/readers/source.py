"""What the engine needs from any table: a header, and batches of raw cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Literal

import polars as pl

from dataval.cells import MIXED
from dataval.names import column_letters
from dataval.phrases import counted
from dataval.readers.files import File
from dataval.rules.base import Severity

ROW = "row"
"""A batch's column of row numbers, as a spreadsheet shows them."""
MISSHAPEN = "misshapen"
"""A batch's column that says what is wrong with a row's shape, or is null."""

INDEX = "index"
FILE = "file"
"""A further column, in a table of several files: the one that the row is in."""

BATCH_CELLS = 2_000_000
FIRST_ROWS = 2000
DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}


Extend = Callable[[pl.LazyFrame], pl.LazyFrame]
"""Adds columns that are worked out from each row's own cells."""

AS_WRITTEN = pl.QueryOptFlags.none()
"""These queries have nothing to optimize, and with hundreds of columns, trying takes long."""


def collected(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming", optimizations=AS_WRITTEN)


def extended_batch(batch: pl.DataFrame, columns: Iterable[int], extend: Extend) -> pl.DataFrame:
    # Selecting would first cut all the batch's columns into the same chunks.
    cells = pl.DataFrame([batch.get_column(cell_column(position)) for position in columns])
    return batch.hstack(collected(extend(cells.lazy())).get_columns()[cells.width :])


def well_shaped(batch: pl.DataFrame) -> pl.DataFrame:
    """The rows whose cells line up with the header."""
    return batch.filter(pl.col(MISSHAPEN).is_null()) if batch[MISSHAPEN].count() else batch


def cell_column(position: int) -> str:
    """A batch's name for a column. Headers can repeat, and Polars takes some of them for patterns."""
    return f"c{position}"


@dataclass(frozen=True)
class Layout:
    """How a source was read."""

    format: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
    footer_rows: int | None = None
    encoding_example: str | None = None
    """A word as a guessed encoding reads it, so that a wrong guess can be seen."""
    dates_from_1904: bool = False
    """The workbook's serial numbers count days from 1904, not from 1900."""

    def __str__(self) -> str:
        example = f' (a guess, which gives "{self.encoding_example}")' if self.encoding_example else ""
        parts = [self.format, self.encoding and self.encoding + example]
        if self.delimiter:
            parts.append(f"{DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))}-separated")
        elif self.format == "CSV":
            parts.append("one value a line")
        if self.sheet:
            parts.append(f"sheet {self.sheet}")
        if self.header_row is not None:
            parts.append(f"header in row {self.header_row}" if self.header_row else "no header")
        if self.footer_rows:
            parts.append(f"{counted(self.footer_rows, 'footer row')} left out")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Choice:
    """One way to read a file that has several: in words, and as the `read` option that selects it."""

    action: str
    key: str
    value: str


@dataclass(frozen=True)
class Notice:
    """Something about how a file was read that becomes a finding."""

    text: str
    severity: Severity = "warning"
    examples: tuple[str, ...] = ()
    check: Literal["Layout", "Encoding", "Header"] = "Layout"
    choices: tuple[Choice, ...] = ()
    """The readings that would settle it, likeliest first."""


@dataclass(frozen=True)
class Adjustment:
    """Something that a reader did to the cells or rows, which becomes a line of the report's changes."""

    action: Literal["Rename", "Format", "Merge", "Skip"]
    details: str
    cells: int | None = None
    position: int | None = None
    """The column that it is about. None for whole rows."""


@dataclass(frozen=True)
class Notes:
    """What is known of a source once all its rows have been read."""

    layout: Layout
    notices: Sequence[Notice]
    unused: frozenset[int]
    adjustments: Sequence[Adjustment]


class Source(ABC):
    """A table that can be read any number of times, always in the same order."""

    name: str
    header: list[str]
    """The headers as they are written. An unnamed column has an empty one."""
    dtypes: list[pl.DataType]
    layout: Layout
    paths: tuple[Path, ...] = ()
    """The files that it is read from, which no output may replace."""
    files: tuple[File, ...] = ()
    """The files whose bytes are its content. A frame or a database has none."""
    is_excerpt: bool = False
    """It holds only the rejected rows of a larger table."""
    names_files: bool = False
    """Its batches say which `FILE` each row is from."""
    typed: bool = False
    """Its text is taken exactly, and its columns have types of their own."""
    enforces_types: bool = True
    """False where a column's declared type is only advice, as in SQLite."""
    inherited: Mapping[int, frozenset[str]] | None = None
    """For dataval's own output coming back: what each column of the original had shown."""
    notices: Sequence[Notice] = ()
    adjustments: Sequence[Adjustment] = ()
    unused: frozenset[int] = frozenset()
    """Unnamed columns with nothing in them. Like the two above, known once all rows have been read."""

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        """The data rows: `ROW`, `MISSHAPEN`, and at least these columns."""

    def extended(self, columns: Sequence[int], extend: Extend) -> Iterator[pl.DataFrame]:
        """`batches` with more columns. A source that runs a query does best to add them to it."""
        return (extended_batch(batch, columns, extend) for batch in self.batches(columns))

    def prefetch(self) -> None:
        """Begin on the next reading, which is about to be asked for."""
        return

    def first_rows(self, columns: Sequence[int]) -> pl.DataFrame | None:
        """A batch of about `FIRST_ROWS` rows, or None if the table is too small for a first look to pay."""
        first = next(self.batches(columns), None)
        return first.head(FIRST_ROWS) if first is not None and first.height > 2 * FIRST_ROWS else None

    def declared_type(self, position: int) -> pl.DataType | None:
        """The type that a typed source gives a column, if it says."""
        return None if self.dtypes[position] == MIXED else self.dtypes[position]

    def passed_through(self, position: int, raw: pl.Series) -> pl.Series:
        """Cells that no schema type awaits, as an output holds them. All rows have been read by now."""
        return raw

    def partitions(self) -> "Sequence[Callable[[], Source]]":
        """Recipes for its parts, in order, that another process can follow. None if it has no parts."""
        return ()

    def take_notes(self, parts: "Sequence[Notes]") -> None:
        """Learn what reading the partitions elsewhere brought to light."""
        return

    @property
    def short_name(self) -> str:
        """Its name without folders."""
        return PurePath(self.name).name

    def label(self, position: int) -> str:
        return (
            self.header[position] if self.header[position].strip() else f"column {column_letters(position)}"
        )

    @property
    def notes(self) -> Notes:
        return Notes(self.layout, self.notices, self.unused, self.adjustments)

    def all_batches(self) -> Iterator[pl.DataFrame]:
        return self.batches(range(len(self.header)))

    def empty_batch(self) -> pl.DataFrame:
        cells = {cell_column(position): dtype for position, dtype in enumerate(self.dtypes)}
        return pl.DataFrame(schema={**cells, ROW: pl.Int64(), MISSHAPEN: pl.String()})


class Columnar(Source):
    """A source that can search one column without reading the others, or even building all of its cells."""

    @abstractmethod
    def stretches(self) -> list[range]:
        """All row indices, in pieces that bound the memory of a search."""

    @abstractmethod
    def search(self, position: int, rows: range, narrow: Extend | None) -> pl.DataFrame:
        """The column's cells that `narrow` keeps, with their `INDEX` within `rows`."""


class Wrapped(Source):
    """A source that does one thing more than the one inside it."""

    def __init__(self, inner: Source) -> None:
        self.inner = inner
        self.name, self.paths, self.header, self.dtypes = inner.name, inner.paths, inner.header, inner.dtypes
        self.typed, self.enforces_types, self.inherited = inner.typed, inner.enforces_types, inner.inherited
        self.names_files, self.files, self.is_excerpt = inner.names_files, inner.files, inner.is_excerpt
        self.copy_notes()

    def declared_type(self, position: int) -> pl.DataType | None:
        return self.inner.declared_type(position)

    def passed_through(self, position: int, raw: pl.Series) -> pl.Series:
        return self.inner.passed_through(position, raw)

    def copy_notes(self) -> None:
        self.layout, self.notices, self.unused = self.inner.layout, self.inner.notices, self.inner.unused
        self.adjustments = self.inner.adjustments


def numbered(cells: pl.DataFrame, first_row: int, misshapen: pl.Series | None = None) -> pl.DataFrame:
    """Make a batch of rows that follow one another."""
    rows = pl.int_range(first_row, first_row + cells.height, eager=True).alias(ROW)
    problems = _no_problems(cells.height.bit_length()).head(cells.height) if misshapen is None else misshapen
    return cells.hstack([rows, problems.alias(MISSHAPEN)])


def numbered_in_order(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Make batches of a table's frames, with its rows counted from 1."""
    row = 1
    for cells in frames:
        yield numbered(cells, row)
        row += cells.height


@lru_cache(maxsize=4)
def _no_problems(bits: int) -> pl.Series:
    return pl.Series(dtype=pl.String).clear(2**bits)


def rows_per_batch(width: int) -> int:
    return max(1, BATCH_CELLS // max(width, 4))
