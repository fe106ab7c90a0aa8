"""One reading of a source."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import Any

import polars as pl

from dataval.cells import MIXED
from dataval.engine.examiner import Examiner, evidence_in
from dataval.engine.harmonizer import Harmonizer, harmonize_together
from dataval.engine.plan import ColumnPlan
from dataval.engine.remote import screened_elsewhere
from dataval.engine.screen import Screen, Screened, gains_by_looking_up
from dataval.engine.tally import ColumnTally, ShapeTally
from dataval.engine.watchers import TypedRows, Watch
from dataval.parsing.words import StringParser
from dataval.progress import advance
from dataval.readers.source import Columnar, Source, well_shaped

_FIRST_LOOK_ROWS = 500


@dataclass
class Tallies:
    """The results for one source. Kept between runs, it spares the work that an edit does not touch."""

    shape: ShapeTally | None = None
    columns: dict[ColumnPlan, ColumnTally] = field(default_factory=dict)
    watched: dict[Watch, Any] = field(default_factory=dict)
    partial: bool = False
    """The scan stopped early."""

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> "Tallies":
        """Whole tallies of one source, taken together."""
        return cls(
            next((part.shape for part in parts if part.shape), None),
            {plan: tally for part in parts for plan, tally in part.columns.items()},
            {watch: result for part in parts for watch, result in part.watched.items()},
        )

    def settled(self, plan: ColumnPlan) -> ColumnPlan:
        return plan.given(self.columns[plan].evidence)


@dataclass(frozen=True)
class Schedule:
    executor: Executor | None = None
    stop_when: Callable[[Tallies], bool] | None = None
    """Asked after each batch, with the tallies so far."""


class Pass:
    """One reading of the source. It adds to `evidence`, and keeps the results that still stand."""

    def __init__(
        self,
        source: Source,
        plans: list[ColumnPlan],
        watches: list[Watch],
        evidence: Mapping[ColumnPlan, set[str]],
    ) -> None:
        self._source, self._plans, self._evidence = source, plans, evidence
        self._watchers = {watch: watch.watcher() for watch in watches}
        self._watched = list(dict.fromkeys(plan for watch in watches for plan in watch.plans))
        self._shape = ShapeTally()

        source.prefetch()
        looks_up = not isinstance(source, Columnar)
        looked_at = [
            p.position for p in plans if _has_conventions(p) or (looks_up and gains_by_looking_up(p))
        ]
        first = source.first_rows(looked_at) if looked_at else None
        if first is not None:
            first = well_shaped(first)
            _take_first_look(first, {plan: evidence[plan] for plan in plans if _has_conventions(plan)})
        self._used = {plan: plan.given(evidence[plan]) for plan in (*plans, *self._watched)}
        used = [self._used[plan] for plan in plans]
        watched = [plan.position for plan in self._watched] if watches else None
        self._screen = Screen(used, watched, first if looks_up else None)
        self._examiner = Examiner(used)

    def run(self, schedule: Schedule) -> Tallies:
        if schedule.executor and (partitions := self._source.partitions()):
            screening = screened_elsewhere(self._source, partitions, self._screen, schedule.executor)
        else:
            screening = self._screen.over(self._source)
        for screened in screening:
            self._add(screened)
            advance(self._shape.rows)
            if schedule.stop_when:
                so_far = self._standing(partial=True)
                if len(so_far.columns) < len(self._plans) or schedule.stop_when(so_far):
                    return so_far
        return self._standing(partial=False)

    def _add(self, screened: Screened) -> None:
        start = self._shape.rows
        self._shape.rows += screened.rows
        if screened.misshapen:
            self._shape.misshapen.add(screened.misshapen[0] + start, screened.misshapen[1])
        self._examiner.add(screened, start)
        raw, indices = screened.watched, screened.indices + start
        typed = {plan: self._used[plan].harmonizer.values(raw[plan.cells]) for plan in self._watched}
        for watch, watcher in self._watchers.items():
            no_row = pl.repeat(False, len(indices), eager=True)
            rows = TypedRows(
                indices,
                raw=pl.DataFrame([raw[plan.cells] for plan in watch.plans]),
                values=pl.DataFrame({plan.cells: typed[plan]["value"] for plan in watch.plans}),
                failed_cast=reduce(or_, (typed[plan]["failed"] for plan in watch.plans), no_row),
                cast_plainly=reduce(and_, (typed[plan]["plain"] for plan in watch.plans))
                if watch.plans
                else None,
            )
            watcher.add(rows)

    def _standing(self, partial: bool) -> Tallies:
        watchers = {watch: w for watch, w in self._watchers.items() if not (partial and w.needs_every_row)}
        # Sorting keys leaves Python free to examine the last suspects meanwhile.
        with ThreadPoolExecutor(1) as pool:
            results = {watch: pool.submit(watcher.result) for watch, watcher in watchers.items()}
            tallies = self._examiner.tallies()
        for plan in self._plans:
            self._evidence[plan].update(tallies[self._used[plan]].evidence)
            tallies[self._used[plan]].evidence = set(self._evidence[plan])
        stands = {plan for plan, used in self._used.items() if plan.given(self._evidence[plan]) == used}
        return Tallies(
            self._shape,
            {plan: tallies[self._used[plan]] for plan in self._plans if plan in stands},
            {watch: result.result() for watch, result in results.items() if stands.issuperset(watch.plans)},
            partial,
        )


def _take_first_look(head: pl.DataFrame, evidence: Mapping[ColumnPlan, set[str]]) -> None:
    """Gather evidence from the first rows of a large table, so that one pass is likely to do."""
    cells = {plan: head.get_column(plan.cells).head(_FIRST_LOOK_ROWS) for plan in evidence}
    # A few odd cells say little about the column, and are not worth reading twice.
    firsts = {plan: plan.given(evidence[plan]).harmonizer for plan in evidence}
    quick = harmonize_together([(firsts[plan], cells[plan]) for plan in evidence], Harmonizer.quick_values)
    due = [
        plan
        for plan, values in zip(evidence, quick, strict=True)
        if values["value"].null_count() - cells[plan].null_count() > len(values) // 50
    ]
    while due:
        used = [plan.given(evidence[plan]) for plan in due]
        harmonized = harmonize_together(
            [(p.harmonizer, cells[plan]) for p, plan in zip(used, due, strict=True)]
        )
        for plan, results in zip(due, harmonized, strict=True):
            evidence[plan].update(evidence_in(results))
        due = [plan for plan, before in zip(due, used, strict=True) if plan.given(evidence[plan]) != before]


def _has_conventions(plan: ColumnPlan) -> bool:
    harmonizer = plan.harmonizer
    return harmonizer.raw in (pl.String, MIXED) and not isinstance(harmonizer.parser, StringParser | None)
