"""Pass over a source, as often as its columns' conventions take to settle. Nearly always that is once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain, islice
from operator import or_
from typing import Any

import polars as pl

from dataval.engine.examiner import Examiner, evidence_in
from dataval.engine.harmonizer import harmonize_together
from dataval.engine.plan import ColumnPlan
from dataval.engine.remote import Job, screened_elsewhere
from dataval.engine.screen import Screen, Screened
from dataval.engine.tally import ColumnTally, ShapeTally
from dataval.engine.watchers import TypedRows, Watch
from dataval.parsing.words import StringParser
from dataval.progress import advance
from dataval.readers.ahead import read_ahead
from dataval.readers.source import MISSHAPEN, Source

_FIRST_LOOK_ROWS = 1000


@dataclass
class Tallies:
    """The results for one source. Kept between runs, it spares the work that an edit does not touch."""

    shape: ShapeTally | None = None
    columns: dict[ColumnPlan, ColumnTally] = field(default_factory=dict)
    watched: dict[Watch, Any] = field(default_factory=dict)
    partial: bool = False
    """The scan stopped early."""

    def settled(self, plan: ColumnPlan) -> ColumnPlan:
        return plan.given(self.columns[plan].evidence)


@dataclass(frozen=True)
class Schedule:
    executor: Executor | None = None
    stop_when: Callable[[Tallies], bool] | None = None
    """Asked after each batch, with the tallies so far."""


def scan(
    source: Source,
    plans: Sequence[ColumnPlan],
    watches: Sequence[Watch],
    known: Tallies,
    schedule: Schedule = Schedule(),
) -> Tallies:
    """The tallies of these plans and watches, taken from `known` where it has them."""
    result = Tallies(
        known.shape,
        {plan: known.columns[plan] for plan in plans if plan in known.columns},
        {watch: known.watched[watch] for watch in watches if watch in known.watched},
    )
    evidence = {plan: set(result.columns[plan].evidence if plan in result.columns else ()) for plan in plans}
    while True:
        due = [plan for plan in plans if plan not in result.columns]
        waiting = [watch for watch in watches if watch not in result.watched]
        if result.shape and not due and not waiting:
            return result
        found = _Pass(source, due, waiting, evidence).run(schedule)
        if schedule.stop_when and len(found.columns) < len(due):
            continue  # A convention changed, and counts that may stop early have to cover the same rows.
        result = Tallies(
            found.shape, result.columns | found.columns, result.watched | found.watched, found.partial
        )
        if found.partial:
            return result


class _Pass:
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
        self._positions = sorted({plan.position for plan in (*plans, *self._watched)})
        self._shape = ShapeTally()

        batches = read_ahead(source.batches(self._positions))
        first = list(islice(batches, 1))
        _take_first_look(first, {plan: evidence[plan] for plan in plans})
        self._batches: Iterator[pl.DataFrame] = chain(first, batches)
        self._used = {plan: plan.given(evidence[plan]) for plan in (*plans, *self._watched)}
        self._job = Job(
            [self._used[plan] for plan in plans], [plan.cells for plan in self._watched], self._positions
        )
        self._screen = Screen(self._job.plans, self._job.watched)
        self._examiner = Examiner(self._job.plans, self._screen)

    def run(self, schedule: Schedule) -> Tallies:
        screening: Iterator[Screened] = map(self._screen.screened, self._batches)
        if schedule.executor and (partitions := self._source.partitions()):
            self._batches = iter(())
            screening = screened_elsewhere(self._source, partitions, self._job, schedule.executor)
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
            rows = TypedRows(
                indices,
                raw=pl.DataFrame([raw[plan.cells] for plan in watch.plans]),
                values=pl.DataFrame({plan.cells: typed[plan]["value"] for plan in watch.plans}),
                failed_cast=reduce(or_, (typed[plan]["failed"] for plan in watch.plans)),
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


def _take_first_look(first: list[pl.DataFrame], evidence: Mapping[ColumnPlan, set[str]]) -> None:
    """Gather evidence from the first rows of a large table, so that one pass is likely to do."""
    if (
        not first
        or first[0].height <= 4 * _FIRST_LOOK_ROWS
        or not (due := list(filter(_has_conventions, evidence)))
    ):
        return
    head = first[0].head(_FIRST_LOOK_ROWS).filter(pl.col(MISSHAPEN).is_null())
    while due:
        used = [plan.given(evidence[plan]) for plan in due]
        harmonized = harmonize_together([(plan.harmonizer, head[plan.cells]) for plan in used])
        for plan, cells in zip(due, harmonized, strict=True):
            evidence[plan].update(evidence_in(cells))
        due = [plan for plan, before in zip(due, used, strict=True) if plan.given(evidence[plan]) != before]


def _has_conventions(plan: ColumnPlan) -> bool:
    harmonizer = plan.harmonizer
    return harmonizer.raw != harmonizer.dtype and not isinstance(harmonizer.parser, StringParser)
