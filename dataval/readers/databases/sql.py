"""Rows streamed from a database. A cell of the wrong type is delivered like any other."""

import ast
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from types import NoneType
from typing import Any

import polars as pl
import sqlalchemy as sa

from dataval.cells import MIXED, series_as_text
from dataval.errors import ReadError
from dataval.readers import sizing
from dataval.readers.batches import cell_column, numbered, rows_per_batch
from dataval.readers.databases.address import quoted
from dataval.readers.databases.connections import Connections
from dataval.readers.databases.database import Database
from dataval.readers.databases.postgres_types import (
    HELD_AS,
    SENT_AS_TEXT,
    TIMESTAMPTZ,
    ExactType,
    in_utc,
    parsed,
)
from dataval.readers.native import PYTHON_SPELLERS, mixed_cells
from dataval.readers.notes import Layout, Notes
from dataval.readers.source import Dialect, Source, SourceColumn

_SQLITE_TYPES: dict[type, pl.DataType] = {
    sa.Integer: pl.Int64(),
    sa.Float: pl.Float64(),
    sa.Numeric: pl.Decimal(),
    sa.String: pl.String(),
    sa.Boolean: pl.Boolean(),
    sa.Date: pl.Date(),
    sa.DateTime: pl.Datetime(),
    sa.Time: pl.Time(),
}
_FETCHED_AT_ONCE = 2000
"""Few enough that the rows are turned into columns while they are still in the processor's cache."""
_WEIGHED_EVERY = 61
"""Weighing every row would slow reading. A prime does not fall in step with a pattern in the rows."""


