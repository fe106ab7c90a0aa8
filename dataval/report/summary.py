"""A run in brief: its verdict, and its findings and changes as tables."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from dataval.engine.run import Run
from dataval.phrases import counted
from dataval.report.rows import Rows

FINDING_COLUMNS = {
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


class Summary:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.reread = Rows(run)
        self.source = run.source.name
        self.rows = run.rows
        """Data rows read."""
        self.rejected_rows = self.reread.rejected_count
        self.passed = all(finding.severity != "error" for finding in run.findings)

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One line for each check that failed."""
        return _table(self.run.findings, FINDING_COLUMNS)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """How the source was read, and every rename, cast and clean-up."""
        return _table(self.run.changes, _CHANGE_COLUMNS)

    @property
    def verdict(self) -> str:
        """Such as "Failed: 312 of 48,000 rows rejected, 7 problems in 5 columns"."""
        errors = [finding for finding in self.run.findings if finding.severity == "error"]
        rows = counted(self.rows, "row", grouped=True)
        parts = [f"{self.rejected_rows:,} of {rows} rejected" if self.rejected_rows else rows]
        if self.run.tallies is None:
            parts = ["values not checked"]
        if errors:
            columns = {finding.variable for finding in errors}
            where = f" in {counted(len(columns), 'column')}" if columns <= self.run.columns.keys() else ""
            parts.append(counted(len(errors), "problem") + where)
        if warnings := len(self.run.findings) - len(errors):
            parts.append(counted(warnings, "warning"))
        return f"{'Passed' if self.passed else 'Failed'}: {', '.join(parts)}"

    def to_dict(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("source", "passed", "rows", "rejected_rows")}
        return counts | {"findings": self.findings.to_dicts(), "changes": self.changes.to_dicts()}


def _table(lines: Iterable[object], columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([[getattr(line, name) for name in columns] for line in lines], columns, orient="row")
