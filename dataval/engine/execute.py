"""Run a plan on a source. `check` is the way in, for the app, the command line and Python alike."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from dataval.engine.harmonizing.computed import Computation, Origins, WithComputed
from dataval.engine.judging import Judge
from dataval.engine.plan import Depth, KnownOfInputs, Plan, RulePlan, compile_plan
from dataval.engine.result import Result
from dataval.engine.scanning.passes import Schedule
from dataval.engine.scanning.scan import scan
from dataval.engine.scanning.tally import RuleJob, Tallies
from dataval.errors import DatavalError
from dataval.parsing import Evidence
from dataval.readers.batches import members_of
from dataval.readers.source import Searchable, Source
from dataval.rules.accumulators import Breach, NotRun
from dataval.rules.base import Context
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need
from dataval.rules.table import TableRule
from dataval.schema.model import Schema
from dataval.support.phrases import listed


@dataclass(frozen=True)
class Asking:
    """A table whose rule or formula needs another table, or other rows of its own."""

    schema: Schema
    source: Source
    options: "Options"
    positions: Mapping[str, int] | None = None

    def plan(self, only: Collection[str] | None = None, known: KnownOfInputs | None = None) -> Plan:
        options, columns = self.options, self.source.columns
        return compile_plan(
            self.schema,
            columns,
            options.depth,
            options.convert,
            options.more_rules,
            self.positions,
            only,
            known,
        )

    def rows(self, need: Need) -> OtherRows | NotRun:
        assert self.options.tables is not None
        return self.options.tables.rows(need, self)

    def bound_plan(self, only: Collection[str] | None = None) -> tuple[Plan, KnownOfInputs]:
        """With the other tables that its computed columns read."""
        plan = self.plan(only, known := KnownOfInputs(origins=_origins(self.source)))
        needs = [need for computation in plan.computations.values() for need in computation.formula.needs]
        if needs and plan.depth != "columns":
            plan = self.plan(only, known := replace(known, others={need: self.rows(need) for need in needs}))
        return plan, known


class OtherTables(Protocol):
    def rows(self, need: Need, asking: Asking) -> OtherRows | NotRun:
        """The same object for the same rows, so that an earlier verdict can stand."""


@dataclass(frozen=True)
class Options:
    depth: Depth = "rules"
    convert: bool = True
    tables: OtherTables | None = None
    more_rules: tuple[TableRule, ...] = ()
    fail_fast: bool = False
    executor: Executor | None = None


def check(
    source: Source,
    schema: Schema,
    options: Options | None = None,
    earlier: Sequence[Result] = (),
    positions: Mapping[str, int] | None = None,
    only: Collection[str] | None = None,
) -> Result:
    """Harmonize and judge a table.

    What `earlier` results of the same rows have counted is not counted again. `positions` and `only` are as
    for `compile_plan`.
    """
    if schema.tables:
        raise DatavalError(
            f"This needs the schema of one table, and that is a set: {listed(list(schema.tables))}."
        )
    options = options or Options()
    if options.tables is None:
        from dataval.engine.references import Tables  # It checks other tables, with this function.

        options = replace(options, tables=Tables())
    version = source.corrections.rows_version
    earlier = [r for r in earlier if r.is_complete and r.source.corrections.rows_version == version]
    asking = Asking(schema, source, options, positions)
    (plan, known), compiled = asking.bound_plan(only), partial(asking.plan, only)
    if plan.computations and plan.depth != "columns":
        plan = compiled(known := replace(known, evidence=_first_evidence(plan, source, earlier)))
    while True:
        result = execute(
            plan, replace(asking, options=options), Tallies.joined([r.tallies for r in earlier if r.tallies])
        )
        if not plan.computations or not result.tallies:
            return result
        # Columns were computed from their inputs as these seemed to be written. The run has shown how they
        # are.
        settled = compiled(known := replace(known, evidence=_evidence_in(result)))
        if settled.computations == plan.computations:
            return result
        plan, options, earlier = (
            settled,
            replace(options, fail_fast=False),
            [*earlier, *[result] * result.is_complete],
        )


def _origins(source: Source) -> Origins:
    origin = source.origin
    files = tuple(member.file_name for member in origin.members) or (
        origin.short_name if origin.files else None,
    )
    sheets = tuple(member.layout.sheet for member in origin.members) or (source.notes.layout.sheet,)
    return () if origin.is_resubmitted else (("_file", files), ("_sheet", sheets))


def _evidence_in(result: Result) -> dict[str, Evidence]:
    return {name: column.tally.evidence for name, column in result.columns.items() if column.tally}


def _first_evidence(plan: Plan, source: Source, earlier: Sequence[Result]) -> dict[str, Evidence]:
    """A guess at how the computed columns' inputs are written, so that one run is likely to do."""
    if earlier:
        return _evidence_in(earlier[-1])
    names = {name for computation in plan.computations.values() for name in computation.formula.columns}
    inputs = [column for name in names if (column := plan.columns[name]).is_read and not column.computation]
    first = source.first_rows([position for column in inputs for position in column.subject.positions])
    return {
        column.name: Evidence.of_cells(
            column.plan.harmonizer.settled_on(first[column.plan.slot], None, members_of(first))[1]["evidence"]
        )
        for column in inputs
        if column.plan and first is not None
    }


def execute(plan: Plan, asking: Asking, known: Tallies) -> Result:
    source, options = asking.source, asking.options
    jobs, caveats = _bound(plan, asking)

    def must_fail(tallies: Tallies | None) -> bool:
        """Whether there is an error that no later row could take back."""
        return any(
            f.is_final and f.severity == "error"
            for f in Judge(plan, tallies, caveats, source.origin).about_rows()
        )

    tallies = None
    if plan.depth != "columns" and not (options.fail_fast and must_fail(None)):
        schedule = Schedule(options.executor, must_fail if options.fail_fast else None)
        if plan.computations and isinstance(source, Searchable) and schedule == Schedule():
            # Its own columns can be searched, which is far quicker than reading them beside the others.
            own = [column for column in plan.column_plans if not isinstance(column.version, Computation)]
            own_jobs = [
                job for job in jobs if not any(isinstance(p.version, Computation) for p in job.inputs)
            ]
            known = Tallies.joined([known, scan(source, own, own_jobs, known, schedule)])
        reader = WithComputed(source, plan.computations) if plan.computations else source
        tallies = scan(reader, plan.column_plans, jobs, known, schedule)
    return Result(plan, source, tallies, Judge(plan, tallies, caveats, source.origin))


def _bound(plan: Plan, asking: Asking) -> tuple[list[RuleJob], dict[RulePlan, NotRun | Breach]]:
    """A job for each rule that can be run, and what is wrong with the tables that the rules refer to."""
    jobs, types = [], plan.schema.types
    caveats: dict[RulePlan, NotRun | Breach] = {}
    for rule_plan in (rule_plan for rule_plan in plan.rules if not rule_plan.unreadable):
        rule = rule_plan.rule
        found = {
            need: asking.rows(need) for need in (rule.needs(types) if isinstance(rule, TableRule) else ())
        }
        others = {need: other for need, other in found.items() if isinstance(other, OtherRows)}
        lacking = next((other for other in found.values() if isinstance(other, NotRun)), None)
        if caveat := lacking or next((other.caveat for other in others.values() if other.caveat), None):
            caveats[rule_plan] = caveat
        if not lacking:
            jobs.append(
                RuleJob(rule_plan, tuple(others.items()), partial(rule.start, Context(types, others)))
            )
    return jobs, caveats
