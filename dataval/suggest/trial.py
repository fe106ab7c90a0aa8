"""Measure an idea by trying it on the whole column, as it would then be read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import polars as pl
from pydantic import ValidationError

from dataval.cells import detached, spelled_series
from dataval.engine.columns import ColumnRun
from dataval.engine.examiner import evidence_in
from dataval.engine.findings import Finding
from dataval.engine.harmonizer import Harmonizer
from dataval.engine.plan import ColumnPlan
from dataval.engine.run import Options
from dataval.engine.tally import added_up, value_counts
from dataval.errors import SchemaError
from dataval.guessing import settled_cells
from dataval.parsing import AMBIGUOUS, MOMENTS, Evidence, Problem
from dataval.phrases import counted
from dataval.readers.matching import Match
from dataval.readers.source import Source, cell_column, well_shaped
from dataval.report.summary import Summary
from dataval.schema.checks import column_faults
from dataval.schema.document import read_document
from dataval.schema.edits import Tree, edited
from dataval.schema.model import Column, ReadOptions, Schema
from dataval.suggest.rerun import Reruns
from dataval.suggest.suggestion import Idea, Suggestion, tried

Table = TypeVar("Table", pl.DataFrame, pl.LazyFrame)

IS_AMBIGUOUS = pl.col("problem").is_in([problem.value for problem in AMBIGUOUS]).fill_null(False)
_SAMPLE = 5000
_NEEDS_CHOICE = pl.col("problem").is_in([Problem.DECIMAL_MARK.value, Problem.DAY_ORDER.value])


@dataclass(frozen=True)
class FailingColumn:
    """A column with a finding, as ideas are drawn from it."""

    name: str
    column: Column
    read: ReadOptions
    failing: pl.DataFrame
    """The finding's cells, most frequent first, with the `text` that `map` and `missing` would see."""
    read_cells: Callable[[], pl.DataFrame]

    @property
    def cells(self) -> pl.DataFrame:
        """All the column's cells, as `judged` gives them."""
        return self.read_cells()


class Trials:
    def __init__(self, summary: Summary, options: Options) -> None:
        self.summary, self.run, self._options = summary, summary.run, options
        self._reruns = Reruns(summary, options)
        self._counts: dict[int, pl.DataFrame] = {}
        self._cells: dict[str, pl.DataFrame] = {}
        self._harmless_options: dict[ReadOptions, bool] = {self.run.schema.read: True}

    @cached_property
    def _tree(self) -> Tree:
        tree: Tree = read_document(self.run.schema.to_yaml()).tree
        return tree

    def read_whole(self, positions: Sequence[int]) -> None:
        """Take in these columns, all in one pass."""
        parts: dict[int, list[pl.DataFrame]] = {p: [] for p in positions if p not in self._counts}
        for _, batch in self.summary.reread.batches(sorted(parts)) if parts else ():
            rows = well_shaped(batch)
            for position, counts in parts.items():
                counts.append(_counted(rows[cell_column(position)]))
        self._counts |= {position: pl.concat(counts) for position, counts in parts.items()}

    def whole(self, position: int) -> pl.DataFrame:
        """A column's `raw` cells, each with the `rows` that it stands for. A cell may be listed twice."""
        self.read_whole([position])
        return self._counts[position]

    def plan(
        self, column: Column, position: int, read: ReadOptions | None = None, source: Source | None = None
    ) -> ColumnPlan | None:
        """How the run would treat the column at this position. None if its type would rule that out."""
        source, read = source or self.run.source, read or self.run.schema.read
        convert, judge = self._options.convert, self._options.depth == "rules"
        return ColumnRun("", column, Match(position), source, read, convert, judge).plan

    def failing_column(self, finding: Finding) -> FailingColumn:
        name, schema = finding.variable, self.run.schema
        column, counts = schema.columns[name], finding.values
        if counts is None:
            counts = added_up([self._as_it_is(name).filter(_is_in(finding))[["raw", "rows"]]])
        failing = judged(column, self.run.columns[name].plan, counts, self._evidence(name))
        failing = failing.sort("rows", descending=True, maintain_order=True)
        text = spelled_series(failing["value"])
        if finding.is_failed_cast:
            # `map` and `missing` see a cell after it has been trimmed and rewritten.
            as_text = column.model_copy(update={"type": "string", "map": (), "missing": (), "default": None})
            harmonizer = Harmonizer.of(as_text, schema.read, self.run.source, finding.positions[0])
            text = harmonizer.values(failing["raw"])["value"].fill_null(spelled_series(failing["raw"]))
        cells = partial(self._as_it_is, name)
        return FailingColumn(name, column, schema.read, failing.with_columns(text=text), cells)

    def is_promising(self, subject: FailingColumn, idea: Idea) -> bool:
        """Whether the idea fixes any of the finding's own cells. That takes no reading of the source."""
        name = subject.name
        if not (schema := self._edited(name, idea)):
            return False
        plan = self.plan(schema.columns[name], self.run.columns[name].subject.positions[0], schema.read)
        return not judged(schema.columns[name], plan, subject.failing, self._evidence(name))["fails"].all()

    def measured(self, finding: Finding, idea: Idea) -> Suggestion | None:
        """None if the idea fixes nothing, or if it would fail or change a cell that passes."""
        if not (fixed := self._fixed_cells(finding, idea)):
            return self.measured(finding, idea.fallback) if idea.fallback else None
        effect = f"fixes {fixed:,} of {counted(finding.failed_rows or 0, 'cell', grouped=True)}"
        return Suggestion(idea.action, effect, fixed, finding, idea.edit, idea.ambiguity)

    def _fixed_cells(self, finding: Finding, idea: Idea) -> int:
        name, position = finding.variable, finding.positions[0]
        if not (schema := self._edited(name, idea)):
            return 0
        column, before = schema.columns[name], self._as_it_is(name)
        after = judged(column, self.plan(column, position, schema.read), before)
        fixed = after.filter(_mask(before, _is_in(finding)) & ~after["fails"])
        settles_unasked = not idea.ambiguity and (_mask(before, _NEEDS_CHOICE) & ~after["fails"]).any()
        if (
            fixed.is_empty()
            or settles_unasked
            or _harms(before, after)
            or (idea.is_plausible and not idea.is_plausible(fixed["value"], before["value"].drop_nulls()))
            or not self._suits_every_column(schema.read)
        ):
            return 0
        if finding.rows is None or not self._reruns.is_needed(name):
            return int(fixed["rows"].sum())
        rejected = self._reruns.rejected(name, column, schema.read)
        return 0 if rejected is None else int((finding.rows.mask(0, self.run.rows) & ~rejected).sum())

    def _edited(self, name: str, idea: Idea) -> Schema | None:
        """The one column and the `read` options after the edit. None if it would lose or break a rule."""
        old = self.run.schema.columns[name]
        try:
            schema = Schema.model_validate(tried(self._tree, name, idea.edit))
            new = schema.columns[name]
            if new.type != old.type and self.run.schema.rules:
                edited(self.run.schema, idea.edit)  # An expression may not suit the new type.
        except (ValidationError, SchemaError):
            return None
        return None if len(new.rules) < len(old.rules) or any(column_faults(name, new)) else schema

    def _suits_every_column(self, read: ReadOptions) -> bool:
        """Whether these `read` options would harm no column. Each date column follows `day_first`."""
        if read not in self._harmless_options:
            dates = [run for run in self.run.columns.values() if run.plan and run.column.type in MOMENTS]
            self.read_whole([run.subject.positions[0] for run in dates])
            self._harmless_options[read] = not any(self._is_harmed(run, read) for run in dates)
        return self._harmless_options[read]

    def _is_harmed(self, run: ColumnRun, read: ReadOptions) -> bool:
        before, plan = self._as_it_is(run.name), self.plan(run.column, run.subject.positions[0], read)
        return _harms(before, judged(run.column, plan, before)) or (
            self._reruns.is_needed(run.name) and self._reruns.rejected(run.name, run.column, read) is None
        )

    def _evidence(self, name: str) -> Evidence:
        plan, tallies = self.run.columns[name].plan, self.run.tallies
        return tallies.columns[plan].evidence if plan and tallies else ()

    def _as_it_is(self, name: str) -> pl.DataFrame:
        if name not in self._cells:
            run = self.run.columns[name]
            self._cells[name] = judged(run.column, run.plan, self.whole(run.subject.positions[0]))
        return self._cells[name]