class Query(Source):
    """Reads SQLite. A second reading may give other rows, or another order, so it belongs in a `Replay`."""

    def __init__(self, database: Database, connections: Connections) -> None:
        self._database, self._connections, path = database, connections, connections.path
        self.origin, self.notes = connections.origin(database), Notes(Layout(connections.title))
        self._kinds: dict[int, set[type]] = defaultdict(set)
        self._too_large: set[int] = set()
        """The columns with integers of over 63 bits, which only MySQL has."""
        with (
            self._connections.opened(self.origin.name) as connection,
            self._cursor(connection, True) as cursor,
        ):
            self._description = self._described(cursor)
            self._held_as = HELD_AS | dict.fromkeys(self._text_types(connection), pl.String())
            declared = self._declared_types(connection)
        self.columns = [
            SourceColumn(
                name, self._held_as.get(code, MIXED), Dialect(is_exact=True), True, dtype, path is None
            )
            for (name, code), dtype in zip(self._description, declared, strict=True)
        ]
        self._exact = {
            position: ExactType(SENT_AS_TEXT[code])
            for position, (_, code) in enumerate(self._description)
            if code in SENT_AS_TEXT
        }

    def _described(self, cursor: Any) -> list[tuple[str, int]]:
        """Each column's name, and PostgreSQL's number for its type."""
        if not cursor.description:
            raise ReadError(f"Cannot read {self.origin.name}: the statement gives no rows. Write a SELECT.")
        return [(column[0], column[1]) for column in cursor.description]

    def _in_own_type(self, position: int, raw: pl.Series) -> pl.Series:
        """A column's cells in the type that holds all of them, which shows once all rows are read."""
        if (exact := self._exact.get(position)) and exact.dtype is not None:
            return parsed(series_as_text(raw), exact.dtype)
        kinds = self._kinds[position] - {NoneType}
        if kinds == {bytes} and raw.dtype == MIXED:
            return pl.Series(
                [text and ast.literal_eval(text) for text in series_as_text(raw)], dtype=pl.Binary
            )
        dtype = pl.Int64 if kinds == {int} else pl.Float64 if kinds == {float} else None
        if dtype is None or raw.dtype != MIXED or position in self._too_large:
            return raw
        return series_as_text(raw).cast(dtype)

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        row, size = 1, rows_per_batch(4 * len(self.header))
        with self._connections.opened(self.origin.name) as connection, self._cursor(connection) as cursor:
            if self._described(cursor) != self._description:
                raise ReadError(f"Cannot read {self.origin.name}: its columns changed after checking began.")
            for values in self._values(connection, cursor, size):
                cells = pl.DataFrame(
                    {cell_column(p): self._cells(p, column) for p, column in enumerate(values)}
                )
                yield numbered(cells, row)
                row += cells.height
        return replace(
            self.notes, converters={p: partial(self._in_own_type, p) for p in range(len(self.columns))}
        )

    def _values(self, connection: sa.Connection, cursor: Any, most: int) -> Iterator[Sequence[Any]]:
        """Batches of the cursor's rows, each column by column."""
        while values := _fetched(cursor, most):
            yield values

    def _cells(self, position: int, values: Any) -> pl.Series:
        code = self._description[position][1]
        if code in self._held_as:
            return pl.Series(values, dtype=self._held_as[code])
        if code in SENT_AS_TEXT:
            texts = pl.Series("text", values, dtype=pl.String)
            texts = in_utc(texts).alias("text") if code == TIMESTAMPTZ else texts
            self._exact[position].add(texts)
            cell = pl.when(pl.col("text").is_not_null()).then(pl.struct("text", native=True))
            return texts.to_frame().select(cell).to_series()
        kinds = set(map(type, values))
        self._kinds[position] |= kinds
        if code is not None and kinds <= {int, NoneType} and max(filter(None, values), default=0) >= 2**63:
            self._too_large.add(position)
        return mixed_cells(values, PYTHON_SPELLERS, kinds, keep_empty=True)

    @contextmanager
    def _cursor(self, connection: sa.Connection, names_only: bool = False) -> Iterator[Any]:
        """The driver's own cursor, which spares making an object of each row. On a server it streams."""
        driver: Any = connection.connection.driver_connection
        with closing(driver.cursor()) as cursor:
            statement = self._statement(connection)
            if not (names_only and _ran_for_no_rows(cursor, statement)):
                cursor.execute(statement)
            yield cursor

    def _statement(self, connection: sa.Connection, mark: str = '"') -> str:
        return self._database.query or f"SELECT * FROM {quoted(*self._table_name(connection), mark=mark)}"

    def _table_name(self, connection: sa.Connection) -> tuple[str | None, str]:
        table = str(self._database.table)
        schema, dot, name = table.partition(".")
        return (schema, name) if dot and not sa.inspect(connection).has_table(table) else (None, table)

    def _text_types(self, connection: sa.Connection) -> list[int]:
        """The columns' types that only text can hold, such as enums and inet."""
        return []

    def _declared_types(self, connection: sa.Connection) -> list[pl.DataType | None]:
        if self._connections.path is None or self._database.table is None:
            return [(self._held_as | SENT_AS_TEXT).get(code) for _, code in self._description]
        schema, table = self._table_name(connection)
        columns = {
            column["name"]: column["type"] for column in sa.inspect(connection).get_columns(table, schema)
        }
        return [
            next(
                (dtype for kind, dtype in _SQLITE_TYPES.items() if isinstance(columns.get(name), kind)), None
            )
            for name, _ in self._description
        ]


def _ran_for_no_rows(cursor: sqlite3.Cursor, statement: str) -> bool:
    """SQLite works out a first row at once, which for a sorted query means reading all of them."""
    try:
        cursor.execute(statement.rstrip("; \t\r\n") + "\nLIMIT 0")
    except sqlite3.Error:
        return False  # It has a limit of its own, or a fault that is better told in its own words.
    return True


def _fetched(cursor: Any, most: int) -> list[list[Any]]:
    """The next rows, column by column: `most` of them, or as many as fill a batch's bytes."""
    columns: list[list[Any]] = [[] for _ in cursor.description]
    size, count = 0, _WEIGHED_EVERY
    while (
        len(columns[0]) < most and size < sizing.BATCH_BYTES and (rows := cursor.fetchmany(min(most, count)))
    ):
        for column, values in zip(columns, zip(*rows, strict=True), strict=True):
            column += values
        weighed = rows[::_WEIGHED_EVERY]
        row_bytes = 1 + sum(sys.getsizeof(cell) for row in weighed for cell in row) // len(weighed)
        size += row_bytes * len(rows)
        count = max(1, min(_FETCHED_AT_ONCE, sizing.BATCH_BYTES // row_bytes))
    return columns if columns[0] else []
