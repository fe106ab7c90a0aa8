"""Writing to DuckDB, through Arrow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import polars as pl

from dataval.readers.databases.address import Address
from dataval.report.databases.capacity import UUID, Capacity, integers, type_parts
from dataval.report.databases.writer import Column, Table, Writer

_BITS = {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64}
_CAPACITIES = {
    **{name: integers(bits) for name, bits in _BITS.items()},
    **{f"u{name}": integers(bits, signed=False) for name, bits in _BITS.items()},
    "hugeint": Capacity("integer"),
    "float": Capacity("float", is_single=True),
    "double": Capacity("float"),
    **dict.fromkeys(("varchar", "json", "enum"), Capacity("text")),
    "uuid": Capacity("text", pattern=UUID),
    "boolean": Capacity("boolean"),
    "date": Capacity("date"),
    **{
        f"timestamp{unit}": Capacity("datetime", places=places, is_zoned=False)
        for unit, places in {"_s": 0, "_ms": 3, "": 6, "_ns": 9}.items()
    },
    "timestamp with time zone": Capacity("datetime", places=6, is_zoned=True),
    "time": Capacity("time", places=6),
    "interval": Capacity("duration", places=6),
    "blob": Capacity("binary"),
}


class DuckDbWriter(Writer):
    types: ClassVar[Mapping[str, str]] = {
        "integer": "BIGINT",
        "decimal": "DECIMAL({digits}, {scale})",
        "float": "DOUBLE",
        "text": "VARCHAR",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "datetime": "TIMESTAMP",
        "zoned": "TIMESTAMPTZ",
        "time": "TIME",
        "duration": "INTERVAL",
        "binary": "BLOB",
    }

    @classmethod
    @contextmanager
    def connected(cls, address: Address) -> Iterator[Any]:
        with closing(address.duckdb(read_only=False)) as connection:
            connection.begin()
            yield connection

    def run(self, statement: str, *values: object) -> list[Any]:
        """A cursor would be another connection, outside the transaction."""
        return list(self.connection.execute(statement, values).fetchall())

    def default_schema(self) -> str:
        return "main"

    def columns(self, table: Table) -> list[Column]:
        query = """SELECT column_name, data_type, is_nullable FROM duckdb_columns()
            WHERE database_name = current_database()
            AND lower(schema_name) = lower(?) AND lower(table_name) = lower(?)"""
        return [Column(*row) for row in self.run(query, *table)]

    def capacity(self, declared: str, dtype: pl.DataType) -> Capacity:
        name, digits, places = type_parts("enum" if declared.startswith("ENUM(") else declared)
        if name == "decimal":
            return Capacity("decimal", digits=digits, places=places)
        return _CAPACITIES.get(name, Capacity("other"))

    def views(self) -> list[tuple[str, str, str]]:
        return self.run("SELECT schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal")

    def insert(self, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame]) -> int:
        declared = {column.name.lower(): column.declared for column in self.columns(table)}
        statement = f"INSERT INTO {self.quoted(*table)} ({self.listed(names)}) SELECT * FROM dataval_rows"
        taken = 0
        for frame in frames:
            # DuckDB's casts between floats and decimals can change the last digits, and those of text do not.
            cells = {
                f"c{position}": values.cast(pl.String)
                if (values.dtype.is_float() or values.dtype.is_decimal())
                and declared[values.name.lower()].startswith(
                    "DECIMAL" if values.dtype.is_float() else ("DOUBLE", "FLOAT")
                )
                else values
                for position, values in enumerate(frame)
            }
            self.connection.register("dataval_rows", pl.DataFrame(cells).to_arrow())
            taken += self.run(statement)[0][0]
        return taken
