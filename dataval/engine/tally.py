"""What is kept of the rows once their batch is gone."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.rowset import RowSet
from dataval.phrases import clipped

MOST_DISTINCT = 10_000
EMPTY = "(empty)"


class Failures:
    """The rows that fail one check, and their distinct values in order of appearance."""

    def __init__(self) -> None:
        self.count = 0
        self.rows = RowSet()
        self._distinct: pl.Series | None = None

    def add(self, indices: pl.Series, raw: pl.Series) -> None:
        if indices.is_empty():
            return
        self.count += len(indices)
        self.rows.add(indices)
        if self._distinct is None or len(self._distinct) <= MOST_DISTINCT:
            values = raw if raw.dtype.is_numeric() or raw.dtype.is_temporal() else spelled_series(raw)
            values = values if self._distinct is None else pl.concat([self._distinct, values])
            self._distinct = values.unique(maintain_order=True).head(MOST_DISTINCT + 1)

    def examples(self) -> str:
        if self._distinct is None:
            return ""
        first, more = spelled_series(self._distinct.head(3)).to_list(), len(self._distinct) - 3
        shown = ", ".join(clipped(value, 200) if value else EMPTY for value in first)
        if len(self._distinct) > MOST_DISTINCT:
            return f"{shown}, ... (over {MOST_DISTINCT} in all)"
        return f"{shown}, ... (+{more} more)" if more > 0 else shown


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
