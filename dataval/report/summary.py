"""A result's findings and changes as tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from dataval.engine.findings import TABLE
from dataval.engine.result import Result, worst_first
from dataval.engine.sets import SetResult
from dataval.support.files import printable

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


class Unreadable:
    """A source that could not be checked. It stands in a combined report as a failure."""

    passed = False

    def __init__(self, name: str, error: str) -> None:
        self.name, self.error = printable(name), printable(error)


Outcome = Result | SetResult | Unreadable


def with_table(frame: pl.DataFrame, table: str | None) -> pl.DataFrame:
    return frame.select(pl.lit(table, pl.String).alias("table"), pl.all())


def by_table(frames: Mapping[Any, pl.DataFrame]) -> pl.DataFrame:
    return pl.concat((with_table(frame, table) for table, frame in frames.items()), how="diagonal")


def heading(table: str, result: Result) -> str:
    """A table of a set, with what it was read from."""
    return table if result.name == table else f"{table} ({result.name})"


def findings_frame(outcome: Outcome) -> pl.DataFrame:
    if isinstance(outcome, Result):
        return _table(outcome.findings, FINDING_COLUMNS)
    if isinstance(outcome, SetResult):
        return by_table({table: findings_frame(own) for table, own in outcome.tables.items()})
    line = {"variable": TABLE, "check": "Unreadable", "description": outcome.error, "severity": "error"}
    return pl.DataFrame([line], FINDING_COLUMNS)


def changes_frame(result: Result | SetResult) -> pl.DataFrame:
    return _table(result.changes, _CHANGE_COLUMNS)


def findings_for_people(result: Result) -> pl.DataFrame:
    """Worst first, under the file's own column names."""
    return _table(worst_first(result.findings), FINDING_COLUMNS).select(
        pl.col("severity").alias("Severity"),
        pl.coalesce("source_column", "variable").alias("Column or rule"),
        pl.col("check").alias("Check"),
        pl.col("description").alias("What is wrong"),
        pl.col("examples").alias("Examples"),
    )


def as_dict(outcome: Outcome) -> dict[str, Any]:
    counts = {name: getattr(outcome, name, None) for name in ("passed", "rows", "rejected_rows")}
    rest: dict[str, Any] = (
        {"error": outcome.error}
        if isinstance(outcome, Unreadable)
        else {"changes": changes_frame(outcome).to_dicts()}
    )
    if isinstance(outcome, SetResult):
        rest["tables"] = {table: as_dict(own) for table, own in outcome.tables.items()}
    return {"source": outcome.name, **counts, "findings": findings_frame(outcome).to_dicts(), **rest}


def _table(lines: Iterable[object], columns: dict[str, Any]) -> pl.DataFrame:
    rows = ([getattr(line, name) for name in columns] for line in lines)
    cells = [[printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return pl.DataFrame(cells, columns, orient="row")
