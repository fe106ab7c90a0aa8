"""Harmonize and judge the suspects of many columns, once for each distinct value."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import detached, is_castable, series_as_text
from dataval.engine.plan import ColumnPlan
from dataval.engine.scanning.screen import IndexedCells, Screened
from dataval.engine.scanning.tally import ColumnTally
from dataval.parsing import IS_AMBIGUOUS, Evidence
from dataval.readers.batches import MEMBER, members_of
from dataval.rules.failures import Failures, added_up

MOST_WAITING_CELLS = 2_000_000
_MOST_ATTACHED_CELLS = 24_000_000


class Examiner:
    """Suspects wait until there are enough of them, because examining a column has a fixed cost."""

    def __init__(self, plans: Sequence[ColumnPlan]) -> None:
        self._tallies = {plan: ColumnTally([Failures() for _ in plan.rules]) for plan in plans}
        self._waiting: dict[ColumnPlan, IndexedCells] = {}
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
        for (plan, tally), empty, suspects in zip(
            self._tallies.items(), screened.empty, screened.suspects, strict=True
        ):
            tally.cells += cells
            tally.empty += empty
            if suspects:
                indices, raw = suspects[0] + start, suspects[1]
                self._waiting_cells += len(raw)
                earlier = self._waiting.get(plan)
                self._waiting[plan] = (
                    (earlier[0].append(indices), earlier[1].append(raw)) if earlier else (indices, raw)
                )
        if self._waiting_cells > MOST_WAITING_CELLS:
            self._examine_waiting()
        self._attached_cells += cells * len(self._tallies)
        if self._attached_cells > _MOST_ATTACHED_CELLS:
            self._waiting = {plan: (indices, detached(raw)) for plan, (indices, raw) in self._waiting.items()}
            self._attached_cells = 0

    def tallies(self) -> dict[ColumnPlan, ColumnTally]:
        self._examine_waiting()
        return self._tallies

    def _examine_waiting(self) -> None:
        # Columns that are harmonized alike share the fixed cost.
        groups = defaultdict(list)
        for plan in self._waiting:
            groups[plan.harmonizer].append(plan)
        for plans in groups.values():
            self._examine(plans)
        self._waiting, self._waiting_cells = {}, 0

    def _examine(self, plans: list[ColumnPlan]) -> None:
        harmonizer, suspects = plans[0].harmonizer, [self._waiting[plan] for plan in plans]
        distinct, indices = _distinct(suspects, self._member_starts if harmonizer.by_member else None)
        raw, members = distinct["raw"], members_of(distinct)
        cells = distinct.hstack(harmonizer.apply(raw, members))
        self._count_steps(plans, cells)
        # As in a table without an optional column, no rule judges the cells of a member without it.
        absent = np.zeros(len(raw), np.bool_)
        if harmonizer.by_member and members is not None:
            absent = harmonizer.by_member.is_absent(raw, members).to_numpy()
        if not is_castable(harmonizer.raw):
            cells = cells.with_columns(raw=series_as_text(cells["raw"]))

        values, counts = cells["value"].to_frame(), pl.DataFrame([cells["raw"], cells["rows"]])
        repeats, failed = cells["rows"].to_numpy(), cells["problem"].is_not_null().to_numpy()
        ambiguous = cells.select(IS_AMBIGUOUS).to_series().to_numpy()
        ends = np.searchsorted(cells["column"].to_numpy(), np.arange(len(plans)), "right")
        start = offset = 0
        for plan, end, (own, _) in zip(plans, ends.tolist(), suspects, strict=True):
            tally, part = self._tallies[plan], slice(start, end)
            masks = [
                failed[part] & ~ambiguous[part] & ~absent[part],
                ambiguous[part],
                failed[part] & absent[part],
            ]
            if plan.rules:
                verdicts = values.slice(start, end - start).select_seq(plan.verdicts)
                masks += [
                    verdict.to_numpy() & ~(failed[part] | absent[part]) for verdict in verdicts.get_columns()
                ]
            for failures, mask in zip(
                (tally.cast, tally.ambiguous, tally.absent, *tally.rules), masks, strict=True
            ):
                if mask.any():
                    rows = indices[offset : offset + len(own)][np.repeat(mask, repeats[part])]
                    failures.add_counted(
                        rows, partial(_chosen, counts.slice(start, end - start), mask, members is not None)
                    )
            start, offset = end, offset + len(own)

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


def _distinct(
    suspects: Sequence[IndexedCells], member_starts: list[int] | None
) -> tuple[pl.DataFrame, NDArray[np.uint32]]:
    """Each `column`'s `raw` values with their `rows`, as they appear, and the row indices in that order.

    In a stack, a value is listed for each `MEMBER` that has it.
    """
    cells = pl.DataFrame(
        {
            "column": np.repeat(np.arange(len(suspects), dtype=np.uint32), [len(raw) for _, raw in suspects]),
            "raw": pl.concat([raw for _, raw in suspects], rechunk=True),
            "index": pl.concat([indices for indices, _ in suspects], rechunk=True),
        }
    )
    keys = ["raw"]
    if member_starts:
        members = np.searchsorted(member_starts, cells["index"].to_numpy(), "right") - 1
        cells, keys = cells.with_columns(pl.Series(MEMBER, members, pl.UInt32)), ["raw", MEMBER]
    if not is_castable(cells["raw"].dtype):
        return cells.select("column", *keys, rows=pl.lit(1, pl.UInt32)), cells["index"].to_numpy()
    groups = cells.group_by(["column", *keys] if len(suspects) > 1 else keys, maintain_order=True).agg(
        "index"
    )
    column = pl.col("column") if len(suspects) > 1 else pl.lit(0).alias("column")
    return groups.select(column, *keys, rows=pl.col("index").list.len()), groups["index"].explode().to_numpy()


def _chosen(counts: pl.DataFrame, mask: NDArray[np.bool_], has_repeats: bool) -> pl.DataFrame:
    if not mask.all():
        chosen = pl.Series(mask)
        counts = pl.DataFrame([column.filter(chosen) for column in counts.get_columns()])
    return added_up([counts]) if has_repeats else counts
