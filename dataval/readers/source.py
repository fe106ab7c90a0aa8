"""What the engine needs from any table: a header, and batches of raw cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from dataval.names import column_letters
from dataval.phrases import counted
from dataval.rules.base import Severity

ROW = "row"
"""A batch's column of row numbers, as a spreadsheet shows them."""
MISSHAPEN = "misshapen"
"""A batch's column that says what is wrong with a row's shape, or is null."""

BATCH_CELLS = 4_000_000
DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}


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

    def __str__(self) -> str:
        parts = [self.format, self.encoding]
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
class Notice:
    """Something about the layout that the report has to say."""

    text: str
    severity: Severity = "warning"
    examples: tuple[str, ...] = ()


class Source(ABC):
    """A table that can be read any number of times, always in the same order."""

    name: str
    header: list[str]
    """The headers as they are written. An unnamed column has an empty one."""
    dtypes: list[pl.DataType]
    layout: Layout
    paths: tuple[Path, ...] = ()
    """The files that it is read from, which no output may replace."""
    typed: bool = False
    """Its text is taken exactly, and its columns have types of their own."""
    notices: Sequence[Notice] = ()
    unused: frozenset[int] = frozenset()
    """Unnamed columns with nothing in them. Like `notices`, known once all rows have been read."""

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        """The data rows: `ROW`, `MISSHAPEN`, and at least these columns."""

    def label(self, position: int) -> str:
        return (
            self.header[position] if self.header[position].strip() else f"column {column_letters(position)}"
        )

    def all_batches(self) -> Iterator[pl.DataFrame]:
        return self.batches(range(len(self.header)))

    def empty_batch(self) -> pl.DataFrame:
        cells = {cell_column(position): dtype for position, dtype in enumerate(self.dtypes)}
        return pl.DataFrame(schema={**cells, ROW: pl.Int64(), MISSHAPEN: pl.String()})


def numbered(cells: pl.DataFrame, first_row: int, misshapen: pl.Series | None = None) -> pl.DataFrame:
    """Make a batch of rows that follow one another."""
    rows = pl.int_range(first_row, first_row + cells.height, eager=True).alias(ROW)
    problems = pl.repeat(None, cells.height, dtype=pl.String, eager=True) if misshapen is None else misshapen
    return cells.hstack([rows, problems.alias(MISSHAPEN)])


def rows_per_batch(width: int) -> int:
    return max(1, BATCH_CELLS // max(width, 4))
