"""Writing to MySQL and MariaDB.

There, creating or dropping a table commits. So a new table is filled under another name, and then renamed.
"""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, ClassVar

import polars as pl

from dataval.readers.databases.address import Address
from dataval.report.databases.capacity import UNPADDED, UUID, Capacity, integers, type_parts
from dataval.report.databases.writer import Column, RefusedError, Table, Writer, refuse_referenced

_SETTINGS = """SET NAMES utf8mb4, time_zone = '+00:00', lock_wait_timeout = 60, autocommit = 0,
    sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"""
_STATEMENT_CHARACTERS = 2**18
"""Well under the smallest usual max_allowed_packet."""
_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_SIZES = {"tiny": 2**8 - 1, "": 2**16 - 1, "medium": 2**24 - 1, "long": 2**32 - 1}
_MOST_SECONDS = 839 * 3600 - 1


class MySqlWriter(Writer):
    mark = "`"
    types: ClassVar[Mapping[str, str]] = {
        "integer": "BIGINT",
        "decimal": "DECIMAL({digits}, {scale})",
        "float": "DOUBLE",
        "text": "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "datetime": "DATETIME(6)",
        "zoned": "DATETIME(6)",
        "time": "TIME(6)",
        "duration": "TIME(6)",
        "binary": "LONGBLOB",
    }

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        self._moves: list[tuple[Table, Table]] = []
        self._temporary: list[Table] = []

    @classmethod
    @contextmanager
    def connected(cls, address: Address) -> Iterator[Any]:
        with closing(address.server().raw_connection()) as pooled:
            connection: Any = pooled.driver_connection
            connection.query(_SETTINGS)
            yield connection

    def default_schema(self) -> str | None:
        schema: str | None = self.run("SELECT DATABASE()")[0][0]
        return schema

    def columns(self, table: Table) -> list[Column]:
        query = """SELECT column_name, column_type, is_nullable = 'YES' FROM information_schema.columns
            WHERE table_schema = %s AND table_name = %s"""
        return [Column(*row) for row in self.run(query, *table)]

    def capacity(self, declared: str, dtype: pl.DataType) -> Capacity:
        if declared.startswith("enum("):
            labels = re.findall("'((?:[^']|'')*)'", declared)
            return Capacity("text", labels=tuple(label.replace("''", "'") for label in labels))
        name, size, places = type_parts(declared)
        name, *options = name.split()
        if name in _BITS:
            return (
                Capacity("boolean")
                if dtype == pl.Boolean
                else integers(_BITS[name], "unsigned" not in options)
            )
        if name in ("float", "double") and places is not None:
            return Capacity("decimal", digits=size, places=places, is_inexact=True, is_single=name == "float")
        if name == "time" and dtype == pl.Duration:
            return Capacity("duration", (-_MOST_SECONDS, _MOST_SECONDS), places=size or 0)
        return {
            "decimal": Capacity("decimal", digits=size, places=places),
            "float": Capacity("float", digits=6, is_single=True, is_finite=True),
            "double": Capacity("float", is_finite=True),
            "varchar": Capacity("text", characters=size),
            "char": Capacity("text", characters=size, pattern=UNPADDED),
            "uuid": Capacity("text", pattern=UUID),
            **{f"{prefix}text": Capacity("text", size=most) for prefix, most in _SIZES.items()},
            **{f"{prefix}blob": Capacity("binary", size=most) for prefix, most in _SIZES.items()},
            "varbinary": Capacity("binary", size=size),
            "date": Capacity("date"),
            "datetime": Capacity("datetime", places=size or 0),
            "timestamp": Capacity("datetime", places=size or 0, is_zoned=True),
            "time": Capacity("time", places=size or 0),
        }.get(name, Capacity("other"))

    def views(self) -> list[tuple[str, str, str]]:
        return self.run("SELECT table_schema, table_name, view_definition FROM information_schema.views")

    def appending(self, table: Table) -> Table:
        query = """SELECT e.transactions FROM information_schema.tables t
            JOIN information_schema.engines e USING (engine) WHERE table_schema = %s AND table_name = %s"""
        if self.run(query, *table) != [("YES",)]:
            raise RefusedError(
                "it has no transactions, so a failure could not be undone. Use an InnoDB table."
            )
        return table

    def creating(self, table: Table, dtypes: pl.Schema, replaces: bool) -> Table:
        new, old = (Table(table.schema, f"dataval_{age}_{secrets.token_hex(6)}") for age in ("new", "old"))
        if replaces:
            self._refuse_irreplaceable(table)
        self._moves += [(table, old), (new, table)] if replaces else [(new, table)]
        self._temporary += [new, old]
        self.create(new, dtypes)
        return new

    @contextmanager
    def committing(self) -> Iterator[None]:
        try:
            with super().committing():
                yield
            if moves := ", ".join(f"{self.quoted(*a)} TO {self.quoted(*b)}" for a, b in self._moves):
                self.run(f"RENAME TABLE {moves}")  # One statement renames all or none.
        finally:
            if self._temporary:
                self._drop_temporary()

    def _drop_temporary(self) -> None:
        # An interruption can leave the connection in the middle of a statement.
        with suppress(self.connection.Error):
            self.connection.close()
        with suppress(self.connection.Error):
            self.connection.connect()
            self.run("DROP TABLE IF EXISTS " + ", ".join(self.quoted(*table) for table in self._temporary))

    def _refuse_irreplaceable(self, table: Table) -> None:
        """Either would survive the renaming, and then could not be dropped."""
        if table in [view[:2] for view in self.views()]:
            raise RefusedError("it is a view.")
        query = """SELECT table_name FROM information_schema.referential_constraints
            WHERE unique_constraint_schema = %s AND referenced_table_name = %s
            AND NOT (constraint_schema = unique_constraint_schema AND table_name = referenced_table_name)"""
        refuse_referenced(self.run(query, *table))

    def insert(self, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame]) -> int:
        start = f"INSERT INTO {self.quoted(*table)} ({self.listed(names)}) VALUES "
        taken = 0
        for frame in frames:
            rows = pl.DataFrame({str(position): _literals(values) for position, values in enumerate(frame)})
            texts = rows.select(row="(" + pl.concat_str(pl.all().fill_null("NULL"), separator=",") + ")")
            part = pl.col("row").str.len_chars().cast(pl.Int64).cum_sum() // _STATEMENT_CHARACTERS
            parts = texts.group_by(part.alias("part"), maintain_order=True).agg(pl.col("row").str.join(","))
            for values in parts["row"]:
                with self.connection.cursor() as cursor:
                    taken += cursor.execute(start + values)
                    if cursor.warning_count:  # Even strict mode changes some values with only a note.
                        raise RefusedError(self.run("SHOW WARNINGS")[0][2])
        return taken


def _literals(values: pl.Series) -> pl.Series:
    """Values as SQL. Text is given in hexadecimal, which needs no escaping."""
    dtype = values.dtype
    if dtype in (pl.String, pl.Binary):
        return (
            ("_utf8mb4 X'" if dtype == pl.String else "X'") + values.cast(pl.Binary).bin.encode("hex") + "'"
        )
    if dtype == pl.Duration:
        return "SEC_TO_TIME(" + values.dt.total_microseconds().cast(pl.String) + " * 0.000001)"
    if dtype.is_temporal():
        pattern = "%F" if dtype == pl.Date else "%T%.6f" if dtype == pl.Time else "%F %T%.6f"
        return "'" + values.dt.to_string(pattern) + "'"
    return values.cast(pl.String)
