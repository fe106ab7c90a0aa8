"""The result of a run, as Python users see it."""

import os
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from dataval.engine.run import Options, Run
from dataval.errors import DatavalError
from dataval.files import refuse_overwriting
from dataval.report.outputs import Output, save
from dataval.report.summary import Summary
from dataval.report.tables import Written, flattened
from dataval.suggest import Suggestion, suggest

StrPath = str | os.PathLike[str]


class Report(Summary):
    """Findings and changes. It keeps no rows: those are read from the source again when asked for."""

    def __init__(self, run: Run, options: Options, other_inputs: Iterable[Path] = ()) -> None:
        """`other_inputs` are the files of the schema and the named tables, which no output may replace."""
        super().__init__(run)
        self._options = options
        self._other_inputs = [path.absolute() for path in other_inputs]

    def failures(self) -> pl.DataFrame:
        """One line for each failing cell or row, with its original text."""
        return _collected(self.reread.failures(self.run.findings))

    def data(self) -> pl.DataFrame:
        """Every data row, harmonized. A failed cast is null."""
        return _collected(self.reread.data())

    def valid(self, *, allow_empty: bool = True) -> pl.DataFrame:
        """The harmonized rows that break no error rule. Without `allow_empty`, having none is an error."""
        if not allow_empty and self.rejected_rows == self.rows:
            raise ValidationError(self)
        return _collected(self.reread.valid())

    def rejected(self) -> pl.DataFrame:
        """The other rows as they came, with `_row` and `_reasons`."""
        return _collected(self.reread.rejected())

    def suggestions(self) -> list[Suggestion]:
        """Edits to the schema that would fix findings, each with its measured yield."""
        return suggest(self, self._options)

    def write_report(self, path: StrPath) -> Written:
        """Write the findings. For every `write_` method, the path's extension picks the format."""
        return self._save("report", path)

    def write_failures(self, path: StrPath) -> Written:
        return self._save("failures", path)

    def write_annotated(self, path: StrPath) -> Written:
        """Write a workbook for the sender: a summary, and the data with its failing cells explained."""
        return self._save("annotated", path)

    def write_data(self, path: StrPath, *, raw_csv: bool = False) -> Written:
        """Stream `data()` to a file. `raw_csv` leaves text that looks like a formula unguarded."""
        return self._save("data", path, raw_csv)

    def write_valid(self, path: StrPath, *, raw_csv: bool = False) -> Written:
        return self._save("valid", path, raw_csv)

    def write_rejected(self, path: StrPath, *, raw_csv: bool = False) -> Written:
        return self._save("rejected", path, raw_csv)

    def _save(self, output: Output, path: StrPath, raw_csv: bool = False) -> Written:
        refuse_overwriting(Path(path), self._other_inputs)
        return save(self, output, Path(path), raw_csv)

    def raise_for_errors(self) -> None:
        if not self.passed:
            raise ValidationError(self)

    def __bool__(self) -> bool:
        """`if report:` must not let a failed table through."""
        return self.passed

    def __repr__(self) -> str:
        return f"<Report of {self.source}. {self.verdict}>"

    def __str__(self) -> str:
        from dataval.report.display import as_text

        return as_text(self.verdict, self.findings)

    def _repr_html_(self) -> str:
        from dataval.report.display import as_html

        return as_html(self.verdict, self.findings)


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


def _collected(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(map(flattened, frames))
