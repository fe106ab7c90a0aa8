"""Rows streamed from PostgreSQL. They come as CSV, so that Python makes no object for each cell."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl
import psycopg
import sqlalchemy as sa
from psycopg.adapt import Transformer
from psycopg.pq import ExecStatus, Format

from dataval.readers import sizing
from dataval.readers.batches import cell_column
from dataval.readers.databases.postgres_types import HELD_AS, SENT_AS_TEXT
from dataval.readers.databases.sql import Query


class PostgresQuery(Query):
    @contextmanager
    def _cursor(self, connection: sa.Connection, names_only: bool = False) -> Iterator[Any]:
        """Declaring it runs nothing, but proves that the statement is one SELECT, and locks its tables."""
        driver: Any = connection.connection.driver_connection
        with driver.cursor("dataval") as cursor:
            yield cursor.execute(self._statement(connection))

    def _text_types(self, connection: sa.Connection) -> list[int]:
        codes = [code for _, code in self._description if code not in HELD_AS | SENT_AS_TEXT]
        query = sa.text("SELECT oid FROM pg_catalog.pg_type WHERE oid = ANY(:codes) AND typcategory <> 'A'")
        return list(connection.scalars(query, {"codes": codes})) if codes else []

    def _values(self, connection: sa.Connection, cursor: Any, most: int) -> Iterator[Sequence[Any]]:
        select = _without_semicolons(self._statement(connection))
        with cursor.connection.cursor().copy(f"COPY (\n{select}\n) TO STDOUT (FORMAT csv)") as copy:
            for lines in _lines(copy, most):
                table = self._parsed(lines.decode(cursor.connection.info.encoding))
                columns = zip(table.get_columns(), self._description, strict=True)
                yield [self._loaded(cells, code, cursor) for cells, (_, code) in columns]

    def _parsed(self, lines: str) -> pl.DataFrame:
        dtypes = (self._held_as.get(code, pl.String()) for _, code in self._description)
        schema = {cell_column(p): own if own.is_numeric() else pl.String for p, own in enumerate(dtypes)}
        # Without a header, Polars could take the first cell for a byte order mark or for compressed data.
        return pl.read_csv(f"{','.join(schema)}\n{lines}".encode(), schema=schema)

    def _loaded(self, cells: pl.Series, code: int, cursor: Any) -> pl.Series | list[Any]:
        dtype = self._held_as.get(code)
        if dtype == pl.Boolean:
            return cells == "t"
        if dtype == pl.Binary:
            return cells.str.slice(2).str.decode("hex")
        if dtype is not None or code in SENT_AS_TEXT:
            return cells
        arrays, encoding = Transformer(cursor).get_loader(code, Format.TEXT), cursor.connection.info.encoding
        return [text and arrays.load(text.encode(encoding)) for text in cells]


def _lines(copy: psycopg.Copy, most: int) -> Iterator[bytearray]:
    """Batches of `most` rows, or of as many as fill a batch's bytes."""
    libpq, lines, rows = copy.connection.pgconn, bytearray(), 0
    while True:
        # Taking rows straight from libpq costs a third as much, so only waiting is left to psycopg.
        size, arrived = libpq.get_copy_data(1)
        if not (line := arrived if size else copy.read()):
            break
        lines += line
        if (rows := rows + 1) == most or len(lines) >= sizing.BATCH_BYTES:
            yield lines
            lines, rows = bytearray(), 0
    for result in list(iter(libpq.get_result, None)):
        if result.status != ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result, copy.connection.info.encoding)
    if rows:
        yield lines


def _without_semicolons(statement: str) -> str:
    """A statement may end in them, but a subquery may not."""
    if ";" not in statement:
        return statement
    from sqlglot import TokenError, TokenType, tokenize  # It is slow to import.

    with suppress(TokenError):  # The server then has the last word.
        tokens = tokenize(statement, "postgres")
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            statement = statement[: tokens.pop().start]
    return statement
