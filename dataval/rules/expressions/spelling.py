"""A term's value as text."""

from dataclasses import replace

import polars as pl

from dataval.cells import MOST_DIGITS, as_text, on_calendar
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import SECONDS_A_DAY, Term

_SHOWN_DIGITS = 14


def as_cell_text(term: Term) -> pl.Expr:
    """As a native cell would have it. Null where its type could not hold it."""
    value = term.value
    if term.kind == "months":
        raise ExpressionError("gives a number of months. Add that to a date.")
    if term.kind == "decimal":
        digits = value.abs().cast(pl.String).str.zfill(term.scale + 1)
        number = digits.str.head(-term.scale) + "." + digits.str.tail(term.scale) if term.scale else digits
        return (
            pl.when(value < 0).then("-" + number).when(digits.str.len_bytes() <= MOST_DIGITS + 1).then(number)
        )
    if term.kind == "date":
        return as_text(
            pl.when(on_calendar(value, pl.Date())).then(value).cast(pl.Int32).cast(pl.Date), pl.Date()
        )
    if term.kind in ("datetime", "time", "duration"):
        dtype: pl.DataType = pl.Duration("us") if term.kind == "duration" else pl.Datetime("us")
        ticks = (value.cast(pl.Int128) * 10**6 // 10**term.scale).cast(pl.Int64, strict=False)
        is_exact = value.cast(pl.Int128) * 10**6 % 10**term.scale == 0
        limit = (
            ticks.is_between(0, SECONDS_A_DAY * 10**6, "left")
            if term.kind == "time"
            else on_calendar(ticks, pl.Datetime("us"))
        )
        text = as_text(pl.when(is_exact, limit).then(ticks).cast(dtype), dtype)
        return text.str.slice(len("1970-01-01 ")) if term.kind == "time" else text
    return as_text(value, pl.Float64()) if term.kind == "float" else value.cast(pl.String)


def figure_text(term: Term) -> pl.Expr:
    """For a message, without the noise of a calculated float."""
    is_noisy = term.kind == "float" and term.noise is not None
    return as_cell_text(replace(term, value=term.value.round_sig_figs(_SHOWN_DIGITS)) if is_noisy else term)
