"""The typed parts of an expression: how they are held, converted and compared.

Integers, decimals, dates, times and intervals are all held as whole numbers with a scale. Polars' own types
for them wrap around, round or panic at their limits, and do so for a whole batch rather than for one row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, Self, cast

import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.parsing import MOMENTS, NUMBERS, PARSERS, ColumnType, Problem, parse_literals
from dataval.rules.expressions.syntax import ExpressionError

Kind = ColumnType | Literal["days", "months", "null"]
"""`days` is one date minus another: a whole number that also compares with an interval."""
Operator = Callable[[pl.Expr, pl.Expr], pl.Expr]

NUMERIC: tuple[Kind, ...] = (*NUMBERS, "days")
EXACT_IN_FLOAT = 2**53
SECONDS_A_DAY = 86_400
_NOUNS: dict[Kind, str] = {
    **{name: parser.noun for name, parser in PARSERS.items()},
    "days": "a number of days",
    "months": "a number of months",
    "null": "NULL",
}
_TIME_SCALES = {"ms": 3, "us": 6, "ns": 9}


@dataclass(frozen=True)
class Term:
    """A part of an expression, as Polars expressions that give its outcome for each row."""

    kind: Kind
    value: pl.Expr
    """Dates count days. Datetimes, times and durations count seconds. Null where `failed` is true."""
    scale: int = 0
    """How many of the last digits of `value` stand after the point: 1.25 is 125 with the scale 2."""
    failed: pl.Expr | None = None
    """True for the rows in which it cannot be calculated, and never null. None if no row can be."""
    noise: pl.Expr | None = None
    """For a calculated float, the most that binary rounding can have moved it."""
    sql: str = ""
    literal: str | None = None
    """The text of a constant."""
    untyped: str | None = None
    """The column without a type whose cells it passes on."""

    def __str__(self) -> str:
        return f"{self.sql} ({_NOUNS[self.kind]})"

    @property
    def wide(self) -> pl.Expr:
        return self.value.cast(pl.Int128)

    @property
    def as_float(self) -> pl.Expr:
        """The nearest float."""
        if self.literal is not None:
            return pl.lit(float(self.literal))
        if not self.scale:
            return self.value.cast(pl.Float64)
        # A quotient is the nearest float only if both of its operands are exact. Text always is, but slowly.
        divides = (self.wide.abs() < EXACT_IN_FLOAT) & (self.scale <= 22)
        digits = pl.when(~divides).then(self.value).cast(pl.String) + f"e-{self.scale}"
        quotient = true_quotient(self.value.cast(pl.Float64), pl.lit(10.0 ** min(self.scale, 22)))
        return pl.when(divides).then(quotient).otherwise(digits.cast(pl.Float64))

    def failing(self, *conditions: pl.Expr | None) -> Self:
        """The term, but not calculable wherever one of the conditions is true."""
        if all(condition is None for condition in conditions):
            return self
        failed = pl.any_horizontal(c for c in (self.failed, *conditions) if c is not None).fill_null(False)
        return replace(self, value=pl.when(~failed).then(self.value), failed=failed, literal=None)

    def at_scale(self, scale: int) -> Self:
        """The same number with more digits after the point. It fails where they are too many."""
        if scale == self.scale:
            return self
        value = _scaled_up(self, scale)
        return replace(self, value=value, scale=scale).failing(too_long(value))


class UntypedError(ExpressionError):
    """An expression orders or calculates with columns that have no type."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(
            f"'{columns[0]}' has no type, so it can only be matched as text. "
            "Give it one, such as `type: integer`, `type: date` or `type: string`."
        )
        self.columns = columns


def packed(term: Term) -> pl.Expr:
    """The term as one column, which can be kept and gathered. Its first field's name says what it is."""
    parts = {
        f"{term.kind} {term.scale} {term.untyped or ''}": term.value,
        "failed": term.failed,
        "noise": term.noise,
    }
    return pl.struct(part.alias(name) for name, part in parts.items() if part is not None).alias("packed")


def unpacked(cells: pl.Expr, dtype: pl.DataType) -> Term:
    assert isinstance(dtype, pl.Struct)
    names = [field.name for field in dtype.fields]
    kind, scale, untyped = names[0].split(" ", 2)
    failed = cells.struct.field("failed").fill_null(False) if "failed" in names else None
    noise = cells.struct.field("noise") if "noise" in names else None
    return Term(cast(Kind, kind), cells.struct[0], int(scale), failed, noise, untyped=untyped or None)


def whole_number(number: int) -> pl.Expr:
    return pl.lit(number, pl.Int64 if abs(number) < 2**63 else pl.Int128)


def too_long(digits: pl.Expr) -> pl.Expr:
    limit = 10**MOST_DIGITS
    return ~digits.is_between(whole_number(-limit), whole_number(limit), "none")


