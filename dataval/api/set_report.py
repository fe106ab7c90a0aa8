"""The result of a run on a set of tables, as Python users see it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from dataval.api.report import Report
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import DatavalError
from dataval.readers.databases.database import Database
from dataval.report.summary import changes_frame


class SetReport(Report):
    """One verdict on several tables. Rows belong to the reports in `tables`."""

    def __init__(
        self, result: SetResult, inputs: Iterable[Path] = (), databases: Iterable[Database] = ()
    ) -> None:
        self._set, self._options = result, result.options
        self._other_inputs, self._other_tables = [path.absolute() for path in inputs], list(databases)
        self.source, self.schema, self.passed, self.verdict = (
            result.name,
            result.schema,
            result.passed,
            result.verdict,
        )
        self.rows, self.rejected_rows = result.rows, result.rejected_rows
        self.tables = {
            name: Report(own, result.options, self._other_inputs, self._other_tables)
            for name, own in result.tables.items()
        }

    @property
    def _result(self) -> Result:  # type: ignore[override]
        first = next(iter(self.tables))
        raise DatavalError(
            f"This report is on a set of tables. Ask one of them, as in report.tables[{first!r}]."
        )

    @cached_property
    def findings(self) -> pl.DataFrame:
        return _by_table({name: report.findings for name, report in self.tables.items()})

    @cached_property
    def changes(self) -> pl.DataFrame:
        return _by_table(
            {None: changes_frame(self._set)} | {name: report.changes for name, report in self.tables.items()}
        )

    def failures(self) -> pl.DataFrame:
        return _by_table({name: report.failures() for name, report in self.tables.items()})


def _by_table(frames: Mapping[Any, pl.DataFrame]) -> pl.DataFrame:
    named = (frame.with_columns(table=pl.lit(name, pl.String)) for name, frame in frames.items())
    return pl.concat(named, how="diagonal").select("table", pl.exclude("table"))
