"""Pass over a source, as often as its columns' conventions take to settle. Nearly always that is once."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait

import polars as pl

from dataval.engine.plan import ColumnPlan, like_with_like
from dataval.engine.scanning.passes import Pass, Schedule
from dataval.engine.scanning.tally import RuleJob, Tallies
from dataval.parsing import Evidence
from dataval.readers.batches import well_shaped
from dataval.readers.source import InMemory, Searchable, Source
from dataval.support.progress import advance, reporting

_FIRST_LOOK_ROWS = 500
_MOST_COLUMNS_TOGETHER = 20
_THREADS = 3

Group = tuple[list[ColumnPlan], list[RuleJob]]


def scan(
    source: Source, plans: Sequence[ColumnPlan], jobs: Sequence[RuleJob], known: Tallies, schedule: Schedule
) -> Tallies:
    """The tallies of these plans and jobs, taken from `known` where it has them."""
    if (
        isinstance(source, Searchable)
        and schedule == Schedule()
        and len(groups := _groups(plans, jobs, known)) > 1
    ):
        known = _by_groups(source, groups, known)
    return _until_settled(source, plans, jobs, known, schedule)


def _until_settled(
    source: Source, plans: Sequence[ColumnPlan], jobs: Sequence[RuleJob], known: Tallies, schedule: Schedule
) -> Tallies:
    columns = {plan: known.columns[plan] for plan in plans if plan in known.columns}
    result = Tallies(
        known.table, columns, {job: known.verdicts[job] for job in jobs if job in known.verdicts}
    )
    evidence = {plan: columns[plan].evidence if plan in columns else Evidence() for plan in plans}
    _first_look(source, [plan for plan in plans if plan not in columns], evidence)
    while True:
        due = [plan for plan in plans if plan not in result.columns]
        waiting = [job for job in jobs if job not in result.verdicts]
        if result.table and not due and not waiting:
            return result
        found = Pass(source, due, waiting, evidence).run(schedule)
        if schedule.stop_when and len(found.columns) < len(due):
            continue  # A convention changed, and counts that may stop early have to cover the same rows.
        result = Tallies(
            found.table, result.columns | found.columns, result.verdicts | found.verdicts, found.partial
        )
        if found.partial:
            return result


def _first_look(source: Source, plans: list[ColumnPlan], evidence: dict[ColumnPlan, Evidence]) -> None:
    """Gather evidence from a large table's first rows, so that one pass is likely to do."""
    plans = [plan for plan in plans if plan.harmonizer.depends_on_evidence]
    first = source.first_rows([plan.position or 0 for plan in plans]) if plans else None
    if first is None:
        return
    head, alike = well_shaped(first).head(_FIRST_LOOK_ROWS), defaultdict(list)
    for plan in plans:
        alike[plan.harmonizer].append(plan)
    unusual = []
    for harmonizer, group in alike.items():
        cells = pl.concat([head[plan.slot] for plan in group], rechunk=True)
        is_odd = (harmonizer.fast_values(cells).is_null() & cells.is_not_null()).to_numpy()
        # A few odd cells say little about the column, and are not worth reading twice.
        counts = is_odd.reshape(len(group), head.height).sum(axis=1)
        unusual += [plan for plan, count in zip(group, counts, strict=True) if count > head.height // 50]
    if unusual:
        with reporting(lambda _: None):
            tallies = _until_settled(InMemory(source, [head]), unusual, [], Tallies(), Schedule())
        evidence.update({plan: tally.evidence for plan, tally in tallies.columns.items()})


def _groups(plans: Sequence[ColumnPlan], jobs: Sequence[RuleJob], known: Tallies) -> list[Group]:
    """The rules' columns first, because what follows their reading takes longest. Then like with like."""
    waiting = [job for job in jobs if job not in known.verdicts]
    inputs = dict.fromkeys(plan for job in waiting for plan in job.inputs if plan.position is not None)
    alike = like_with_like(plan for plan in plans if plan not in inputs and plan not in known.columns)
    rest, size = [plan for group in alike for plan in group], _MOST_COLUMNS_TOGETHER
    groups: list[Group] = [(list(inputs), waiting)] if waiting else []
    return groups + [(rest[start : start + size], []) for start in range(0, len(rest), size)]


def _by_groups(source: Searchable, groups: list[Group], known: Tallies) -> Tallies:
    """While Python prepares or examines one group of columns, Polars reads another, and reuses its memory."""
    rows, stopped = [0] * len(groups), threading.Event()

    def scanned(index: int) -> Tallies:
        def note(done: int) -> None:
            rows[index] = done
            if stopped.is_set():
                raise CancelledError

        with reporting(note):
            return _until_settled(source, *groups[index], known, Schedule())

    with ThreadPoolExecutor(_THREADS, "dataval-columns") as pool:
        futures = [pool.submit(scanned, index) for index in range(len(groups))]
        try:
            while True:
                done, running = wait(futures, 0.1, FIRST_EXCEPTION)
                results = [future.result() for future in done]
                advance(sum(rows) // len(groups))
                if not running:
                    return Tallies.joined([known, *results])
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
