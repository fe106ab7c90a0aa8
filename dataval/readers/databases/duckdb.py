"""Rows streamed from a DuckDB file, as Arrow batches."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from dataval.cells import MIXED, series_as_text
from dataval.errors import ReadError
from dataval.readers.batches import cell_column, numbered, rows_per_batch
from dataval.readers.databases.address import quoted
from dataval.readers.databases.connections import Connections
from dataval.readers.databases.database import Database
from dataval.readers.databases.postgres_types import ExactType, parsed
from dataval.readers.notes import Layout, Notes
from dataval.readers.source import Source, SourceColumn

_INTEGERS = ("tinyint", "smallint", "integer", "bigint")
_UNCHANGED = {
    *_INTEGERS,
    *(f"u{name}" for name in _INTEGERS),
    *("boolean", "float", "double", "decimal", "blob", "date"),
    *("timestamp", "timestamp_ns", "timestamp with time zone"),
}
_FETCHED_AS = {"hugeint": "DECIMAL(38, 0)", "timestamp_s": "TIMESTAMP", "timestamp_ms": "TIMESTAMP"}
"""Every other type is fetched as text. That includes times, because Polars cannot hold 24:00."""


class DuckDbQuery(Source):
    """A second reading may give other rows, or another order, so it belongs inside a `Replay`."""

    def __init__(self, database: Database, connections: Connections) -> None:
        self._database, self._connections = database, connections
        self.origin, self.notes = connections.origin(database), Notes(Layout(connections.title))
        with self._relation() as relation:
            self._description = _described(relation)
            dtypes = _frame(_projected(relation).limit(0).to_arrow_table()).dtypes
        self._times = {
            p: ExactType(pl.Time()) for p, (_, kind) in enumerate(self._description) if kind == "TIME"
        }
        self.columns = [
            replace(SourceColumn.typed(name, pl.Time()), dtype=MIXED)
            if position in self._times
            else SourceColumn.typed(name, dtype)
            for position, ((name, _), dtype) in enumerate(zip(self._description, dtypes, strict=True))
        ]

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        row = 1
        with self._relation() as relation:
            if _described(relation) != self._description:
                raise ReadError(f"Cannot read {self.origin.name}: its columns changed after checking began.")
            with _projected(relation).to_arrow_reader(rows_per_batch(4 * len(self.header))) as reader:
                for cells in map(_frame, reader):
                    for position, exact in self._times.items():
                        exact.add(texts := cells.to_series(position))
                        cell = pl.when(texts.is_not_null()).then(pl.struct(text=texts, native=True))
                        cells = cells.with_columns(cell.alias(texts.name))
                    yield numbered(cells, row)
                    row += cells.height
        converters = {position: partial(_as_times, exact) for position, exact in self._times.items()}
        return replace(self.notes, converters=dict(converters))

    @contextmanager
    def _relation(self) -> Iterator[Any]:
        with self._connections.opened_duckdb(self.origin.name) as connection:
            statement = self._database.query or _selecting(connection, str(self._database.table))
            kinds = [part.type.name for part in connection.extract_statements(statement)]
            if kinds != ["SELECT"]:
                raise ReadError(f"Cannot read {self.origin.name}: write one SELECT.")
            yield connection.sql(statement)


def _selecting(connection: Any, table: str) -> str:
    named = "SELECT 1 FROM information_schema.tables WHERE table_schema = 'main' AND table_name = ?"
    is_whole = connection.execute(named, [table]).fetchall()
    return f"SELECT * FROM {quoted(table) if is_whole else quoted(*table.split('.', 1))}"


def _described(relation: Any) -> list[tuple[str, str]]:
    return list(zip(relation.columns, map(str, relation.types), strict=True))


def _projected(relation: Any) -> Any:
    """By position, since two columns may share a name."""
    cells = [
        f"#{number}" if kind.id in _UNCHANGED else f"CAST(#{number} AS {_FETCHED_AS.get(kind.id, 'VARCHAR')})"
        for number, kind in enumerate(relation.types, 1)
    ]
    return relation.project(", ".join(f"{cell} AS {quoted(cell_column(p))}" for p, cell in enumerate(cells)))


def _frame(batch: Any) -> pl.DataFrame:
    return pl.DataFrame(batch).with_columns(pl.col(pl.Datetime("us", "*")).dt.convert_time_zone("UTC"))


def _as_times(exact: ExactType, raw: pl.Series) -> pl.Series:
    return raw if exact.dtype is None else parsed(series_as_text(raw), exact.dtype)
