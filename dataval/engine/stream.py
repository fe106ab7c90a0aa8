"""A result's rows, batch by batch, typed and judged. Outputs, suggestions, drafts and compare use them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from dataval.cells import end_to_end, is_castable, joined_cells, series_as_text, split
from dataval.engine.findings import Code, Finding
from dataval.readers.batches import (
    MISSHAPEN,
    ROW,
    cell_column,
    is_set_aside,
    members_of,
    no_text,
    rows_per_batch,
)
from dataval.rules.rowset import RowSet
from dataval.support.threads import read_ahead

if TYPE_CHECKING:
    from dataval.engine.result import Result

_MOST_JOINED = 12
"""A few rows keep all of their batch's text in memory."""


@dataclass(frozen=True)
class JudgedBatch:
    result: "Result"
    raw: pl.DataFrame
    """The source's own batch."""
    start: int
    """The index of its first row among the table's data rows, before any were filtered out."""
    chosen: pl.Series | None = None
    """Its rows' indices, unless they follow one another from `start`."""

    @property
    def height(self) -> int:
        return self.raw.height

    @property
    def row_numbers(self) -> pl.Series:
        return self.raw[ROW]

    @property
    def members(self) -> pl.Series | None:
        return members_of(self.raw)

    @property
    def indices(self) -> pl.Series:
        if self.chosen is not None:
            return self.chosen
        return pl.int_range(self.start, self.start + self.height, dtype=pl.UInt32, eager=True)

    @cached_property
    def is_rejected(self) -> pl.Series:
        return self.is_among(self.result.rejected) | bool(self.result.blockers)

    def filter(self, mask: pl.Series) -> "JudgedBatch":
        return (
            self if mask.all() else replace(self, raw=self.raw.filter(mask), chosen=self.indices.filter(mask))
        )

    def gather(self, places: pl.Series) -> "JudgedBatch":
        return replace(self, raw=self.raw[places], chosen=self.indices.gather(places))

    def well_shaped(self) -> "JudgedBatch":
        """The rows that rules see: not the misshapen ones, nor the excluded ones."""
        return self.filter(~is_set_aside(self.raw))

    def source_cells(self, position: int) -> pl.Series:
        return self.raw.get_column(cell_column(position))

    def cells(self, name: str) -> pl.Series:
        """A schema column's cells as they came, or as they were computed."""
        if computation := self.result.columns[name].computation:
            return computation.cells(self.raw)[0]
        position = self.result.columns[name].position
        return no_text(self.height) if position is None else self.source_cells(position)

    def values(self, name: str) -> pl.DataFrame:
        """A schema column's `raw` cells, each with its `value` and whether its cast `failed`."""
        harmonizer, raw = self.result.columns[name].harmonizer, self.cells(name)
        typed = (
            harmonizer.values(raw, self.members)
            if harmonizer
            else raw.to_frame("value").with_columns(failed=False)
        )
        return pl.DataFrame({"raw": raw, "value": typed["value"], "failed": typed["failed"]})

    def _is_plain(self, name: str) -> bool:
        """Whether a schema column's cells are their own values. The check did not see rows set aside."""
        return self.result.columns[name].is_plain_text and not (
            self._has_rows_aside or (self.cells(name) == "").any()
        )

    @cached_property
    def _has_rows_aside(self) -> bool:
        return is_set_aside(self.raw).any()

    def outputs(self, names: Sequence[str]) -> dict[str, pl.Series]:
        """Schema columns as the harmonized table holds them."""
        found, alike = {}, defaultdict(list)
        for name in names:
            column = self.result.columns[name]
            if column.harmonizer is None:
                found[name] = self.passed_through(column.subject.positions[0])
            elif self._is_plain(name):
                found[name] = self.cells(name)
            else:
                alike[column.harmonizer, is_castable(column.harmonizer.raw) or name].append(name)
        for (harmonizer, _), group in alike.items():
            members = None if self.members is None else end_to_end([self.members] * len(group))
            values = harmonizer.output(end_to_end([self.cells(name) for name in group]), members)
            found |= zip(group, split(values, len(group)), strict=True)
        return {name: found[name] for name in names}

    def passed_through(self, position: int) -> pl.Series:
        """A column that no schema type awaits, as an output holds it."""
        is_corrected = self.result.source.columns[position].version
        convert = None if is_corrected else self.result.notes.converters.get(position)
        return convert(self.source_cells(position)) if convert else self.source_cells(position)

    def fails(self, finding: Finding) -> pl.Series:
        """For each row, whether it is one of the finding's own."""
        return self.is_among(finding.rows or RowSet())

    def failures(self, finding: Finding) -> pl.DataFrame:
        """For each of the finding's rows: its place `at` in this batch, its `value` as text, and the
        `reason`."""
        mask = self.fails(finding)
        value, reasons = series_as_text(self._shown(finding, mask)), self.reasons(finding, mask)
        return pl.DataFrame({"at": mask.arg_true(), "value": value, "reason": reasons})

    def reasons(self, finding: Finding, mask: pl.Series) -> pl.Series:
        """What is wrong in each of the finding's rows, which `mask` marks."""
        if finding.code == Code.ROW_SHAPE:
            return self._shown(finding, mask)
        column = self.result.columns[finding.variable] if finding.is_failed_cast else None
        if column and column.harmonizer and column.tally and len(column.tally.problems) > 1:
            members = None if self.members is None else self.members.filter(mask)
            return column.harmonizer.apply(self._shown(finding, mask), members)["problem"]
        reason = next(iter(column.tally.problems)) if column and column.tally else finding.reason
        reasons = pl.Series([reason], dtype=pl.String).new_from_index(0, int(mask.sum()))
        if finding.failures and finding.is_explained:
            figures = finding.failures.figures_of(self.indices.filter(mask))
            return (reasons + " (" + figures + ")").fill_null(reasons)
        return reasons

    def _shown(self, finding: Finding, mask: pl.Series) -> pl.Series:
        if finding.code == Code.ROW_SHAPE:
            return self.raw[MISSHAPEN].filter(mask)
        # A rule whose columns are all absent has no cell to show.
        columns = [self.cells(name) for name in finding.subject.columns] or [no_text(self.height)]
        return joined_cells(pl.DataFrame({str(n): cells.filter(mask) for n, cells in enumerate(columns)}))

    def is_among(self, rows: RowSet) -> pl.Series:
        return rows.mask(self.start, self.height) if self.chosen is None else rows.holds(self.chosen)


