"""The rows that fail one check, and the values that they hold."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import EMPTY, detached, is_castable, series_as_text
from dataval.rules.rowset import RowSet
from dataval.support.phrases import clipped

MOST_DISTINCT = 10_000


class Failures:
    """The rows that fail one check, and their distinct values in order of appearance."""

    def __init__(self) -> None:
        self.count = 0
        self.rows = RowSet()
        self._parts: list[pl.DataFrame] = []

    def add(self, indices: pl.Series, raw: pl.Series) -> None:
        if len(indices):
            is_simple = is_castable(raw.dtype)
            self.add_counted(
                indices.to_numpy(), lambda: value_counts(raw if is_simple else series_as_text(raw))
            )

    def add_counted(self, indices: NDArray[np.uint32], counts: Callable[[], pl.DataFrame]) -> None:
        self.count += len(indices)
        self.rows.add(indices)
        if not self._parts or self._parts[0].height <= MOST_DISTINCT:
            self._parts.append(counts().head(MOST_DISTINCT + 1))
            if sum(part.height for part in self._parts) > 2 * MOST_DISTINCT or len(self._parts) > 4:
                self._add_up()

    def _add_up(self) -> pl.DataFrame | None:
        if len(self._parts) > 1:
            values = added_up(self._parts).head(MOST_DISTINCT + 1)
            self._parts = [values.with_columns(raw=detached(values["raw"]))]
        return next(iter(self._parts), None)

    @property
    def values(self) -> pl.DataFrame | None:
        """Each `raw` value and its `rows`. None if there are none, or too many to keep."""
        values = self._add_up()
        return values if values is not None and values.height <= MOST_DISTINCT else None

    def examples(self) -> str:
        if (values := self._add_up()) is None:
            return ""
        first, more = series_as_text(values["raw"].head(3)).to_list(), values.height - 3
        shown = ", ".join(clipped(value, 200) if value else EMPTY for value in first)
        if values.height > MOST_DISTINCT:
            return f"{shown}, ... (over {MOST_DISTINCT} in all)"
        return f"{shown}, ... (+{more} more)" if more > 0 else shown


def value_counts(raw: pl.Series) -> pl.DataFrame:
    return raw.to_frame("raw").group_by("raw", maintain_order=True).len("rows")


def added_up(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts).group_by(pl.exclude("rows"), maintain_order=True).sum()
