"""Try an edit on the rules that distinct values cannot answer for: `unique`, and the table's rules."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from dataval.engine.execute import Options, check
from dataval.engine.findings import Finding
from dataval.engine.plan import RulePlan
from dataval.engine.result import Result
from dataval.errors import ReadError
from dataval.readers.batches import projected
from dataval.readers.source import InMemory
from dataval.rules.rowset import RowSet
from dataval.rules.table import TableRule
from dataval.schema.model import Column, ReadOptions


class Reruns:
    """Runs the engine again on an edited column, with the rules that use it and their other columns."""

    def __init__(self, result: Result, options: Options) -> None:
        self._result, self._options = result, replace(options, fail_fast=False, executor=None)
        self._types = result.schema.types
        self._rules: dict[str, list[RulePlan]] = defaultdict(list)
        for plan in result.plan.rules:
            for name in self._mentions(plan):
                self._rules[name].append(plan)
        self._held: tuple[list[int], InMemory] | None = None

    def _mentions(self, plan: RulePlan) -> Iterable[str]:
        return plan.rule.mentions(self._types) if isinstance(plan.rule, TableRule) else dict(plan.inputs)

    def is_needed(self, name: str) -> bool:
        return bool(self._rules[name])

    def rejected(self, name: str, column: Column, read: ReadOptions) -> pl.Series | None:
        """For each row, whether the edited column or a rule that uses it would reject it.

        None if the edit does harm: a rule would newly fail as a whole, or in a row whose cell passes now.
        """
        variables = {name, *(plan.subject.variable for plan in self._rules[name])}
        if not (rerun := self._rerun(name, column, read)):
            return None
        before, after = (
            [f for f in run.findings if f.variable in variables] for run in (self._result, rerun)
        )
        passed = ~self._rows(f for f in before if f.rejects and f.variable == name)
        for finding in after:
            earlier = [f for f in before if (f.variable, f.check) == (finding.variable, finding.check)]
            if finding.rows is None and finding.severity == "error" and not earlier:
                return None
            if (self._rows([finding]) & ~self._rows(earlier) & passed).any():
                return None
        return self._rows(finding for finding in after if finding.rejects)

    def _rerun(self, name: str, column: Column, read: ReadOptions) -> Result | None:
        result, plans = self._result, self._rules[name]
        used = [result.columns[other] for plan in plans for other in self._mentions(plan)]
        used = list(result.columns.values()) if any(other.computation for other in used) else used
        positions = {other.name: other.position for other in used if other.position is not None}
        # The candidates for one column come one after another, so one set of columns at a time is enough.
        if self._held is None or self._held[0] != (wanted := sorted(positions.values())):
            wanted = sorted(positions.values())
            batches = [projected(batch.raw, wanted) for batch in result.batches(wanted)]
            self._held = wanted, InMemory(result.source, batches)
        columns = {other.name: other.column for other in used} | {name: column}
        part = result.schema.model_copy(update={"columns": columns, "read": read, "rules": ()})
        part = part.among(self._types.neighbourhood)
        rules = tuple({p.key: p.rule for p in plans if isinstance(p.rule, TableRule)}.values())
        try:
            return check(self._held[1], part, replace(self._options, more_rules=rules), [result], positions)
        except ReadError:  # The edit also applies to a named table's keys, and a stream is read only once.
            return None

    def _rows(self, findings: Iterable[Finding]) -> pl.Series:
        rows = RowSet.union(finding.rows for finding in findings if finding.rows is not None)
        return rows.mask(0, self._result.rows)