def joined(batches: Iterable[JudgedBatch]) -> Iterator[JudgedBatch]:
    """The same rows in fewer batches. Once rows are filtered out, a batch costs more than its rows do."""
    waiting: list[JudgedBatch] = []

    def all_waiting() -> JudgedBatch:
        # A batch may have more columns than were asked for.
        raw = pl.concat([batch.raw for batch in waiting], how="diagonal", rechunk=True)
        return replace(waiting[0], raw=raw, chosen=pl.concat([batch.indices for batch in waiting]))

    for batch in batches:
        waiting += [batch] if batch.height or not waiting else []
        if len(waiting) == _MOST_JOINED or 2 * sum(b.height for b in waiting) > rows_per_batch(
            batch.raw.width
        ):
            yield all_waiting() if len(waiting) > 1 else waiting[0]
            waiting = []
    if waiting:
        yield all_waiting()


def judged_batches(result: "Result", positions: Sequence[int]) -> Iterator[JudgedBatch]:
    start = 0
    for batch in read_ahead(result.source.read(positions)):
        if (batch := batch.head(result.rows - start)).height:
            yield JudgedBatch(result, batch, start)
        start += batch.height
        if start == result.rows and not result.is_complete:
            break
    if not start:
        yield JudgedBatch(result, result.source.empty_batch(), 0)
