"""Parquet files that are read page by page with pyarrow, and the choice between that and Polars."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dataval.cells import MIXED, as_text
from dataval.errors import ReadError
from dataval.readers import sizing
from dataval.readers.batches import cell_column, rows_per_batch
from dataval.readers.columnar.arrow_files import ARROW_ERRORS, PyarrowFile, arrow_input
from dataval.readers.columnar.arrow_types import needs_conversion, polars_cells
from dataval.readers.columnar.parquet import Parquet
from dataval.readers.columnar.parquet_footer import Footer, read_footer
from dataval.readers.files import File
from dataval.readers.source import Partitioned, Source, SourceColumn

_LONG_CELL_BYTES = 256
"""Polars holds whole row groups, which often have a million rows."""
_NANOSECOND_RANGE = 2**63 // 1000
"""How many microseconds from 1970 a count of nanoseconds reaches: the years 1677 to 2262."""


def open_parquet(file: File) -> Source:
    footer = None
    # Polars has types of its own that pyarrow refuses, such as Int128. It also names damage.
    with file.unchanged(), suppress(*ARROW_ERRORS), arrow_input(file) as stream:
        footer = read_footer(stream)
    if footer is None or not _needs_pyarrow(footer):
        file.refuse_if_it_aborts("Parquet", "scan_parquet")
        try:
            return Parquet(file)
        except ReadError:  # Polars also refuses repeated names, and the newest logical types.
            if footer is None:
                raise
    return ParquetPages(file, footer)


def _needs_pyarrow(footer: Footer) -> bool:
    has_long_cells = any(size > _LONG_CELL_BYTES for size in footer.row_bytes)
    return bool(has_long_cells or footer.int96 or footer.has_checksums or needs_conversion(footer.schema))


class ParquetPages(PyarrowFile, Partitioned):
    def __init__(self, file: File, footer: Footer, groups: range | None = None) -> None:
        super().__init__(file, "Parquet", footer.schema)
        self._footer = footer
        self._groups = range(footer.metadata.num_row_groups)
        # An INT96 has more range than nanoseconds and more digits than microseconds. Its cells decide.
        with self._opened() as stream:
            flat = [position for position in footer.int96 if self.columns[position].dtype == pl.Datetime]
            self._finer = {p: dtype for p in flat if (dtype := self._int96_type(stream, p))}
        self.columns = [
            SourceColumn.typed(c.name, self._finer.get(p, c.dtype)) for p, c in enumerate(self.columns)
        ]
        self._groups = self._groups if groups is None else groups

    def partitions(self) -> Sequence[Callable[[], Source]]:
        if not isinstance(self._file.content, Path) or not self._footer.metadata.num_rows:
            return ()
        count = len(self._groups)
        step = max(1, 8 * rows_per_batch(len(self.header)) * count // self._footer.metadata.num_rows)
        parts = (self._groups[start : start + step] for start in range(0, count, step))
        return [partial(ParquetPages, self._file, self._footer, part) for part in parts]

    def _pieces(self, stream: pa.NativeFile, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        row_bytes = 1 + sum(self._footer.row_bytes[position] for position in columns)
        rows = max(1, min(rows_per_batch(len(columns)), int(sizing.BATCH_BYTES / 4 / row_bytes)))
        finer = [position for position in columns if position in self._finer]
        nanoseconds = self._read(stream, finer, rows, "ns")
        for cells in self._read(stream, columns, rows, "us"):
            exact = next(nanoseconds) if finer else cells.clear()
            for position in finer:
                name = cell_column(position)
                column = (
                    _int96_cells(cells[name], exact[name]) if self._finer[position] == MIXED else exact[name]
                )
                cells = cells.with_columns(column.alias(name))
            yield cells

    def _read(
        self, stream: pa.NativeFile, columns: Sequence[int], rows: int, unit: str
    ) -> Iterator[pl.DataFrame]:
        """`unit` is the one that INT96 timestamps are given in."""
        footer = self._footer
        parquet = pq.ParquetFile(
            stream,
            metadata=footer.metadata,
            pre_buffer=False,
            buffer_size=2**16,
            coerce_int96_timestamp_unit=unit,
            page_checksum_verification=True,
        )
        # By number, because names can repeat, and pyarrow takes one with a dot for a path.
        leaves = [leaf for position in columns for leaf in footer.leaves[position]]
        unread = sum(footer.metadata.row_group(group).num_rows for group in self._groups)
        for batch in parquet.reader.iter_batches(rows, self._groups, leaves) if unread else ():
            batch.validate(full=True)  # Polars trusts what pyarrow hands it.
            fields = zip(columns, batch.schema, strict=True)
            schema = pa.schema(footer.schema.field(p).with_type(field.type) for p, field in fields)
            cells = polars_cells(batch, schema)
            cells.columns = list(map(cell_column, columns))
            unread -= cells.height
            yield cells
        if unread:
            raise ValueError("its row counts disagree")

    def _int96_type(self, stream: pa.NativeFile, position: int) -> pl.DataType | None:
        """The type that holds all of a column's timestamps, or None if microseconds do."""
        is_far = is_finer = False
        readings = (self._read(stream, [position], rows_per_batch(1), unit) for unit in ("us", "ns"))
        for coarse, exact in zip(*readings, strict=True):
            is_far |= (coarse.to_series().to_physical().abs() >= _NANOSECOND_RANGE).any()
            is_finer |= (_last_digits(coarse.to_series(), exact.to_series()) != 0).any()
        return None if not is_finer else MIXED if is_far else pl.Datetime("ns")


def _last_digits(microseconds: pl.Series, nanoseconds: pl.Series) -> pl.Series:
    """The nanoseconds past each microsecond. Far from 1970 both terms overflow, and by the same amount."""
    return nanoseconds.to_physical() - microseconds.to_physical() * 1000


def _int96_cells(microseconds: pl.Series, nanoseconds: pl.Series) -> pl.Series:
    moments, digits = pl.lit(microseconds), pl.lit(_last_digits(microseconds, nanoseconds))
    seconds = as_text(moments, microseconds.dtype).str.replace(r"\.\d+$", "")
    fraction = (moments.to_physical() % 10**6 * 1000 + digits).cast(pl.String).str.zfill(9)
    text = (seconds + "." + fraction).str.replace(r"\.?0*$", "")
    return pl.select(pl.when(text.is_not_null()).then(pl.struct(text=text, native=True))).to_series()
