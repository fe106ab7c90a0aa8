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
from dataval.phrases import first_line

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
_READING_PRAGMAS = ("table_info", "table_xinfo", "read_uncommitted")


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
            failure = ReadError(f"Cannot read {what}: {first_line(Exception(cause))}")
        else:
            return
        finally:
            engine.dispose()
        raise failure from None

    def tables(self) -> list[str]:
        with self.opened(self.name) as connection:
            inspector = sa.inspect(connection)
            schemas: list[str | None] = [None] if self.path else [*inspector.get_schema_names()]
            return [
                name if schema in (None, inspector.default_schema_name) else f"{schema}.{name}"
                for schema in schemas
                if schema != "information_schema"
                for name in sorted([*inspector.get_table_names(schema), *inspector.get_view_names(schema)])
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
        timeout = {} if "connect_timeout" in self._url.query else {"connect_timeout": _CONNECT_SECONDS}
        url = self._url.set(drivername="postgresql+psycopg")
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=timeout)

        @sa.event.listens_for(engine, "connect")
        def prepare(connection: Any, _: object) -> None:
            connection.execute("SET DateStyle = ISO; SET TimeZone = UTC; SET extra_float_digits = 3")
            connection.commit()
            connection.read_only = True
            for name in _AS_TEXT:
                connection.adapters.register_loader(name, TextLoader)

        return engine


def _only_reading(action: int, subject: str | None, *_: object) -> int:
    allowed = action in _READING or (action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _secrets_in(url: str) -> list[str]:
    written = [*re.findall(r"://[^:/]*:(.*)@", url), *re.findall(r"password=([^&]*)", url, re.IGNORECASE)]
    secrets = {*written, *map(unquote, written), os.environ.get("PGPASSWORD", "")}
    return sorted(filter(None, secrets), key=len, reverse=True)
