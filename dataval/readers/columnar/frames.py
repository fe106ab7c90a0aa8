"""Polars frames and queries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import polars as pl

from dataval.errors import ReadError
from dataval.readers.batches import cell_column, numbered_in_order, rows_per_batch
from dataval.readers.files import File
from dataval.readers.notes import Layout, Notes
from dataval.readers.sizing import rebatched, within_size
from dataval.readers.source import Origin, Source, SourceColumn
from dataval.support.phrases import first_line

_ROWS_AT_ONCE = 2**14
"""A query's rows are taken in pieces this small, because their size is known only once they are there."""


class Frame(Source):
    def __init__(self, frame: pl.DataFrame, header: Sequence[str] = (), notes: Notes | None = None) -> None:
        """`header` replaces the frame's own names, which cannot repeat."""
        self.origin, self.notes = Origin("DataFrame"), notes or Notes(Layout("DataFrame"))
        self.columns = list(map(SourceColumn.typed, header or frame.columns, frame.dtypes))
        self._cells = frame.clone()
        self._cells.columns = [cell_column(position) for position in range(frame.width)]

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        # Its cells are in memory already, so a larger batch costs little, and spares queries.
        slices = self._cells.iter_slices(2 * rows_per_batch(len(positions)))
        return numbered_in_order(part for cells in slices for part in within_size(cells))


class Scan(Source):
    """A lazy query. Only one that scans a file is sure to give its rows in the same order twice."""

    def __init__(self, query: Callable[[], pl.LazyFrame], kind: str, file: File | None = None) -> None:
        self.origin, self.notes = Origin(file.name if file else kind), Notes(Layout(kind))
        self._file = file
        with self._explained():
            self._query = query()
            schema = self._query.collect_schema()
        self.columns = list(map(SourceColumn.typed, schema.names(), schema.dtypes()))

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        size = rows_per_batch(len(positions))
        with self._explained():
            pieces = self._selected(positions).collect_batches(chunk_size=min(size, _ROWS_AT_ONCE))
            yield from numbered_in_order(rebatched(pieces, size))

    def _selected(self, positions: Sequence[int]) -> pl.LazyFrame:
        # With no column at all there would be no rows to count.
        wanted = positions or range(len(self.header))[:1]
        return self._query.select(pl.nth(position).alias(cell_column(position)) for position in wanted)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._file.unchanged() if self._file else nullcontext():
                yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            if self._file:
                raise self._file.damaged(self.notes.layout.format, error) from error
            raise ReadError(f"Cannot read the {self.origin.name}: {first_line(error)}") from error
