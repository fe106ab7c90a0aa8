"""Other libraries' tables, read through their standard interfaces. None of them is imported here."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from typing import Any

import polars as pl

from dataval.errors import DatavalError, ReadError
from dataval.phrases import first_line
from dataval.readers.frames import Frame
from dataval.readers.native import PYTHON_SPELLERS, mixed_cells
from dataval.readers.replay import Replay
from dataval.readers.source import Layout, Source, cell_column, numbered, rows_per_batch


def foreign_table(given: Any) -> Source | None:
    pandas, name = sys.modules.get("pandas"), type(given).__name__
    with _explained(name):
        if pandas and isinstance(given, pandas.DataFrame):
            return _from_pandas(given)
        if hasattr(given, "to_pyarrow_batches"):  # Ibis and xorq know their columns without running.
            empty = given.schema().to_pyarrow().empty_table()
            return Replay(Stream(name, empty, lambda: _ibis_batches(given)))
        if hasattr(given, "to_arrow_reader") and hasattr(given, "limit"):  # So does DuckDB, for no rows.
            return Replay(Stream(name, given.limit(0).to_arrow_table(), given.to_arrow_reader))
        if hasattr(given, "read_next_batch"):
            return Replay(Stream(name, given.schema.empty_table(), lambda: given))
        if hasattr(given, "__arrow_c_stream__"):
            query = pl.scan_arrow_c_stream(given)
            return Replay(Stream(name, pl.DataFrame(schema=query.collect_schema()), query.collect_batches))
        if isinstance(given, Iterable) and not isinstance(given, bytes | dict) and not hasattr(given, "read"):
            batches = iter(given)
            first = next(batches, None)
            if hasattr(first, "__arrow_c_stream__") or hasattr(first, "__arrow_c_array__"):
                return Replay(Stream(name, first, lambda: chain([first], batches)))
    return None


class Stream(Source):
    """Arrow batches that can be read only once."""

    typed = True

    def __init__(self, name: str, sample: Any, start: Callable[[], Iterable[Any]]) -> None:
        self.name, self.layout, self._start = name, Layout(name), start
        self._schema = pl.DataFrame(sample).schema
        self.header, self.dtypes = self._schema.names(), self._schema.dtypes()

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        row = 1
        for cells in self._regrouped(rows_per_batch(len(self.header))):
            cells.columns = [cell_column(position) for position in range(cells.width)]
            yield numbered(cells, row)
            row += cells.height

    def _regrouped(self, size: int) -> Iterator[pl.DataFrame]:
        waiting: list[pl.DataFrame] = []
        rows = 0
        with _explained(self.name):
            for frame in map(pl.DataFrame, self._start()):
                if frame.schema != self._schema:
                    raise ReadError(f"Cannot read the {self.name}: its columns differ from batch to batch.")
                waiting.append(frame)
                if (rows := rows + frame.height) >= size // 4:
                    yield from pl.concat(waiting, rechunk=len(waiting) > 8).iter_slices(size)
                    waiting, rows = [], 0
        if rows:
            yield pl.concat(waiting, rechunk=True)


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
    columns = {cell_column(p): _pandas_column(frame.iloc[:, p]) for p in range(frame.shape[1])}
    source = Frame(pl.DataFrame(columns))
    source.header, source.layout = [str(name) for name in frame.columns], Layout("pandas DataFrame")
    return source


def _pandas_column(column: Any) -> pl.Series:
    if column.dtype.name.startswith("period"):  # Arrow would give the number of periods since 1970.
        column = column.astype(str).where(column.notna())
    if column.dtype == object:
        values = column.where(column.notna(), None).tolist()
        # Arrow would refuse a column such as [1, "tbd"], or coerce one such as [date, datetime].
        kinds = set(map(type, values)) - {type(None)}
        zones = {value.tzinfo for value in values if isinstance(value, datetime)}
        too_large = kinds == {int} and any(value and abs(value) >= 2**63 for value in values)
        if len(kinds) > 1 or len(zones) > 1 or too_large:
            return mixed_cells(values, PYTHON_SPELLERS, keep_empty=True)
    return pl.Series(pl.from_pandas(column))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except DatavalError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # Each library has errors of its own.
        raise ReadError(f"Cannot read the {name}: {first_line(error)}") from error
