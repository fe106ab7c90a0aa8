"""One source against one schema."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from dataval.engine.columns import ColumnRun
from dataval.engine.findings import Change, Finding, Subject
from dataval.engine.headers import match_headers
from dataval.engine.scan import Tallies, scan
from dataval.engine.table_rules import KeyReader, RuleRun, not_supplied
from dataval.names import distinct
from dataval.phrases import listed
from dataval.readers.source import Source
from dataval.rules.base import Grade
from dataval.rules.table import RowCount
from dataval.schema.model import Schema

Depth = Literal["columns", "casts", "rules"]
"""How far a run goes: names and types only, also the casts, or everything."""


@dataclass(frozen=True)
class Options:
    depth: Depth = "rules"
    convert: bool = True
    known: Tallies = field(default_factory=Tallies)
    """The tallies of an earlier run on the same source."""
    read_keys: KeyReader = not_supplied


class Run:
    def __init__(self, source: Source, schema: Schema, options: Options) -> None:
        self.source, self.schema = source, schema
        matches = match_headers(schema, source.header)
        self.columns = {
            name: ColumnRun(
                name, column, matches[name], source, schema.read, options.convert, options.depth == "rules"
            )
            for name, column in schema.columns.items()
        }
        rules = schema.rules if options.depth == "rules" else ()
        self.rules = [RuleRun(n, rule, self.columns, options.read_keys) for n, rule in enumerate(rules)]
        self.tallies: Tallies | None = None
        if options.depth != "columns":
            plans = [column.plan for column in self.columns.values() if column.plan]
            watches = [watch for column in self.columns.values() for watch in column.watches]
            watches += [rule.watch for rule in self.rules if rule.watch]
            self.tallies = scan(source, plans, watches, options.known)
        self.rows = self.tallies.shape.rows if self.tallies and self.tallies.shape else 0

        taken = {match.position for match in matches.values()} | source.unused
        positions = [position for position in range(len(source.header)) if position not in taken]
        names = distinct(map(source.label, positions), taken=schema.columns)
        self.extras = dict(zip(positions, names, strict=True))
        """The source's other columns, and their names in outputs."""
        self.findings = list(self._findings())
        self.changes = list(self._changes())

    def _findings(self) -> Iterator[Finding]:
        table = Subject()
        for notice in self.source.notices:
            yield table.finding(
                "Layout", notice.text, examples=listed(notice.examples, 3), severity=notice.severity
            )
        if self.tallies is None or self.tallies.shape is None:
            text = "Only names and types were checked, not values."
            yield table.finding("Not Checked", text, severity="warning")
        else:
            sentence = "with too few or too many cells for the header"
            yield from table.failing("Row Shape", self.tallies.shape.misshapen, sentence, Grade(), self.rows)
            if not self.rows and not self._counts_rows_itself:
                yield table.finding("Row Count", "The table has no data rows. Check the export that made it.")
        for column in self.columns.values():
            yield from column.header_findings()
            if self.tallies:
                yield from column.cell_findings(self.tallies, self.rows)
        for rule in self.rules:
            yield from rule.findings(self.tallies or Tallies(), self.rows)
        if self.schema.extra_columns in ("warn", "error"):
            for subject in self._extra_subjects():
                yield subject.finding(
                    "Extra Column",
                    "The schema does not name this column. Remove it, or add it to the schema.",
                    severity="error" if self.schema.extra_columns == "error" else "warning",
                )

    @property
    def _counts_rows_itself(self) -> bool:
        """Whether a `rows` rule allows an empty table, or else makes it an error."""
        counts = [run.rule for run in self.rules if isinstance(run.rule, RowCount)]
        allowed = any(isinstance(rule, RowCount) and rule.rows[0] == 0 for rule in self.schema.rules)
        return allowed or any(rule.rows[0] and rule.severity != "warning" for rule in counts)

    def _changes(self) -> Iterator[Change]:
        yield Subject().change("Read", str(self.source.layout))
        for column in self.columns.values():
            yield from column.changes(self.tallies)
        fate = "dropped" if self.schema.extra_columns == "drop" else "kept as it is"
        for subject in self._extra_subjects():
            yield subject.change("Extra", f"not in the schema, {fate}")

    def _extra_subjects(self) -> Iterator[Subject]:
        return (
            Subject(name, self.source.label(position), (position,)) for position, name in self.extras.items()
        )
