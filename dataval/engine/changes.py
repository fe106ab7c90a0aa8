"""Every rename, cast and clean-up of a run, with its count."""

from collections.abc import Iterator, Sequence

import polars as pl

from dataval.cells import MIXED
from dataval.engine.findings import Change, Subject
from dataval.engine.harmonizing.clean_ups import STEP_WORDS, Step
from dataval.engine.plan import Plan, PlannedColumn
from dataval.engine.scanning.tally import Tallies
from dataval.readers.layout.matching import HOW_MATCHED
from dataval.readers.notes import Notes
from dataval.readers.source import Member
from dataval.support.phrases import listed


def changes_of(
    plan: Plan, tallies: Tallies | None, notes: Notes, extras: list[Subject], members: Sequence[Member]
) -> Iterator[Change]:
    yield Change("Read", Subject(), str(notes.layout))
    subjects: dict[int | None, Subject] = {subject.positions[0]: subject for subject in extras}
    subjects |= {c.position: c.subject for c in plan.columns.values() if c.position is not None}
    for made in notes.adjustments:
        yield Change(made.action, subjects.get(made.position, Subject()), made.details, made.cells)
    for column in plan.columns.values():
        yield from _of_column(column, tallies, members)
    fate = "dropped" if plan.schema.extra_columns == "drop" else "kept as it is"
    yield from (Change("Extra", subject, f"not in the schema, {fate}") for subject in extras)


def _of_column(column: PlannedColumn, tallies: Tallies | None, members: Sequence[Member]) -> Iterator[Change]:
    subject, keys = column.subject, column.column
    filled = "left empty" if keys.default is None else f"filled with the default {keys.default}"
    by_member = column.plan and column.plan.harmonizer.by_member
    if by_member and keys.optional and (lacking := by_member.stacked.lacking()):
        yield Change("Absent", subject, f"optional and not in {_named(lacking, members)}, {filled}")
    if column.is_absent:
        yield Change(
            "Absent", subject, f"optional and not in the source, {filled}", tallies.rows if tallies else None
        )
    if column.match.how in HOW_MATCHED:
        yield Change(
            "Rename", subject, f"{subject.source_column} -> {column.name} ({HOW_MATCHED[column.match.how]})"
        )
    if keys.drop:
        yield Change("Drop", subject, "checked, and left out of the harmonized rows")
    if not (tallies and column.plan and column.is_read):
        return
    tally = tallies.columns[column.plan]
    if keys.compute:
        yield Change("Compute", subject, keys.compute, tally.computed)
    counts = (
        {step: sum(n for steps, n in tally.steps.items() if steps & step) for step in Step}
        if any(tally.steps)
        else {}
    )
    yield from (
        Change(STEP_WORDS[step][0], subject, STEP_WORDS[step][1], n) for step, n in counts.items() if n
    )
    harmonizer = column.plan.harmonizer.with_evidence(tally.evidence)
    if harmonizer.parser and keys.type and harmonizer.raw != harmonizer.parser.output_dtype:
        cast = tally.cells - tally.empty - tally.problems.total() - counts.get(Step.DEFAULT, 0)
        choice = harmonizer.parser.choice(tally.evidence)
        if harmonizer.by_member:
            choices = harmonizer.by_member.choices(tally.evidence)
            each = (f"{words}, in {_named(own, members)}" for words, own in choices.items() if words)
            choice = "; ".join(each) if len(choices) > 1 else next(iter(choices), None)
        details = f"{_type_name(harmonizer.raw)} -> {keys.type}"
        yield Change("Cast", subject, f"{details} ({choice})" if choice else details, cast)


def _named(numbers: Sequence[int], members: Sequence[Member]) -> str:
    return listed([members[number].path for number in sorted(numbers)], 5)


def _type_name(dtype: pl.DataType) -> str:
    return "text" if dtype == pl.String else "cells" if dtype == MIXED else dtype.base_type().__name__