def judged(
    column: Column, plan: ColumnPlan | None, counts: pl.DataFrame, known: Evidence = ()
) -> pl.DataFrame:
    """The cells' `raw` and `rows`, read under the conventions that they show, with what `verdicts` adds."""
    counts = counts[["raw", "rows"]]
    if plan is None:
        return counts.with_columns(value=None, problem=pl.lit("wrong type"), fails=True)
    cells = settled_cells(plan.harmonizer, counts["raw"], known)
    return verdicts(column, plan.given({*known, *evidence_in(cells)}), counts.hstack(cells))


def verdicts(column: Column, plan: ColumnPlan, cells: Table) -> Table:
    """Add, under each rule's key, whether a cell breaks it; and whether the cell `fails` with an error."""
    cast = pl.col("problem").is_null()
    broken = {rule.key: cast & verdict for rule, verdict in zip(plan.rules, plan.verdicts, strict=True)}
    errors = [broken[rule.key] for rule in plan.rules if column.grade.under(rule).severity == "error"]
    return cells.with_columns(fails=pl.any_horizontal(~cast, *errors), **broken)


def _counted(raw: pl.Series) -> pl.DataFrame:
    """Counting pays only where values repeat. The result holds on to none of the batch."""
    is_varied = len(raw) > _SAMPLE and 10 * raw.head(_SAMPLE).n_unique() > 9 * _SAMPLE
    counts = raw.to_frame("raw").with_columns(rows=pl.lit(1, pl.UInt32)) if is_varied else value_counts(raw)
    return counts.with_columns(raw=detached(counts["raw"])) if len(raw) > _SAMPLE else counts


def _harms(before: pl.DataFrame, after: pl.DataFrame) -> bool:
    """Whether a cell that passed now fails, or has another value."""
    old, new = before["value"], after["value"]
    if old.dtype != new.dtype:
        old, new = _comparable(old), _comparable(new)
    return bool((~before["fails"] & (after["fails"] | old.ne_missing(new))).any())


def _comparable(values: pl.Series) -> pl.Series:
    """So that 3 is still 3 as a float, and a date is still itself as a datetime."""
    if values.dtype.is_numeric():
        return values.cast(pl.String).cast(pl.Float64)
    return spelled_series(values.cast(pl.Datetime("us")) if values.dtype == pl.Date else values)


def _is_in(finding: Finding) -> pl.Expr:
    if not finding.is_failed_cast:
        return pl.col(str(finding.key))
    return IS_AMBIGUOUS if finding.check == "Ambiguous" else pl.col("problem").is_not_null() & ~IS_AMBIGUOUS


def _mask(cells: pl.DataFrame, condition: pl.Expr) -> pl.Series:
    return cells.select(condition.fill_null(False)).to_series()
