"""Ideas for failed and ambiguous casts, by their cause."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from dataval.parsing import MOMENTS, NUMBERS, Problem, date_shapes
from dataval.schema import edits
from dataval.schema.model import Column
from dataval.suggest.suggestion import Idea
from dataval.suggest.words import mapping, marker_ideas, quoted

_AROUND_NUMBER = re.compile(
    r"(?P<before>[^\W\d_]{1,8})?\.?\s*[-+]?[\d.,' ]*\d\s*(?P<after>[^\d.,\s][^\d]{0,24}?)?\.?"
)
_MULTIPLIERS = re.compile(r"[kKMB]|(?i:bn|mn|mio|mrd|thousands?|millions?|billions?|cr|dr|[)%-].*)")
_TRUTHS = dict.fromkeys(["ja", "j", "oui", "si", "sí", "sim", "wahr", "vrai", "waar", "on", "x", "✓"], "true")
_TRUTHS |= dict.fromkeys(["nein", "nee", "nej", "non", "não", "falsch", "faux", "onwaar", "off"], "false")
_DATE_FORMATS = [
    *("%Y-%m", "%m/%Y", "%m.%Y", "%b %Y", "%b-%y", "%Y%m", "%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y"),
    *("%d %m %Y", "%m %d %Y", "%Y %m %d", "%Y_%m_%d", "%Y年%m月%d日", "%Y%m%d%H%M%S", "%Y%m%d %H%M%S"),
    *("%d.%m.%Y %H.%M", "%Y-%m-%d %H.%M.%S", "%d/%b/%Y:%H:%M:%S %z", "%a %b %d %H:%M:%S %Y"),
]
_TIME_FORMATS = ["%H.%M", "%H.%M.%S", "%H%M", "%H%M%S", "%Hh%M"]
_MOST_UNITS = 4


def cast_ideas(
    name: str, column: Column, causes: Mapping[str, Sequence[str]], formats_in_use: Callable[[], list[str]]
) -> Iterator[Idea]:
    """`causes` holds the failing values of each problem, most frequent first."""

    def setting(action: str, key: str, value: object, loosens: bool = False) -> Idea:
        return Idea(action, partial(edits.set_column_key, name=name, key=key, value=value), True, loosens)

    values = [value for group in causes.values() for value in group]
    if column.type in NUMBERS:
        yield from _unit_ideas(name, causes.get(Problem.NOT_A_NUMBER, ()))
    if Problem.PERCENT in causes:
        yield _stripping(
            name, f"Drop the percent sign, reading {_without(causes[Problem.PERCENT][0], '%')}", r"\s*%$"
        )
    if examples := causes.get(Problem.DECIMAL_MARK) or causes.get(Problem.OTHER_MARK):
        for mark, word, grouping in ((".", "point", ","), (",", "comma", ".")):
            reading = examples[0].replace(grouping, "").replace(mark, ".")
            yield setting(f'Use a decimal {word}, reading "{examples[0]}" as {reading}', "decimal_mark", mark)
    if examples := causes.get(Problem.DAY_ORDER):
        for first, value in (("day", "true"), ("month", "false")):
            edit = partial(edits.set_read_option, key="day_first", value=value)
            yield Idea(
                f"Read dates such as {quoted(examples[:1])} with the {first} first", edit, reaches_far=True
            )
    if column.type in MOMENTS:
        for pattern in _fitting_formats(column, causes):
            words = "numbers as spreadsheet dates" if pattern == "excel" else f"the pattern {pattern} too"
            yield setting(f"Read {words}", "date_format", list(dict.fromkeys([*formats_in_use(), pattern])))
    if column.type == "boolean" and (
        pairs := {v: _TRUTHS[v.lower()] for v in values if v.lower() in _TRUTHS}
    ):
        yield mapping(name, pairs)
    if Problem.PADDED in causes:
        yield setting("Trim white space", "trim", "true")
    yield from marker_ideas(name, values, words_too=True)
    wider = {Problem.FRACTION: "float", Problem.TIME_OF_DAY: "datetime", Problem.INEXACT: "decimal"}
    for column_type in dict.fromkeys(wider[problem] for problem in wider if problem in causes):
        yield setting(f"Change the type to {column_type}", "type", column_type, loosens=True)


def formats_of(texts: pl.Series, day_first: bool | None) -> list[str]:
    """The patterns of dates that are read without any. Naming one pattern shuts out all others."""
    shapes = texts.to_frame("text").select(
        date_shapes.shape_of(date_shapes.standard_characters(pl.col("text")))
    )
    known = filter(None, map(date_shapes.read_shape, shapes.to_series().unique(maintain_order=True)))
    patterns = [
        shape.month_first if shape.month_first and day_first is False else shape.pattern for shape in known
    ]
    return list(dict.fromkeys(patterns))


def _unit_ideas(name: str, values: Sequence[str]) -> Iterator[Idea]:
    units: dict[tuple[str, str], str] = {}
    for match in filter(None, map(_AROUND_NUMBER.fullmatch, values[:2000])):
        sides = [side for side in ("before", "after") if match[side]]
        # Stripping the k from 12k would change the number.
        if len(sides) == 1 and not _MULTIPLIERS.fullmatch(unit := match[sides[0]].strip()):
            units.setdefault((sides[0], unit.lower()), unit)
    caution = " (there are other units too: check that they mean the same)" if len(units) > 1 else ""
    for (side, _), unit in list(units.items())[:_MOST_UNITS]:
        literal = pl.escape_regex(unit.lower())
        pattern = rf"(?i)^{literal}\.?\s*([-+0-9])" if side == "before" else rf"(?i)([0-9])\s*{literal}\.?$"
        yield _stripping(name, f'Strip the unit "{unit}"{caution}', pattern, "$1")


def _stripping(name: str, action: str, pattern: str, kept: str = "") -> Idea:
    return Idea(action, partial(edits.add_pairs, name=name, key="replace", pairs={pattern: kept}))


def _without(example: str, sign: str) -> str:
    return f'"{example}" as {example.replace(sign, "").strip()}'


def _fitting_formats(column: Column, causes: Mapping[str, Sequence[str]]) -> list[str]:
    unread = (
        Problem.NOT_A_DATE,
        Problem.NO_SUCH_DATE,
        Problem.OTHER_FORMAT,
        Problem.NOT_A_TIME,
        Problem.SERIAL,
    )
    texts = pl.Series(
        [value for problem in unread for value in causes.get(problem, ())[:50]], dtype=pl.String
    )
    patterns = _TIME_FORMATS if column.type == "time" else _DATE_FORMATS
    clock = pl.lit("2000-01-01 " if column.type == "time" else "")
    written = clock + pl.lit(texts)

    def reads(pattern: str) -> pl.Expr:
        pattern = f"%F {pattern}" if column.type == "time" else pattern
        moment = written.str.to_datetime(pattern, strict=False, cache=False)
        # Writing the date back tells a true fit from a lucky one.
        same = moment.dt.to_string(pattern).str.len_bytes() == written.str.len_bytes()
        return (same & moment.dt.year().is_between(1900, 2100)).any()

    fits = pl.select(reads(pattern).alias(pattern) for pattern in patterns).row(0)
    found = [pattern for pattern, fit in zip(patterns, fits, strict=True) if fit]
    found += formats_of(texts, None) if column.date_format else []
    serials = column.type != "time" and texts.str.contains(r"^[1-7][0-9]{4}(?:[.,][0-9]+)?$").any()
    return ["excel", *found] if serials else found
