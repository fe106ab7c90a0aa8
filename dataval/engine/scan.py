"""Pass over a source, as often as its columns' conventions take to settle. Nearly always that is once."""

import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait

from dataval.engine.passes import Pass, Schedule, Tallies
from dataval.engine.plan import ColumnPlan
from dataval.engine.watchers import Watch
from dataval.progress import advance, reporting
from dataval.readers.source import Columnar, Source

__all__ = ["Schedule", "Tallies", "scan"]

_MOST_COLUMNS_TOGETHER = 20
_THREADS = 3

Group = tuple[list[ColumnPlan], list[Watch]]


def scan(
    source: Source,
    plans: Sequence[ColumnPlan],
    watches: Sequence[Watch],
    known: Tallies,
    schedule: Schedule | None = None,
) -> Tallies:
    """The tallies of these plans and watches, taken from `known` where it has them."""
    schedule = schedule or Schedule()
    if (
        isinstance(source, Columnar)
        and schedule == Schedule()
        and len(groups := _groups(plans, watches, known)) > 1
    ):
        known = _by_groups(source, groups, known)
    return _until_settled(source, plans, watches, known, schedule)


def _until_settled(
    source: Source, plans: Sequence[ColumnPlan], watches: Sequence[Watch], known: Tallies, schedule: Schedule
) -> Tallies:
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
        found = Pass(source, due, waiting, evidence).run(schedule)
        if schedule.stop_when and len(found.columns) < len(due):
            continue  # A convention changed, and counts that may stop early have to cover the same rows.
        result = Tallies(
            found.shape, result.columns | found.columns, result.watched | found.watched, found.partial
        )
        if found.partial:
            return result


def _groups(plans: Sequence[ColumnPlan], watches: Sequence[Watch], known: Tallies) -> list[Group]:
    """Watched columns first, because what follows their reading takes longest. Then like with like."""
    waiting = [watch for watch in watches if watch not in known.watched]
    watched = dict.fromkeys(plan for watch in waiting for plan in watch.plans)
    alike: dict[object, list[ColumnPlan]] = {}
    for plan in plans:
        if plan not in watched and plan not in known.columns:
            alike.setdefault(plan.harmonizer, []).append(plan)
    rest = [plan for group in alike.values() for plan in group]
    size = _MOST_COLUMNS_TOGETHER
    groups: list[Group] = [(list(watched), waiting)] if waiting else []
    return groups + [(rest[start : start + size], []) for start in range(0, len(rest), size)]


def _by_groups(source: Columnar, groups: list[Group], known: Tallies) -> Tallies:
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
