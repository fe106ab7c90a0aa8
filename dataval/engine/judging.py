"""From a plan and its tallies to findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dataval.engine.findings import Code, Finding, Subject
from dataval.engine.plan import Plan, PlannedColumn, RulePlan
from dataval.engine.scanning.tally import ColumnTally, Tallies
from dataval.parsing import AMBIGUOUS, PARSERS, Problem
from dataval.parsing.evidence import Clue
from dataval.readers.notes import Notes
from dataval.readers.source import Origin, Resubmitted, label
from dataval.rules.accumulators import Breach, NotRun, Verdict
from dataval.rules.base import Grade
from dataval.rules.column import CellRule
from dataval.rules.failures import Failures
from dataval.rules.table import Reference
from dataval.schema.model import TableSchema
from dataval.support.phrases import counted, listed

_WARNING = Grade("warning")
_MOST_MISFITS = 10


@dataclass(frozen=True)
class Judge:
    _plan: Plan
    _tallies: Tallies | None
    _caveats: Mapping[RulePlan, NotRun | Breach]
    """What is wrong with the other tables that a rule reads."""
    _origin: Origin
    orphans: Mapping[RulePlan, Failures] = field(default_factory=dict)

    @cached_property
    def _verdicts(self) -> dict[RulePlan, Verdict]:
        return {job.plan: verdict for job, verdict in self._tallies.verdicts.items()} if self._tallies else {}

    @property
    def _rows(self) -> int:
        return (
            self._tallies.rows - self._tallies.table.excluded if self._tallies and self._tallies.table else 0
        )

    def findings(self, notes: Notes, extras: list[Subject], misfits: Sequence[str]) -> list[Finding]:
        if absence := self._origin.absence:
            missing = Finding(Code.MISSING_TABLE, Subject(absence.table), absence.fault or "", rejects=True)
            return [
                *[replace(missing, own_check=absence.check)] * bool(absence.fault),
                *_about_corrections(misfits),
            ]
        found = [*self._about_reading(notes), *_about_corrections(misfits), *self.about_rows()]
        if (policy := self._plan.schema.extra_columns) in ("warn", "error"):
            text = "The schema does not name this column. Remove it, or add it to the schema."
            grade = Grade() if policy == "error" else _WARNING
            found += [Finding(Code.EXTRA_COLUMN, subject, text, grade) for subject in extras]
        if self._tallies and not self._tallies.partial:
            return found
        return [
            f
            if f.is_final
            else replace(f, is_provisional=True, rejects=f.rejects and f.code != Code.AMBIGUOUS)
            for f in found
        ]

    def about_rows(self) -> Iterator[Finding]:
        """The findings about rows, columns and rules, which a run that may stop early looks at."""
        if self._tallies and self._tallies.table:
            shape = Finding(Code.ROW_SHAPE, Subject(), "with too few or too many cells for the header")
            yield from self._with_failures(shape, self._tallies.table.misshapen)
        across_rows = {(p.subject.variable, p.key): p for p in self._plan.rules}
        for column in self._plan.columns.values():
            yield from self._about_header(column)
            yield from self._about_lacking_members(column)
            if self._tallies and column.plan and column.is_read:
                tally = self._tallies.columns[column.plan]
                yield from self._about_casts(column, tally)
                counts = dict(zip(column.plan.rules, tally.rules, strict=True))
                for rule in column.rules:
                    grade = column.column.grade.under(rule)
                    finding = Finding(
                        Code.BROKEN_RULE, column.subject, rule.sentence(), grade, key=rule.key, rule=rule
                    )
                    if isinstance(rule, CellRule):
                        yield from self._with_failures(finding, counts[rule])
                    else:
                        yield from self._with_verdict(
                            finding, self._verdicts.get(across_rows[column.name, rule.key])
                        )
        for plan in self._plan.rules if self._tallies else ():
            if isinstance(plan.key, int):
                yield from self._about_table_rule(plan)

    def _about_reading(self, notes: Notes) -> Iterator[Finding]:
        for notice in notes.notices:
            grade = Grade("error" if self._plan.schema.strict else notice.severity)
            finding = Finding(Code.READING, Subject(), notice.text, grade, choices=notice.choices)
            yield replace(finding, named=listed(notice.examples, 3), own_check=notice.check)
        if self._tallies is None:
            yield Finding(
                Code.INCOMPLETE, Subject(), "Only names and types were checked, not values.", _WARNING
            )
        elif self._tallies.partial:
            text = f"Stopped at the first errors, after {counted(self._rows, 'row')}. Counts are partial."
            yield Finding(Code.INCOMPLETE, Subject(), text, _WARNING)
        elif not self._rows:
            is_judged = self._plan.depth == "rules"
            is_optional = isinstance(schema := self._plan.schema, TableSchema) and schema.optional
            if not (is_optional or any(rule.settles_empty_table(is_judged) for rule in schema.rules)):
                yield Finding(
                    Code.NO_ROWS, Subject(), "The table has no data rows. Check the export that made it."
                )

    def _about_header(self, column: PlannedColumn) -> Iterator[Finding]:
        match, subject = column.match, column.subject
        rivals = listed([label(self._plan.header, position) for position in match.rivals])
        unclear = Finding(Code.UNCLEAR_HEADER, subject, "", rejects=True, key="aliases", named=rivals)
        if match.shared_with:
            text = f"The header {rivals} fits {listed(match.shared_with)} too. Make it an alias of one."
            yield replace(unclear, sentence=text)
        elif match.position is None and match.rivals:
            text = f"{len(match.rivals)} columns fit equally well. Rename or remove all but one."
            yield replace(unclear, sentence=text)
        elif match.rivals:
            text = f"{subject.source_column} was used. {rivals} also fits, and is left as an extra column."
            yield replace(unclear, sentence=text, grade=_WARNING, rejects=False)
        elif match.position is None and column.plan is None and not column.not_computed:
            names = listed([column.name, *column.column.aliases])
            text = f"No column is called {names}. Add the column, or list its header under `aliases`."
            yield Finding(Code.MISSING_COLUMN, subject, text, rejects=True, key="aliases")
        if column.not_computed:
            text = f"Not computed: {column.not_computed.removesuffix('.')}."
            yield Finding(
                Code.RULE_NOT_RUN, subject, text, rejects=True, key="compute", own_check="Reference"
            )
        if column.type_fault:
            yield Finding(Code.WRONG_TYPE, subject, column.type_fault, rejects=True, key="type")

    def _about_lacking_members(self, column: PlannedColumn) -> Iterator[Finding]:
        if not (column.plan and (by_member := column.plan.harmonizer.by_member) and by_member.refused):
            return
        paths = [self._origin.members[member].path for member in by_member.refused]
        cause = f"{listed(paths, 5)}, which {'has' if len(paths) == 1 else 'have'} no column {column.name}"
        text = f"{cause} (if it has another header there, list that under `aliases`)"
        finding = Finding(Code.MISSING_COLUMN, column.subject, f"from {text}", rejects=True, key="aliases")
        if self._tallies:
            yield from self._with_failures(finding, self._tallies.columns[column.plan].absent)
        else:
            yield replace(finding, sentence=f"Rows come from {text}.")

    def _about_casts(self, column: PlannedColumn, tally: ColumnTally) -> Iterator[Finding]:
        for code, failures in ((Code.FAILED_CAST, tally.cast), (Code.AMBIGUOUS, tally.ambiguous)):
            if failures.count:
                sentence = _cast_sentence(column, tally, code == Code.AMBIGUOUS)
                # A cell without a value cannot be passed on, whatever the severity.
                finding = Finding(
                    code, column.subject, sentence, column.column.grade, rejects=True, key="type"
                )
                yield from self._with_failures(finding, failures)
        if Clue.CENTURY in tally.evidence:
            text = "Two-digit years were read as 1950 to 2049. Write four digits to be sure."
            yield Finding(Code.CENTURY, column.subject, text, _WARNING, key="date_format")

    def _about_table_rule(self, plan: RulePlan) -> Iterator[Finding]:
        finding = Finding(
            Code.BROKEN_RULE,
            plan.subject,
            plan.rule.sentence(),
            plan.grade,
            key=plan.key,
            rule=plan.rule,
            own_check=plan.check_name,
        )
        if plan.unreadable:
            # Only a warning, because each of these columns has an error that rejects every row.
            text = f"Not run: it needs {listed(plan.unreadable)}, which could not be read."
            yield replace(finding, code=Code.RULE_NOT_RUN, sentence=text, grade=_WARNING)
        yield from self._with_verdict(replace(finding, grade=_WARNING), self._caveats.get(plan))
        verdict, orphans = self._verdicts.get(plan), self.orphans.get(plan)
        if not (orphans and isinstance(verdict, Failures) and isinstance(plan.rule, Reference)):
            yield from self._with_verdict(finding, verdict)
            return
        text = f"with a value whose row in {plan.rule.tables} is rejected"
        yield from self._with_failures(finding, verdict, orphans.count)
        yield from self._with_failures(
            replace(finding, code=Code.ORPHAN, sentence=text), orphans, verdict.count
        )

    def _with_verdict(self, finding: Finding, verdict: Verdict) -> Iterator[Finding]:
        if isinstance(verdict, Failures):
            yield from self._with_failures(finding, verdict)
        elif isinstance(verdict, Breach):
            yield replace(finding, sentence=f"{verdict.sentence.removesuffix('.')}.")
        elif verdict:
            text = f"Not run: {verdict.cause.removesuffix('.')}."
            yield replace(finding, code=Code.RULE_NOT_RUN, sentence=text, grade=Grade(), rejects=True)

    def _with_failures(self, finding: Finding, failures: Failures, more: int = 0) -> Iterator[Finding]:
        """`more` are the rule's other failing rows, which count against its tolerance too."""
        if failures.count:
            is_error = finding.grade.severity == "error"
            is_tolerated = is_error and finding.grade.tolerates(failures.count + more, self._rows)
            yield replace(
                finding, failures=failures, is_tolerated=is_tolerated, rejects=finding.rejects or is_error
            )


