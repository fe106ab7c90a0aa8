"""Measure a candidate by trying it on the whole column, as it would then be read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl
from pydantic import ValidationError

from dataval.cells import series_as_text
from dataval.engine.distinct_values import counted_cells, judged, planned
from dataval.engine.execute import Options
from dataval.engine.findings import Code, Finding
from dataval.engine.harmonizing.harmonizer import text_before_map
from dataval.engine.plan import PlannedColumn
from dataval.engine.result import ColumnResult, Result
from dataval.errors import SchemaError
from dataval.parsing import MOMENTS, Evidence, Problem
from dataval.parsing.problems import IS_AMBIGUOUS
from dataval.readers.source import SourceColumn
from dataval.rules.failures import added_up
from dataval.schema.checks import column_faults
from dataval.schema.document import read_document
from dataval.schema.edits import Tree, edited
from dataval.schema.model import Column, ReadOptions, Schema
from dataval.suggest.rerun import Reruns
from dataval.suggest.suggestion import Candidate, Suggestion, tried
from dataval.support.phrases import counted

_NEEDS_CHOICE = pl.col("problem").is_in([Problem.DECIMAL_MARK.value, Problem.DAY_ORDER.value])


@dataclass(frozen=True)
class FailingColumn:
    """A column with a finding, as candidates are drawn from it."""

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


class Evaluator:
    """Tries candidates on one result. It reads each column at most once."""

    def __init__(self, result: Result, options: Options) -> None:
        self.result, self._options, self._reruns = result, options, Reruns(result, options)
        self._counts: dict[int, pl.DataFrame] = {}
        self._cells: dict[str, pl.DataFrame] = {}
        self._harmless_options: dict[ReadOptions, bool] = {self.result.schema.read: True}

    @cached_property
    def _tree(self) -> Tree:
        tree: Tree = read_document(self.result.schema.to_yaml()).tree
        return tree

    def read_whole(self, positions: Sequence[int]) -> None:
        """Take in these columns, all in one pass."""
        self._counts |= counted_cells(self.result, [p for p in positions if p not in self._counts])

    def whole(self, position: int) -> pl.DataFrame:
        """A column's `raw` cells, each with the `rows` that it stands for. A cell may be listed twice."""
        self.read_whole([position])
        return self._counts[position]

    def planned(
        self, column: Column, source: SourceColumn | int, read: ReadOptions | None = None
    ) -> PlannedColumn:
        """How the run would treat this column of the source, or the one at this position, under these
        keys."""
        source = self.result.source.columns[source] if isinstance(source, int) else source
        return planned(
            column,
            read or self.result.schema.read,
            source,
            self._options.convert,
            self._options.depth == "rules",
        )

    def failing_column(self, finding: Finding) -> FailingColumn:
        name, schema = finding.variable, self.result.schema
        column, counts = schema.columns[name], finding.values
        if counts is None:
            counts = added_up([self._as_it_is(name).filter(_is_in(finding))[["raw", "rows"]]])
        failing = judged(self.result.columns[name], counts, self._evidence(name))
        failing = failing.sort("rows", descending=True, maintain_order=True)
        text = series_as_text(failing["value"])
        if finding.is_failed_cast:
            text = text_before_map(
                column, schema.read, self.result.source.columns[finding.positions[0]], failing["raw"]
            )
        cells = partial(self._as_it_is, name)
        return FailingColumn(name, column, schema.read, failing.with_columns(text=text), cells)

    def is_promising(self, subject: FailingColumn, candidate: Candidate) -> bool:
        """Whether the candidate fixes any of the finding's own cells. That takes no reading of the source."""
        name = subject.name
        if not (schema := self._edited(name, candidate)):
            return False
        column = self.planned(
            schema.columns[name], self.result.columns[name].subject.positions[0], schema.read
        )
        return not judged(column, subject.failing, self._evidence(name))["fails"].all()

    def measured(self, finding: Finding, candidate: Candidate) -> Suggestion | None:
        """None if the candidate fixes nothing, or if it would fail or change a cell that passes."""
        if not (fixed := self._fixed_cells(finding, candidate)):
            return self.measured(finding, candidate.fallback) if candidate.fallback else None
        effect = f"fixes {fixed:,} of {counted(finding.failed_rows or 0, 'cell', grouped=True)}"
        return Suggestion(candidate.action, effect, fixed, finding, candidate.edit, candidate.ambiguity)

    def _fixed_cells(self, finding: Finding, candidate: Candidate) -> int:
        name, position = finding.variable, finding.positions[0]
        if not (schema := self._edited(name, candidate)):
            return 0
        column, before = schema.columns[name], self._as_it_is(name)
        after = judged(self.planned(column, position, schema.read), before)
        fixed = after.filter(_mask(before, _is_in(finding)) & ~after["fails"])
        settles_unasked = not candidate.ambiguity and (_mask(before, _NEEDS_CHOICE) & ~after["fails"]).any()
        if (
            fixed.is_empty()
            or settles_unasked
            or _harms(before, after)
            or (
                candidate.is_plausible
                and not candidate.is_plausible(fixed["value"], before["value"].drop_nulls())
            )
            or not self._suits_every_column(schema.read)
        ):
            return 0
        if finding.rows is None or not self._reruns.is_needed(name):
            return int(fixed["rows"].sum())
        rejected = self._reruns.rejected(name, column, schema.read)
        return 0 if rejected is None else int((finding.rows.mask(0, self.result.rows) & ~rejected).sum())

    def _edited(self, name: str, candidate: Candidate) -> Schema | None:
        """The one column and the `read` options after the edit. None if it would lose or break a rule."""
        old = self.result.schema.columns[name]
        try:
            schema = Schema.model_validate(tried(self._tree, name, candidate.edit))
            new = schema.columns[name]
            if new.type != old.type and self.result.schema.rules:
                edited(self.result.schema, candidate.edit)  # An expression may not suit the new type.
        except (ValidationError, SchemaError):
            return None
        return None if len(new.rules) < len(old.rules) or any(column_faults(name, new)) else schema

    def _suits_every_column(self, read: ReadOptions) -> bool:
        """Whether these `read` options would harm no column. Each date column follows `day_first`."""
        if read not in self._harmless_options:
            dates = [
                found
                for found in self.result.columns.values()
                if found.is_read and not found.computation and found.column.type in MOMENTS
            ]
            self.read_whole([found.subject.positions[0] for found in dates])
            self._harmless_options[read] = not any(self._is_harmed(found, read) for found in dates)
        return self._harmless_options[read]

    def _is_harmed(self, found: ColumnResult, read: ReadOptions) -> bool:
        before = self._as_it_is(found.name)
        return _harms(
            before, judged(self.planned(found.column, found.subject.positions[0], read), before)
        ) or (
            self._reruns.is_needed(found.name)
            and self._reruns.rejected(found.name, found.column, read) is None
        )

    def _evidence(self, name: str) -> Evidence | None:
        tally = self.result.columns[name].tally
        return tally.evidence if tally else None

    def _as_it_is(self, name: str) -> pl.DataFrame:
        if name not in self._cells:
            found = self.result.columns[name]
            self._cells[name] = judged(found, self.whole(found.subject.positions[0]))
        return self._cells[name]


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
    return series_as_text(values.cast(pl.Datetime("us")) if values.dtype == pl.Date else values)


def _is_in(finding: Finding) -> pl.Expr:
    if not finding.is_failed_cast:
        return pl.col(str(finding.key))
    return IS_AMBIGUOUS if finding.code == Code.AMBIGUOUS else pl.col("problem").is_not_null() & ~IS_AMBIGUOUS


def _mask(cells: pl.DataFrame, condition: pl.Expr) -> pl.Series:
    return cells.select(condition.fill_null(False)).to_series()
