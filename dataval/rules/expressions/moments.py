"""Dates, times and intervals: adding, subtracting and taking them apart."""

import operator
import re
from dataclasses import replace

import polars as pl

from dataval.parsing import MOMENTS
from dataval.rules.expressions import numbers
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import (
    NUMERIC,
    SECONDS_A_DAY,
    Kind,
    Operator,
    Term,
    alike,
    as_moment,
    need_types,
    value_of_kind,
    whole_number,
)

# Polars panics over a date some 260,000 years away.
_MOST_YEARS = 100_000
_MOST_DAYS = _MOST_YEARS * 365
_MONTHS = {"month": 1, "year": 12}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": SECONDS_A_DAY, "week": 7 * SECONDS_A_DAY}
_DATE_PARTS = ("year", "quarter", "month", "day")
_CLOCK_PARTS = {"hour": 24, "minute": 60, "second": 60}


def interval(count: str, unit: str) -> Term:
    if not (re.fullmatch("[-+]?[0-9]{1,18}", count) and unit in _MONTHS | _SECONDS):
        raise ExpressionError("write an interval as a whole number and a unit, such as INTERVAL '3 days'.")
    kind: Kind = "months" if unit in _MONTHS else "duration"
    return Term(kind, whole_number(int(count) * (_MONTHS | _SECONDS)[unit]))


def added(combine: Operator, left: Term, right: Term) -> Term:
    """The sum or difference of any two terms that have one."""
    need_types(left, right)
    if left.kind in NUMERIC and right.kind in NUMERIC:
        return numbers.added(combine, left, right)
    if combine is operator.add and right.kind in MOMENTS and left.kind not in MOMENTS:
        left, right = right, left
    if left.kind in MOMENTS[:2] and right.kind in ("integer", "days", "duration", "months"):
        return _shifted(combine, left, right)
    left, right = alike([left, right])
    if left.kind == "duration" or (left.kind in MOMENTS and combine is operator.sub):
        return replace(
            numbers.added(combine, left, right), kind="days" if left.kind == "date" else "duration"
        )
    raise ExpressionError(f"{left} and {right} cannot be added or subtracted. Join text with ||.")


def _shifted(combine: Operator, moment: Term, step: Term) -> Term:
    if step.kind == "months":
        days = _day_number(moment)
        months = combine(whole_number(0), step.wide.clip(-12 * _MOST_YEARS, 12 * _MOST_YEARS))
        there = days.cast(pl.Date).dt.offset_by(pl.format("{}mo", months)).to_physical()
        value = moment.wide + (there - days).cast(pl.Int128) * _one_day(moment)
        result = Term(moment.kind, value, moment.scale).failing(step.wide.abs() > 12 * _MOST_YEARS)
    else:
        if step.kind == "duration":
            moment = as_moment(moment, "datetime")
        elif moment.kind == "datetime":
            value_of_kind(step, "duration")
        result = replace(numbers.added(combine, moment, replace(step, kind=moment.kind)), kind=moment.kind)
    return result.failing((result.wide // _one_day(result)).abs() > _MOST_DAYS)


def date_of(moment: Term) -> Term:
    return Term("date", _day_number(moment))


def date_part(part: str, moment: Term) -> Term:
    if part in _DATE_PARTS:
        value_of_kind(moment, "date", "datetime")
        return Term("integer", getattr(_day_number(moment).cast(pl.Date).dt, part)().cast(pl.Int64))
    if part in _CLOCK_PARTS:
        ticks = value_of_kind(moment, "time", "datetime")
        return Term("integer", ticks // whole_number(_SECONDS[part] * 10**moment.scale) % _CLOCK_PARTS[part])
    parts = ", ".join([*_DATE_PARTS, *_CLOCK_PARTS])
    raise ExpressionError(f"'{part}' is not a part of a date. Use one of: {parts}.")


def _one_day(moment: Term) -> pl.Expr:
    return whole_number(1 if moment.kind == "date" else SECONDS_A_DAY * 10**moment.scale)


def _day_number(moment: Term) -> pl.Expr:
    return (moment.value if moment.kind == "date" else moment.value // _one_day(moment)).cast(pl.Int32)
