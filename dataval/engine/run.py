"""One source against one schema."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Literal

from dataval.engine.columns import ColumnRun
from dataval.engine.findings import TABLE, Change, Finding, Subject
from dataval.engine.scan import Schedule, Tallies, scan
from dataval.engine.table_rules import KeyReader, RuleRun, not_supplied
from dataval.engine.tally import Failures
from dataval.names import distinct
from dataval.phrases import counted, listed
from dataval.readers.matching import match_names
from dataval.readers.returned import recognised
from dataval.readers.source import Source
from dataval.rules.base import Grade
from dataval.rules.table import RowCount, TableRule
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
    more_rules: tuple[TableRule, ...] = ()
    fail_fast: bool = False
    executor: Executor | None = None


class Run:
    def __init__(self, source: Source, schema: Schema, options: Options) -> None:
        source = recognised(source)
        self.source, self.schema = source, schema
        matches = match_names(schema.aliases, source.header)
        self.columns = {
            name: ColumnRun(
                name, column, matches[name], source, schema.read, options.convert, options.depth == "rules"
            )
            for name, column in schema.columns.items()
        }
        rules = (*schema.rules, *options.more_rules) if options.depth == "rules" else ()
        self.rules = [
            RuleRun(n, rule, self.columns, schema.read, options.read_keys) for n, rule in enumerate(rules)
        ]
        self.tallies: Tallies | None = None
        hopeless = options.fail_fast and any(f.severity == "error" for f in self._column_findings(None))
        if options.depth != "columns" and not hopeless:
            plans = [column.plan for column in self.columns.values() if column.plan]
            watches = [watch for column in self.columns.values() for watch in column.watches]
            watches += [rule.watch for rule in self.rules if rule.watch]
            schedule = Schedule(options.executor, self._must_fail if options.fail_fast else None)
            self.tallies = scan(source, plans, watches, options.known, schedule)
        self.rows = _rows(self.tallies)

        taken = {match.position for match in matches.values()} | source.unused
        positions = [position for position in range(len(source.header)) if position not in taken]
        names = distinct(map(source.label, positions), taken=schema.columns)
        self.extras = dict(zip(positions, names, strict=True))
        """The source's other columns, and their names in outputs."""
        self.findings = [f if f.is_final or self.is_complete else _provisional(f) for f in self._findings()]
        self.changes = list(self._changes())

    @property
    def is_complete(self) -> bool:
        return self.tallies is not None and not self.tallies.partial

    def checks_run(self) -> Iterator[tuple[str, str]]:
        """Each variable and check that was carried out, whether or not it found anything."""
        yield from ((TABLE, check) for check in ("Layout", "Encoding", "Header", "Row Shape", "Row Count"))
        for name, column in self.columns.items():
            checks = ["Existence", "Header"]
            if column.plan:
                checks += [
                    "Type",
                    "Cast",
                    "Ambiguous",
                    "Century",
                    *(rule.check for rule in column.column.rules),
                ]
            yield from ((name, check) for check in checks)
        for run in self.rules:
            if run.watch or isinstance(run.rule, RowCount):
                yield run.rule.title, run.rule.check_name

    def _must_fail(self, so_far: Tallies) -> bool:
        """Whether there is an error that no later row could take back."""
        findings = [
            *self._shape_findings(so_far),
            *self._column_findings(so_far),
            *self._rule_findings(so_far),
        ]
        return any(finding.is_final for finding in findings if finding.severity == "error")

    def _shape_findings(self, tallies: Tallies) -> list[Finding]:
        sentence = "with too few or too many cells for the header"
        misshapen = tallies.shape.misshapen if tallies.shape else Failures()
        return Subject().failing("Row Shape", misshapen, sentence, Grade(), _rows(tallies))

    def _column_findings(self, tallies: Tallies | None) -> Iterator[Finding]:
        for column in self.columns.values():
            yield from column.header_findings()
            if tallies:
                yield from column.cell_findings(tallies, _rows(tallies))

    def _rule_findings(self, tallies: Tallies) -> Iterator[Finding]:
        for rule in self.rules:
            yield from rule.findings(tallies, _rows(tallies))

    def _findings(self) -> Iterator[Finding]:
        table = Subject()
        for notice in self.source.notices:
            examples = listed(notice.examples, 3)
            finding = table.finding(notice.check, notice.text, examples=examples, severity=notice.severity)
            yield replace(finding, choices=notice.choices)
        if not self.is_complete:
            text = "Only names and types were checked, not values."
            if self.tallies:
                text = f"Stopped at the first errors, after {counted(self.rows, 'row')}. Counts are partial."
            yield table.finding("Not Checked", text, severity="warning")
        elif not self.rows and not self._counts_rows_itself:
            yield table.finding("Row Count", "The table has no data rows. Check the export that made it.")
        yield from self._shape_findings(self.tallies or Tallies())
        yield from self._column_findings(self.tallies)
        yield from self._rule_findings(self.tallies) if self.tallies else ()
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
        subjects: dict[int | None, Subject] = {None: Subject()}
        subjects |= {s.positions[0]: s for s in self._extra_subjects()}
        subjects |= {
            column.match.position: column.subject
            for column in self.columns.values()
            if column.subject.positions
        }
        for made in self.source.adjustments:
            yield subjects.get(made.position, Subject()).change(made.action, made.details, made.cells)
        for column in self.columns.values():
            yield from column.changes(self.tallies)
        fate = "dropped" if self.schema.extra_columns == "drop" else "kept as it is"
        for subject in self._extra_subjects():
            yield subject.change("Extra", f"not in the schema, {fate}")

    def _extra_subjects(self) -> Iterator[Subject]:
        return (
            Subject(name, self.source.label(position), (position,)) for position, name in self.extras.items()
        )


def _provisional(finding: Finding) -> Finding:
    description = f"{finding.description.removesuffix('.')}. The rows not read may settle this"
    rejects = finding.rejects and finding.check != "Ambiguous"
    return replace(finding, description=description, severity="warning", rejects=rejects)


def _rows(tallies: Tallies | None) -> int:
    return tallies.shape.rows if tallies and tallies.shape else 0
