"""Edits to the schema that would fix findings. Each is tried on the data, and none is applied unasked."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dataval.engine.execute import Options
from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import SchemaError
from dataval.rules.column import AllowedValues, Format, Regex
from dataval.schema import edits
from dataval.schema.edits import Edit, Tree
from dataval.schema.model import Schema
from dataval.suggest.aliases import alias_suggestions
from dataval.suggest.casts import cast_candidates
from dataval.suggest.evaluation import Evaluator, FailingColumn
from dataval.suggest.layout import layout_suggestions
from dataval.suggest.suggestion import Candidate, Suggestion, best_of_each
from dataval.suggest.words import case_candidates, list_candidates, marker_candidates

__all__ = ["Suggestion", "as_warning", "best_of_each", "suggest", "suggest_for_set"]


def suggest(result: Result, options: Options | None = None, only: Finding | None = None) -> list[Suggestion]:
    """In the order of the findings, and for each finding the best first. `options` are the run's own."""
    if not result.is_complete:
        return []
    findings, evaluator = [only] if only else result.findings, Evaluator(result, options or Options())
    failing = [
        f
        for f in findings
        if (f.is_failed_cast or isinstance(f.rule, AllowedValues | Regex | Format))
        and f.rejects
        and f.rows is not None
        and not result.columns[f.variable].computation
    ]
    missing = [finding for finding in result.findings if finding.code == Code.MISSING_COLUMN]
    suggestions = [
        *layout_suggestions(result),
        *alias_suggestions(evaluator, missing if not only or only in missing else []),
        *_cell_suggestions(evaluator, failing),
    ]
    places = {id(finding): place for place, finding in enumerate(findings)}
    return sorted(
        (s for s in suggestions if id(s.finding) in places),
        key=lambda suggestion: places[id(suggestion.finding)],
    )


def suggest_for_set(result: SetResult) -> list[Suggestion]:
    def suits_the_others(suggestion: Suggestion) -> bool:
        try:
            suggestion.apply(result.schema)
        except SchemaError:  # Another table's expression may not suit a new type.
            return False
        return True

    named = (
        replace(suggestion, table=table)
        for table, own in result.tables.items()
        if not own.source.origin.absence
        for suggestion in suggest(own, result.options)
    )
    return list(filter(suits_the_others, named))


def as_warning(schema: Schema, finding: Finding) -> Edit | None:
    """The edit after which the finding no longer fails the run, if there is one."""
    name, key = finding.variable, finding.key
    if finding.severity == "warning" or finding.code in (
        Code.UNCLEAR_HEADER,
        Code.WRONG_TYPE,
        Code.RULE_NOT_RUN,
    ):
        return None
    if finding.code == Code.MISSING_COLUMN:
        return partial(edits.set_column_key, name=name, key="optional", value="true")
    if finding.code == Code.EXTRA_COLUMN:
        return partial(edits.set_top_key, key="extra_columns", value="warn")
    if isinstance(key, int):
        return lambda tree: tree["rules"][key].update(severity="warning")
    if not finding.is_failed_cast:
        return (
            partial(edits.set_rule_option, name=name, key=key, option="severity", value="warning")
            if key
            else None
        )

    def casts_only(tree: Tree) -> None:
        # The column's severity is also its rules' default, and they are to stay errors.
        for rule in schema.columns[name].rules:
            edits.set_rule_option(tree, name, rule.key, "severity", rule.severity or "error")
        edits.set_column_key(tree, name, "severity", "warning")

    return casts_only


def as_error(finding: Finding) -> Edit | None:
    """For a rule that only warns, the edit that makes it an error."""
    name, key = finding.variable, finding.key
    if finding.code != Code.BROKEN_RULE or finding.grade.severity != "warning" or key is None:
        return None
    if isinstance(key, int):
        return lambda tree: tree["rules"][key].update(severity="error")
    return partial(edits.set_rule_option, name=name, key=key, option="severity", value="error")


def without_rule(finding: Finding) -> Edit:
    if isinstance(finding.key, int):
        return partial(edits.set_rule, index=finding.key, keys=None)
    return partial(edits.set_column_key, name=finding.variable, key=str(finding.key), value=None)


def _cell_suggestions(evaluator: Evaluator, findings: list[Finding]) -> Iterator[Suggestion]:
    def promising(finding: Finding) -> list[Candidate]:
        subject = evaluator.failing_column(finding)
        return [
            candidate
            for candidate in _candidates(finding, subject)
            if evaluator.is_promising(subject, candidate)
        ]

    # Candidates for a pattern need only the failing cells, and seldom fix any. Then its column is not read.
    worthwhile = [
        f for f in findings if not isinstance(f.rule, Regex | Format) or f.values is None or promising(f)
    ]
    evaluator.read_whole([finding.positions[0] for finding in worthwhile])
    for finding in worthwhile:
        measured = [
            (candidate.loosens, s)
            for candidate in promising(finding)
            if (s := evaluator.measured(finding, candidate))
        ]
        # Reading the cells better comes before accepting them as they are.
        measured.sort(key=lambda pair: (pair[0], -pair[1].fixed))
        yield from (suggestion for _, suggestion in measured)


def _candidates(finding: Finding, subject: FailingColumn) -> Iterator[Candidate]:
    if finding.is_failed_cast:
        yield from cast_candidates(subject)
        return
    values = subject.failing["text"].unique(maintain_order=True).to_list()
    if isinstance(finding.rule, AllowedValues):
        yield from list_candidates(subject, finding.rule.value, values)
    else:
        yield from marker_candidates(subject.name, values, words_too=False)
        yield from case_candidates(subject.name, subject.column)
