"""Candidates for values that a list or a pattern does not allow, and for markers of "no value"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from dataval.cells import series_as_text
from dataval.rules.failures import MOST_DISTINCT, added_up
from dataval.schema import edits
from dataval.schema.model import Column
from dataval.suggest.evaluation import FailingColumn
from dataval.suggest.suggestion import Candidate
from dataval.support.names import loose
from dataval.support.phrases import clipped, listed
from dataval.support.slips import MARKER, SHORT, nearest

_NUMBER = re.compile(r"\d|%|\bx+ ")
"""A cell that holds a number, or held one before it was damaged."""
_TRUTHS = dict.fromkeys(["ja", "j", "oui", "si", "sí", "sim", "wahr", "vrai", "waar", "on", "x", "✓"], "true")
_TRUTHS |= dict.fromkeys(["nein", "nee", "nej", "non", "não", "falsch", "faux", "onwaar", "off"], "false")
_MOST_SINGLE_VALUES = 3
_MOST_WEIGHED = 200
_LONGEST_VALUE = 200


def quoted(values: Sequence[str]) -> str:
    return listed([f'"{clipped(value, 30)}"' for value in values], 3)


def mapping(name: str, pairs: dict[str, str], ambiguity: str | None = None) -> Candidate:
    words = listed([f'"{clipped(old, 30)}" as "{clipped(new, 30)}"' for old, new in pairs.items()], 2)
    edit = partial(edits.add_pairs, name=name, key="map", pairs=pairs)
    return Candidate(f"Read {words}", edit, ambiguity=ambiguity)


def as_missing(name: str, values: Sequence[str], loosens: bool = False) -> Candidate:
    edit = partial(edits.add_to_list, name=name, key="missing", values=values)
    return Candidate(f"Treat {quoted(values)} as missing", edit, loosens=loosens)


def marker_candidates(name: str, values: Sequence[str], words_too: bool) -> Iterator[Candidate]:
    """`values` come most frequent first. With `words_too`, any word could be a marker."""
    values = _weighed(values)
    markers = [value for value in values if MARKER.fullmatch(value)]
    if markers:
        yield as_missing(name, markers)
    words = [value for value in values if value not in markers and not _NUMBER.search(value)]
    for word in words[:_MOST_SINGLE_VALUES] if words_too else ():
        yield as_missing(name, [word], loosens=True)


def case_candidates(name: str, column: Column) -> Iterator[Candidate]:
    if column.type in (None, "string") and column.case is None:
        for case in ("lower", "upper"):
            edit = partial(edits.set_column_key, name=name, key="case", value=case)
            yield Candidate(f"Make every value {case} case", edit)


def boolean_candidates(subject: FailingColumn, values: Sequence[str]) -> Iterator[Candidate]:
    values = _weighed(values)
    if pairs := {value: _TRUTHS[value.lower()] for value in values if value.lower() in _TRUTHS}:
        yield mapping(subject.name, pairs)
    others = [value for value in values if value not in pairs]
    yield from _typo_candidates(subject.name, _meant(subject, others, ["yes", "no", "true", "false"]))


def list_candidates(
    subject: FailingColumn, allowed: Sequence[str], values: Sequence[str]
) -> Iterator[Candidate]:
    name, values = subject.name, _weighed(values)
    meant = _meant(subject, values, allowed) if subject.column.type in (None, "string") else {}
    respelled = {
        value: first for value, (first, *more) in meant.items() if loose(first) == loose(value) and not more
    }
    if respelled:
        yield from case_candidates(name, subject.column)
        yield mapping(name, respelled)
    yield from _typo_candidates(name, {value: meant[value] for value in meant if value not in respelled})
    yield from marker_candidates(name, values, words_too=False)

    others = [value for value in values if value not in respelled and not MARKER.fullmatch(value)]
    new = [value for value in others if value not in meant]
    groups = [new] if 1 < len(new) <= 20 else []
    for group in [*groups, *([value] for value in others[:_MOST_SINGLE_VALUES])]:
        edit = partial(edits.add_to_list, name=name, key="allowed_value", values=group)
        yield Candidate(f"Allow {quoted(group)}", edit, loosens=True)
    yield from (as_missing(name, [value], loosens=True) for value in new[:1])


def _weighed(values: Sequence[str]) -> list[str]:
    """The most frequent values, apart from those that are too long to write into a schema."""
    return [value for value in values[:_MOST_WEIGHED] if len(value) <= _LONGEST_VALUE]


def _typo_candidates(name: str, meant: dict[str, list[str]]) -> Iterator[Candidate]:
    for value in list(meant)[:_MOST_SINGLE_VALUES]:
        yield from (mapping(name, {value: right}, ambiguity=value) for right in meant[value])


def _meant(subject: FailingColumn, values: Sequence[str], allowed: Sequence[str]) -> dict[str, list[str]]:
    """For each value that looks like a slip, the allowed values that it may stand for, likeliest first."""
    passing = subject.cells.filter(~pl.col("fails") & pl.col("value").is_not_null())
    seen = _rows_by_spelling(series_as_text(passing["raw"]), passing["rows"])
    failing = _rows_by_spelling(subject.failing["text"], subject.failing["rows"])
    spellings = [loose(value) for value in allowed]
    meant = {}
    for value in values:
        near = sorted(nearest(value, allowed, spellings), key=lambda right: -seen[loose(right)])
        is_certain = len(near) == 1 and (len(loose(value)) >= SHORT or loose(near[0]) == loose(value))
        if not is_certain:
            # A slip is rarer than what was meant. With nothing to go by, several matches are no guide.
            near = [right for right in near if seen[loose(right)]] or (near if seen or len(near) == 1 else [])
            near = [right for right in near if failing[loose(value)] <= max(seen[loose(right)], 2)]
        if near:
            meant[value] = near[:_MOST_SINGLE_VALUES]
    return meant


def _rows_by_spelling(texts: pl.Series, rows: pl.Series) -> Counter[str]:
    counts: Counter[str] = Counter()
    totals = added_up([pl.DataFrame({"text": texts.fill_null(""), "rows": rows})])
    for text, count in totals.head(MOST_DISTINCT).iter_rows():
        counts[loose(text)] += count
    return counts
