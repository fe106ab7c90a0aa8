"""Other libraries' tables, read through their standard interfaces. Only pyarrow is imported for it."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import chain, count
from typing import Any

import polars as pl

from dataval.errors import DatavalError, ReadError
from dataval.readers.batches import cell_column, numbered_in_order, rows_per_batch
from dataval.readers.columnar.frames import Frame, Scan
from dataval.readers.native import PYTHON_SPELLERS, mixed_cells
from dataval.readers.notes import Adjustment, Layout, Notes
from dataval.readers.replay import Replay
from dataval.readers.sizing import rebatched
from dataval.readers.source import Origin, Source, SourceColumn
from dataval.support.phrases import first_line


def polars_table(given: pl.DataFrame | pl.LazyFrame) -> Source:
    source = Frame(given) if isinstance(given, pl.DataFrame) else Scan(lambda: given, "LazyFrame")
    if any(_has_extension(column.dtype) for column in source.columns):
        empty = pl.DataFrame(schema=given.collect_schema())
        return Replay(Stream(source.origin.name, empty, given.lazy().collect_batches))
    return source if isinstance(source, Frame) else Replay(source)


def foreign_table(given: Any) -> Source | None:
    pandas, name = sys.modules.get("pandas"), type(given).__name__
    with _explained(name):
        if pandas and isinstance(given, pandas.DataFrame):
            return _from_pandas(given)
        if hasattr(given, "to_pyarrow_batches"):  # Ibis and xorq know their columns without running.
            return Replay(Stream(name, given.schema().to_pyarrow(), lambda: _ibis_batches(given)))
        if hasattr(given, "to_arrow_reader") and hasattr(given, "limit"):  # So does DuckDB, for no rows.
            return Replay(Stream(name, given.limit(0).to_arrow_table(), given.to_arrow_reader))
        if hasattr(given, "read_next_batch"):
            return Replay(Stream(name, given.schema, lambda: given))
        if hasattr(given, "__arrow_c_stream__"):
            return _from_c_stream(name, given)
        if isinstance(given, Iterable) and not isinstance(given, bytes | dict) and not hasattr(given, "read"):
            batches = iter(given)
            first = next(batches, None)
            if hasattr(first, "__arrow_c_stream__") or hasattr(first, "__arrow_c_array__"):
                return Replay(Stream(name, first, lambda: chain([first], batches)))
    return None


class Stream(Source):
    """Arrow batches that can be read only once."""

    def __init__(self, name: str, sample: Any, start: Callable[[], Iterable[Any]]) -> None:
        """`sample` is an Arrow schema, or any batch that has the columns."""
        header, cells, adjustments = _converted(sample)
        self.origin, self.notes, self._start = (
            Origin(name),
            Notes(Layout(name), adjustments=adjustments),
            start,
        )
        self.columns, self._dtypes = list(map(SourceColumn.typed, header, cells.dtypes)), cells.dtypes

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        with _explained(self.origin.name):
            frames = map(self._cells, self._start())
            yield from numbered_in_order(rebatched(frames, rows_per_batch(len(self.header))))

    def _cells(self, batch: Any) -> pl.DataFrame:
        header, cells, _ = _converted(batch)
        if (header, cells.dtypes) != (self.header, self._dtypes):
            raise ReadError(f"Cannot read the {self.origin.name}: its columns differ from batch to batch.")
        return cells


def _converted(batch: Any) -> tuple[list[str], pl.DataFrame, list[Adjustment]]:
    """A batch's header, its cells in types that Polars can work with, and what it took to get them."""
    if isinstance(batch, pl.DataFrame) and not any(map(_has_extension, batch.dtypes)):
        return (
            batch.columns,
            batch.rename(dict(zip(batch.columns, map(cell_column, count()), strict=False))),
            [],
        )
    import pyarrow as pa

    from dataval.readers.columnar.arrow_types import conversions, polars_cells

    table = pa.Table.from_batches([], batch) if isinstance(batch, pa.Schema) else pa.table(batch)
    return table.column_names, polars_cells(table), list(conversions(table.schema))


def _has_extension(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(_has_extension(field.dtype) for field in dtype.fields)
    return (
        _has_extension(dtype.inner)
        if isinstance(dtype, pl.List | pl.Array)
        else isinstance(dtype, pl.BaseExtension)
    )


def _from_c_stream(name: str, given: Any) -> Source:
    import pyarrow as pa

    reader = pa.RecordBatchReader.from_stream(given)
    return Replay(Stream(name, reader.schema, lambda: reader))


def _ibis_batches(expression: Any) -> Any:
    ibis = sys.modules.get("ibis")
    backend = ibis.get_backend(expression) if ibis and isinstance(expression, ibis.Expr) else None
    # Ibis 12 streams through a method that DuckDB 2 no longer has.
    if backend and backend.name == "duckdb" and not hasattr(backend.con, "fetch_record_batch"):
        return [expression.to_pyarrow()]
    return expression.to_pyarrow_batches()


def _from_pandas(frame: Any) -> Source:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_pandas_column(frame.iloc[:, position]) for position in range(frame.shape[1])]
    adjustments = [replace(made, position=p) for p, (_, own) in enumerate(columns) for made in own]
    cells = pl.DataFrame({cell_column(position): cells for position, (cells, _) in enumerate(columns)})
    return Frame(
        cells, list(map(str, frame.columns)), Notes(Layout("pandas DataFrame"), adjustments=adjustments)
    )


def _pandas_column(column: Any) -> tuple[pl.Series, list[Adjustment]]:
    import pyarrow as pa

    if column.dtype == object:
        values = column.where(column.notna(), None).tolist()
        # Arrow would refuse a column such as [1, "tbd"], or coerce one such as [date, datetime].
        kinds = set(map(type, values)) - {type(None)}
        zones = {value.tzinfo for value in values if isinstance(value, datetime)}
        too_large = kinds == {int} and any(value and abs(value) >= 2**63 for value in values)
        if len(kinds) > 1 or len(zones) > 1 or too_large:
            return mixed_cells(values, PYTHON_SPELLERS, keep_empty=True), []
    _, cells, adjustments = _converted(pa.table({"cells": pa.array(column, from_pandas=True)}))
    return cells.to_series(), adjustments


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except DatavalError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # Each library has errors of its own.
        raise ReadError(f"Cannot read the {name}: {first_line(error)}") from error
