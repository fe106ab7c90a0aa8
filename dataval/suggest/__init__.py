"""Edits to the schema that would fix findings. Each is tried on the data, and none is applied unasked."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import polars as pl

from dataval.cells import MIXED, spelled_series
from dataval.engine.findings import Finding
from dataval.parsing.dates import MomentParser
from dataval.report.summary import Summary
from dataval.schema import edits
from dataval.schema.edits import Edit, Tree
from dataval.schema.model import Schema
from dataval.suggest.aliases import alias_suggestions
from dataval.suggest.casts import cast_ideas, formats_of
from dataval.suggest.layout import layout_suggestions
from dataval.suggest.suggestion import Idea, Suggestion
from dataval.suggest.trial import Trials
from dataval.suggest.words import case_ideas, list_ideas, marker_ideas

__all__ = ["Suggestion", "as_warning", "suggest"]

_CHECKS_WITH_IDEAS = ("Cast", "Ambiguous", "Allowed Values", "Regex", "Format")


def suggest(summary: Summary) -> list[Suggestion]:
    """In the order of the findings, and for each finding the best first."""
    findings, trials = summary.run.findings, Trials(summary)
    if not summary.run.is_complete:
        return []
    failing = {id(f): trials.failing(f) for f in findings if f.check in _CHECKS_WITH_IDEAS and f.rejects}
    ideas = [(f, idea) for f in findings if id(f) in failing for idea in _ideas(trials, f, failing[id(f)])]

    def measured(far: bool) -> list[tuple[int, Idea, Suggestion]]:
        chosen = [(order, f, idea) for order, (f, idea) in enumerate(ideas) if idea.reaches_far == far]
        return [
            (order, idea, s) for order, f, idea in chosen if (s := trials.measured(f, failing[id(f)], idea))
        ]

    # While the source is read again for the ideas that reach far, the others are tried on what is at hand.
    far = measured(far=True)
    reached = [summary.run.columns[name] for _, idea, s in far for name in trials.reached(s.finding, idea)]
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(trials.read_whole, [column.subject.positions[0] for column in reached])
        near = measured(far=False)
        reading.result()
    safe = [*near, *(entry for entry in far if trials.is_harmless(entry[2].finding, entry[1]))]
    safe.sort(key=lambda entry: (entry[1].loosens, -entry[2].fixed, entry[0]))
    suggestions = [
        *layout_suggestions(summary),
        *alias_suggestions(trials, [finding for finding in findings if finding.check == "Existence"]),
        *(suggestion for _, _, suggestion in safe),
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


def _ideas(trials: Trials, finding: Finding, failing: pl.DataFrame) -> Iterator[Idea]:
    name, position = finding.variable, finding.positions[0]
    column = trials.run.schema.columns[name]
    if not finding.is_failed_cast:
        values = failing["text"].unique(maintain_order=True).to_list()
        if finding.check == "Allowed Values":
            allowed = next(rule.value for rule in column.rules if rule.key == finding.key)
            yield from list_ideas(name, column, allowed, values)
        else:
            yield from marker_ideas(name, values, words_too=False)
            yield from case_ideas(name, column)
        return

    causes: dict[str, list[str]] = defaultdict(list)
    for text, problem in failing.select("text", "problem").unique(maintain_order=True).iter_rows():
        causes[problem].append(text)

    @cache
    def formats_in_use() -> list[str]:
        if column.date_format:
            return list(column.date_format)
        cells = trials.judged(trials.run.schema, name, position, trials.whole(position))
        raw = cells.filter(pl.col("value").is_not_null())["raw"]
        texts = spelled_series(raw.filter(~raw.struct.field("native")) if raw.dtype == MIXED else raw)
        parser = trials.summary.reread.harmonizers[position].parser
        months_first = "month-first" in trials.evidence(name) or (
            isinstance(parser, MomentParser) and parser.day_first is False
        )
        return formats_of(texts.str.strip_chars(), not months_first)

    yield from cast_ideas(name, column, causes, formats_in_use)
