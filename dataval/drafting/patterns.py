"""The pattern that nearly all of a column's codes or figures follow."""

import re
from collections import Counter
from collections.abc import Callable

import polars as pl

MOST_OFF_PATTERN = 0.1
"""With more rows than this off it, a pattern does not describe its column."""
_MOST_SHAPES = 4
_COMMON = 0.04
"""A shape with this share of the rows is a convention. The slips of one column seldom agree so well."""
_LONGEST = 40
_AMOUNT = re.compile(r"0{1,4}(?:[.,]0+)?")
"""The digits of so short a number tell its size, where those of a code are fixed."""
_RUNS = re.compile(r"(?P<digits>[0-9]+)|(?P<letters>[^\W\d_]+)|(?s:.)")


def _shape(digits: Callable[[str], str], letters: Callable[[str], str]) -> Callable[[str], str]:
    def spelled(run: re.Match[str]) -> str:
        return digits(run[0]) if run["digits"] else letters(run[0]) if run["letters"] else _escaped(run[0])

    return lambda text: _RUNS.sub(spelled, text)


def _escaped(sign: str) -> str:
    return f"\\{sign}" if sign in r"\.^$*+?()[]{}|" else sign


def _letters(run: str) -> str:
    return "[A-Z]+" if run.isascii() and run.isupper() else r"\pL+"


_SHAPES = (
    (1, _shape(lambda run: f"[0-9]{{{len(run)}}}", str)),
    (_MOST_SHAPES, _shape(lambda _: "[0-9]+", str)),
    (2, _shape(lambda _: "[0-9]+", _letters)),
)
"""From the narrowest: how many shapes a column may have, and what gives a text's shape."""


def dominant_pattern(cells: pl.Series) -> str | None:
    """None for words and names, which have no one shape."""
    texts = cells.drop_nulls().str.head(2 * _LONGEST).str.replace_all("[0-9]", "0").alias("text")
    counts = dict(texts.value_counts(name="rows").iter_rows())
    rows = sum(counts.values())
    has_digits = sum(n for text, n in counts.items() if len(text) <= _LONGEST and re.search("[0-9]", text))
    is_amount = bool(counts and _AMOUNT.fullmatch(max(counts, key=lambda text: (counts[text], text))))
    for most, shape in _SHAPES[is_amount:] if 2 * has_digits > rows else ():
        shapes = Counter[str]()
        for text, count in counts.items():
            shapes[shape(text)] += count
        common = {own: count for own, count in shapes.items() if count >= max(_COMMON * rows, 3)}
        if len(common) <= most and sum(common.values()) >= (1 - MOST_OFF_PATTERN) * rows:
            choices = sorted(common, key=lambda own: (-common[own], own))
            return f"^{choices[0]}$" if len(choices) == 1 else f"^(?:{'|'.join(choices)})$"
    return None