def true_quotient(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    """Polars multiplies by the reciprocal of a constant divisor, which makes 3 / 10 differ from 0.3."""
    return dividend / (divisor + dividend * 0)


def stored(kind: ColumnType, cells: pl.Expr, dtype: pl.DataType) -> Term:
    """The term for cells of a Polars type."""
    if isinstance(dtype, pl.Decimal):
        return Term(kind, cells.to_physical(), dtype.scale)
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return Term(kind, cells.to_physical(), _TIME_SCALES[dtype.time_unit])
    if dtype == pl.Time:
        return Term(kind, cells.to_physical(), _TIME_SCALES["ns"])
    return Term(kind, cells.to_physical() if dtype == pl.Date else cells)


def constant(kind: ColumnType, text: str) -> Term:
    value = parse_literals("decimal" if kind == "integer" else kind, (text,))[0]
    if isinstance(value, Problem):
        advice = (
            "Write dates as '2024-01-31', and times as '13:30'." if kind in MOMENTS else "Write it as 1e20."
        )
        raise ExpressionError(f"'{text}' cannot be read as {_NOUNS[kind]}. {advice}")
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        fraction = fraction.rstrip("0")
        term = Term(kind, whole_number(int(whole + fraction)), len(fraction))
    else:
        term = stored(kind, pl.lit(value), PARSERS[kind]().dtype)
    return replace(term, sql=text, literal=text)


def value_of_kind(term: Term, *kinds: Kind) -> pl.Expr:
    if term.kind not in kinds:
        need_types(term)
        raise ExpressionError(f"{term} stands where {_NOUNS[kinds[0]]} is needed.{_advice([term], kinds)}")
    return term.value


def need_types(*terms: Term) -> None:
    """Refuse to order or calculate with a column whose cells could be numbers, dates or text."""
    if names := [term.untyped for term in terms if term.untyped is not None]:
        raise UntypedError(names)


def alike(terms: Sequence[Term]) -> list[Term]:
    """The terms in one common kind, so that they can be compared or chosen between."""
    kinds = {term.kind for term in terms if term.kind != "null"}
    if moments := [kind for kind in MOMENTS if kind in kinds]:
        terms = [as_moment(term, "datetime" if "datetime" in moments else moments[0]) for term in terms]
    elif kinds == {"duration", "string"}:
        terms = [as_moment(term, "duration") for term in terms]
    elif kinds <= set(NUMERIC) and "float" in kinds:
        terms = [replace(term, kind="float", value=term.as_float, scale=0) for term in terms]
    elif kinds <= set(NUMERIC) and len(kinds) > 1:
        terms = [replace(term, kind="decimal" if "decimal" in kinds else "integer") for term in terms]
    elif kinds == {"days", "duration"}:
        terms = [_in_seconds(term, "duration") if term.kind == "days" else term for term in terms]
    filled = [term for term in terms if term.kind != "null"]
    if odd := next((term for term in filled if term.kind != filled[0].kind or term.kind == "months"), None):
        pair = [filled[0], filled[-1] if odd is filled[0] else odd]
        need_types(*pair)
        raise ExpressionError(f"{pair[0]} does not go with {pair[1]}.{_advice(pair, ())}")
    return [replace(term, kind=filled[0].kind) if filled else term for term in terms]


def aligned(*terms: Term) -> list[Term]:
    """The terms in one common kind and scale."""
    same = alike(terms)
    return [term.at_scale(max(term.scale for term in same)) for term in same]


def comparable(*terms: Term) -> list[pl.Expr]:
    """Values in the same order as the terms, which are of one kind. Unlike `aligned`, it never fails."""
    scale = max(term.scale for term in terms)
    return [term.value if term.scale == scale else _scaled_up(term, scale) for term in terms]


def _scaled_up(term: Term, scale: int) -> pl.Expr:
    """A number that would get too long stops at the first one that is, so it still compares correctly."""
    zeros = min(scale - term.scale, MOST_DIGITS)
    limit = 10 ** (MOST_DIGITS - zeros)
    return term.wide.clip(whole_number(-limit), whole_number(limit)) * whole_number(10**zeros)


def as_moment(term: Term, kind: ColumnType) -> Term:
    if term.kind == "string" and term.literal is not None:
        return constant(kind, term.literal)
    return _in_seconds(term, kind) if term.kind == "date" and kind == "datetime" else term


def _in_seconds(days: Term, kind: Kind) -> Term:
    seconds = days.wide * SECONDS_A_DAY
    return replace(days, kind=kind, value=seconds, literal=None)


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
    result = compare(*comparable(left, right))
    if noises := [term.noise for term in (left, right) if term.noise is not None]:
        # 0.1 + 0.2 = 0.3 has to hold: a difference no larger than rounding is none.
        equal = (left.value - right.value).abs() <= pl.sum_horizontal(noises)
        result = pl.when(equal).then(compare(pl.lit(0), pl.lit(0))).otherwise(result)
    return Term("boolean", result).failing(left.failed, right.failed)


def ordered(compare: Operator, left: Term, right: Term) -> Term:
    need_types(left, right)
    return compared(compare, left, right)
