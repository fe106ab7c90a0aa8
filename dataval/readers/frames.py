"""Polars frames and queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import polars as pl

from dataval.errors import ReadError
from dataval.phrases import first_line
from dataval.readers.files import File
from dataval.readers.sizing import rebatched, within_size
from dataval.readers.source import Extend, Layout, Source, cell_column, numbered_in_order, rows_per_batch

_WITHOUT_SHARING = pl.QueryOptFlags(comm_subexpr_elim=False)
"""No step is repeated in these queries, and looking for one takes long."""
_ROWS_AT_ONCE = 2**14
"""A query's rows are taken in pieces this small, because their size is known only once they are there."""


class Frame(Source):
    typed = True

    def __init__(self, frame: pl.DataFrame) -> None:
        self.name, self.layout = "DataFrame", Layout("DataFrame")
        self.header, self.dtypes = frame.columns, frame.dtypes
        self._cells = frame.clone()
        self._cells.columns = [cell_column(position) for position in range(frame.width)]

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        slices = self._cells.iter_slices(rows_per_batch(len(columns)))
        return numbered_in_order(part for cells in slices for part in within_size(cells))

    def extended(self, columns: Sequence[int], extend: Extend) -> Iterator[pl.DataFrame]:
        query = extend(self._cells.lazy().select(map(cell_column, columns)))
        size = 2 * rows_per_batch(len(columns))
        return numbered_in_order(query.collect_batches(chunk_size=size, optimizations=_WITHOUT_SHARING))


class Scan(Source):
    """A lazy query. Only one that scans a file is sure to give its rows in the same order twice."""

    typed = True

    def __init__(self, query: Callable[[], pl.LazyFrame], kind: str, file: File | None = None) -> None:
        self.name, self.layout = file.name if file else kind, Layout(kind)
        self._file = file
        with self._explained():
            self._query = query()
            schema = self._query.collect_schema()
        self.header, self.dtypes = schema.names(), schema.dtypes()

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return self.extended(columns, lambda query: query)

    def extended(self, columns: Sequence[int], extend: Extend) -> Iterator[pl.DataFrame]:
        size = rows_per_batch(len(columns))
        with self._explained():
            query = extend(self._selected(columns))
            pieces = query.collect_batches(
                chunk_size=min(size, _ROWS_AT_ONCE), optimizations=_WITHOUT_SHARING
            )
            yield from numbered_in_order(rebatched(pieces, size))

    def _selected(self, columns: Sequence[int]) -> pl.LazyFrame:
        # With no column at all there would be no rows to count.
        wanted = columns or range(len(self.header))[:1]
        return self._query.select(pl.nth(position).alias(cell_column(position)) for position in wanted)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._file.unchanged() if self._file else nullcontext():
                yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            if self._file:
                raise self._file.damaged(self.layout.format, error) from error
            raise ReadError(f"Cannot read the {self.name}: {first_line(error)}") from error