def _about_corrections(misfits: Sequence[str]) -> Iterator[Finding]:
    if misfits:
        causes = "; ".join(misfits[:_MOST_MISFITS])
        text = f"{counted(len(misfits), 'correction')} could not be applied: {causes}"
        more = f"; and {len(misfits) - _MOST_MISFITS} more" if len(misfits) > _MOST_MISFITS else ""
        yield Finding(Code.CORRECTION, Subject(), f"{text}{more}.")


def _cast_sentence(column: PlannedColumn, tally: ColumnTally, ambiguous: bool) -> str:
    causes = [
        (problem, n)
        for problem, n in tally.problems.items()
        if (problem in AMBIGUOUS) == ambiguous and problem != Problem.NO_COLUMN
    ]
    causes.sort(key=lambda cause: (-cause[1], cause[0]))
    why = causes[0][0] if len(causes) == 1 else "; ".join(f"{n} x {problem}" for problem, n in causes)
    if [problem for problem, _ in causes] == [Problem.INCALCULABLE]:
        return f"whose value {why}"
    if not ambiguous:
        return f"that cannot be read as {PARSERS[column.column.type or 'string'].noun}: {why}"
    if column.plan and column.plan.harmonizer.dialect.resubmitted not in (None, Resubmitted.WITH_NOTES):
        why += ". These rows came back without the notes in `_reasons` that would tell"
    return f"with two readings: {why}"
