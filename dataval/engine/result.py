"""The outcome of a run: all that pages, commands and writers see of it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from dataval.engine.changes import changes_of
from dataval.engine.findings import CHECK_NAMES, TABLE, Change, Code, Finding, Subject
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.judging import Judge
from dataval.engine.plan import Plan, PlannedColumn, RulePlan, plan_of_empty_cells
from dataval.engine.scanning.tally import ColumnTally, Tallies
from dataval.engine.stream import JudgedBatch, judged_batches
from dataval.errors import DatavalError
from dataval.readers.corrected.lines import KEYS, as_lines
from dataval.readers.source import Source, label
from dataval.rules.failures import Failures
from dataval.rules.rowset import RowSet
from dataval.support.files import printable
from dataval.support.names import distinct
from dataval.support.phrases import counted


@dataclass(frozen=True)
class ColumnResult(PlannedColumn):
    """One of the schema's columns after a run."""

    tally: ColumnTally | None = None
    """None if its cells were not read."""

    @cached_property
    def harmonizer(self) -> Harmonizer | None:
        """With its conventions settled. None if its cells are of a type that cannot be read."""
        plan = self.plan or (plan_of_empty_cells(self.column.type) if self.position is None else None)
        if plan is None:
            return None
        return plan.harmonizer.with_evidence(self.tally.evidence) if self.tally else plan.harmonizer

    @cached_property
    def is_plain_text(self) -> bool:
        """Whether it is text in which the check found nothing to clean up."""
        if not (self.harmonizer and self.tally) or any(self.tally.steps) or self.tally.cast.count:
            return False
        return self.harmonizer.raw == pl.String == self.harmonizer.dtype


