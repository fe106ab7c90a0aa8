"""Pass over a source, as often as its columns' conventions take to settle. Nearly always that is once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

import polars as pl

from dataval.engine.examiner import Examiner, evidence_in
from dataval.engine.harmonizer import harmonize_together
from dataval.engine.plan import ColumnPlan
from dataval.engine.tally import ColumnTally, ShapeTally
from dataval.engine.watchers import TypedRows, Watch, Watcher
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

    def settled(self, plan: ColumnPlan) -> ColumnPlan:
        return plan.given(self.columns[plan].evidence)


def scan(source: Source, plans: Sequence[ColumnPlan], watches: Sequence[Watch], known: Tallies) -> Tallies:
    """The tallies of these plans and watches, taken from `known` where it has them."""
    result = Tallies(
        known.shape,
        {plan: known.columns[plan] for plan in plans if plan in known.columns},
        {watch: known.watched[watch] for watch in watches if watch in known.watched},
    )
    evidence = {plan: set(result.columns[plan].evidence if plan in result.columns else ()) for plan in plans}
    while True:
        due = [plan for plan in plans if plan not in result.columns]
        watchers = {watch: watch.watcher() for watch in watches if watch not in result.watched}
        if result.shape and not due and not watchers:
            return result

        needed = dict.fromkeys(chain(due, *(watch.plans for watch in watchers)))
        batches = read_ahead(source.batches(sorted(plan.position for plan in needed)))
        batches = _after_first_look(batches, {plan: evidence[plan] for plan in due})
        used = {plan: plan.given(evidence[plan]) for plan in needed}
        result.shape, tallies = _one_pass(batches, [used[plan] for plan in due], watchers, used)

        for plan in due:
            tally = tallies[used[plan]]
            tally.evidence = evidence[plan] = evidence[plan] | tally.evidence
            if plan.given(tally.evidence) == used[plan]:
                result.columns[plan] = tally
        for watch, watcher in watchers.items():
            if all(plan in result.columns for plan in watch.plans):
                result.watched[watch] = watcher.result()


def _after_first_look(
    batches: Iterator[pl.DataFrame], evidence: Mapping[ColumnPlan, set[str]]
) -> Iterator[pl.DataFrame]:
    """Gather evidence from the first rows of a large table, so that one pass is likely to do."""
    first = next(batches, None)
    if first is None:
        return batches
    head = first.head(_FIRST_LOOK_ROWS).filter(pl.col(MISSHAPEN).is_null())
    due = [plan for plan in evidence if first.height > 4 * _FIRST_LOOK_ROWS and _has_conventions(plan)]
    while due:
        used = [plan.given(evidence[plan]) for plan in due]
        harmonized = harmonize_together([(plan.harmonizer, head[plan.cells]) for plan in used])
        for plan, cells in zip(due, harmonized, strict=True):
            evidence[plan].update(evidence_in(cells))
        due = [plan for plan, before in zip(due, used, strict=True) if plan.given(evidence[plan]) != before]
    return chain([first], batches)


def _has_conventions(plan: ColumnPlan) -> bool:
    harmonizer = plan.harmonizer
    return harmonizer.raw != harmonizer.dtype and not isinstance(harmonizer.parser, StringParser)


def _one_pass(
    batches: Iterator[pl.DataFrame],
    plans: Sequence[ColumnPlan],
    watchers: Mapping[Watch, Watcher],
    used: Mapping[ColumnPlan, ColumnPlan],
) -> tuple[ShapeTally, dict[ColumnPlan, ColumnTally]]:
    shape, examiner = ShapeTally(), Examiner(plans)
    watched = {plan: used[plan] for watch in watchers for plan in watch.plans}
    for batch in batches:
        indices = pl.int_range(shape.rows, shape.rows + batch.height, dtype=pl.UInt32, eager=True)
        shape.rows += batch.height
        if batch[MISSHAPEN].null_count() < batch.height:
            misshapen = batch[MISSHAPEN].is_not_null()
            shape.misshapen.add(indices.filter(misshapen), batch[MISSHAPEN].filter(misshapen))
            batch, indices = batch.filter(~misshapen), indices.filter(~misshapen)
        examiner.add(batch, indices)
        typed = {key: plan.harmonizer.values(batch[plan.cells]) for key, plan in watched.items()}
        for watch, watcher in watchers.items():
            watcher.add(_typed_rows(batch, indices, {plan.cells: typed[plan] for plan in watch.plans}))
        advance(shape.rows)
    return shape, examiner.tallies()


def _typed_rows(batch: pl.DataFrame, indices: pl.Series, typed: Mapping[str, pl.DataFrame]) -> TypedRows:
    failed = [cells["failed"] for cells in typed.values()]
    return TypedRows(
        indices,
        raw=pl.DataFrame([batch[name] for name in typed]),
        values=pl.DataFrame({name: cells["value"] for name, cells in typed.items()}),
        failed_cast=reduce(or_, failed),
    )
