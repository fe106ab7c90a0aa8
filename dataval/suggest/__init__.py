"""Edits to the schema that would fix findings. Each is tried on the data, and none is applied unasked."""

from collections.abc import Iterator
from functools import partial

from dataval.engine.findings import Finding
from dataval.engine.run import Options
from dataval.report.summary import Summary
from dataval.schema import edits
from dataval.schema.edits import Edit, Tree
from dataval.schema.model import Schema
from dataval.suggest.aliases import alias_suggestions
from dataval.suggest.casts import cast_ideas
from dataval.suggest.layout import layout_suggestions
from dataval.suggest.suggestion import Idea, Suggestion, best_of_each
from dataval.suggest.trial import FailingColumn, Trials
from dataval.suggest.words import case_ideas, list_ideas, marker_ideas

__all__ = ["Suggestion", "as_warning", "best_of_each", "suggest"]

_PATTERN_CHECKS = ("Regex", "Format")
_CHECKS_WITH_IDEAS = ("Cast", "Ambiguous", "Allowed Values", *_PATTERN_CHECKS)


def suggest(summary: Summary, options: Options | None = None) -> list[Suggestion]:
    """In the order of the findings, and for each finding the best first. `options` are the run's own."""
    if not summary.run.is_complete:
        return []
    findings, trials = summary.run.findings, Trials(summary, options or Options())
    failing = [f for f in findings if f.check in _CHECKS_WITH_IDEAS and f.rejects and f.rows is not None]
    suggestions = [
        *layout_suggestions(summary),
        *alias_suggestions(trials, [finding for finding in findings if finding.check == "Existence"]),
        *_cell_suggestions(trials, failing),
    ]
    places = {id(finding): place for place, finding in enumerate(findings)}
    return sorted(suggestions, key=lambda suggestion: places[id(suggestion.finding)])


def as_warning(schema: Schema, finding: Finding) -> Edit | None:
    """The edit after which the finding no longer fails the run, if there is one."""
    name, key = finding.variable, finding.key
    if (
        finding.severity == "warning"
        or finding.check in ("Header", "Type")
        or finding.description.startswith("Not run")
    ):
        return None
    if finding.check == "Existence":
        return partial(edits.set_column_key, name=name, key="optional", value="true")
    if finding.check == "Extra Column":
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


def _cell_suggestions(trials: Trials, findings: list[Finding]) -> Iterator[Suggestion]:
    def promising(finding: Finding) -> list[Idea]:
        subject = trials.failing_column(finding)
        return [idea for idea in _ideas(finding, subject) if trials.is_promising(subject, idea)]

    # Ideas for a pattern need only the failing cells, and seldom fix any. Then its column is not read.
    worthwhile = [f for f in findings if f.check not in _PATTERN_CHECKS or f.values is None or promising(f)]
    trials.read_whole([finding.positions[0] for finding in worthwhile])
    for finding in worthwhile:
        measured = [(idea.loosens, s) for idea in promising(finding) if (s := trials.measured(finding, idea))]
        # Reading the cells better comes before accepting them as they are.
        measured.sort(key=lambda pair: (pair[0], -pair[1].fixed))
        yield from (suggestion for _, suggestion in measured)


def _ideas(finding: Finding, subject: FailingColumn) -> Iterator[Idea]:
    if finding.is_failed_cast:
        yield from cast_ideas(subject)
        return
    values = subject.failing["text"].unique(maintain_order=True).to_list()
    if finding.check == "Allowed Values":
        allowed = next(rule.value for rule in subject.column.rules if rule.key == finding.key)
        yield from list_ideas(subject, allowed, values)
    else:
        yield from marker_ideas(subject.name, values, words_too=False)
        yield from case_ideas(subject.name, subject.column)
