"""Ideas for failed and ambiguous casts, by their cause."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import polars as pl

from dataval.parsing import MOMENTS, NUMBERS, Problem
from dataval.phrases import clipped
from dataval.schema import edits
from dataval.schema.edits import Edit
from dataval.suggest.dates import date_ideas
from dataval.suggest.suggestion import Idea
from dataval.suggest.trial import FailingColumn
from dataval.suggest.units import percent_ideas, unit_ideas
from dataval.suggest.words import boolean_ideas, marker_ideas

_WIDER_TYPES = {Problem.FRACTION: "float", Problem.TIME_OF_DAY: "datetime", Problem.INEXACT: "decimal"}
_MOST_WEIGHED = 10_000


def cast_ideas(subject: FailingColumn) -> Iterator[Idea]:
    def setting(key: str, value: str) -> Edit:
        return partial(edits.set_column_key, name=subject.name, key=key, value=value)

    # A formula without a result has a value that nobody has seen, so it is no marker for none.
    failing = subject.failing.filter(pl.col("problem") != Problem.UNCALCULATED.value)
    failing = failing.select("text", "problem").unique(maintain_order=True).head(_MOST_WEIGHED)
    values, column_type = failing["text"].to_list(), subject.column.type
    causes: dict[str, list[str]] = defaultdict(list)
    for text, problem in failing.iter_rows():
        causes[problem].append(text)

    if column_type in NUMBERS:
        yield from unit_ideas(subject, causes.get(Problem.NOT_A_NUMBER, ()))
    if Problem.PERCENT in causes:
        yield from percent_ideas(subject, causes[Problem.PERCENT][0])
    if examples := causes.get(Problem.DECIMAL_MARK) or causes.get(Problem.OTHER_MARK):
        example = clipped(examples[0], 30)
        for mark, word, grouping in ((".", "point", ","), (",", "comma", ".")):
            reading = example.replace(grouping, "").replace(mark, ".")
            action = f'Use a decimal {word}, reading "{example}" as {reading}'
            yield Idea(action, setting("decimal_mark", mark), ambiguity="decimal mark")
    if column_type in MOMENTS:
        yield from date_ideas(subject, causes)
    if column_type == "boolean":
        yield from boolean_ideas(subject, values)
    if Problem.PADDED in causes:
        yield Idea("Trim white space", setting("trim", "true"))
    yield from marker_ideas(subject.name, values, words_too=True)
    for wider in dict.fromkeys(_WIDER_TYPES[problem] for problem in _WIDER_TYPES if problem in causes):
        yield Idea(f"Change the type to {wider}", setting("type", wider), loosens=True)
