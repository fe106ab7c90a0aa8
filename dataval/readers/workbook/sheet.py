"""What every workbook format is read into: sheets that hold their filled cells and nothing else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

STORED = pl.Schema(
    {"row": pl.Int64, "column": pl.Int64, "text": pl.String, "native": pl.Boolean, "format": pl.String}
)
"""Cells as a file stores them. Rows count from 1 and columns from 0. Only numbers have a format code."""

StoredCell = tuple[int, int, str, bool, str | None]


class UnreadableError(Exception):
    """The workbook cannot be read, for a cause that the message gives with its remedy."""


class Merge(NamedTuple):
    """A range of cells that shows the value of its first. The bounds are inclusive."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Sheet:
    cells: pl.DataFrame
    """The columns of `STORED`, in any order of rows."""
    merges: Sequence[Merge] = ()


@dataclass(frozen=True)
class Book:
    visible: Mapping[str, bool]
    """The name of each worksheet, in order, and whether it has a tab."""
    load: Callable[[str], Sheet]
    dates_from_1904: bool = False
    has_formats: bool = True


def stored_cells(cells: Iterable[StoredCell]) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*cells, strict=True)) or None, STORED, orient="col")
