"""Check a set of tables as one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dataval.engine.execute import Asking, Options, check
from dataval.engine.findings import Change, Subject
from dataval.engine.orphans import with_orphans
from dataval.engine.references import Tables
from dataval.engine.result import Result
from dataval.errors import ReadError
from dataval.readers.notes import Adjustment
from dataval.readers.sets import NoTable
from dataval.readers.source import Absence, Source
from dataval.rules.accumulators import NotRun
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need
from dataval.schema.model import Schema
from dataval.schema.sets import needed_tables
from dataval.support.files import printable
from dataval.support.phrases import counted


@dataclass(frozen=True, eq=False)
class SetResult:
    name: str
    schema: Schema
    tables: dict[str, Result]
    """Every table of the schema, in its order. One that is not there has a result without rows."""
    options: Options
    """Under these, one of its tables can be checked again beside the others."""
    adjustments: Sequence[Adjustment] = ()

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.tables.values())

    @property
    def rows(self) -> int:
        return sum(result.rows for result in self.tables.values())

    @property
    def rejected_rows(self) -> int:
        return sum(result.rejected_rows for result in self.tables.values())

    @cached_property
    def changes(self) -> list[Change]:
        """How the tables were found. Each has its own changes too."""
        return [Change(made.action, Subject(), made.details) for made in self.adjustments]

    @property
    def headline(self) -> str:
        tables = counted(len(self.tables), "table")
        failed = sum(not result.passed for result in self.tables.values())
        return f"Failed: {failed} of {tables}" if failed else f"Passed: {tables}"

    @property
    def verdict(self) -> str:
        rows = counted(self.rows, "row", grouped=True)
        parts = [self.headline, f"{self.rejected_rows:,} of {rows} rejected" if self.rejected_rows else rows]
        warnings = sum(f.severity == "warning" for result in self.tables.values() for f in result.findings)
        return ", ".join([*parts, *[counted(warnings, "warning")] * bool(warnings)])


@dataclass(eq=False)
class _Siblings:
    """Gives each table's rules the others, harmonized by their own schemas."""

    sources: dict[str, Source]
    schema: Schema
    reader: Tables
    results: dict[str, Result] = field(default_factory=dict)

    def rows(self, need: Need, asking: Asking) -> OtherRows | NotRun:
        if (name := need.table) is None:
            return self.reader.rows(need, asking)
        source = self.sources[name]
        if (absence := source.origin.absence) and absence.fault:
            return NotRun(
                f"the table {name} is {'missing' if absence.check == 'Existence' else 'unreadable'}"
            )
        other = Asking(self.schema.tables[name], source, asking.options)
        try:
            return self.reader.harmonized(need, other, self.results.get(name))
        except ReadError:
            return NotRun(f"the table {name} is unreadable")


def check_set(
    name: str,
    sources: Mapping[str, Source],
    schema: Schema,
    options: Options,
    adjustments: Sequence[Adjustment] = (),
    earlier: Mapping[str, Sequence[Result]] | None = None,
) -> SetResult:
    """`sources` has every table.

    With the same `options.tables`, what `earlier` results hold is used again.
    """
    reader = options.tables if isinstance(options.tables, Tables) else Tables()
    siblings = _Siblings(dict(sources), schema, reader)
    options = replace(options, tables=siblings)
    needed = {table: needed_tables(own) for table, own in schema.tables.items()}
    for table in parents_first(needed):
        # Only a table that is read to its end can say which rows have lost their parents.
        is_parent = any(table in others for others in needed.values()) or _refers_to_itself(
            schema.tables[table]
        )
        own = replace(options, fail_fast=options.fail_fast and not is_parent)
        try:
            result = _checked(
                siblings.sources[table], schema.tables[table], own, (earlier or {}).get(table, ())
            )
        except ReadError as error:
            siblings.sources[table] = NoTable(schema.tables[table], Absence.unreadable(table, error))
            result = _checked(siblings.sources[table], schema.tables[table], own, ())
        siblings.results[table] = result
    results = with_orphans({table: siblings.results[table] for table in schema.tables})
    return SetResult(printable(name), schema, results, options, adjustments)


def _checked(source: Source, schema: Schema, options: Options, earlier: Sequence[Result]) -> Result:
    if source.origin.absence and options.depth == "rules":
        options = replace(options, depth="casts")
    return check(source, schema, options, earlier)


def _refers_to_itself(schema: Schema) -> bool:
    return any(need.table is None for rule in schema.rules for need in rule.needs(schema.types))


def parents_first(needed: Mapping[str, Sequence[str]]) -> list[str]:
    """As far as cycles allow. A table that has been checked is quicker to take keys from."""
    order: list[str] = []
    while waiting := [table for table in needed if table not in order]:
        ready = [table for table in waiting if set(needed[table]) <= {table, *order}]
        order += ready or waiting[:1]
    return order
