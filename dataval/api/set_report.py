"""The result of a run on a set of tables, as Python users see it."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import polars as pl

from dataval.api.report import Report, StrPath
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import DatavalError
from dataval.readers.databases.database import Database
from dataval.report.outputs import paths_read
from dataval.report.places import files_by_table
from dataval.report.summary import by_table, changes_frame
from dataval.report.tables import Written
from dataval.suggest import Suggestion, suggest_for_set
from dataval.support.files import Inputs


class SetReport(Report):
    """One verdict on several tables. Rows belong to the reports in `tables`."""

    def __init__(
        self, result: SetResult, inputs: Iterable[Path] = (), databases: Iterable[Database] = ()
    ) -> None:
        self._set = result
        self._describe(result, result.options, [*inputs, *paths_read(result)], databases)
        self.tables = {
            name: Report(own, result.options, self._other_inputs, self._other_tables)
            for name, own in result.tables.items()
        }

    @property
    def _whole(self) -> SetResult:
        return self._set

    @property
    def _result(self) -> Result:  # type: ignore[override]
        first = next(iter(self.tables))
        raise DatavalError(
            f"This report is on a set of tables. Ask one of them, as in report.tables[{first!r}]."
        )

    @cached_property
    def changes(self) -> pl.DataFrame:
        return by_table(
            {None: changes_frame(self._set)} | {name: report.changes for name, report in self.tables.items()}
        )

    def suggestions(self) -> list[Suggestion]:
        return suggest_for_set(self._set)

    @property
    def corrections(self) -> pl.DataFrame:
        return by_table({name: report.corrections for name, report in self.tables.items()})

    def suggested_corrections(self) -> pl.DataFrame:
        return by_table({name: report.suggested_corrections() for name, report in self.tables.items()})

    def write_corrections(self, path: StrPath) -> Written:
        paths, protected = files_by_table(Path(path), self.tables), Inputs(self._other_inputs)
        for own in paths.values():
            protected.refuse_overwriting(own)
        return sum((self.tables[name].write_corrections(own) for name, own in paths.items()), Written())
