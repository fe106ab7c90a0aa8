"""One rule over several columns in one run: what it needs to watch, and its findings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from dataval.engine.columns import ColumnRun
from dataval.engine.findings import Finding, Subject
from dataval.engine.scan import Tallies
from dataval.engine.table_watchers import KeyDuplicates, Lookup, RowJudge, RuleInput, Total
from dataval.engine.trimming import with_composed_literals
from dataval.engine.watchers import Watch, Watcher
from dataval.phrases import listed
from dataval.rules.base import Grade
from dataval.rules.table import Aggregate, Reference, RowCount, RowRule, TableRule, UniqueKey
from dataval.schema.model import Column, ReadOptions


@dataclass(frozen=True)
class Keys:
    """The keys of a table that a rule refers to, or why there are none."""

    values: pl.DataFrame | None = field(compare=False)
    origin: object = None
    """Equal for equal keys, so that an earlier result can stand."""
    problem: str | None = None


KeyReader = Callable[[Reference, Sequence[Column], ReadOptions], Keys]
"""Reads a rule's keys as the referring columns, and the referring schema's `read`, say values are written."""


def not_supplied(rule: Reference, *_: object) -> Keys:
    name = rule.references.table
    how = f"Supply it with --table {name}=FILE, with tables= in Python, or on the app's Data page"
    return Keys(None, problem=f"Not run: the table {name} was not supplied. {how}")


class RuleRun:
    def __init__(
        self,
        index: int,
        rule: TableRule,
        columns: Mapping[str, ColumnRun],
        read: ReadOptions,
        read_keys: KeyReader,
    ) -> None:
        self._index = index
        self._types = {name: run.column.type for name, run in columns.items()}
        self._columns = {name: columns[name] for name in rule.columns(self._types)}
        composes = any(run.composes_text for run in self._columns.values())
        self.rule = rule = with_composed_literals(rule) if composes else rule
        self._plans = {name: run.plan for name, run in self._columns.items() if run.plan}
        self._absent = {name: run for name, run in self._columns.items() if run.is_absent}
        self._unreadable = [name for name in self._columns if name not in self._plans | self._absent]
        self._grade = Grade().under(rule)
        self._shown = [self._plans[name] for name in self._judged_columns if name in self._plans]
        self._subject = Subject(rule.title, positions=tuple(plan.position for plan in self._shown))

        self._keys = Keys(None)
        if isinstance(rule, Reference) and rule.references.table and not self._unreadable:
            referring = [columns[name].as_applied for name in rule.references.columns]
            self._keys = read_keys(rule, referring, read)
        self.watch: Watch | None = None
        if self._columns and not self._unreadable and not self._lacks_keys:
            absent = tuple((name, run.column) for name, run in self._absent.items())
            self.watch = Watch(tuple(self._plans.values()), (rule, self._keys, absent), self._watcher)

    @property
    def _judged_columns(self) -> Sequence[str]:
        """The columns whose cells fail, without those that only choose the rows or hold the keys."""
        if isinstance(self.rule, Reference):
            return self.rule.references.columns
        return list(dict.fromkeys(self.rule.unique if isinstance(self.rule, UniqueKey) else self._columns))

    @property
    def _lacks_keys(self) -> bool:
        return self._keys.values is None and self._keys.problem is not None

    def findings(self, tallies: Tallies, rows: int) -> Iterator[Finding]:
        rule = self.rule
        if self._unreadable:
            # Only a warning, because each of these columns has an error that rejects every row.
            text = f"Not run: it needs {listed(self._unreadable)}, which could not be read"
            yield self._whole(text, Grade("warning"))
        if self._keys.problem:
            grade = Grade("error" if self._lacks_keys else "warning")
            yield self._whole(self._keys.problem, grade, rejects=self._lacks_keys)
        result = tallies.watched.get(self.watch) if self.watch else None
        if isinstance(result, str):
            yield self._whole(f"Not run: it could not be calculated ({result})", Grade(), rejects=True)
        elif isinstance(rule, RowCount | Aggregate) and not tallies.partial:
            breach = rule.breach(rows) if isinstance(rule, RowCount) else result and rule.breach(*result)
            yield from [self._whole(breach, self._grade)] if breach else []
        elif result and isinstance(rule, RowRule | UniqueKey | Reference):
            yield from self._subject.failing(
                rule.check_name, result, rule.sentence(), self._grade, rows, key=self._index
            )

    def _watcher(self) -> Watcher:
        present = {name: plan.cells for name, plan in self._plans.items()}
        absent = {name: run.stand_in for name, run in self._absent.items()}
        return RuleInput(self._judge(), present, absent, [plan.cells for plan in self._shown])

    def _judge(self) -> Watcher:
        rule, types = self.rule, self._types
        if isinstance(rule, RowRule):
            return RowJudge(lambda values: rule.fails(values, types))
        if isinstance(rule, UniqueKey):
            return KeyDuplicates(self._judged_columns, lambda values: rule.chosen(values, types))
        if isinstance(rule, Reference):
            keys = self._keys.values
            return Lookup(rule.references.columns, rule.references.key if keys is None else keys)
        if isinstance(rule, Aggregate):
            return Total()
        raise NotImplementedError(f"No watcher carries out a {type(rule).__name__}.")

    def _whole(self, text: str, grade: Grade, rejects: bool = False) -> Finding:
        description = f"{text.removesuffix('.')}. {grade.message or ''}".strip()
        return self._subject.finding(
            self.rule.check_name, description, severity=grade.severity, rejects=rejects, key=self._index
        )
