"""Polars frames and queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import polars as pl

from dataval.errors import ReadError
from dataval.phrases import first_line
from dataval.readers.files import File
from dataval.readers.source import Extend, Layout, Source, cell_column, numbered, rows_per_batch

_WITHOUT_SHARING = pl.QueryOptFlags(comm_subexpr_elim=False)
"""No step is repeated in these queries, and looking for one takes long."""


class Frame(Source):
    typed = True

    def __init__(self, frame: pl.DataFrame) -> None:
        self.name, self.layout = "DataFrame", Layout("DataFrame")
        self.header, self.dtypes = frame.columns, frame.dtypes
        self._cells = frame.clone()
        self._cells.columns = [cell_column(position) for position in range(frame.width)]

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        size = rows_per_batch(len(columns))
        for start in range(0, self._cells.height, size):
            yield numbered(self._cells.slice(start, size), start + 1)

    def extended(self, columns: Sequence[int], extend: Extend) -> Iterator[pl.DataFrame]:
        query = extend(self._cells.lazy().select(map(cell_column, columns)))
        return _streamed(query, 2 * rows_per_batch(len(columns)))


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
        with self._explained():
            yield from _streamed(extend(self._selected(columns)), rows_per_batch(len(columns)))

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
                cause = f"this {self.layout.format} file is truncated or damaged ({first_line(error)})."
                raise self._file.error(f"{cause} Fetch it again.") from error
            raise ReadError(f"Cannot read the {self.name}: {first_line(error)}") from error


def _streamed(query: pl.LazyFrame, size: int) -> Iterator[pl.DataFrame]:
    row = 1
    for cells in query.collect_batches(chunk_size=size, optimizations=_WITHOUT_SHARING):
        yield numbered(cells, row)
        row += cells.height
