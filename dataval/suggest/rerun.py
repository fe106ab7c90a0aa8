"""Try an edit on the rules that distinct values cannot answer for: `unique`, and the table's rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from dataval.engine.findings import Finding
from dataval.engine.rowset import RowSet
from dataval.engine.run import Options, Run
from dataval.errors import ReadError
from dataval.readers.source import MISSHAPEN, ROW, Source, Wrapped, cell_column
from dataval.report.summary import Summary
from dataval.rules.table import TableRule
from dataval.schema.model import Column, ReadOptions


class Reruns:
    """Runs the engine again on an edited column, with the rules that use it and their other columns."""

    def __init__(self, summary: Summary, options: Options) -> None:
        self._run = run = summary.run
        self._options = replace(options, known=run.tallies or options.known, fail_fast=False, executor=None)
        self._rules: dict[str, list[TableRule]] = defaultdict(list)
        types = run.schema.types
        for rule_run in run.rules:
            for name in rule_run.rule.columns(types):
                self._rules[name].append(rule_run.rule)
        self._excerpt: _Excerpt | None = None

    def is_needed(self, name: str) -> bool:
        return bool(self._run.columns[name].watches or self._rules[name])

    def rejected(self, name: str, column: Column, read: ReadOptions) -> pl.Series | None:
        """For each row, whether the edited column or a rule that uses it would reject it.

        None if the edit does harm: a rule would newly fail as a whole, or in a row whose cell passes now.
        """
        rules = self._rules[name]
        variables = {name, *(rule.title for rule in rules)}
        if not (rerun := self._rerun(name, column, read)):
            return None
        before, after = ([f for f in run.findings if f.variable in variables] for run in (self._run, rerun))
        passed = ~self._rows(f for f in before if f.rejects and f.variable == name)
        for finding in after:
            earlier = [f for f in before if (f.variable, f.check) == (finding.variable, finding.check)]
            if finding.rows is None and finding.severity == "error" and not earlier:
                return None
            if (self._rows([finding]) & ~self._rows(earlier) & passed).any():
                return None
        return self._rows(finding for finding in after if finding.rejects)

    def _rerun(self, name: str, column: Column, read: ReadOptions) -> Run | None:
        schema, rules = self._run.schema, tuple(self._rules[name])
        types = schema.types if rules else {}
        columns = {used: schema.columns[used] for rule in rules for used in rule.columns(types)}
        columns[name] = column
        names = {position: used for used in columns for position in self._run.columns[used].subject.positions}
        # The ideas for one column come one after another, so one excerpt at a time is enough.
        if self._excerpt is None or self._excerpt.names != names:
            self._excerpt = _Excerpt(self._run.source, names)
        part = schema.model_copy(update={"columns": columns, "read": read, "rules": ()})
        try:
            return Run(self._excerpt, part, replace(self._options, more_rules=rules))
        except ReadError:  # The edit also applies to a named table's keys, and a stream is read only once.
            return None

    def _rows(self, findings: Iterable[Finding]) -> pl.Series:
        rows = RowSet.union(finding.rows for finding in findings if finding.rows is not None)
        return rows.mask(0, self._run.rows)


class _Excerpt(Wrapped):
    """A few columns of a source, held in memory under their schema names, at their own positions."""

    def __init__(self, source: Source, names: Mapping[int, str]) -> None:
        super().__init__(source)
        self.names = names
        self.header = [names.get(position, "") for position in range(len(source.header))]
        self.unused = frozenset(range(len(source.header))) - names.keys()
        kept = [*map(cell_column, names), ROW, MISSHAPEN]
        self._batches = [batch[kept] for batch in source.batches(sorted(names))]

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return iter(self._batches)
