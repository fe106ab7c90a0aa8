"""The SQLite file that holds the runs: one for each content and version of a schema."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import polars as pl

from dataval.engine.findings import TABLE
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import DatavalError
from dataval.support.files import printable
from dataval.trends.changes import Problems, qualified, stored_variable, tables_of
from dataval.trends.digests import run_digest, schema_digest
from dataval.workspace import Workspace

_PATIENCE_SECONDS = 30
_MIGRATIONS = [
    [
        """CREATE TABLE runs (id INTEGER PRIMARY KEY, at TEXT NOT NULL, schema TEXT NOT NULL,
           source TEXT NOT NULL, passed INTEGER NOT NULL, rows INTEGER NOT NULL,
           rejected_rows INTEGER NOT NULL)""",
        """CREATE TABLE findings (run INTEGER NOT NULL REFERENCES runs, variable TEXT NOT NULL,
           "check" TEXT NOT NULL, severity TEXT NOT NULL, failed_rows INTEGER)""",
        """CREATE TABLE columns (run INTEGER NOT NULL REFERENCES runs, variable TEXT NOT NULL,
           cells INTEGER NOT NULL, empty INTEGER NOT NULL)""",
        "CREATE INDEX runs_by_schema ON runs (schema, id)",
        "CREATE INDEX findings_by_run ON findings (run)",
        "CREATE INDEX columns_by_run ON columns (run)",
    ],
    [
        """CREATE TABLE digests (run INTEGER PRIMARY KEY REFERENCES runs, content TEXT NOT NULL,
           schema TEXT NOT NULL)""",
        """CREATE TABLE checks (run INTEGER NOT NULL REFERENCES runs, variable TEXT NOT NULL,
           "check" TEXT NOT NULL)""",
        "CREATE INDEX digests_by_content ON digests (content)",
        "CREATE INDEX checks_by_run ON checks (run)",
    ],
]
"""The statements that lead to each version of the format from the one before."""
FORMAT_VERSION = len(_MIGRATIONS)
_DETAILS = ("findings", "columns", "digests", "checks")
_RUNS = {"id": pl.Int64, "at": pl.String, "schema": pl.String, "source": pl.String, "passed": pl.Int64}
_RUNS |= dict.fromkeys(("rows", "rejected_rows", "column_mismatches", "type_mismatches"), pl.Int64)
_FINDINGS = {"variable": pl.String, "check": pl.String, "severity": pl.String, "failed_rows": pl.Int64}


class HistoryError(DatavalError):
    """The history cannot be read or written."""


class History:
    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.folder / "history.sqlite"

    def record(self, result: Result | SetResult, schema: str) -> int:
        """Store the run, and give its id. A run of the same content and schema is brought up to date."""
        schema, tables = printable(schema), tables_of(result)
        if not all(own.is_complete for _, own in tables):
            raise HistoryError("A run that stopped early is not recorded, because its counts are partial.")
        digests = run_digest(result), schema_digest(result.schema)
        tallies = {
            qualified(table, name): column.tally
            for table, own in tables
            for name, column in own.columns.items()
            if column.tally
        }
        details: dict[str, Iterable[tuple[Any, ...]]] = {
            "findings": [
                (stored_variable(f, table), f.check, f.severity, f.failed_rows)
                for table, own in tables
                for f in own.findings
            ],
            "columns": [(name, tally.cells, tally.empty) for name, tally in tallies.items()],
            "digests": [digests],
            "checks": sorted(Problems.of(result).checks),
        }
        at, source = datetime.now(UTC).isoformat(timespec="seconds"), printable(_short_name(result))
        same = """SELECT id, at, source FROM runs JOIN digests ON run = id
            WHERE runs.schema = ? AND content = ? AND digests.schema = ?"""
        with self._opened(writing=True) as database:
            number, at, source = database.execute(same, (schema, *digests)).fetchone() or (None, at, source)
            _delete(database, number)
            line = (number, at, schema, source, result.passed, result.rows, result.rejected_rows)
            number = database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", line).lastrowid
            for table, lines in details.items():
                for line in lines:
                    database.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(line)})", (number, *line))
        return int(number or 0)

    def delete(self, runs: Iterable[int]) -> int:
        """Remove the runs with these ids, and say how many there were."""
        if not self.path.is_file():
            return 0
        with self._opened(writing=True) as database:
            return sum(_delete(database, run) for run in runs)

    def schemas(self) -> list[str]:
        """Most recently run first."""
        return [
            name for (name,) in self._select("SELECT schema FROM runs GROUP BY schema ORDER BY max(id) DESC")
        ]

    def runs(self, schema: str | None = None, last: int = 1000) -> pl.DataFrame:
        """Oldest first, with how many columns were missing or misnamed, and how many had the wrong type."""
        count = 'SELECT count(DISTINCT variable) FROM findings WHERE run = id AND "check" IN'
        query = f"""SELECT *, ({count} ('Existence', 'Header', 'Extra Column')),
            ({count} ('Type', 'Cast', 'Ambiguous'))
            FROM runs WHERE schema = coalesce(?, schema) ORDER BY id DESC LIMIT ?"""
        runs = pl.DataFrame(self._select(query, schema and printable(schema), last), _RUNS, orient="row")
        at = pl.col("at").str.to_datetime("%Y-%m-%dT%H:%M:%S%:z", time_unit="us")
        return runs.reverse().with_columns(at, pl.col("passed").cast(pl.Boolean))

    def findings(self, run: int) -> pl.DataFrame:
        query = 'SELECT variable, "check", severity, failed_rows FROM findings WHERE run = ? ORDER BY rowid'
        return pl.DataFrame(self._select(query, run), _FINDINGS, orient="row")

    def problems(self, run: int) -> Problems:
        problems = self._select('SELECT variable, "check" FROM findings WHERE run = ? ORDER BY rowid', run)
        checks = self._select('SELECT variable, "check" FROM checks WHERE run = ?', run)
        if checks:
            return Problems(problems, set(checks))
        # Format 1 says only which columns were read.
        read = self._select("SELECT variable, NULL FROM columns WHERE run = ?", run)
        return Problems(problems, {*read, (TABLE, None)})

    def empty_shares(self, schema: str, since: int = 0) -> pl.DataFrame:
        query = """SELECT run, variable, 1.0 * empty / cells FROM columns JOIN runs ON id = run
            WHERE schema = ? AND id >= ? AND cells > 0 ORDER BY run"""
        columns = {"run": pl.Int64, "variable": pl.String, "share": pl.Float64}
        return pl.DataFrame(self._select(query, schema, since), columns, orient="row")

    def run_before(self, schema: str, content: str) -> int | None:
        """The schema's last run before this content first came."""
        query = """SELECT max(id) FROM runs WHERE schema = ?1 AND id < coalesce(
            (SELECT min(id) FROM runs JOIN digests ON run = id WHERE runs.schema = ?1 AND content = ?2),
            id + 1)"""
        return next((number for (number,) in self._select(query, schema, content)), None)

    def _select(self, query: str, *parameters: object) -> list[Any]:
        if not self.path.is_file():
            return []
        with self._opened(writing=False) as database:
            return database.execute(query, parameters).fetchall()

    @contextmanager
    def _opened(self, writing: bool) -> Iterator[sqlite3.Connection]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _PATIENCE_SECONDS, isolation_level=None)) as database:
                # Taking the lock first makes a second writer wait its turn instead of failing.
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                self._migrate(database, writing)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, UnicodeError) as error:
            verb = "write" if writing else "read"
            raise HistoryError(f"Cannot {verb} the history in {self.path}: {error}.") from error

    def _migrate(self, database: sqlite3.Connection, writing: bool) -> None:
        """A reader leaves the file as it is, and gets temporary tables for those that it lacks."""
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise HistoryError(f"{self.path} was written by a later dataval. Upgrade to use it.")
        for statement in (statement for step in _MIGRATIONS[version:] for statement in step):
            database.execute(statement if writing else statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))
        if writing:
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _short_name(result: Result | SetResult) -> str:
    if isinstance(result, Result):
        return result.source.origin.short_name
    has_files = any(own.source.origin.files for own in result.tables.values())
    return (has_files and PurePath(result.name).name) or result.name


def _delete(database: sqlite3.Connection, run: int | None) -> int:
    for table in _DETAILS:
        database.execute(f"DELETE FROM {table} WHERE run = ?", (run,))
    return database.execute("DELETE FROM runs WHERE id = ?", (run,)).rowcount
