"""The rows that fail one check, and the values that they hold."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import EMPTY, detached, is_castable, series_as_text
from dataval.rules.rowset import RowSet
from dataval.support.phrases import clipped

MOST_DISTINCT = 10_000
MOST_EXPLAINED = 100_000


class Failures:
    """The rows that fail one check, and their distinct values in order of appearance."""

    def __init__(self) -> None:
        self.count = 0
        self.rows = RowSet()
        self._parts: list[pl.DataFrame] = []
        self._explained: list[pl.DataFrame] = []

    def add_rows(self, indices: pl.Series) -> None:
        """For rows that fail with their group, and not for a value of their own."""
        self.count += len(indices)
        self.rows.add(indices.to_numpy())

    def explain(self, indices: pl.Series, figures: pl.Series, related: pl.Series | None = None) -> None:
        related = indices.clear(len(indices)) if related is None else related
        self._explained.append(pl.DataFrame({"index": indices, "figures": figures, "related": related}))
        if sum(part.height for part in self._explained) > 2 * MOST_EXPLAINED:
            self.explained()

    def explained(self) -> pl.DataFrame | None:
        """The first failing rows by their `index`, with their `figures` in words, and the index of the
        `related` row that they were held against. None if the rule gives no figures."""
        if len(self._explained) > 1 or any(part.height > MOST_EXPLAINED for part in self._explained):
            self._explained = [pl.concat(self._explained).sort("index").head(MOST_EXPLAINED)]
        return next(iter(self._explained), None)

    def figures_of(self, indices: pl.Series) -> pl.Series:
        """Null for a row that is not explained."""
        if (explained := self.explained()) is None:
            return pl.Series(dtype=pl.String).clear(len(indices))
        found = explained[explained["index"].search_sorted(indices).clip(upper_bound=explained.height - 1)]
        return found.select(pl.when(pl.col("index") == indices).then("figures")).to_series()

    @property
    def keeps_values(self) -> bool:
        """False once there are too many to keep."""
        return not self._parts or self._parts[0].height <= MOST_DISTINCT

    def add(self, indices: pl.Series, raw: pl.Series) -> None:
        if len(indices) and not self.keeps_values:
            self.add_rows(indices)
        elif len(indices):
            counts = value_counts(raw if is_castable(raw.dtype) else series_as_text(raw))
            self.add_counted(indices.to_numpy(), counts.with_columns(raw=detached(counts["raw"])))

    def add_counted(self, indices: NDArray[np.uint32], counts: pl.DataFrame) -> None:
        """`counts` has each `raw` value, detached, with its `rows`."""
        self.count += len(indices)
        self.rows.add(indices)
        if self.keeps_values:
            self._parts.append(counts.head(MOST_DISTINCT + 1))
            if sum(part.height for part in self._parts) > 2 * MOST_DISTINCT or len(self._parts) > 16:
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
        if (explained := self.explained()) is not None:
            figures = explained["figures"].unique(maintain_order=True).head(4).to_list()
            return "; ".join([*figures[:3], *["..."] * (len(figures) > 3)])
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
