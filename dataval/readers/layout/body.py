"""Which rows below a header are data: not blank rows, not repeats of the header, and not the footer."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

from dataval.cells import as_text, series_as_text
from dataval.readers.batches import ROW, SURPLUS, cell_column
from dataval.readers.layout.footer import Footer
from dataval.readers.layout.header import Header, LayoutHints
from dataval.readers.layout.repeated_headers import RepeatedHeaders
from dataval.readers.layout.row_shape import IS_SHORT

ReadRows = Callable[[], Iterable[pl.DataFrame]]
"""Reads all of a file's rows, from the first."""


class Body:
    """One pass over the rows. Afterwards it knows what was set aside."""

    def __init__(self, header: Header, hints: LayoutHints) -> None:
        self._header, self._hints = header, hints
        self._columns = [cell_column(position) for position in range(len(header.names))]
        self.notices, self.adjustments = list(header.notices), list(header.adjustments)
        self.short_rows = 0
        self.unused = {position for position, name in enumerate(header.names) if not name.strip()}

    def data_rows(self, batches: ReadRows) -> Iterator[pl.DataFrame]:
        headers, footer = (
            RepeatedHeaders(self._header, self._hints),
            Footer(self._header, self._hints.read),
        )
        # The last rows are held back until it is certain that they are not the end of the table.
        held = None
        for batch, filled_rows in self._below_header(batches, headers):
            footer.see(batch)
            if held is None:
                held = batch
            elif filled_rows > footer.held_rows:
                yield self._noted(held)
                held = batch
            else:
                held = pl.concat([held, batch])
        if held is not None:
            filled = np.flatnonzero(~self._blank(held).to_numpy())
            kept = len(filled) - footer.length(
                held[filled[-footer.held_rows :]], lambda: self._again(batches)
            )
            yield self._noted(held.head(int(filled[kept - 1]) + 1 if kept > 0 else 0))
        self.notices += [*headers.notices, *footer.notices]
        self.adjustments += footer.adjustments

    def _below_header(
        self, batches: ReadRows, headers: RepeatedHeaders
    ) -> Iterator[tuple[pl.DataFrame, int]]:
        """Each batch with its number of filled rows. With one column, a blank row is a missing value."""
        for batch in batches():
            batch = batch.slice(bisect_right(batch[ROW], self._header.row))
            batch = headers.data_rows(batch)
            blank = self._blank(batch)
            yield (
                batch.filter(~blank) if len(self._columns) > 1 and blank.any() else batch,
                int((~blank).sum()),
            )

    def _again(self, batches: ReadRows) -> Iterator[pl.DataFrame]:
        return (batch for batch, _ in self._below_header(batches, RepeatedHeaders(self._header, self._hints)))

    def _blank(self, batch: pl.DataFrame) -> pl.Series:
        # A cheap look at the first column clears nearly every row.
        first = series_as_text(batch[self._columns[0]])
        if not first.has_nulls() and str(first.min()) >= "!" and str(first.max()) < "\x85":
            return pl.Series(np.zeros(batch.height, np.bool_))
        if not (maybe := (first.str.strip_chars() == "").fill_null(True)).any():
            return maybe
        empty = [_is_empty(name, batch.schema[name]) for name in self._columns]
        no_surplus = pl.col(SURPLUS).is_null()
        return maybe.scatter(
            maybe.arg_true(), batch.filter(maybe).select(pl.all_horizontal(*empty, no_surplus)).to_series()
        )

    def _noted(self, batch: pl.DataFrame) -> pl.DataFrame:
        self.short_rows += int(batch[IS_SHORT].sum())
        for position in list(self.unused):
            name = cell_column(position)
            if not batch.select(_is_empty(name, batch.schema[name]).all()).item():
                self.unused.remove(position)
        return batch


def _is_empty(name: str, dtype: pl.DataType) -> pl.Expr:
    return (as_text(pl.col(name), dtype).str.strip_chars() == "").fill_null(True)
