"""Writing to SQLite, where a column's declared type decides what its values are converted to."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import polars as pl

from dataval.cells import series_as_text
from dataval.readers.databases.address import Address
from dataval.report.databases.capacity import Capacity, integers, kind_of, type_parts
from dataval.report.databases.writer import Column, Table, Writer, refuse_referenced

_WAIT_SECONDS = 15
_CELLS_AT_ONCE = 200_000
_FLOAT = Capacity("float", holds_nan=False)  # It would store NaN as null.
_NAMED = {
    "boolean": Capacity("boolean"),
    "bool": Capacity("boolean"),
    "date": Capacity("date"),
    "datetime": Capacity("datetime"),
    "timestamp": Capacity("datetime"),
    "time": Capacity("time"),
}


class SqliteWriter(Writer):
    types: ClassVar[Mapping[str, str]] = {
        "integer": "INTEGER",
        "decimal": "TEXT",  # A DECIMAL column would hold floats.
        "float": "REAL",
        "text": "TEXT",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "datetime": "DATETIME",
        "zoned": "DATETIME",
        "time": "TIME",
        "duration": "TEXT",
        "binary": "BLOB",
    }

    @classmethod
    @contextmanager
    def connected(cls, address: Address) -> Iterator[Any]:
        with closing(sqlite3.connect(str(address.path), _WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def default_schema(self) -> str:
        return "main"

    def located(self, name: str) -> Table:
        table = super().located(name)
        return table if table.schema == "main" else Table("main", name)

    def columns(self, table: Table) -> list[Column]:
        # A null in a primary key would be given a number.
        query = 'SELECT name, type, NOT ("notnull" OR pk) FROM pragma_table_info(?)'
        return [Column(*row) for row in self.run(query, table.name)]

    def capacity(self, declared: str, dtype: pl.DataType) -> Capacity:
        """The tests follow SQLite's own order for a column's affinity."""
        (name, digits, places), kind = type_parts(declared), kind_of(dtype)
        if "int" in name:
            return Capacity(kind) if kind == "boolean" else integers(64)
        if any(word in name for word in ("char", "clob", "text")):
            is_stored_as_text = kind == "decimal" or dtype.is_temporal()
            return Capacity(kind) if is_stored_as_text else Capacity("text", characters=digits)
        if "blob" in name or not name:
            return Capacity(kind, holds_nan=False)
        if any(word in name for word in ("real", "floa", "doub")):
            return _FLOAT
        if name in _NAMED:
            return _NAMED[name]
        if digits is not None:
            return Capacity("decimal", digits=digits, places=places, is_inexact=True)
        return integers(64) if kind == "integer" else _FLOAT

    def views(self) -> list[tuple[str, str, str]]:
        return self.run("SELECT 'main', name, sql FROM sqlite_master WHERE type = 'view'")

    def drop(self, table: Table) -> None:
        # Dropping it would set off ON DELETE CASCADE in those tables.
        query = """SELECT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) k
            WHERE m.type = 'table' AND k."table" = ? COLLATE NOCASE AND m.name <> ? COLLATE NOCASE"""
        refuse_referenced(self.run(query, table.name, table.name))
        super().drop(table)

    def insert(self, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame]) -> int:
        # OR ABORT overrides a table's own ON CONFLICT clause, which could drop rows in silence.
        marks = ", ".join("?" * len(names))
        statement = f"INSERT OR ABORT INTO {self.quoted(*table)} ({self.listed(names)}) VALUES ({marks})"
        slices = (rows for frame in frames for rows in frame.iter_slices(_CELLS_AT_ONCE // frame.width + 1))
        batches = (zip(*map(_bound, rows), strict=True) for rows in slices)
        return sum(self.connection.executemany(statement, rows).rowcount for rows in batches)


def _bound(values: pl.Series) -> list[Any]:
    """SQLite stores NaN as null, and Python binds it several times as fast as None."""
    cells = _stored(values).to_list()
    return [math.nan if cell is None else cell for cell in cells] if values.has_nulls() else cells


def _stored(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        return values.dt.to_string("iso")
    is_text = values.dtype.is_temporal() or values.dtype.is_decimal()
    return series_as_text(values) if is_text else values
