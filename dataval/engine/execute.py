"""Run a plan on a source. `check` is the way in, for the app, the command line and Python alike."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import polars as pl

from dataval.engine.harmonizing.computed import Computation, Origins, WithComputed
from dataval.engine.judging import Judge
from dataval.engine.plan import Depth, KnownOfInputs, Plan, RulePlan, compile_plan
from dataval.engine.result import Result
from dataval.engine.scanning.passes import Schedule
from dataval.engine.scanning.scan import scan
from dataval.engine.scanning.tally import RuleJob, Tallies
from dataval.parsing import Evidence
from dataval.readers.batches import members_of
from dataval.readers.source import Searchable, Source
from dataval.rules.accumulators import Breach, NotRun
from dataval.rules.base import Context
from dataval.rules.table import TableRule, Target
from dataval.schema.model import Schema


@dataclass(frozen=True, eq=False)
class Keys:
    """The keys of a table that a rule refers to."""

    values: pl.DataFrame
    caveat: Breach | None = None
    """What is wrong with that table, though it can be used."""


class OtherTables(Protocol):
    def keys(self, target: Target, plan: Plan) -> Keys | NotRun:
        """Read as the columns that refer to them are. The same object for the same keys."""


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
) -> Result:
    """Harmonize and judge a table.

    What `earlier` results of the same rows have counted is not counted again.
    """
    options = options or Options()
    version = source.corrections.rows_version
    earlier = [r for r in earlier if r.is_complete and r.source.corrections.rows_version == version]
    compiled = partial(
        compile_plan, schema, source.columns, options.depth, options.convert, options.more_rules, positions
    )
    known = KnownOfInputs(origins=_origins(source))
    plan = compiled(known)
    if plan.computations and plan.depth != "columns":
        plan = compiled(known := replace(known, evidence=_first_evidence(plan, source, earlier)))
    while True:
        result = execute(plan, source, options, Tallies.joined([r.tallies for r in earlier if r.tallies]))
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


def execute(plan: Plan, source: Source, options: Options, known: Tallies) -> Result:
    jobs, caveats = _bound(plan, options.tables)

    def must_fail(tallies: Tallies | None) -> bool:
        """Whether there is an error that no later row could take back."""
        return any(
            f.is_final and f.severity == "error"
            for f in Judge(plan, tallies, caveats, source.origin.members).about_rows()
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
    return Result(plan, source, tallies, Judge(plan, tallies, caveats, source.origin.members))


def _bound(plan: Plan, tables: OtherTables | None) -> tuple[list[RuleJob], dict[RulePlan, NotRun | Breach]]:
    """A job for each rule that can be run, and what is wrong with the tables that the rules refer to."""
    jobs, types = [], plan.schema.types
    caveats: dict[RulePlan, NotRun | Breach] = {}
    for rule_plan in (rule_plan for rule_plan in plan.rules if not rule_plan.unreadable):
        rule, keys = rule_plan.rule, None
        if isinstance(rule, TableRule) and (target := rule.other_table):
            keys = tables.keys(target, plan) if tables else not_supplied(str(target.table))
        if caveat := keys.caveat if isinstance(keys, Keys) else keys:
            caveats[rule_plan] = caveat
        if not isinstance(keys, NotRun):
            context = Context(types, keys.values if keys else None)
            jobs.append(RuleJob(rule_plan, keys, partial(rule.accumulator, context)))
    return jobs, caveats


def not_supplied(name: str) -> NotRun:
    how = f"Supply it with --table {name}=FILE, with tables= in Python, or on the app's Data page"
    return NotRun(f"the table {name} was not supplied. {how}")
