"""Parquet and Arrow files, read with pyarrow where Polars would misread them or hold too much at once.

This module imports pyarrow, which is slow: import it only where such a file is at hand.
"""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import polars as pl
import pyarrow as pa

from dataval.readers.batches import numbered_in_order, rows_per_batch
from dataval.readers.columnar.arrow_types import conversions, needs_conversion, polars_cells
from dataval.readers.columnar.frames import Scan
from dataval.readers.files import File
from dataval.readers.notes import Layout, Notes
from dataval.readers.sizing import rebatched
from dataval.readers.source import Origin, Source, SourceColumn

ARROW_ERRORS = (pa.ArrowException, OSError, ValueError, KeyError)
"""What pyarrow raises over a damaged file. It has no class for some types, and then gives a KeyError."""


def arrow_input(file: File) -> pa.NativeFile:
    content = file.content
    return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(os.fsencode(content))


class PyarrowFile(Source):
    """A file that pyarrow reads piece by piece."""

    def __init__(self, file: File, kind: str, schema: pa.Schema) -> None:
        self.origin, self._kind, self._file = Origin(file.name), kind, file
        with self._opened():
            self.notes = Notes(Layout(kind), adjustments=list(conversions(schema)))
            self.columns = list(
                map(SourceColumn.typed, schema.names, polars_cells(pa.Table.from_batches([], schema)).dtypes)
            )

    @abstractmethod
    def _pieces(self, stream: pa.NativeFile, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        """At least these columns, which are in the file's order, under a batch's names."""

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        # With no column at all there would be no rows to count.
        wanted = sorted({*positions}) or range(len(self.header))[:1]
        with self._opened() as stream:
            yield from numbered_in_order(rebatched(self._pieces(stream, wanted), rows_per_batch(len(wanted))))

    @contextmanager
    def _opened(self) -> Iterator[pa.NativeFile]:
        with self._file.unchanged(), arrow_input(self._file) as stream:
            try:
                yield stream
            except (*ARROW_ERRORS, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
                raise self._file.damaged(self._kind, error) from error


class _Ipc(PyarrowFile):
    def __init__(self, file: File, schema: pa.Schema, is_stream: bool) -> None:
        super().__init__(file, "Arrow", schema)
        self._is_stream = is_stream

    def _pieces(self, stream: pa.NativeFile, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        reader = pa.ipc.open_stream(stream) if self._is_stream else pa.ipc.open_file(stream)
        for batch in reader if self._is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            batch.validate(full=True)  # Polars trusts what pyarrow hands it.
            yield polars_cells(batch)


def open_arrow(file: File, is_stream: bool) -> Source:
    """An Arrow IPC file or stream."""
    content, schema = file.content, None
    # Polars has types of its own that pyarrow refuses, such as Int128. It also names damage.
    with file.unchanged(), suppress(*ARROW_ERRORS), arrow_input(file) as stream:
        schema = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(stream).schema
    if schema is not None and (is_stream or needs_conversion(schema) or len({*schema.names}) < len(schema)):
        return _Ipc(file, schema, is_stream)
    file.refuse_if_it_aborts("Arrow", "read_ipc_stream" if is_stream else "scan_ipc")
    if is_stream:
        return Scan(lambda: pl.read_ipc_stream(content).lazy(), "Arrow", file)
    return Scan(lambda: pl.scan_ipc(content, glob=False, hive_partitioning=False), "Arrow", file)
