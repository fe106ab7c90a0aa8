"""One reading of a source: screen each batch, examine its suspects, and feed the rules' accumulators."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import polars as pl

from dataval.engine.plan import ColumnPlan, like_with_like
from dataval.engine.scanning.examiner import Examiner
from dataval.engine.scanning.remote import screened_elsewhere
from dataval.engine.scanning.screen import Screen, Screened
from dataval.engine.scanning.tally import RuleJob, TableTally, Tallies
from dataval.parsing import Evidence
from dataval.readers.batches import no_text
from dataval.readers.source import Partitioned, Source
from dataval.rules.accumulators import NotRun, TypedRows, Verdict
from dataval.support.phrases import first_line
from dataval.support.progress import advance


@dataclass(frozen=True)
class Schedule:
    executor: Executor | None = None
    stop_when: Callable[[Tallies], bool] | None = None
    """Asked after each batch, with the tallies so far."""


class Pass:
    """One reading of the source.

    It drops the tallies that new `evidence` overturns, and `scan` reads those again.
    """

    def __init__(
        self,
        source: Source,
        plans: list[ColumnPlan],
        jobs: list[RuleJob],
        evidence: dict[ColumnPlan, Evidence],
    ) -> None:
        self._source, self._plans, self._evidence = source, plans, evidence
        self._accumulators = {job: job.start() for job in jobs}
        self._not_run: dict[RuleJob, NotRun] = {}
        self._inputs = list(dict.fromkeys(plan for job in jobs for plan in job.inputs))
        self._table = TableTally(source.notes)
        self._settled = {plan: self._with_evidence(plan) for plan in (*plans, *self._inputs)}
        groups = like_with_like(self._settled[plan] for plan in plans)
        whole = [plan.position for plan in self._inputs if plan.position is not None]
        self._screen = Screen(groups, whole if jobs else None)
        self._examiner = Examiner(groups)

    def run(self, schedule: Schedule) -> Tallies:
        source = self._source
        if schedule.executor and isinstance(source, Partitioned) and source.partitions():
            screening = screened_elsewhere(source, self._screen, schedule.executor)
        else:
            screening = self._screen.over(source, reads_ahead=not schedule.stop_when)
        for part in screening:
            if not isinstance(part, Screened):
                self._table.notes = part
                continue
            self._add(part)
            advance(self._table.rows)
            if schedule.stop_when:
                so_far = self._standing(partial=True)
                if len(so_far.columns) < len(self._plans) or schedule.stop_when(so_far):
                    return so_far
        return self._standing(partial=False)

    def _with_evidence(self, plan: ColumnPlan) -> ColumnPlan:
        return plan.with_evidence(self._evidence[plan]) if plan in self._evidence else plan

    def _add(self, screened: Screened) -> None:
        start = self._table.rows
        self._table.rows += screened.rows
        self._table.excluded += screened.excluded
        if screened.misshapen:
            self._table.misshapen.add(screened.misshapen[0] + start, screened.misshapen[1])
        self._examiner.add(screened, start)
        indices = screened.indices + start
        raw = {plan: plan.cells_in(screened.whole_columns, len(indices)) for plan in self._inputs}
        members = None if screened.members is None else screened.members.gather(screened.indices)
        typed = {plan: self._settled[plan].harmonizer.values(cells, members) for plan, cells in raw.items()}
        for job, accumulator in self._accumulators.items():
            inputs = dict(job.plan.inputs)
            if job in self._not_run:
                continue
            nothing = pl.repeat(False, len(indices), eager=True)
            shown = [raw[inputs[name]] for name in job.plan.subject.columns] or [no_text(len(indices))]
            rows = TypedRows(
                indices,
                pl.DataFrame({name: typed[plan]["value"] for name, plan in inputs.items()} or {"": nothing}),
                pl.DataFrame({str(n): cells for n, cells in enumerate(shown)}),
                reduce(or_, (typed[plan]["failed"] for plan in inputs.values()), nothing),
                reduce(and_, (typed[plan]["was_fast"] for plan in inputs.values()), ~nothing),
            )
            try:
                accumulator.add(rows)
            except pl.exceptions.PolarsError as error:
                self._not_run[job] = _incalculable(error)

    def _standing(self, partial: bool) -> Tallies:
        wanted = [job for job, a in self._accumulators.items() if not (partial and a.needs_every_row)]
        with ThreadPoolExecutor(1, "dataval-rules") as pool:  # Sorting keys leaves a core to the examiner.
            verdicts = {job: pool.submit(self._verdict, job) for job in wanted}
            tallies = self._examiner.tallies()
        for plan in self._plans:
            self._evidence[plan] |= tallies[self._settled[plan]].evidence
            tallies[self._settled[plan]].evidence = self._evidence[plan]
            tallies[self._settled[plan]].computed = self._table.notes.computed_cells.get(
                plan.position or 0, 0
            )
        stands = {plan for plan, settled in self._settled.items() if self._with_evidence(plan) == settled}
        standing = {job: done.result() for job, done in verdicts.items() if stands.issuperset(job.inputs)}
        columns = {plan: tallies[self._settled[plan]] for plan in self._plans if plan in stands}
        return Tallies(self._table, columns, standing, partial)

    def _verdict(self, job: RuleJob) -> Verdict:
        try:
            return self._not_run.get(job) or self._accumulators[job].result(
                self._table.rows - self._table.excluded
            )
        except pl.exceptions.PolarsError as error:
            return _incalculable(error)


def _incalculable(error: Exception) -> NotRun:
    return NotRun(f"it could not be calculated ({first_line(error)})")
