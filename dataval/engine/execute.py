"""Run a plan on a source. `check` is the way in, for the app, the command line and Python alike."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import polars as pl

from dataval.engine.judging import Judge
from dataval.engine.plan import Depth, Plan, RulePlan, compile_plan
from dataval.engine.result import Result
from dataval.engine.scanning.passes import Schedule
from dataval.engine.scanning.scan import scan
from dataval.engine.scanning.tally import RuleJob, Tallies
from dataval.readers.source import Source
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
    plan = compile_plan(schema, source.columns, options.depth, options.convert, options.more_rules, positions)
    alike = (
        r
        for r in earlier
        if r.is_complete and r.source.corrections.rows_version == source.corrections.rows_version
    )
    return execute(
        plan, source, options, Tallies.joined([result.tallies for result in alike if result.tallies])
    )


def execute(plan: Plan, source: Source, options: Options, known: Tallies) -> Result:
    jobs, caveats = _bound(plan, options.tables)

    def must_fail(tallies: Tallies | None) -> bool:
        """Whether there is an error that no later row could take back."""
        return any(f.is_final and f.severity == "error" for f in Judge(plan, tallies, caveats).about_rows())

    tallies = None
    if plan.depth != "columns" and not (options.fail_fast and must_fail(None)):
        schedule = Schedule(options.executor, must_fail if options.fail_fast else None)
        tallies = scan(source, plan.column_plans, jobs, known, schedule)
    return Result(plan, source, tallies, Judge(plan, tallies, caveats))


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
