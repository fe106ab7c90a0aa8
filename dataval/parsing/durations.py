"""Lengths of time, such as 37:30, 24:30:00 and PT1H30M."""

from dataclasses import dataclass

import polars as pl

from dataval.parsing.base import FastCast, Parser, first_problem, outcome
from dataval.parsing.problems import Problem

_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_PLACES = 13
"""No longer fraction, even of a week, is a whole number of microseconds."""


def _amount(unit: str, digits: str) -> str:
    return rf"(?<{unit}>{digits})(?:[.,](?<part_of_{unit}>[0-9]{{1,{_PLACES}}})0*)?"


def _iso(unit: str, most_digits: int) -> str:
    return f"(?:{_amount(unit, f'[0-9]{{1,{most_digits}}}')}{unit[0].upper()})?"


_CLOCK = rf"(?<hours>[0-9]{{1,9}}):(?<minutes>[0-5][0-9])(?::{_amount('seconds', '[0-5][0-9]')})?"
# Years and months are left out, because they differ in length.
_ISO = (
    f"P{_iso('weeks', 6)}{_iso('days', 7)}(?:T{_iso('hours', 9)}{_iso('minutes', 10)}{_iso('seconds', 12)})?"
)
_NOT_ISO = "[PT]$|[.,][0-9]+[A-Z]."
"""It needs an amount, and only the last may have a fraction."""
_DAYS = "^(-?[0-9]{1,7}) days?"


@dataclass(frozen=True)
class DurationParser(Parser):
    noun = "a length of time"

    @property
    def dtype(self) -> pl.DataType:
        return pl.Duration("us")

    def fast_cast(self, text: pl.Expr) -> FastCast:
        return FastCast(_read(text, _CLOCK))

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        text, is_unread = pl.col("text"), pl.col("value").is_null()
        found = cells.select("text", value=_in_any_form(text))
        coarse = pl.when(is_unread).then(text).str.replace("([.,])[0-9]+", "${1}0")
        problem = first_problem(
            (_in_any_form(pl.col("coarse")).is_not_null(), Problem.TOO_FINE),
            (is_unread, Problem.NOT_A_DURATION),
        )
        found = found.with_columns(coarse=coarse).with_columns(problem=problem)
        return found.select(outcome(pl.col("value"), pl.col("problem")))


def _in_any_form(text: pl.Expr) -> pl.Expr:
    iso = pl.when(~text.str.contains(_NOT_ISO)).then(_read(text, _ISO))
    return pl.coalesce(_read(text, _CLOCK), iso, _with_days(text))


def _with_days(text: pl.Expr) -> pl.Expr:
    """As PostgreSQL, pandas and Python write them: the days and the clock each have their own sign."""
    days = (text.str.extract(_DAYS).cast(pl.Int64) * _SECONDS["days"] * 10**6).cast(pl.Duration("us"))
    clock = text.str.replace(f"{_DAYS}$", "$0 +0:00").str.extract(f"{_DAYS},? ([-+]?[0-9].*)$", 2)
    # None of them writes -1 days 23:00:00, and in standard SQL that sign covers the hours too.
    is_clear = ~text.str.contains("^-[0-9]+ days? [0-9]")
    return pl.when(is_clear).then(days + _read(clock.str.strip_prefix("+"), _CLOCK))


def _read(text: pl.Expr, pattern: str) -> pl.Expr:
    """Null unless the whole text matches, and is a whole number of microseconds."""
    wholes = [pl.field(u).cast(pl.Int64) * size for u, size in _SECONDS.items() if f"<{u}>" in pattern]
    fraction = pl.sum_horizontal(
        pl.field(f"part_of_{unit}").str.pad_end(_PLACES, "0").cast(pl.Int64) * size
        for unit, size in _SECONDS.items()
        if f"<part_of_{unit}>" in pattern
    )
    microsecond = 10 ** (_PLACES - 6)
    total = pl.sum_horizontal(wholes) * 10**6 + pl.field("fraction") // microsecond
    signed = total * pl.when(pl.field("sign") == "-").then(-1).otherwise(1)
    is_read = pl.field("sign").is_not_null() & (pl.field("fraction") % microsecond == 0)
    return (
        text.str.extract_groups(f"^(?<sign>-?){pattern}$")
        .struct.with_fields(fraction=fraction)
        .struct.with_fields(total=pl.when(is_read).then(signed))
        .struct.field("total")
        .cast(pl.Duration("us"))
    )
