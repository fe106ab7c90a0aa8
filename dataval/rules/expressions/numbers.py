"""Arithmetic. Integers and decimals are exact to 38 digits. Floats keep track of their rounding."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import (
    EXACT_IN_FLOAT,
    NUMERIC,
    Kind,
    Operator,
    Term,
    aligned,
    comparable,
    too_long,
    true_quotient,
    value_of_kind,
    whole_number,
)

_MOST_NUDGE = 0.01
"""Noise beyond this says that a float has no fraction to speak of, not that it is on a rounding boundary."""


def added(combine: Operator, left: Term, right: Term) -> Term:
    """The sum or difference of two numbers or lengths of time."""
    if "float" in (left.kind, right.kind):
        return calculated_float(combine(left.as_float, right.as_float), doubt(left) + doubt(right))
    kind = _exact_kind(left, right)
    left, right = aligned(left, right)
    # Even a sum that wraps around is too long: 128 bits hold a little more than 38 digits.
    value = combine(left.wide, right.wide)
    return Term(kind, value, left.scale).failing(left.failed, right.failed, too_long(value))


def multiplied(left: Term, right: Term) -> Term:
    a, b = _floats(left, right)
    if "float" in (left.kind, right.kind):
        return calculated_float(a * b, doubt(left) * b.abs() + doubt(right) * a.abs())
    value = left.wide * right.wide
    wraps = (left.value.cast(pl.Float64) * right.value.cast(pl.Float64)).abs() > 1.5 * 10**MOST_DIGITS
    return Term(_exact_kind(left, right), value, left.scale + right.scale).failing(wraps, too_long(value))


def divided(left: Term, right: Term) -> Term:
    a, b = _floats(left, right)
    value = true_quotient(a, b)
    if "float" in (left.kind, right.kind):
        noise = (doubt(left) + doubt(right) * value.abs()) / b.abs()
        return calculated_float(value, noise).failing(_is_zero(right) & a.is_not_null())
    # Dividing the digits gives the float nearest to the true quotient: 0.3 / 0.1 is 30 / 10.
    dividend, divisor = (digits.cast(pl.Float64) for digits in comparable(left, right))
    exact = pl.max_horizontal(dividend.abs(), divisor.abs()) < EXACT_IN_FLOAT
    value = pl.when(exact).then(true_quotient(dividend, divisor)).otherwise(value)
    return _finite(value, pl.when(exact).then(0.0).otherwise(value.abs() * 2 * sys.float_info.epsilon))


def whole_quotient(left: Term, right: Term) -> Term:
    """Exact, and cut towards zero, so that `remainder` gives the rest."""
    _floats(left, right)
    if inexact := next((term for term in (left, right) if term.kind == "float"), None):
        raise ExpressionError(
            f"DIV is exact, and {inexact.sql} is a float. Use `type: decimal`, or write FLOOR(a / b)."
        )
    by_zero = _is_zero(right) & left.value.is_not_null()
    left, right = aligned(left, right)
    value = left.wide.abs() // right.wide.abs() * left.wide.sign() * right.wide.sign()
    return Term("integer", value).failing(left.failed, right.failed, by_zero)


def remainder(left: Term, right: Term) -> Term:
    """With the sign of the dividend, as in SQL."""
    a, b = _floats(left, right)
    by_zero = _is_zero(right) & left.value.is_not_null()
    if "float" in (left.kind, right.kind):
        value = pl.map_batches([a, b], _fmod, pl.Float64, is_elementwise=True)
        noise = (doubt(left) + doubt(right) * (a / b).abs()).clip(upper_bound=b.abs() * _MOST_NUDGE)
        # 0.3 % 0.1 is a hair less than 0.1 in binary.
        value = pl.when(b.abs() - value.abs() <= noise).then(0.0).otherwise(value)
        return _finite(value, noise).failing(by_zero)
    left, right = aligned(left, right)
    value = left.wide.abs() % right.wide.abs() * left.wide.sign()
    kind: Kind = "decimal" if left.kind == "decimal" else "integer"
    return Term(kind, value, left.scale).failing(left.failed, right.failed, by_zero)


def _fmod(operands: Sequence[pl.Series]) -> pl.Series:
    """Polars' own remainder loses digits when the quotient is large."""
    with np.errstate(invalid="ignore"):
        return pl.Series(np.fmod(operands[0].to_numpy(), operands[1].to_numpy()), nan_to_null=True)


