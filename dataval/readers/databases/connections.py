"""Read-only connections, and errors that hold no password."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from dataval.errors import ReadError
from dataval.support.phrases import first_line

_EXAMPLES = "Write sqlite:///path/to/file.db or postgresql://user:password@host/database."
_CONNECT_SECONDS = 15
# Python's types cannot hold all that these can, such as the date 'infinity', so they arrive as text.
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
_AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@.*@|password=[^&]*@", re.IGNORECASE)
"""The rest of such a password would be taken for the host, and shown."""
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_READING_PRAGMAS = ("table_info", "table_xinfo", "read_uncommitted", "data_version", "page_size")
_CHANGING_ROWS = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_NOT_UTF8 = 'invalid byte sequence for encoding "UTF8"'


class Connections:
    def __init__(self, url: str) -> None:
        self._secrets = _secrets_in(url)
        try:
            self._url = sa.make_url(re.sub("^postgres://", "postgresql://", url))
        except (sa.exc.ArgumentError, ValueError):
            raise ReadError(f"Cannot read the database's URL. {_EXAMPLES}") from None
        self.dialect = self._url.get_backend_name()
        if self.dialect not in ("sqlite", "postgresql"):
            raise ReadError(f"Only SQLite and PostgreSQL can be opened read-only. {_EXAMPLES}")
        if self.dialect != "sqlite" and _AT_IN_PASSWORD.search(url):
            raise ReadError("Cannot read the database's URL. Write an @ in a password as %40.")
        self.path = Path(self._url.database or "").absolute() if self.dialect == "sqlite" else None
        self.name = self.path.name if self.path else self._url.database or "PostgreSQL"

    @contextmanager
    def opened(self, what: str) -> Iterator[sa.Connection]:
        engine = self._sqlite(self.path, what) if self.path else self._postgresql()
        try:
            with engine.connect() as connection:
                yield connection
        except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error, UnicodeError) as error:
            cause = str(getattr(error, "orig", error))
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            advice = ". Name its encoding in the URL, as in ?client_encoding=win1252." * (_NOT_UTF8 in cause)
            failure = ReadError(f"Cannot read {what}: {first_line(Exception(cause))}{advice}")
        else:
            return
        finally:
            engine.dispose()
        raise failure from None

    def tables(self) -> list[str]:
        with self.opened(self.name) as connection:
            inspector: Any = sa.inspect(connection)
            kinds = [inspector.get_table_names, inspector.get_view_names]
            if not self.path:
                kinds += [inspector.get_materialized_view_names, inspector.get_foreign_table_names]
            schemas: list[str | None] = [None] if self.path else [*inspector.get_schema_names()]
            return [
                name if schema in (None, inspector.default_schema_name) else f"{schema}.{name}"
                for schema in schemas
                if schema != "information_schema"
                for name in sorted(name for names_in in kinds for name in names_in(schema))
            ]

    def _sqlite(self, path: Path, what: str) -> sa.Engine:
        if not path.is_file():
            raise ReadError(f"Cannot read {what}: there is no file {path}. {_EXAMPLES}")

        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            # Even a read-only connection could write other files, through ATTACH or VACUUM INTO.
            connection.set_authorizer(_only_reading)
            return connection

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    def _postgresql(self) -> sa.Engine:
        try:
            from psycopg.types.string import TextLoader
        except ImportError:
            raise ReadError(
                "PostgreSQL needs an extra. Install dataval with [postgres] after its name."
            ) from None
        # Without a client encoding, a SQL_ASCII database sends its text as bytes.
        defaults = {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8"}
        options = {name: value for name, value in defaults.items() if name not in self._url.query}
        url = self._url.set(drivername="postgresql+psycopg")
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)

        @sa.event.listens_for(engine, "connect")
        def prepare(connection: Any, _: object) -> None:
            # The time zone stays the database's own, because it decides which rows a query gives.
            connection.execute("SET DateStyle = ISO; SET extra_float_digits = 3")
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


def _secrets_in(url: str) -> list[str]:
    written = [*re.findall(r"://[^:/]*:(.*)@", url), *re.findall(r"password=([^&]*)", url, re.IGNORECASE)]
    secrets = {*written, *map(unquote, written), os.environ.get("PGPASSWORD", "")}
    return sorted(filter(None, secrets), key=len, reverse=True)
