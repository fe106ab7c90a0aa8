"""Where a database is and how to reach it, with errors that hold no password."""

import importlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from dataval.errors import DatavalError, ReadError
from dataval.support.phrases import first_line, needs_extra

EXAMPLES = "Write sqlite:///path/to/file.db or postgresql://user:password@host/database."
_KINDS = {
    "sqlite": ("SQLite", "sqlite3", None),
    "postgresql": ("PostgreSQL", "psycopg", "postgres"),
    "duckdb": ("DuckDB", "duckdb", "duckdb"),
    "mysql": ("MySQL", "pymysql", "mysql"),
}
"""For each dialect: its title, its driver, and the extra that installs that."""
_SYNONYMS = {"postgres": "postgresql", "mariadb": "mysql"}
_CONNECT_SECONDS = 15
_AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@.*@|password=[^&]*@", re.IGNORECASE)
"""The rest of such a password would be taken for the host, and shown."""
_NOT_UTF8 = 'invalid byte sequence for encoding "UTF8"'
_DUCKDB_CONFINED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


class Address:
    """A parsed URL. Whatever goes wrong with it is raised as `failure`."""

    def __init__(self, url: str, failure: type[DatavalError] = ReadError) -> None:
        self._secrets, self._failure = _secrets_in(url), failure
        try:
            self._url = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            raise failure(f"Cannot read the database's URL. {EXAMPLES}") from None
        self.dialect = _SYNONYMS.get(backend := self._url.get_backend_name(), backend)
        if self.dialect not in _KINDS:
            raise failure(f"The database has to be SQLite, DuckDB, PostgreSQL, MySQL or MariaDB. {EXAMPLES}")
        is_file = self.dialect in ("sqlite", "duckdb")
        if not is_file and _AT_IN_PASSWORD.search(url):
            raise failure("Cannot read the database's URL. Write an @ in a password as %40.")
        if is_file and (self._url.host or self._url.database in (None, "", ":memory:")):
            raise failure(f"The database's URL names no file. Write {self.dialect}:///path/to/file.db.")
        self.title, driver, extra = _KINDS[self.dialect]
        self.path = Path(self._url.database or "").absolute() if is_file else None
        self.name = self.path.name if self.path else self._url.database or self.title
        try:
            self.driver: Any = importlib.import_module(driver)
        except ImportError:
            raise failure(needs_extra(self.title, str(extra))) from None

    @contextmanager
    def explained(self, heading: str, *more: type[Exception]) -> Iterator[None]:
        """Raise the driver's errors, and `more`, as dataval's own, after this heading."""
        kinds: tuple[type[Exception], ...] = (sa.exc.SQLAlchemyError, self.driver.Error, UnicodeError, *more)
        try:
            yield
        except kinds as error:
            original = getattr(error, "orig", None) or error
            is_numbered = self.dialect == "mysql" and len(original.args) == 2
            cause = str(original.args[1] if is_numbered else original)
        else:
            return
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        advice = ". Name its encoding in the URL, as in ?client_encoding=win1252." * (
            _NOT_UTF8 in cause and self._failure is ReadError
        )
        raise self._failure(f"{heading}: {first_line(Exception(cause))}{advice}") from None

    def server(self) -> sa.Engine:
        """For PostgreSQL and MySQL."""
        if self.dialect == "postgresql":
            # Without a client encoding, a SQL_ASCII database sends its text as bytes.
            driver, encoding = "postgresql+psycopg", {"client_encoding": "utf8"}
        else:
            driver, encoding = "mysql+pymysql", {"charset": "utf8mb4"}
        defaults = {"connect_timeout": str(_CONNECT_SECONDS), **encoding}
        url = self._url.set(drivername=driver, query={**defaults, **self._url.query})
        if str(url.query.get("client_encoding")).upper() == "SQL_ASCII":
            raise self._failure(
                "SQL_ASCII does not say what bytes mean. Write client_encoding=win1252 or the like."
            )
        try:
            engine = sa.create_engine(url, poolclass=sa.NullPool)
        except (TypeError, ValueError):
            raise self._failure("Cannot read the options in the database's URL.") from None

        @sa.event.listens_for(engine, "do_connect")
        def connect(_: object, __: object, arguments: Any, options: Any) -> Any:
            try:
                return self.driver.connect(*arguments, **options)
            except (TypeError, ValueError, AttributeError, OSError, RuntimeError) as error:
                raise self.driver.OperationalError(str(error)) from None  # PyMySQL's, for a bad option.

        return engine

    def duckdb(self, read_only: bool) -> Any:
        """A connection that can reach no file but its own, and fetches no extension."""
        connection = self.driver.connect(str(self.path), read_only=read_only, config=_DUCKDB_CONFINED)
        # For a name such as rates.csv, DuckDB opens a database in memory, where written rows would be lost.
        kept = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        if not connection.execute(kept).fetchall()[0][0]:
            connection.close()
            raise self.driver.Error(f"{self.name} is not a DuckDB database.")
        return connection


def quoted(*names: str | None, mark: str = '"') -> str:
    """A name, perhaps after its schema's, as SQL in which it can only be a name."""
    return ".".join(mark + name.replace(mark, mark * 2) + mark for name in names if name is not None)


def _secrets_in(url: str) -> list[str]:
    written = [
        *re.findall(r"://[^:/]*:(.*)@", url),
        *re.findall(r"passw(?:or)?d=([^&]*)", url, re.IGNORECASE),
    ]
    secrets = {*written, *map(unquote, written), os.environ.get("PGPASSWORD", "")}
    return sorted(filter(None, secrets), key=len, reverse=True)
