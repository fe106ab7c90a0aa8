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

_CHECKS_WITH_IDEAS = ("Cast", "Ambiguous", "Allowed Values", "Regex", "Format")


def suggest(summary: Summary, options: Options | None = None) -> list[Suggestion]:
    """In the order of the findings, and for each finding the best first. `options` are the run's own."""
    if not summary.run.is_complete:
        return []
    findings, trials = summary.run.findings, Trials(summary, options or Options())
    failing = [f for f in findings if f.check in _CHECKS_WITH_IDEAS and f.rejects and f.rows is not None]
    trials.read_whole([finding.positions[0] for finding in failing])
    suggestions = [
        *layout_suggestions(summary),
        *alias_suggestions(trials, [finding for finding in findings if finding.check == "Existence"]),
        *(suggestion for finding in failing for suggestion in _for_cells(trials, finding)),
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


def _for_cells(trials: Trials, finding: Finding) -> list[Suggestion]:
    """Reading the cells better comes before accepting them as they are, then what fixes the most."""
    ideas = _ideas(finding, trials.failing_column(finding))
    measured = [(idea, suggestion) for idea in ideas if (suggestion := trials.measured(finding, idea))]
    measured.sort(key=lambda pair: (pair[0].loosens, -pair[1].fixed))
    return [suggestion for _, suggestion in measured]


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
