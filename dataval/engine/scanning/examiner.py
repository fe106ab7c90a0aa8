"""Harmonize and judge the suspects of many columns, once for each distinct value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import detached, is_castable, series_as_text
from dataval.engine.plan import ColumnPlan
from dataval.engine.scanning.screen import Alike, Screened, Suspects
from dataval.engine.scanning.tally import ColumnTally
from dataval.parsing import IS_AMBIGUOUS, Evidence
from dataval.readers.batches import MEMBER, members_of
from dataval.rules.failures import Failures, added_up

MOST_WAITING_CELLS = 2_000_000
_MOST_ATTACHED_CELLS = 24_000_000


class Examiner:
    """Suspects wait until there are enough of them, because examining a column has a fixed cost."""

    def __init__(self, groups: Sequence[Alike]) -> None:
        self._groups = groups
        self._tallies = {p: ColumnTally([Failures() for _ in p.rules]) for group in groups for p in group}
        self._waiting: dict[int, list[Suspects]] = defaultdict(list)
        """By the place of their group."""
        self._waiting_cells = self._attached_cells = 0
        self._member_starts: list[int] = []
        """In a stack, the index of each member's first row."""

    def add(self, screened: Screened, start: int) -> None:
        if screened.members is not None and screened.rows:
            begun = pl.int_range(
                len(self._member_starts), screened.members[-1] + 1, dtype=pl.UInt32, eager=True
            )
            self._member_starts += (screened.members.search_sorted(begun) + start).to_list()
        cells = screened.rows - screened.excluded - (len(screened.misshapen[0]) if screened.misshapen else 0)
        for tally, empty in zip(self._tallies.values(), screened.empty, strict=True):
            tally.cells += cells
            tally.empty += empty
        for place, suspects in screened.suspects.items():
            self._waiting[place].append(replace(suspects, indices=suspects.indices + start))
            self._waiting_cells += len(suspects.raw)
        if self._waiting_cells > MOST_WAITING_CELLS:
            self._examine_waiting()
        self._attached_cells += cells * len(self._tallies)
        if self._attached_cells > _MOST_ATTACHED_CELLS:
            for parts in self._waiting.values():
                parts[:] = [replace(part, raw=detached(part.raw)) for part in parts]
            self._attached_cells = 0

    def tallies(self) -> dict[ColumnPlan, ColumnTally]:
        self._examine_waiting()
        return self._tallies

    def _examine_waiting(self) -> None:
        # Columns that are harmonized alike share the fixed cost.
        by_harmonizer = defaultdict(list)
        for place in self._waiting:
            by_harmonizer[self._groups[place][0].harmonizer].append(place)
        for places in by_harmonizer.values():
            self._examine(places)
        self._waiting.clear()
        self._waiting_cells = 0

    def _examine(self, places: list[int]) -> None:
        groups = [self._groups[place] for place in places]
        plans, harmonizer = [plan for group in groups for plan in group], groups[0][0].harmonizer
        member_starts = self._member_starts if harmonizer.by_member else None
        distinct, indices = _distinct([self._waiting[place] for place in places], member_starts)
        raw, members = distinct["raw"], members_of(distinct)
        cells = distinct.hstack(harmonizer.apply(raw, members))
        self._count_steps(plans, cells)
        # As in a table without an optional column, no rule judges the cells of a member without it.
        absent = np.zeros(len(raw), np.bool_)
        if harmonizer.by_member and members is not None:
            absent = harmonizer.by_member.is_absent(raw, members).to_numpy()
        shown = detached(raw) if is_castable(harmonizer.raw) else series_as_text(raw)
        found = _Distinct(
            pl.DataFrame({"raw": shown, "rows": cells["rows"]}), cells["column"].to_numpy(), indices
        )

        failed = cells["problem"].is_not_null().to_numpy()
        ambiguous = cells.select(IS_AMBIGUOUS).to_series().to_numpy()
        first = 0
        for group in groups:
            own = slice(*np.searchsorted(found.columns, [first, first := first + len(group)]).tolist())
            masks = [failed[own] & ~ambiguous[own] & ~absent[own], ambiguous[own], failed[own] & absent[own]]
            if group[0].rules:
                verdicts = cells["value"][own].to_frame().select_seq(group[0].verdicts).get_columns()
                masks += [verdict.to_numpy() & ~(failed[own] | absent[own]) for verdict in verdicts]
            for kind, mask in enumerate(masks):
                for column, rows, counts in found.by_column(own, mask) if mask.any() else ():
                    tally = self._tallies[plans[column]]
                    failures = (tally.cast, tally.ambiguous, tally.absent, *tally.rules)[kind]
                    failures.add_counted(rows, counts if members is None else added_up([counts]))

    def _count_steps(self, plans: list[ColumnPlan], cells: pl.DataFrame) -> None:
        empty = pl.col("value").is_null() & pl.col("problem").is_null()
        emptied = (empty.cast(pl.Int64) - pl.col("raw").is_null()) * pl.col("rows")
        groups = cells.group_by("column", "problem", "evidence", "steps").agg(
            pl.col("rows").sum(), emptied.sum()
        )
        shown = defaultdict(list)
        for column, problem, evidence, steps, rows, more_empty in groups.iter_rows():
            tally = self._tallies[plans[column]]
            tally.empty += more_empty
            tally.steps[steps] += rows
            if evidence:
                shown[column].append(Evidence.of_cell(evidence))
            if problem:
                tally.problems[problem] += rows
        for column, found in shown.items():
            self._tallies[plans[column]].evidence |= Evidence.joined(found)


