"""The functions that an expression may call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from sqlglot import exp

from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import NUMERIC, Kind, Term, alike, compared, needing
from dataval.rules.patterns import pattern_fault


@dataclass(frozen=True)
class Function:
    name: str
    arguments: tuple[str, ...]
    """As sqlglot names them. A call with any other is refused."""
    build: Callable[..., Term]


def text(term: Term) -> pl.Expr:
    return needing(term, "string")


def whole(term: Term) -> pl.Expr:
    return needing(term, "integer", "days").cast(pl.Int64)


def number(term: Term) -> pl.Expr:
    needing(term, "float", *NUMERIC)
    return term.as_float


def written(term: Term, kind: Kind) -> str:
    needing(term, kind)
    if term.literal is None:
        raise ExpressionError(
            f"{term.sql} has to be written out here, not calculated or taken from a column."
        )
    return term.literal


def date_part(part: str, term: Term) -> Term:
    kinds: dict[str, tuple[Kind, ...]] = dict.fromkeys(
        ("year", "quarter", "month", "day"), ("date", "datetime")
    )
    kinds |= dict.fromkeys(("hour", "minute", "second"), ("time", "datetime"))
    if part not in kinds:
        raise ExpressionError(f"'{part}' is not a part of a date. Use one of: {', '.join(kinds)}.")
    return Term("integer", getattr(needing(term, *kinds[part]).dt, part)().cast(pl.Int64))


def chosen(choose: Callable[[list[pl.Expr]], pl.Expr], *terms: Term) -> Term:
    """One of several terms, row by row."""
    same = alike(terms)
    calculated = any(term.size is not None for term in same)
    size = pl.max_horizontal(term.magnitude for term in same) if calculated else None
    return Term(same[0].kind, choose([term.value for term in same]), size=size)


def joined(*terms: Term) -> Term:
    return Term("string", pl.concat_str([text(term) for term in terms]))


def _rounded(term: Term, places: Term | None = None) -> Term:
    digits = int(written(places, "integer")) if places else 0
    if not 0 <= digits <= 15:
        raise ExpressionError("ROUND takes 0 to 15 places.")
    if term.kind == "decimal":
        return Term("decimal", term.value.round(digits, "half_away_from_zero"))
    # As a spreadsheet does: 1.005 is a hair less in binary, and still rounds up.
    value = (number(term) * 10**digits).round_sig_figs(15).round(0, "half_away_from_zero") / 10**digits
    return Term("float", value, size=value.abs())


def _calculated(value: pl.Expr) -> Term:
    return Term("float", value.fill_nan(None), size=value.abs())


def _substring(term: Term, start: Term, length: Term | None = None) -> Term:
    offset = (whole(start) - 1).clip(0)
    return Term("string", text(term).str.slice(offset, whole(length).clip(0) if length else None))


def _matches(term: Term, pattern: Term) -> Term:
    if fault := pattern_fault(written(pattern, "string")):
        raise ExpressionError(fault)
    return Term("boolean", text(term).str.contains(written(pattern, "string")))


def _null_if(term: Term, other: Term) -> Term:
    equal = compared(pl.Expr.eq, term, other).value
    return replace(term, value=pl.when(equal).then(None).otherwise(term.value), literal=None)


def _absolute(term: Term) -> Term:
    return replace(term, value=needing(term, "float", *NUMERIC, "duration").abs(), literal=None)


_ONE, _TWO, _MANY = ("this",), ("this", "expression"), ("this", "expressions")

FUNCTIONS: dict[type[exp.Expr], Function] = {
    exp.Abs: Function("ABS", _ONE, _absolute),
    exp.Round: Function("ROUND", ("this", "decimals"), _rounded),
    exp.Floor: Function("FLOOR", _ONE, lambda a: Term("float", number(a).round_sig_figs(15).floor())),
    exp.Ceil: Function("CEIL", _ONE, lambda a: Term("float", number(a).round_sig_figs(15).ceil())),
    exp.Sqrt: Function("SQRT", _ONE, lambda a: _calculated(number(a).sqrt())),
    exp.Pow: Function("POWER", _TWO, lambda a, b: _calculated(number(a).pow(number(b)))),
    exp.Coalesce: Function("COALESCE", _MANY, lambda *terms: chosen(pl.coalesce, *terms)),
    exp.Greatest: Function("GREATEST", _MANY, lambda *terms: chosen(pl.max_horizontal, *terms)),
    exp.Least: Function("LEAST", _MANY, lambda *terms: chosen(pl.min_horizontal, *terms)),
    exp.Nullif: Function("NULLIF", _TWO, _null_if),
    exp.Length: Function("LENGTH", _ONE, lambda a: Term("integer", text(a).str.len_chars().cast(pl.Int64))),
    exp.Upper: Function("UPPER", _ONE, lambda a: Term("string", text(a).str.to_uppercase())),
    exp.Lower: Function("LOWER", _ONE, lambda a: Term("string", text(a).str.to_lowercase())),
    exp.Trim: Function("TRIM", _ONE, lambda a: Term("string", text(a).str.strip_chars())),
    exp.Left: Function("LEFT", _TWO, lambda a, n: Term("string", text(a).str.head(whole(n)))),
    exp.Right: Function("RIGHT", _TWO, lambda a, n: Term("string", text(a).str.tail(whole(n)))),
    exp.Substring: Function("SUBSTRING", ("this", "start", "length"), _substring),
    exp.Concat: Function("CONCAT", ("expressions",), joined),
    exp.StartsWith: Function(
        "STARTS_WITH", _TWO, lambda a, b: Term("boolean", text(a).str.starts_with(text(b)))
    ),
    exp.EndsWith: Function("ENDS_WITH", _TWO, lambda a, b: Term("boolean", text(a).str.ends_with(text(b)))),
    exp.Contains: Function(
        "CONTAINS", _TWO, lambda a, b: Term("boolean", text(a).str.contains(text(b), literal=True))
    ),
    exp.RegexpLike: Function("REGEXP_LIKE", _TWO, _matches),
    exp.Year: Function("YEAR", _ONE, lambda a: date_part("year", a)),
    exp.Month: Function("MONTH", _ONE, lambda a: date_part("month", a)),
    exp.Day: Function("DAY", _ONE, lambda a: date_part("day", a)),
    exp.CurrentDate: Function("CURRENT_DATE", (), lambda: Term("date", pl.lit(date.today()))),
}
