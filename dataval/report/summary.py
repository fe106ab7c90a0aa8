"""A run in brief: its verdict, and its findings and changes as tables."""

import math
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import polars as pl

from dataval.engine.findings import TABLE, Finding
from dataval.engine.run import Run
from dataval.files import printable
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
        self.source = printable(run.source.name)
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
        elif not self.run.is_complete:
            parts[0] = f"{self.rejected_rows:,} of the first {rows} rejected"
        if errors:
            columns = {finding.variable for finding in errors}
            where = f" in {counted(len(columns), 'column')}" if columns <= self.run.columns.keys() else ""
            parts.append(counted(len(errors), "problem") + where)
        if warnings := len(self.run.findings) - len(errors):
            parts.append(counted(warnings, "warning"))
        partial = ". Partial: these are rejected rows, not the whole table" * self.run.source.is_excerpt
        return f"{'Passed' if self.passed else 'Failed'}: {', '.join(parts)}{partial}"

    @property
    def headline(self) -> str:
        """The verdict without its counts of problems and warnings."""
        return re.split(r"[,.] ", self.verdict)[0]

    def for_people(self) -> pl.DataFrame:
        """The findings, worst first, under the file's own column names."""
        findings = _table(worst_first(self.run.findings), FINDING_COLUMNS)
        return findings.select(
            pl.col("severity").alias("Severity"),
            pl.coalesce("source_column", "variable").alias("Column or rule"),
            pl.col("check").alias("Check"),
            pl.col("description").alias("What is wrong"),
            pl.col("examples").alias("Examples"),
        )

    def to_dict(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("source", "passed", "rows", "rejected_rows")}
        return counts | {"findings": self.findings.to_dicts(), "changes": self.changes.to_dicts()}


class Unreadable:
    """A source that could not be checked. It stands in a combined report as a failure."""

    def __init__(self, source: str, error: str) -> None:
        self.source, self.error = printable(source), printable(error)

    @property
    def findings(self) -> pl.DataFrame:
        line = {"variable": TABLE, "check": "Unreadable", "description": self.error, "severity": "error"}
        return pl.DataFrame([line], FINDING_COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        counts = {"source": self.source, "passed": False, "rows": None, "rejected_rows": None}
        return counts | {"findings": self.findings.to_dicts(), "error": self.error}


Result = Summary | Unreadable


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[bool, float]:
        return finding.severity != "error", -(
            math.inf if finding.failed_rows is None else finding.failed_rows
        )

    return sorted(findings, key=rank)


def _table(lines: Iterable[object], columns: dict[str, Any]) -> pl.DataFrame:
    rows = ([getattr(line, name) for name in columns] for line in lines)
    cells = [[printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return pl.DataFrame(cells, columns, orient="row")
