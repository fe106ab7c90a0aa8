"""Candidates for dates and times that are not read, or have two readings. Both orders are always tried."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from dataval.cells import MIXED, series_as_text
from dataval.parsing import Problem, date_shapes
from dataval.schema import edits
from dataval.schema.edits import Edit
from dataval.suggest.evaluation import FailingColumn
from dataval.suggest.suggestion import Candidate
from dataval.suggest.words import quoted

_DATE_FORMATS = [
    *("%Y-%m", "%m/%Y", "%m.%Y", "%b %Y", "%b-%y", "%Y%m", "%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y"),
    *("%d %m %Y", "%m %d %Y", "%Y %m %d", "%Y_%m_%d", "%Y年%m月%d日", "%Y%m%d%H%M%S", "%Y%m%d %H%M%S"),
    *("%d.%m.%Y %H.%M", "%Y-%m-%d %H.%M.%S", "%d/%b/%Y:%H:%M:%S %z", "%a %b %d %H:%M:%S %Y"),
]
_TIME_FORMATS = ["%H.%M", "%H.%M.%S", "%H%M", "%H%M%S", "%Hh%M"]
_UNREAD = (Problem.NOT_A_DATE, Problem.NO_SUCH_DATE, Problem.OTHER_FORMAT, Problem.NOT_A_TIME, Problem.SERIAL)
_FIRST = {True: "day", False: "month"}
_IS_READ = pl.col("value").is_not_null()


def date_candidates(subject: FailingColumn, causes: Mapping[str, Sequence[str]]) -> Iterator[Candidate]:
    if examples := causes.get(Problem.DAY_ORDER):
        yield from _order_candidates(subject, quoted(examples[:1]))
    texts = [value for problem in _UNREAD for value in causes.get(problem, ())[:50]]
    if texts:
        yield from _format_candidates(subject, pl.Series(texts))


def _order_candidates(subject: FailingColumn, example: str) -> Iterator[Candidate]:
    texts = _texts(subject, _IS_READ | (pl.col("problem") == Problem.DAY_ORDER.value))
    for day_first, first in _FIRST.items():
        action = f"Read dates such as {example} with the {first} first"
        # Another column may show the other order.
        own = _setting_formats(subject, _formats_of(texts, day_first))
        yield Candidate(
            action,
            partial(edits.set_read_option, key="day_first", value=str(day_first).lower()),
            ambiguity="day order",
            fallback=Candidate(f"{action}, in this column only", own, ambiguity="day order"),
        )


def _format_candidates(subject: FailingColumn, texts: pl.Series) -> Iterator[Candidate]:
    stated = list(subject.column.date_format)
    orders = list(_FIRST) if subject.read.day_first is None else [subject.read.day_first]
    patterns = _fitting_formats(texts, subject.column.type == "time")
    if stated:
        patterns += [pattern for order in orders for pattern in _formats_of(texts, order)]
    if not patterns:
        return
    # Naming one pattern shuts out all others, so those of the dates that pass have to be named too.
    in_use = {order: stated or _formats_of(_texts(subject, _IS_READ), order) for order in orders}
    takes_side = in_use[orders[0]] != in_use[orders[-1]]
    for pattern in dict.fromkeys(patterns):
        words = "numbers as spreadsheet dates" if pattern == "excel" else f"the pattern {pattern} too"
        for order in orders if takes_side else orders[:1]:
            # With both orders listed, whichever comes first would decide every date with two readings.
            if _swapped(pattern) not in in_use[order]:
                yield Candidate(
                    f"Read {words}" + (f", and other dates with the {_FIRST[order]} first" * takes_side),
                    _setting_formats(subject, [*in_use[order], pattern]),
                    ambiguity=re.sub("%[dm]", "_", pattern),
                )


def _setting_formats(subject: FailingColumn, patterns: list[str]) -> Edit:
    value = list(dict.fromkeys(patterns))
    return partial(edits.set_column_key, name=subject.name, key="date_format", value=value)


def _swapped(pattern: str) -> str:
    return re.sub("%[dm]", lambda found: "%m" if found[0] == "%d" else "%d", pattern)


def _texts(subject: FailingColumn, chosen: pl.Expr) -> pl.Series:
    """The chosen cells, apart from a workbook's own dates, which need no pattern."""
    raw = subject.cells.filter(chosen)["raw"].drop_nulls()
    written = raw.filter(~raw.struct.field("native")) if raw.dtype == MIXED else raw
    return series_as_text(written).str.strip_chars()


def _formats_of(texts: pl.Series, day_first: bool) -> list[str]:
    """The patterns of those dates that can be read without any."""
    shapes = texts.to_frame("text").select(
        date_shapes.shape_of(date_shapes.standard_characters(pl.col("text")))
    )
    known = filter(None, map(date_shapes.read_shape, shapes.to_series().unique(maintain_order=True)))
    patterns = [shape.pattern if day_first else shape.month_first or shape.pattern for shape in known]
    return list(dict.fromkeys(patterns))


def _fitting_formats(texts: pl.Series, are_times: bool) -> list[str]:
    patterns = _TIME_FORMATS if are_times else _DATE_FORMATS
    written = pl.lit("2000-01-01 " if are_times else "") + pl.lit(texts)

    def reads(pattern: str) -> pl.Expr:
        pattern = f"%F {pattern}" if are_times else pattern
        moment = written.str.to_datetime(pattern, strict=False, cache=False)
        # Writing the date back tells a true fit from a lucky one.
        same = moment.dt.to_string(pattern).str.len_bytes() == written.str.len_bytes()
        return (same & moment.dt.year().is_between(1900, 2100)).any()

    fits = pl.select(reads(pattern).alias(pattern) for pattern in patterns).row(0)
    found = [pattern for pattern, fit in zip(patterns, fits, strict=True) if fit]
    serials = not are_times and texts.str.contains(r"^[1-7][0-9]{4}(?:[.,][0-9]+)?$").any()
    return ["excel", *found] if serials else found