def negated(term: Term) -> Term:
    literal = term.literal and f"-{term.literal}".removeprefix("--")
    return replace(term, value=0 - _signed(term), literal=literal)


def absolute(term: Term) -> Term:
    return replace(term, value=_signed(term).abs(), literal=None)


def _signed(term: Term) -> pl.Expr:
    value_of_kind(term, "float", *NUMERIC, "duration")
    return term.value if term.kind == "float" else term.wide  # The lowest Int64 has no opposite.


def floor(term: Term) -> Term:
    (value,) = _floats(term)
    if term.kind != "float":
        return Term(term.kind, _without_digits(term.wide, term.scale))
    if term.noise is not None:
        near = (value.round() - value).abs() <= term.noise.clip(upper_bound=_MOST_NUDGE)
        value = pl.when(near).then(value.round()).otherwise(value)
    return Term("float", value.floor())


def ceiling(term: Term) -> Term:
    return negated(floor(negated(term)))


def rounded(term: Term, places: int) -> Term:
    """Halves go away from zero."""
    (value,) = _floats(term)
    if term.kind == "float":
        # As in a spreadsheet: 1.005 is a hair less in binary, and still rounds up.
        shifted = value.abs() * 10.0**places
        nudge = (doubt(term) * 10.0**places + _rounding(shifted)).clip(upper_bound=_MOST_NUDGE)
        whole = shifted.floor() + (shifted - shifted.floor() + nudge >= 0.5)
        result = true_quotient(whole, pl.lit(10.0**places)) * value.sign()
        return Term("float", pl.when(shifted < EXACT_IN_FLOAT).then(result).otherwise(value))
    if term.scale <= places:
        return term
    tenths = _without_digits(term.wide.abs(), term.scale - places - 1)
    return Term(term.kind, _without_digits(tenths + 5, 1) * term.wide.sign(), places)


def _without_digits(digits: pl.Expr, count: int) -> pl.Expr:
    """Drop the last digits, rounding down."""
    return digits // whole_number(10 ** min(count, MOST_DIGITS)) if count else digits


def square_root(term: Term) -> Term:
    (value,) = _floats(term)
    root = pl.when(_is_zero(term) & (value < 0)).then(0.0).otherwise(value.sqrt())
    return calculated_float(root, doubt(term) / (root + doubt(term).sqrt()))


def power(base: Term, exponent: Term) -> Term:
    a, b = _floats(base, exponent)
    value = pl.map_batches([a, b], _power, pl.Float64, is_elementwise=True)
    return calculated_float(
        value, value.abs() * (doubt(base) * (b / a).abs() + doubt(exponent) * a.abs().log().abs())
    )


def _power(operands: Sequence[pl.Series]) -> pl.Series:
    """Polars refuses a constant exponent that is null, and rounds differently if it is not."""
    base, exponent = operands
    with np.errstate(all="ignore"):
        powers = pl.Series(np.float_power(base.to_numpy(), exponent.to_numpy()))
    return pl.select(pl.when(base.is_not_null() & exponent.is_not_null()).then(powers)).to_series()


def _floats(*terms: Term) -> list[pl.Expr]:
    for term in terms:
        value_of_kind(term, "float", *NUMERIC)
    return [term.as_float for term in terms]


def _exact_kind(*terms: Term) -> Kind:
    kinds: tuple[Kind, ...] = ("duration", "decimal", "days")
    return next((kind for kind in kinds if any(term.kind == kind for term in terms)), "integer")


def _is_zero(term: Term) -> pl.Expr:
    return term.value == 0 if term.noise is None else term.value.abs() <= term.noise


def _rounding(value: pl.Expr) -> pl.Expr:
    """How far a float may be from the number it stands for. A whole number is taken to be exact."""
    return pl.when(value == value.floor()).then(0.0).otherwise(value.abs() * sys.float_info.epsilon)


def doubt(term: Term) -> pl.Expr:
    """How far an operand may be from its true value."""
    own = _rounding(term.as_float) if term.kind == "float" or term.scale else pl.lit(0.0)
    return own if term.noise is None else pl.max_horizontal(own, term.noise)


def calculated_float(value: pl.Expr, inherited_noise: pl.Expr) -> Term:
    return _finite(value, inherited_noise.fill_nan(0.0) + _rounding(value))


def _finite(value: pl.Expr, noise: pl.Expr) -> Term:
    bounded = pl.when(noise.is_finite()).then(noise).otherwise(0.0)
    return Term("float", value, noise=bounded).failing(~value.is_finite())
