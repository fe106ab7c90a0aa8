"""Read-only connections."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dataval.errors import ReadError
from dataval.readers.databases.address import EXAMPLES, Address
from dataval.readers.databases.database import Database
from dataval.readers.source import Origin

# Python's types cannot hold all that these can, such as the date 'infinity', so in arrays they stay text.
_AS_TEXT = (
    "numeric",
    "date",
    "timestamp",
    "timestamptz",
    "time",
    "timetz",
    "interval",
    "json",
    "jsonb",
    "uuid",
)
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_READING_PRAGMAS = ("table_info", "table_xinfo", "read_uncommitted", "data_version", "page_size")
_CHANGING_ROWS = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_DUCKDB_TABLES = """SELECT if(table_schema = 'main', '', table_schema || '.') || table_name
    FROM information_schema.tables ORDER BY table_schema, table_name"""


class Connections(Address):
    def origin(self, database: Database) -> Origin:
        paths = (self.path,) if self.path else ()
        return Origin(f"{self.name}: {database.table or 'query'}", paths=paths, database=database)

    @contextmanager
    def opened(self, what: str) -> Iterator[sa.Connection]:
        """For every database but DuckDB, which SQLAlchemy does not know."""
        self._refuse_missing_file(what)
        server = self._mysql if self.dialect == "mysql" else self._postgresql
        engine = self._sqlite(self.path) if self.path else server()
        try:
            with self.explained(f"Cannot read {what}"), engine.connect() as connection:
                try:
                    yield connection
                except BaseException:
                    # In the middle of a statement, a rollback would fail and log a traceback.
                    connection.invalidate()
                    raise
        finally:
            engine.dispose()

    @contextmanager
    def opened_duckdb(self, what: str) -> Iterator[Any]:
        self._refuse_missing_file(what)
        # Arrow raises a query's late errors as OSError.
        with (
            self.explained(f"Cannot read {what}", OSError),
            closing(self.duckdb(read_only=True)) as connection,
        ):
            yield connection

    def tables(self) -> list[str]:
        if self.dialect == "duckdb":
            with self.opened_duckdb(self.name) as connection:
                return [name for (name,) in connection.execute(_DUCKDB_TABLES).fetchall()]
        is_postgres = self.dialect == "postgresql"
        with self.opened(self.name) as connection:
            inspector: Any = sa.inspect(connection)
            kinds = [inspector.get_table_names, inspector.get_view_names]
            if is_postgres:
                kinds += [inspector.get_materialized_view_names, inspector.get_foreign_table_names]
            schemas: list[str | None] = [*inspector.get_schema_names()] if is_postgres else [None]
            return [
                name if schema in (None, inspector.default_schema_name) else f"{schema}.{name}"
                for schema in schemas
                if schema != "information_schema"
                for name in sorted(name for names_in in kinds for name in names_in(schema))
            ]

    def _refuse_missing_file(self, what: str) -> None:
        if self.path and not self.path.is_file():
            raise ReadError(f"Cannot read {what}: there is no file {self.path}. {EXAMPLES}")

    def _sqlite(self, path: Path) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            # Even a read-only connection could write other files, through ATTACH or VACUUM INTO.
            connection.set_authorizer(_only_reading)
            return connection

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    def _mysql(self) -> sa.Engine:
        engine = self.server()

        @sa.event.listens_for(engine, "connect")
        def prepare(connection: Any, _: object) -> None:
            connection.query("SET SESSION TRANSACTION READ ONLY")
            # A server's own limit would cut the table short, and it hangs up on a reader that pauses.
            connection.query("SET sql_select_limit = 18446744073709551615, net_write_timeout = 3600")

        return engine

    def _postgresql(self) -> sa.Engine:
        from psycopg.types.string import TextLoader

        engine = self.server()

        @sa.event.listens_for(engine, "connect")
        def prepare(connection: Any, _: object) -> None:
            # The time zone stays the database's own, because it decides which rows a query gives.
            connection.execute("SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex")
            # Corrections go by row numbers, so an unchanged table has to come in the same order each time.
            connection.execute("SET max_parallel_workers_per_gather = 0; SET synchronize_seqscans = off")
            connection.commit()
            connection.read_only = True
            for name in _AS_TEXT:
                connection.adapters.register_loader(name, TextLoader)

        return engine


def _only_reading(action: int, subject: str | None, _: object, database: str | None, *__: object) -> int:
    allowed = action in _READING or (action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS)
    # Virtual tables such as json_each prepare writes that they never run, and the file is read-only.
    allowed |= action in _CHANGING_ROWS and database == "main"
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
