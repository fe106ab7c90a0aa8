"""Typed sources: frames, Parquet and Arrow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import polars as pl

from dataval.errors import ReadError
from dataval.phrases import first_line
from dataval.readers.files import File
from dataval.readers.source import Layout, Source, cell_column, numbered, rows_per_batch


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

    def partitions(self) -> Sequence[Callable[[], Source]]:
        if self._file is None or self.layout.format != "Parquet" or not isinstance(self._file.content, Path):
            return ()
        with self._explained():
            rows, size = self._query.select(pl.len()).collect().item(), 4 * rows_per_batch(len(self.header))
        return [partial(_parquet_rows, self._file, start, size) for start in range(0, rows, size)]

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        # With no column at all there would be no rows to count.
        wanted = columns or range(len(self.header))[:1]
        query = self._query.select(pl.nth(position).alias(cell_column(position)) for position in wanted)
        row = 1
        with self._explained():
            for cells in query.collect_batches(chunk_size=rows_per_batch(len(wanted))):
                yield numbered(cells, row)
                row += cells.height
            # Polars trusts each row group's own count, so one damaged byte could shorten the table.
            if self.layout.format == "Parquet" and row - 1 != self._query.select(pl.len()).collect().item():
                raise pl.exceptions.ShapeError("its row counts disagree")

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


def scan_parquet(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.content, glob=False, hive_partitioning=False)


def _parquet_rows(file: File, start: int, length: int) -> Source:
    """Polars reads only the row groups that the slice touches."""
    return Scan(lambda: scan_parquet(file).slice(start, length), "Parquet", file)
