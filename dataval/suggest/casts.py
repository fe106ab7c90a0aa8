"""Candidates for failed and ambiguous casts, by their cause."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import polars as pl

from dataval.parsing import MOMENTS, NUMBERS, Problem
from dataval.schema import edits
from dataval.schema.edits import Edit
from dataval.suggest.dates import date_candidates
from dataval.suggest.evaluation import FailingColumn
from dataval.suggest.suggestion import Candidate
from dataval.suggest.units import percent_candidates, unit_candidates
from dataval.suggest.words import boolean_candidates, marker_candidates
from dataval.support.phrases import clipped

_WIDER_TYPES = {Problem.FRACTION: "float", Problem.TIME_OF_DAY: "datetime", Problem.INEXACT: "decimal"}
_MOST_WEIGHED = 10_000


def cast_candidates(subject: FailingColumn) -> Iterator[Candidate]:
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
        yield from unit_candidates(subject, causes.get(Problem.NOT_A_NUMBER, ()))
    if Problem.PERCENT in causes:
        yield from percent_candidates(subject, causes[Problem.PERCENT][0])
    if examples := causes.get(Problem.DECIMAL_MARK) or causes.get(Problem.OTHER_MARK):
        example = clipped(examples[0], 30)
        for mark, word, grouping in ((".", "point", ","), (",", "comma", ".")):
            reading = example.replace(grouping, "").replace(mark, ".")
            action = f'Use a decimal {word}, reading "{example}" as {reading}'
            yield Candidate(action, setting("decimal_mark", mark), ambiguity="decimal mark")
    if column_type in MOMENTS:
        yield from date_candidates(subject, causes)
    if column_type == "boolean":
        yield from boolean_candidates(subject, values)
    if Problem.PADDED in causes:
        yield Candidate("Trim white space", setting("trim", "true"))
    yield from marker_candidates(subject.name, values, words_too=True)
    for wider in dict.fromkeys(_WIDER_TYPES[problem] for problem in _WIDER_TYPES if problem in causes):
        yield Candidate(f"Change the type to {wider}", setting("type", wider), loosens=True)
