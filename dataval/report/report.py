"""The result of a run: what the app, the command line and Python all read."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from dataval.engine.run import Run
from dataval.errors import DatavalError
from dataval.report.rows import Rows

_FINDING_COLUMNS = {
    "variable": pl.String,
    "check": pl.String,
    "description": pl.String,
    "examples": pl.String,
    "severity": pl.String,
    "failed_rows": pl.Int64,
    "source_column": pl.String,
}
_CHANGE_COLUMNS = {
    "action": pl.String,
    "variable": pl.String,
    "source_column": pl.String,
    "details": pl.String,
    "cells": pl.Int64,
}


class Report:
    """Findings and changes. It keeps no rows: those are read from the source again when asked for."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._rows = Rows(run)
        self.source = run.source.name
        self.rows = run.rows
        """Data rows read."""
        self.rejected_rows = self._rows.rejected_count
        self.passed = all(finding.severity != "error" for finding in run.findings)

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One line for each check that failed."""
        return _table(self._run.findings, _FINDING_COLUMNS)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """How the source was read, and every rename, cast and clean-up."""
        return _table(self._run.changes, _CHANGE_COLUMNS)

    @property
    def verdict(self) -> str:
        """Such as "Failed: 312 of 48,000 rows rejected, 7 problems in 5 columns"."""
        errors = [finding for finding in self._run.findings if finding.severity == "error"]
        rows = _counted(self.rows, "row")
        parts = [f"{self.rejected_rows:,} of {rows} rejected" if self.rejected_rows else rows]
        if self._run.tallies is None:
            parts = ["values not checked"]
        if errors:
            columns = {finding.variable for finding in errors}
            in_columns = columns <= self._run.columns.keys()
            where = f" in {_counted(len(columns), 'column')}" if in_columns else ""
            parts.append(_counted(len(errors), "problem") + where)
        if warnings := len(self._run.findings) - len(errors):
            parts.append(_counted(warnings, "warning"))
        return f"{'Passed' if self.passed else 'Failed'}: {', '.join(parts)}"

    def failures(self) -> pl.DataFrame:
        """One line for each failing cell or row, with its original text."""
        return pl.concat(self._rows.failures(self._run.findings))

    def data(self) -> pl.DataFrame:
        """Every data row, harmonized. A failed cast is null."""
        return pl.concat(self._rows.data())

    def valid(self) -> pl.DataFrame:
        """The harmonized rows that break no error rule."""
        return pl.concat(self._rows.valid())

    def rejected(self) -> pl.DataFrame:
        """The other rows as they came, with `_row` and `_reasons`."""
        return pl.concat(self._rows.rejected())

    def raise_for_errors(self) -> None:
        if not self.passed:
            raise ValidationError(self)

    def to_dict(self) -> dict[str, Any]:
        summary = {name: getattr(self, name) for name in ("source", "passed", "rows", "rejected_rows")}
        return summary | {"findings": self.findings.to_dicts(), "changes": self.changes.to_dicts()}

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
        self.report = report


def _table(lines: Iterable[object], columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([[getattr(line, name) for name in columns] for line in lines], columns, orient="row")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
