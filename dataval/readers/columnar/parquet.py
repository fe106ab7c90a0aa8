"""Parquet files. Polars can test a condition on a column's dictionary, without spelling out every cell."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import polars as pl
import polars.selectors as cs

from dataval.readers.batches import FIRST_ROWS, INDEX, numbered, rows_per_batch
from dataval.readers.columnar.frames import Scan
from dataval.readers.files import File
from dataval.readers.source import Narrow, Partitioned, Searchable, Source
from dataval.support.names import distinct


class Parquet(Scan, Searchable, Partitioned):
    def __init__(self, file: File, part: range | None = None) -> None:
        self._start, length = (0, None) if part is None else (part.start, len(part))
        super().__init__(lambda: _scanned(file).slice(self._start, length), "Parquet", file)
        self._whole_file, self._is_whole = file, part is None
        self._index = distinct([INDEX], self.header)[0]
        with self._explained():
            self._indexed = _scanned(file, self._index)
            self._indexed.collect_schema()  # Reads the file's footer once for all searches.
            self._rows: int = self._query.select(pl.len()).collect().item()
            # Polars trusts each row group's own count, so one damaged byte could shorten the table.
            last = (
                self._indexed.select(pl.col(self._index).max()).collect().item() if self._is_whole else None
            )
            if self._is_whole and self._rows != (0 if last is None else last + 1):
                raise pl.exceptions.ShapeError("its row counts disagree")

    def partitions(self) -> Sequence[Callable[[], Source]]:
        # Polars reads only the row groups that a slice touches.
        on_disk = isinstance(self._whole_file.content, Path)
        parts = _pieces(self._rows, 8 * rows_per_batch(len(self.header))) if on_disk else []
        return [partial(Parquet, self._whole_file, part) for part in parts]

    def stretches(self) -> list[range]:
        return _pieces(self._rows, 8 * rows_per_batch(1))

    def search(
        self, positions: Sequence[int], rows: range, name: str, narrow: Narrow | None
    ) -> list[pl.DataFrame]:
        # Only if the scan itself makes the index does a filter reach the file.
        start, index = self._start + rows.start, pl.col(self._index).alias(INDEX)
        is_all = self._is_whole and len(rows) == self._rows
        query = self._indexed if is_all else self._indexed.slice(start, len(rows))
        headers = (self.header[position] for position in positions)
        columns = (cs.by_name(own) if own.startswith(("^", "*")) else pl.col(own) for own in headers)
        queries = (query.select(index, column.alias(name)) for column in columns)
        with self._explained():
            found = [(narrow(query) if narrow else query.drop(INDEX)).collect() for query in queries]
        return [cells.with_columns(pl.col(INDEX) - start) for cells in found] if narrow and start else found

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame | None:
        if self._rows <= 2 * FIRST_ROWS:
            return None
        with self._explained():
            return numbered(self._selected(positions).head(FIRST_ROWS).collect(), 1)


def _scanned(file: File, index: str | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(file.content, row_index_name=index, glob=False, hive_partitioning=False)


def _pieces(rows: int, size: int) -> list[range]:
    return [range(start, min(start + size, rows)) for start in range(0, rows, size)]
