"""One rule over several columns in one run: what it needs to watch, and its findings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from dataval.engine.columns import ColumnRun
from dataval.engine.findings import Finding, Subject
from dataval.engine.scan import Tallies
from dataval.engine.table_watchers import Lookup, RowJudge, Total
from dataval.engine.watchers import Duplicates, Watch, Watcher
from dataval.parsing import ColumnType
from dataval.phrases import listed
from dataval.rules.base import Grade
from dataval.rules.table import Aggregate, Reference, RowCount, RowRule, TableRule, UniqueKey


@dataclass(frozen=True)
class Keys:
    """The keys of a table that a rule refers to, or why there are none."""

    values: pl.DataFrame | None = field(compare=False)
    origin: object = None
    """Equal for equal keys, so that an earlier result can stand."""
    problem: str | None = None


KeyReader = Callable[[Reference, list[ColumnType | None]], Keys]


def not_supplied(rule: Reference, types: list[ColumnType | None]) -> Keys:
    name = rule.references.table
    how = f"Supply it with --table {name}=FILE, with tables= in Python, or on the app's Data page"
    return Keys(None, problem=f"Not run: the table {name} was not supplied. {how}")


class RuleRun:
    def __init__(
        self, index: int, rule: TableRule, columns: Mapping[str, ColumnRun], read_keys: KeyReader
    ) -> None:
        self.rule, self._index = rule, index
        self._types = {name: run.column.type for name, run in columns.items()}
        self._columns = {name: columns[name] for name in rule.columns(self._types)}
        self._plans = {name: run.plan for name, run in self._columns.items() if run.plan}
        self._grade = Grade().under(rule)
        shown = rule.references.columns if isinstance(rule, Reference) else self._plans
        positions = tuple(self._plans[name].position for name in shown if name in self._plans)
        self._subject = Subject(rule.title, positions=positions)

        self._keys = Keys(None)
        if isinstance(rule, Reference) and rule.references.table and self._has_columns:
            self._keys = read_keys(rule, [self._types[name] for name in rule.references.columns])
        self.watch: Watch | None = None
        if self._plans and self._has_columns and not self._lacks_keys:
            self.watch = Watch(tuple(self._plans.values()), (rule, self._keys), self._watcher)

    @property
    def _has_columns(self) -> bool:
        return len(self._plans) == len(self._columns)

    @property
    def _lacks_keys(self) -> bool:
        return self._keys.values is None and self._keys.problem is not None

    def findings(self, tallies: Tallies, rows: int) -> Iterator[Finding]:
        rule = self.rule
        if not self._has_columns:
            yield self._not_run()
        if self._keys.problem:
            grade = Grade("error" if self._lacks_keys else "warning")
            yield self._whole(self._keys.problem, grade, rejects=self._lacks_keys)
        result = tallies.watched.get(self.watch) if self.watch else None
        if isinstance(rule, RowCount | Aggregate) and not tallies.partial:
            breach = rule.breach(rows) if isinstance(rule, RowCount) else result and rule.breach(*result)
            yield from [self._whole(breach, self._grade)] if breach else []
        elif isinstance(result, str):
            yield self._whole(f"Not run: it could not be calculated ({result})", Grade(), rejects=True)
        elif result and isinstance(rule, RowRule | UniqueKey | Reference):
            yield from self._subject.failing(
                rule.check_name, result, rule.sentence(), self._grade, rows, key=self._index
            )

    def _watcher(self) -> Watcher:
        rule = self.rule
        if isinstance(rule, RowRule):
            names = {name: plan.cells for name, plan in self._plans.items()}
            return RowJudge(
                lambda rows: rule.fails({name: rows[cells] for name, cells in names.items()}, self._types)
            )
        if isinstance(rule, Reference):
            target, keys = rule.references, self._keys.values
            columns = [self._plans[name].cells for name in target.columns]
            return Lookup(columns, [self._plans[name].cells for name in target.key] if keys is None else keys)
        return Total() if isinstance(rule, Aggregate) else Duplicates()

    def _not_run(self) -> Finding:
        """Only a warning: a column that had to be there has an error of its own."""
        absent = [name for name in self._columns if name not in self._plans]
        return self._whole(f"Not run: it needs {listed(absent)}, which could not be read", Grade("warning"))

    def _whole(self, text: str, grade: Grade, rejects: bool = False) -> Finding:
        description = f"{text.removesuffix('.')}. {grade.message or ''}".strip()
        return self._subject.finding(
            self.rule.check_name, description, severity=grade.severity, rejects=rejects, key=self._index
        )