class Result:
    """Findings, changes and counts. It keeps no rows: `batches` reads them from the source again."""

    def __init__(self, plan: Plan, source: Source, tallies: Tallies | None, judge: Judge) -> None:
        self.plan, self.source, self.tallies, self._judge = plan, source, tallies, judge
        self.schema, self.name = plan.schema, printable(source.origin.name)
        self.notes = tallies.table.notes if tallies and tallies.table else source.notes
        self.rows = tallies.rows if tallies else 0
        self.is_complete = tallies is not None and not tallies.partial
        taken = {column.position for column in plan.columns.values()} | self.notes.unused
        positions = [position for position in range(len(plan.header)) if position not in taken]
        self.extras = dict(zip(positions, distinct(map(self.label, positions), plan.columns), strict=True))
        """The source's other columns by position, with their names in outputs."""
        self._extra_subjects = [Subject(name, self.label(p), (p,)) for p, name in self.extras.items()]
        self.findings = judge.findings(self.notes, self._extra_subjects, source.corrections.misfits)
        self.passed = all(finding.severity != "error" for finding in self.findings)
        self.blockers = [finding for finding in self.findings if finding.rejects and finding.rows is None]
        """The findings that reject every row."""
        self.rejecting = [
            finding for finding in self.findings if finding.rejects and finding.rows is not None
        ]
        failing = (finding.rows for finding in self.rejecting if finding.rows is not None)
        self.rejected = RowSet.union([source.corrections.excluded, *failing])
        self.rejected_rows = self.rows if self.blockers else int(self.rejected.mask(0, self.rows).sum())

    def with_orphans(self, orphans: Mapping[RulePlan, Failures]) -> "Result":
        return Result(self.plan, self.source, self.tallies, replace(self._judge, orphans=orphans))

    @cached_property
    def columns(self) -> dict[str, ColumnResult]:
        tallies = self.tallies.columns if self.tallies else {}
        return {
            name: ColumnResult(**vars(column), tally=tallies.get(column.plan) if column.plan else None)
            for name, column in self.plan.columns.items()
        }

    @cached_property
    def changes(self) -> list[Change]:
        notes = replace(
            self.notes, adjustments=[*self.notes.adjustments, *self.source.corrections.adjustments]
        )
        return list(
            changes_of(self.plan, self.tallies, notes, self._extra_subjects, self.source.origin.members)
        )

    @property
    def corrections(self) -> pl.DataFrame:
        """The lines that were applied."""
        if (lines := self.source.corrections.lines) is not None:
            return lines
        return as_lines(pl.DataFrame()).select(KEYS if self.source.origin.names_files else KEYS[:-1])

    def label(self, position: int) -> str:
        """What to call one of the source's columns."""
        return label(self.plan.header, position)

    @property
    def positions(self) -> list[int]:
        """The source's columns, apart from the unnamed ones that hold nothing."""
        return [position for position in range(len(self.plan.header)) if position not in self.notes.unused]

    def could_stand_in(self, position: int, name: str) -> bool:
        """Whether an extra column could be a schema column under another name: no member has them both."""
        extra, own = self.source.columns[position].stacked, self.plan.columns[name].position
        if extra is None or own is None or (stacked := self.source.columns[own].stacked) is None:
            return True
        return len({*extra.lacking(), *stacked.lacking()}) == len(self.source.origin.members)

    def batches(self, positions: Iterable[int] | None = None) -> Iterator[JudgedBatch]:
        """The rows that were checked, with at least these of the source's columns.

        There is always one batch.
        """
        if self.tallies is None:
            raise DatavalError("No rows were checked, so there are none to give. Run a full `validate`.")
        return judged_batches(self, sorted(set(self.positions if positions is None else positions)))

    def refuse_partial(self) -> None:
        if self.tallies and not self.is_complete:
            raise DatavalError(
                "Checking stopped early, so not every row is known to be valid. Run without `fail_fast`."
            )

    def checks_run(self) -> Iterator[tuple[str, str]]:
        """Each variable and check that was carried out, whether or not it found anything."""
        yield from ((TABLE, check) for check in ("Layout", "Encoding", "Header", "Row Shape", "Row Count"))
        for name, column in self.plan.columns.items():
            codes = [Code.MISSING_COLUMN, Code.UNCLEAR_HEADER]
            codes += (
                [Code.WRONG_TYPE, Code.FAILED_CAST, Code.AMBIGUOUS, Code.CENTURY] if column.is_read else []
            )
            yield from ((name, CHECK_NAMES[code]) for code in codes)
            yield from ((name, rule.check_name) for rule in column.rules)
        not_run = {finding.key for finding in self.findings if finding.code == Code.RULE_NOT_RUN}
        yield from ((p.subject.variable, p.check_name) for p in self.plan.rules if p.key not in not_run)

    @property
    def headline(self) -> str:
        """Such as "Failed: 312 of 48,000 rows rejected"."""
        rows = counted(self.rows, "row", grouped=True)
        if self.tallies is None:
            rows = "values not checked"
        elif self.rejected_rows or not self.is_complete:
            rows = f"{self.rejected_rows:,} of {'' if self.is_complete else 'the first '}{rows} rejected"
        return f"{'Passed' if self.passed else 'Failed'}: {rows}"

    @property
    def verdict(self) -> str:
        """The headline, and then such as "7 problems in 5 columns, 1 warning"."""
        errors = [finding for finding in self.findings if finding.severity == "error"]
        parts, columns = [self.headline], {finding.variable for finding in errors}
        if errors:
            where = f" in {counted(len(columns), 'column')}" if columns <= self.plan.columns.keys() else ""
            parts.append(counted(len(errors), "problem") + where)
        if warnings := len(self.findings) - len(errors):
            parts.append(counted(warnings, "warning"))
        if corrections := self.corrections.height:
            parts.append(counted(corrections, "correction", grouped=True))
        return (
            ", ".join(parts)
            + ". Partial: these are rejected rows, not the whole table" * self.source.origin.is_excerpt
        )


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.severity != "error", -(f.failed_rows or math.inf)))
