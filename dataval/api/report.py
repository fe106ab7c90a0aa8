"""The result of a run, as Python users see it."""

import os
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from dataval.cells import flattened
from dataval.correcting.suggested import suggested_corrections
from dataval.engine.execute import Options
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import DatavalError, WriteError
from dataval.readers.databases.database import Database
from dataval.report.databases.modes import Mode
from dataval.report.groups import groups_frame
from dataval.report.outputs import FORMATS, Output, frames_of, save, save_table, with_one_reading
from dataval.report.places import part_of, places_of
from dataval.report.summary import as_dict, changes_frame, findings_frame
from dataval.report.tables import Written
from dataval.suggest import Suggestion, suggest
from dataval.support.files import Inputs, refuse_overwriting
from dataval.support.phrases import did_you_mean

StrPath = str | os.PathLike[str]


class Report:
    """Findings and changes. It keeps no rows: those are read from the source again when asked for."""

    def __init__(
        self,
        result: Result,
        options: Options,
        other_inputs: Iterable[Path] = (),
        other_tables: Iterable[Database] = (),
    ) -> None:
        """No output may replace the other inputs: the schema, the named tables and the corrections."""
        self._result = result
        self._describe(result, options, other_inputs, other_tables)

    def _describe(
        self,
        result: Result | SetResult,
        options: Options,
        other_inputs: Iterable[Path],
        other_tables: Iterable[Database],
    ) -> None:
        self._options = options
        self._other_inputs = [path.absolute() for path in other_inputs]
        self._other_tables = list(other_tables)
        self.source, self.schema, self.passed, self.verdict = (
            result.name,
            result.schema,
            result.passed,
            result.verdict,
        )
        self.rows, self.rejected_rows = result.rows, result.rejected_rows
        self.tables: dict[str, Report] = {}
        """For a set of tables, a report on each."""

    @property
    def _whole(self) -> Result | SetResult:
        """For what a set has too. `_result` is for what only one table has."""
        return self._result

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One line for each check that failed."""
        return findings_frame(self._whole)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """How the source was read, and every rename, cast and clean-up."""
        return changes_frame(self._result)

    def to_dict(self) -> dict[str, Any]:
        return as_dict(self._whole)

    def failures(self) -> pl.DataFrame:
        """One line for each failing cell or row, with its original text."""
        return pl.concat(map(flattened, frames_of(self._whole, "failures")))

    def groups(self, rule: str) -> pl.DataFrame:
        """A rule's failing rows among the rest of their groups, or beside their neighbours.

        `rule` is its `variable` in `findings`. The rows are harmonized, with `_row` and `_fails`.
        """
        failing = [finding for finding in self._result.findings if finding.rows is not None]
        if not (own := [finding for finding in failing if finding.variable == rule]):
            raise DatavalError(f"No row fails '{rule}'. {did_you_mean(rule, [f.variable for f in failing])}")
        return pl.concat(flattened(groups_frame(self._result, finding)) for finding in own)

    def data(self) -> pl.DataFrame:
        """Every data row, harmonized. A failed cast is null."""
        return self._collected("data")

    def valid(self, *, allow_empty: bool = True) -> pl.DataFrame:
        """The harmonized rows that break no error rule. Without `allow_empty`, having none is an error."""
        if not allow_empty and self.rejected_rows == self.rows:
            raise ValidationError(self)
        return self._collected("valid")

    def rejected(self) -> pl.DataFrame:
        """The other rows as they came, with `_row` and `_reasons`."""
        return self._collected("rejected")

    def suggestions(self) -> list[Suggestion]:
        """Edits to the schema that would fix findings, each with its measured yield."""
        return suggest(self._result, self._options)

    @property
    def corrections(self) -> pl.DataFrame:
        """The corrections that were applied. Given as `corrections=`, they lead to the same outputs."""
        return self._result.corrections

    def suggested_corrections(self) -> pl.DataFrame:
        """Corrections that the data supports, in the same form. None is applied unasked."""
        return suggested_corrections(self._result)

    def write_corrections(self, path: StrPath) -> Written:
        refuse_overwriting(Path(path), [*self._other_inputs, *self._result.source.origin.paths])
        return save_table(self.corrections, Path(path))

    def write(self, *, raw_csv: bool = False, **paths: StrPath) -> dict[str, Written]:
        """Write several outputs from one reading, as in `write(valid="v.parquet", rejected="r.csv")`."""
        outputs = {output: Path(paths[output]) for output in FORMATS if output in paths}
        if unknown := paths.keys() - outputs.keys():
            raise WriteError(f"There is no output called {min(unknown)}. Use one of: {', '.join(FORMATS)}.")
        places = {output: places_of(output, path, self.tables) for output, path in outputs.items()}
        files = [path for own in places.values() for path in own.values()]
        if len({path.resolve() for path in files}) < len(files):
            raise WriteError("Two outputs name one file. Give each its own.")
        protected, written = Inputs(self._other_inputs), dict.fromkeys(outputs, Written())
        for path in files:
            protected.refuse_overwriting(path)
        for table in (None, *self.tables):
            part = part_of(self._whole, table)
            jobs = [
                (output, partial(save, part, output, own[table], raw_csv))
                for output, own in places.items()
                if table in own
            ]
            for (output, _), done in zip(jobs, with_one_reading(part, jobs), strict=True):
                written[output] += done.result()
        return dict(written.items())

    def write_report(self, path: StrPath) -> Written:
        """Write the findings. For every `write_` method, the path's extension picks the format."""
        return self.write(report=path)["report"]

    def write_failures(self, path: StrPath) -> Written:
        return self.write(failures=path)["failures"]

    def write_annotated(self, path: StrPath) -> Written:
        """Write a workbook for the sender: a summary, and the data with its failing cells explained."""
        return self.write(annotated=path)["annotated"]

    def write_data(self, path: StrPath, *, raw_csv: bool = False) -> Written:
        """Stream `data()` to a file. `raw_csv` leaves out the formula guard and the byte order mark."""
        return self.write(data=path, raw_csv=raw_csv)["data"]

    def write_valid(
        self, path: StrPath | Database, *, raw_csv: bool = False, mode: Mode | None = None
    ) -> Written:
        """Stream `valid()` to a file, or to a database's table in one transaction.

        `mode` is for a table: "create" (the default, refused if it exists), "append" or "replace".
        The tables of a set share the transaction.
        """
        if isinstance(path, Database):
            from dataval.report.databases.load import load  # SQLAlchemy is slow to import.

            return load(self._whole, path, "create" if mode is None else mode, self._other_tables)
        if mode is not None:
            raise WriteError("`mode` is for a Database. A file is always written whole.")
        return self.write(valid=path, raw_csv=raw_csv)["valid"]

    def write_rejected(self, path: StrPath, *, raw_csv: bool = False) -> Written:
        return self.write(rejected=path, raw_csv=raw_csv)["rejected"]

    def _collected(self, output: Output) -> pl.DataFrame:
        return pl.concat(map(flattened, frames_of(self._result, output)))

    def raise_for_errors(self) -> None:
        if not self.passed:
            raise ValidationError(self)

    def __bool__(self) -> bool:
        """`if report:` must not let a failed table through."""
        return self.passed

    def __repr__(self) -> str:
        return f"<Report of {self.source}. {self.verdict}>"

    def __str__(self) -> str:
        from dataval.report.display import plain_text

        return plain_text(self.verdict, self.findings)

    def _repr_html_(self) -> str:
        from dataval.report.display import as_html

        return as_html(self.verdict, self.findings)


def result_of(report: Report) -> Result:
    """The engine's own result behind a report on one table, for dataval's app."""
    return report._result


def outcome_of(report: Report) -> Result | SetResult:
    """Like `result_of`, for any report."""
    return report._whole


class ValidationError(DatavalError):
    """The data has errors. `report` says which."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"{report.source}: {report}")
        self.report, self.findings = report, report.findings

    def __reduce__(self) -> tuple[object, ...]:
        """A report is tied to its open source, so only the message and `findings` reach another process."""
        return _without_report, (str(self),), {"findings": self.findings}


def _without_report(message: str) -> ValidationError:
    return ValidationError.__new__(ValidationError, message)
