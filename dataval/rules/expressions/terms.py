"""The typed parts of an expression, and what comparing and calculating with them means."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from dataval.parsing import MOMENTS, NUMBERS, PARSERS, ColumnType, Problem, parse_literals
from dataval.rules.expressions.syntax import ExpressionError

Kind = ColumnType | Literal["days", "duration", "months", "null"]
"""`days` is one date minus another: a whole number that also compares with an interval."""
Operator = Callable[[pl.Expr, pl.Expr], pl.Expr]

NUMERIC: tuple[Kind, ...] = (*NUMBERS, "days")
_NOUNS: dict[Kind, str] = {
    **{name: parser.noun for name, parser in PARSERS.items()},
    "days": "a number of days",
    "duration": "a length of time",
    "months": "a number of months",
    "null": "NULL",
}
_FLOAT_NOISE = 1e-15
_DAY = pl.duration(days=1)


@dataclass(frozen=True)
class Term:
    kind: Kind
    value: pl.Expr
    sql: str = ""
    literal: str | None = None
    """The text of a constant."""
    size: pl.Expr | None = None
    """For a calculated float, the size of what went into it, which bounds its rounding error."""

    def __str__(self) -> str:
        return f"{self.sql} ({_NOUNS[self.kind]})"

    @property
    def as_float(self) -> pl.Expr:
        return self.value.cast(pl.Float64)

    @property
    def magnitude(self) -> pl.Expr:
        return self.as_float.abs() if self.size is None else self.size


def constant(kind: ColumnType, text: str) -> Term:
    value = parse_literals(kind, (text,))[0]
    if isinstance(value, Problem):
        advice = (
            "Write dates as '2024-01-31', and times as '13:30'." if kind in MOMENTS else "Write it as 1e20."
        )
        raise ExpressionError(f"'{text}' cannot be read as {_NOUNS[kind]}. {advice}")
    return Term(kind, pl.lit(value, pl.Int64 if kind == "integer" else None), text, text)


def needing(term: Term, *kinds: Kind) -> pl.Expr:
    if term.kind not in kinds:
        raise ExpressionError(f"{term} stands where {_NOUNS[kinds[0]]} is needed.{_advice([term], kinds)}")
    return term.value


def alike(terms: Sequence[Term]) -> list[Term]:
    """The terms in one common kind, so that they can be compared or chosen between."""
    kinds = {term.kind for term in terms if term.kind != "null"}
    if moments := [kind for kind in MOMENTS if kind in kinds]:
        terms = [_as_moment(term, "datetime" if "datetime" in moments else moments[0]) for term in terms]
    elif kinds <= set(NUMERIC) and "float" in kinds:
        terms = [replace(term, kind="float", value=term.as_float) for term in terms]
    elif kinds <= set(NUMERIC) and len(kinds) > 1:
        terms = [replace(term, kind="decimal" if "decimal" in kinds else "integer") for term in terms]
    elif kinds == {"days", "duration"}:
        terms = [replace(t, kind="duration", value=t.value * _DAY) if t.kind == "days" else t for t in terms]
    filled = [term for term in terms if term.kind != "null"]
    if odd := next((term for term in filled if term.kind != filled[0].kind or term.kind == "months"), None):
        pair = [filled[0], filled[-1] if odd is filled[0] else odd]
        raise ExpressionError(f"{pair[0]} does not go with {pair[1]}.{_advice(pair, ())}")
    return [replace(term, kind=filled[0].kind) if filled else term for term in terms]


def _as_moment(term: Term, kind: ColumnType) -> Term:
    if term.kind == "string" and term.literal is not None:
        return constant(kind, term.literal)
    if term.kind == "date" and kind == "datetime":
        return replace(term, kind=kind, value=term.value.cast(pl.Datetime("us")))
    return term


def _advice(terms: Sequence[Term], wanted: Sequence[Kind]) -> str:
    kinds = {*(term.kind for term in terms), *wanted[:1]}
    if "months" in kinds:
        return " Months differ in length, so add them to a date: b <= a + INTERVAL '12 months'."
    if "duration" in kinds:
        return " Write a length of time with its unit: INTERVAL '3 days'."
    if kinds & set(MOMENTS):
        return " Write a date or time in quotes, such as '2024-01-31', and give its column that type."
    if "boolean" in kinds:
        return " A condition compares two things, and flags are TRUE or FALSE."
    return " Write text in 'quotes' and numbers without, and check the columns' types."


def compared(compare: Operator, left: Term, right: Term) -> Term:
    if "null" in (left.kind, right.kind):
        raise ExpressionError("a comparison with NULL judges no row. Write IS NULL or IS NOT NULL.")
    left, right = alike([left, right])
    result = compare(left.value, right.value)
    if left.size is not None or right.size is not None:
        # 0.1 + 0.2 = 0.3 has to hold: a difference no larger than rounding is none.
        noise = (left.magnitude + right.magnitude) * _FLOAT_NOISE
        equal = ((left.value - right.value).abs() <= noise) & noise.is_finite()
        result = pl.when(equal).then(compare(pl.lit(0), pl.lit(0))).otherwise(result)
    return Term("boolean", result)


def added(left: Term, right: Term, sign: int) -> Term:
    combine: Operator = operator.add if sign > 0 else operator.sub
    if left.kind in NUMERIC and right.kind in NUMERIC:
        if "float" in (left.kind, right.kind):
            return _float(combine(left.as_float, right.as_float), left.magnitude + right.magnitude)
        return _exact(combine, left, right)
    if sign > 0 and right.kind in MOMENTS and left.kind not in MOMENTS:
        left, right = right, left
    if left.kind in MOMENTS[:2] and right.kind in ("integer", "days", "duration", "months"):
        return _shifted(left, right, sign)
    left, right = alike([left, right])
    if left.kind == "date" and sign < 0:
        return Term("days", (left.value - right.value).dt.total_days())
    if left.kind == "duration" or (left.kind in MOMENTS and sign < 0):
        return Term("duration", combine(left.value, right.value))
    raise ExpressionError(f"{left} and {right} cannot be added or subtracted. Join text with ||.")


def multiplied(left: Term, right: Term) -> Term:
    _need_numbers(left, right)
    kinds = [left.kind, right.kind]
    # Polars rounds the product of two decimals to the digits of one.
    if "float" in kinds or kinds == ["decimal", "decimal"]:
        return _float(left.as_float * right.as_float, left.magnitude * right.magnitude)
    return _exact(operator.mul, left, right)


def divided(left: Term, right: Term) -> Term:
    _need_numbers(left, right)
    return _float(left.as_float / right.as_float, left.magnitude * right.magnitude / right.as_float.pow(2))


def remainder(left: Term, right: Term) -> Term:
    """With the sign of the dividend, as in SQL."""
    _need_numbers(left, right)
    if not {"float", "decimal"} & {left.kind, right.kind}:
        return Term("integer", left.value.abs() % right.value.abs() * left.value.sign())
    quotient = (left.as_float / right.as_float).round_sig_figs(14)
    return _float(left.as_float - quotient.abs().floor() * quotient.sign() * right.as_float, left.magnitude)


def _need_numbers(*operands: Term) -> None:
    for term in operands:
        needing(term, "float", *NUMERIC)


def _float(value: pl.Expr, size: pl.Expr) -> Term:
    # Polars takes NaN for larger than any number.
    return Term("float", value.fill_nan(None), size=size)


def _exact(combine: Operator, left: Term, right: Term) -> Term:
    """Polars' integers wrap around in silence. Its decimals raise instead, and hold 38 digits."""
    wide = [
        term.value if term.kind == "decimal" else term.value.cast(pl.Decimal(38, 0)) for term in (left, right)
    ]
    if "decimal" in (left.kind, right.kind):
        return Term("decimal", combine(*wide))
    return Term("days" if "days" in (left.kind, right.kind) else "integer", combine(*wide).cast(pl.Int128))


def _shifted(moment: Term, step: Term, sign: int) -> Term:
    if step.kind == "months":
        return Term(moment.kind, moment.value.dt.offset_by(pl.format("{}mo", step.value * sign)))
    if step.kind == "duration":
        return Term("datetime", _as_moment(moment, "datetime").value + step.value * sign)
    if moment.kind == "datetime":
        needing(step, "duration")
    return Term("date", (moment.value.cast(pl.Int64) + step.value * sign).cast(pl.Int32).cast(pl.Date))
