"""The SQLite file that holds the runs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import polars as pl

from dataval.engine.findings import Finding
from dataval.errors import DatavalError
from dataval.files import printable
from dataval.report.summary import Summary
from dataval.workspace import Workspace

FORMAT_VERSION = 1
_PATIENCE_SECONDS = 30
_TABLES = [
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
    f"PRAGMA user_version = {FORMAT_VERSION}",
]
_RUNS = {"id": pl.Int64, "at": pl.String, "schema": pl.String, "source": pl.String, "passed": pl.Int64}
_RUNS |= dict.fromkeys(("rows", "rejected_rows", "column_mismatches", "type_mismatches"), pl.Int64)
_FINDINGS = {"variable": pl.String, "check": pl.String, "severity": pl.String, "failed_rows": pl.Int64}


class HistoryError(DatavalError):
    """The history cannot be read or written."""


def stored_variable(finding: Finding) -> str:
    # If the header was misplaced, an extra column's name is a cell's value.
    return "(extra)" if finding.check == "Extra Column" else finding.variable


class History:
    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.folder / "history.sqlite"

    def record(self, summary: Summary, schema: str) -> int:
        """Store the run, and give its id."""
        run = summary.run
        if run.tallies is None or not run.is_complete:
            raise HistoryError("A run that stopped early is not recorded, because its counts are partial.")
        at = datetime.now(UTC).isoformat(timespec="seconds")
        line = (
            at,
            printable(schema),
            printable(PurePath(run.source.name).name),
            summary.passed,
            summary.rows,
            summary.rejected_rows,
        )
        tallies = {
            name: run.tallies.columns[column.plan] for name, column in run.columns.items() if column.plan
        }
        with self._opened(writing=True) as database:
            number = database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", line).lastrowid
            findings = [
                (number, stored_variable(f), f.check, f.severity, f.failed_rows) for f in run.findings
            ]
            database.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?)", findings)
            columns = [(number, name, tally.cells, tally.empty) for name, tally in tallies.items()]
            database.executemany("INSERT INTO columns VALUES (?, ?, ?, ?)", columns)
        return int(number or 0)

    def schemas(self) -> list[str]:
        """Most recently run first."""
        names = self._select(
            "SELECT schema FROM runs GROUP BY schema ORDER BY max(id) DESC", {"schema": pl.String}
        )
        return names["schema"].to_list()

    def runs(self, schema: str | None = None, last: int = 1000) -> pl.DataFrame:
        """Oldest first, with how many columns were missing or misnamed, and how many had the wrong type."""
        count = 'SELECT count(DISTINCT variable) FROM findings WHERE run = id AND "check" IN'
        query = f"""SELECT *, ({count} ('Existence', 'Header', 'Extra Column')),
            ({count} ('Type', 'Cast', 'Ambiguous'))
            FROM runs WHERE schema = coalesce(?, schema) ORDER BY id DESC LIMIT ?"""
        runs = self._select(query, _RUNS, schema and printable(schema), last).reverse()
        at = pl.col("at").str.to_datetime("%Y-%m-%dT%H:%M:%S%:z", time_unit="us")
        return runs.with_columns(at, pl.col("passed").cast(pl.Boolean))

    def findings(self, run: int) -> pl.DataFrame:
        query = 'SELECT variable, "check", severity, failed_rows FROM findings WHERE run = ? ORDER BY rowid'
        return self._select(query, _FINDINGS, run)

    def empty_shares(self, schema: str, since: int = 0) -> pl.DataFrame:
        query = """SELECT run, variable, 1.0 * empty / cells FROM columns JOIN runs ON id = run
            WHERE schema = ? AND id >= ? AND cells > 0 ORDER BY run"""
        return self._select(
            query, {"run": pl.Int64, "variable": pl.String, "share": pl.Float64}, schema, since
        )

    def last_run(self, schema: str, before: int | None = None) -> int | None:
        query = "SELECT max(id) FROM runs WHERE schema = ? AND id < coalesce(?, id + 1)"
        return next(iter(self._select(query, {"id": pl.Int64}, schema, before)["id"]), None)

    def _select(self, query: str, columns: dict[str, Any], *parameters: object) -> pl.DataFrame:
        rows = []
        if self.path.is_file():
            with self._opened(writing=False) as database:
                rows = database.execute(query, parameters).fetchall() if _version(database) else []
        return pl.DataFrame(rows, columns, orient="row")

    @contextmanager
    def _opened(self, writing: bool) -> Iterator[sqlite3.Connection]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _PATIENCE_SECONDS, isolation_level=None)) as database:
                # Taking the lock first makes a second writer wait its turn instead of failing.
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                if _version(database) > FORMAT_VERSION:
                    raise HistoryError(f"{self.path} was written by a later dataval. Upgrade to use it.")
                for statement in _TABLES if writing and not _version(database) else ():
                    database.execute(statement)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, UnicodeError) as error:
            raise HistoryError(
                f"Cannot {'write' if writing else 'read'} the history in {self.path}: {error}."
            ) from error


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
