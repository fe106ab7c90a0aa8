"""Rows in groups, and in order within them."""

from functools import cached_property

import numpy as np
import polars as pl


class Groups:
    """Rows with equal keys are a group. Without keys, all rows are one, even if there are none."""

    def __init__(
        self, rows: int, keys: pl.DataFrame | None = None, order_by: pl.DataFrame | None = None
    ) -> None:
        self.rows, self._order_by = rows, order_by
        self.is_whole = keys is None or not keys.width
        if keys is None or self.is_whole:
            self.count, self.firsts = 1, pl.zeros(1, pl.UInt32, eager=True)
            return
        firsts = keys.with_row_index("place").select(pl.col("place").first().over(keys.columns)).to_series()
        is_first = firsts == pl.int_range(rows, dtype=pl.UInt32, eager=True)
        self.firsts = is_first.arg_true()
        """The place of each group's first row."""
        self.count = len(self.firsts)
        self.ids = (is_first.cum_sum() - 1).gather(firsts).alias("group")

    @cached_property
    def ids(self) -> pl.Series:
        """Each row's group. They are numbered from 0, as they appear."""
        return pl.zeros(self.rows, pl.UInt32, eager=True).alias("group")

    def aggregated(self, cells: pl.DataFrame, **aggregates: pl.Expr) -> pl.DataFrame:
        """One row for each group."""
        if self.is_whole:
            return cells.lazy().select(**aggregates).collect(engine="streaming")
        grouped = cells.hstack([self.ids]).lazy().group_by("group").agg(**aggregates)
        return grouped.sort("group").drop("group").collect(engine="streaming")

    def neighbours(self, offset: int) -> pl.Series:
        """For each row, the place of the one so far before it in its group. Null if there is none."""
        order, ids = self._order, self._ordered_ids
        is_near = (ids.shift(offset) == ids).fill_null(False)
        return self._in_source_order(order.shift(offset).zip_with(is_near, order.clear(self.rows)))

    def row_numbers(self) -> pl.Series:
        ids, places = self._ordered_ids, pl.int_range(self.rows, dtype=pl.UInt32, eager=True)
        starts = ids.ne_missing(ids.shift()).arg_true()
        return self._in_source_order(places - starts.gather(ids) + 1).cast(pl.Int64)

    @cached_property
    def _order(self) -> pl.Series:
        """The rows' places, group by group. Missing values come last, and ties keep the source's order."""
        keys = [*([] if self.is_whole else [self.ids]), *(() if self._order_by is None else self._order_by)]
        if not keys or not self.rows:
            return pl.int_range(self.rows, dtype=pl.UInt32, eager=True)
        if (order := _packed_order(keys)) is not None:
            return order
        frame = pl.DataFrame({str(n): key for n, key in enumerate(keys)})
        return frame.select(pl.arg_sort_by(frame.columns, nulls_last=True, maintain_order=True)).to_series()

    @cached_property
    def _ordered_ids(self) -> pl.Series:
        return self.ids if self.is_whole else self.ids.gather(self._order)

    def _in_source_order(self, ordered: pl.Series) -> pl.Series:
        places = np.empty(self.rows, np.uint32)
        places[self._order.to_numpy()] = np.arange(self.rows, dtype=np.uint32)
        return ordered.gather(pl.Series(places))


def _packed_order(keys: list[pl.Series]) -> pl.Series | None:
    """If whole keys and the row's place fit into one number: sorting that is several times faster."""
    rows = len(keys[0])
    packed, place_bits = np.arange(rows, dtype=np.uint64), rows.bit_length()
    bits = place_bits
    for key in (key.to_physical() for key in reversed(keys)):
        if key.dtype not in (pl.UInt32, pl.Int32, pl.Int64):
            return None
        low, high = (int(end or 0) for end in (key.min(), key.max()))  # type: ignore[arg-type]
        if bits + (width := (high - low + 1).bit_length()) > 64:
            return None
        steps = (key.cast(pl.Int64) - low).fill_null(high - low + 1).to_numpy().astype(np.uint64)
        packed |= np.left_shift(steps, bits, out=steps)
        bits += width
    packed.sort()
    packed &= (1 << place_bits) - 1
    return pl.Series(packed.astype(np.uint32))
