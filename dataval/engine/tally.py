"""What is kept of the rows once their batch is gone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from dataval.cells import is_castable, spelled_series
from dataval.engine.rowset import RowSet
from dataval.phrases import clipped

MOST_DISTINCT = 10_000
EMPTY = "(empty)"


class Failures:
    """The rows that fail one check, and their distinct values in order of appearance."""

    def __init__(self) -> None:
        self.count = 0
        self.rows = RowSet()
        self._values: pl.DataFrame | None = None

    def add(self, indices: pl.Series, raw: pl.Series) -> None:
        if indices.is_empty():
            return
        self.count += len(indices)
        self.rows.add(indices)
        if self._values is None or self._values.height <= MOST_DISTINCT:
            values = value_counts(raw if is_castable(raw.dtype) else spelled_series(raw))
            self._values = (values if self._values is None else added_up([self._values, values])).head(
                MOST_DISTINCT + 1
            )

    @property
    def values(self) -> pl.DataFrame | None:
        """Each `raw` value and its `rows`. None if there are none, or too many to keep."""
        return self._values if self._values is not None and self._values.height <= MOST_DISTINCT else None

    def examples(self) -> str:
        if self._values is None:
            return ""
        first, more = spelled_series(self._values["raw"].head(3)).to_list(), self._values.height - 3
        shown = ", ".join(clipped(value, 200) if value else EMPTY for value in first)
        if self.values is None:
            return f"{shown}, ... (over {MOST_DISTINCT} in all)"
        return f"{shown}, ... (+{more} more)" if more > 0 else shown


def value_counts(raw: pl.Series) -> pl.DataFrame:
    return raw.to_frame("raw").group_by("raw", maintain_order=True).len("rows")


def added_up(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts).group_by(pl.exclude("rows"), maintain_order=True).sum()


@dataclass
class ColumnTally:
    rules: list[Failures]
    """One for each of the plan's rules."""
    cast: Failures = field(default_factory=Failures)
    ambiguous: Failures = field(default_factory=Failures)
    problems: Counter[str] = field(default_factory=Counter)
    clean_ups: Counter[int] = field(default_factory=Counter)
    """Cells by their combination of `CleanUp` bits."""
    evidence: set[str] = field(default_factory=set)
    cells: int = 0
    empty: int = 0
    """Cells with no value once they are harmonized, failed casts aside."""


@dataclass
class ShapeTally:
    rows: int = 0
    misshapen: Failures = field(default_factory=Failures)
