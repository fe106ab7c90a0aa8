"""Writing to PostgreSQL, with COPY."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from io import BytesIO
from typing import Any, ClassVar

import polars as pl

from dataval.readers.databases.address import Address
from dataval.report.databases.capacity import UNPADDED, UUID, Capacity, integers, type_parts
from dataval.report.databases.writer import Column, RefusedError, Table, Writer
from dataval.support.threads import read_ahead

_MOST_NAME_BYTES = 63
_PIECE_BYTES = 2**17
_COLUMNS = """
    SELECT a.attname, CASE t.typtype
        WHEN 'e' THEN 'enum'
        WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
        ELSE format_type(a.atttypid, a.atttypmod) END, NOT a.attnotnull
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = to_regclass(%s) AND a.attnum > 0 AND NOT a.attisdropped"""


class PostgresWriter(Writer):
    types: ClassVar[Mapping[str, str]] = {
        "integer": "bigint",
        "decimal": "numeric({digits}, {scale})",
        "float": "double precision",
        "text": "text",
        "boolean": "boolean",
        "date": "date",
        "datetime": "timestamp",
        "zoned": "timestamptz",
        "time": "time",
        "duration": "interval",
        "binary": "bytea",
    }

    @classmethod
    @contextmanager
    def connected(cls, address: Address) -> Iterator[Any]:
        with closing(address.server().raw_connection()) as pooled:
            connection: Any = pooled.driver_connection
            connection.execute("SET LOCAL client_encoding = UTF8; SET LOCAL lock_timeout = '60s'")
            yield connection

    def quoted(self, *names: str) -> str:
        for name in names:
            if len(name.encode()) > _MOST_NAME_BYTES:
                raise RefusedError(f"PostgreSQL would cut the name {name!r} to {_MOST_NAME_BYTES} bytes.")
        return super().quoted(*names)

    def default_schema(self) -> str | None:
        schema: str | None = self.run("SELECT current_schema()")[0][0]
        return schema

    def located(self, name: str) -> Table:
        """A table that exists may be in any schema of the search path."""
        query = """SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relname = %s::text AND pg_table_is_visible(c.oid)"""
        if found := self.run(query, name):
            return Table(found[0][0], name)
        return Table(*name.split(".", 1)) if "." in name else super().located(name)

    def columns(self, table: Table) -> list[Column]:
        return [Column(*row) for row in self.run(_COLUMNS, self.quoted(*table))]

    def capacity(self, declared: str, dtype: pl.DataType) -> Capacity:
        name, size, places = type_parts(declared)
        seconds = 6 if size is None else size
        return {
            "smallint": integers(16),
            "integer": integers(32),
            "bigint": integers(64),
            "numeric": Capacity("decimal", digits=size, places=places),
            "real": Capacity("float", is_single=True),
            "double precision": Capacity("float"),
            **dict.fromkeys(("text", "citext", "json", "enum"), Capacity("text")),
            "character varying": Capacity("text", characters=size),
            "character": Capacity("text", characters=size, pattern=UNPADDED),
            "uuid": Capacity("text", pattern=UUID),
            "boolean": Capacity("boolean"),
            "date": Capacity("date"),
            "timestamp without time zone": Capacity("datetime", places=seconds, is_zoned=False),
            "timestamp with time zone": Capacity("datetime", places=seconds, is_zoned=True),
            "time without time zone": Capacity("time", places=seconds),
            "interval": Capacity("duration", places=seconds),
            "bytea": Capacity("binary"),
        }.get(name, Capacity("other"))

    def views(self) -> list[tuple[str, str, str]]:
        return []  # PostgreSQL itself refuses to drop a table that a view reads.

    def insert(self, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame]) -> int:
        statement = f"COPY {self.quoted(*table)} ({self.listed(names)}) FROM STDIN (FORMAT csv)"
        texts: Any = read_ahead(map(_as_csv, frames))
        with closing(texts), self.connection.cursor() as cursor:
            with cursor.copy(statement) as copy:
                for text in texts:
                    for start in range(0, len(text), _PIECE_BYTES):
                        copy.write(text[start : start + _PIECE_BYTES])
            return int(cursor.rowcount)


def _as_csv(frame: pl.DataFrame) -> memoryview:
    file = BytesIO()
    # Alone on a line, an unquoted \. would end the data.
    pl.DataFrame(list(map(_spelled, frame))).write_csv(
        file, include_header=False, quote_style="non_numeric" if frame.width == 1 else "necessary"
    )
    return file.getbuffer()


def _spelled(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds().cast(pl.String) + " microseconds"
    return ("\\x" + values.bin.encode("hex")).alias(values.name) if values.dtype == pl.Binary else values