class _Distinct:
    """Distinct values, column by column, with the rows that hold them."""

    def __init__(
        self, counts: pl.DataFrame, columns: NDArray[np.uint32], indices: NDArray[np.uint32]
    ) -> None:
        self._counts, self.columns, self._indices = counts, columns, indices
        self._repeats = counts["rows"].to_numpy()
        self._offsets = np.concatenate([[0], np.cumsum(self._repeats, dtype=np.intp)])

    def by_column(
        self, part: slice, mask: NDArray[np.bool_]
    ) -> Iterator[tuple[int, NDArray[np.uint32], pl.DataFrame]]:
        """For each column with any of the values that are marked in this part: its rows, and their counts."""
        rows, repeats = (
            self._indices[self._offsets[part.start] : self._offsets[part.stop]],
            self._repeats[part],
        )
        counts, columns = self._counts.slice(part.start, len(mask)), self.columns[part]
        if not mask.all():
            rows, repeats, columns = rows[np.repeat(mask, repeats)], repeats[mask], columns[mask]
            counts = pl.DataFrame([cells.filter(mask) for cells in counts.get_columns()])
        starts = [0, *(np.flatnonzero(columns[1:] != columns[:-1]) + 1).tolist(), len(columns)]
        row_ends = np.cumsum(repeats)
        for start, end in pairwise(starts):
            own = rows[row_ends[start] - repeats[start] : row_ends[end - 1]]
            yield columns[start], own, counts.slice(start, end - start)


def _distinct(
    groups: Sequence[Sequence[Suspects]], member_starts: list[int] | None
) -> tuple[pl.DataFrame, NDArray[np.uint32]]:
    """Each `column`'s `raw` values with their `rows`, as they appear, and the row indices in that order.

    Columns are numbered through all groups. In a stack, a value is listed for each `MEMBER` that has it.
    """
    columns, width = [], 0
    for parts in groups:
        numbers = np.arange(width, width := width + len(parts[0].counts), dtype=np.uint32)
        columns += [np.repeat(numbers, part.counts) for part in parts]
    cells = pl.DataFrame(
        {
            "column": np.concatenate(columns),
            "raw": pl.concat([part.raw for parts in groups for part in parts], rechunk=False),
            "index": np.concatenate([part.indices for parts in groups for part in parts]),
        }
    )
    keys = ["raw"]
    if member_starts:
        members = np.searchsorted(member_starts, cells["index"].to_numpy(), "right") - 1
        cells, keys = cells.with_columns(pl.Series(MEMBER, members, pl.UInt32)), ["raw", MEMBER]
    if not is_castable(cells["raw"].dtype):
        cells = cells[np.argsort(cells["column"].to_numpy(), kind="stable")]
        return cells.select("column", *keys, rows=pl.lit(1, pl.UInt32)), cells["index"].to_numpy()
    if width > 1:
        found = cells.group_by("column", *keys, maintain_order=True).agg("index")
        found = found.sort("column", maintain_order=True)
    else:
        found = cells.group_by(keys, maintain_order=True).agg("index").with_columns(column=0)
    return found.select("column", *keys, rows=pl.col("index").list.len()), found["index"].explode().to_numpy()
