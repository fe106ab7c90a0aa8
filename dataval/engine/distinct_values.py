"""Judge a column's distinct values under other keys, without reading its source again."""

from collections.abc import Sequence
from typing import TypeVar

import polars as pl

from dataval.cells import detached
from dataval.engine.findings import Subject
from dataval.engine.plan import PlannedColumn, with_input
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.parsing import Evidence
from dataval.readers.batches import MEMBER, members_of
from dataval.readers.layout.matching import Match
from dataval.readers.source import SourceColumn
from dataval.rules.failures import value_counts
from dataval.schema.model import Column, ReadOptions

Table = TypeVar("Table", pl.DataFrame, pl.LazyFrame)

_SAMPLE = 5000


def counted_cells(result: Result, positions: Sequence[int]) -> dict[int, pl.DataFrame]:
    """For each of the source's columns, its `raw` cells with the `rows` that each stands for.

    A cell may be listed twice, because counting pays only where values repeat. In a stack, each has
    its `MEMBER`, and members without the column give none.
    """
    parts: dict[int, list[pl.DataFrame]] = {position: [] for position in positions}
    for batch in map(JudgedBatch.well_shaped, result.batches(parts) if parts else ()):
        for position, counts in parts.items():
            counts.append(
                _counted(batch.source_cells(position), batch.members, result.source.columns[position])
            )
    return {position: pl.concat(counts) for position, counts in parts.items()}


def planned(
    column: Column, read: ReadOptions, source: SourceColumn, convert: bool = True, judge: bool = True
) -> PlannedColumn:
    return with_input(PlannedColumn("", column, Match(0), Subject()), source, read, convert, judge)


def judged(column: PlannedColumn, counts: pl.DataFrame, known: Evidence | None = None) -> pl.DataFrame:
    """The `raw` cells and their `rows`, harmonized under the conventions that they show, with their
    verdicts."""
    counts = counts[[name for name in ("raw", MEMBER, "rows") if name in counts.columns]]
    if column.plan is None:
        return counts.with_columns(value=None, problem=pl.lit(column.type_fault), fails=True)
    cells = counts.hstack(column.plan.harmonizer.settled_on(counts["raw"], known, members_of(counts))[1])
    return with_verdicts(column, Evidence.of_cells(cells["evidence"]) | (known or Evidence()), cells)


def with_verdicts(column: PlannedColumn, evidence: Evidence, cells: Table) -> Table:
    """Add, under each rule's key, whether a harmonized cell breaks it; and whether the cell `fails` with
    an error."""
    assert column.plan is not None
    plan, is_cast = column.plan.with_evidence(evidence), pl.col("problem").is_null()
    broken = {rule.key: is_cast & verdict for rule, verdict in zip(plan.rules, plan.verdicts, strict=True)}
    errors = [broken[rule.key] for rule in plan.rules if column.column.grade.under(rule).severity == "error"]
    return cells.with_columns(fails=pl.any_horizontal(~is_cast, *errors), **broken)


def _counted(raw: pl.Series, members: pl.Series | None, column: SourceColumn) -> pl.DataFrame:
    if members is not None and column.stacked:
        cells = pl.DataFrame({"raw": raw, MEMBER: members}).filter(~members.is_in(column.stacked.lacking()))
        return cells.group_by("raw", MEMBER, maintain_order=True).len("rows")
    is_varied = len(raw) > _SAMPLE and 10 * raw.head(_SAMPLE).n_unique() > 9 * _SAMPLE
    counts = raw.to_frame("raw").with_columns(rows=pl.lit(1, pl.UInt32)) if is_varied else value_counts(raw)
    return counts.with_columns(raw=detached(counts["raw"])) if len(raw) > _SAMPLE else counts
