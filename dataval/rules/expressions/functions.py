"""The functions that an expression may call."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import polars as pl
from sqlglot import exp

from dataval.rules.expressions import logic, moments, numbers, texts
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import Term, aligned, compared, need_types, stored
from dataval.rules.expressions.texts import text


@dataclass(frozen=True)
class Function:
    name: str
    arguments: tuple[str, ...]
    """As sqlglot names them. A call with any other is refused."""
    build: Callable[..., Term]
    strict: bool = True
    """Whether it fails wherever one of its arguments cannot be calculated."""


def _rounded(term: Term, places: Term | None = None) -> Term:
    digits = int(texts.written(places, "integer")) if places else 0
    if not 0 <= digits <= 15:
        raise ExpressionError("ROUND takes 0 to 15 places.")
    return numbers.rounded(term, digits)


def _extreme(pick: Callable[[list[pl.Expr]], pl.Expr], *terms: Term) -> Term:
    need_types(*terms)
    same = aligned(*terms)
    value = pick([term.value for term in same])
    noises = [pl.when(term.value == value).then(term.noise) for term in same if term.noise is not None]
    noise = pl.max_horizontal(*noises, 0.0) if noises else None
    return Term(same[0].kind, value, same[0].scale, noise=noise).failing(*(term.failed for term in same))


def _null_if(term: Term, other: Term) -> Term:
    equal = compared(operator.eq, term, other).value
    return replace(term, value=pl.when(equal).then(None).otherwise(term.value), literal=None)


_ONE, _TWO, _MANY = ("this",), ("this", "expression"), ("this", "expressions")

FUNCTIONS: dict[type[exp.Expr], Function] = {
    exp.Abs: Function("ABS", _ONE, numbers.absolute),
    exp.Round: Function("ROUND", ("this", "decimals"), _rounded),
    exp.Floor: Function("FLOOR", _ONE, numbers.floor),
    exp.Ceil: Function("CEIL", _ONE, numbers.ceiling),
    exp.Sqrt: Function("SQRT", _ONE, numbers.square_root),
    exp.Pow: Function("POWER", _TWO, numbers.power),
    exp.Coalesce: Function("COALESCE", _MANY, logic.coalesce, strict=False),
    exp.Greatest: Function("GREATEST", _MANY, partial(_extreme, pl.max_horizontal)),
    exp.Least: Function("LEAST", _MANY, partial(_extreme, pl.min_horizontal)),
    exp.Nullif: Function("NULLIF", _TWO, _null_if),
    exp.Length: Function("LENGTH", _ONE, texts.length),
    exp.Upper: Function("UPPER", _ONE, partial(texts.recased, upper=True)),
    exp.Lower: Function("LOWER", _ONE, partial(texts.recased, upper=False)),
    exp.Trim: Function("TRIM", _ONE, texts.trimmed),
    exp.Left: Function("LEFT", _TWO, texts.left),
    exp.Right: Function("RIGHT", _TWO, texts.right),
    exp.Substring: Function("SUBSTRING", ("this", "start", "length"), texts.substring),
    exp.Concat: Function("CONCAT", ("expressions",), partial(texts.joined, ignore_nulls=True)),
    exp.StartsWith: Function(
        "STARTS_WITH", _TWO, lambda a, b: Term("boolean", text(a).str.starts_with(text(b)))
    ),
    exp.EndsWith: Function("ENDS_WITH", _TWO, lambda a, b: Term("boolean", text(a).str.ends_with(text(b)))),
    exp.Contains: Function(
        "CONTAINS", _TWO, lambda a, b: Term("boolean", text(a).str.contains(text(b), literal=True))
    ),
    exp.RegexpLike: Function("REGEXP_LIKE", _TWO, texts.matches),
    # sqlglot calls the third argument a position. As in DuckDB, it is the group.
    exp.RegexpExtract: Function("REGEXP_EXTRACT", (*_TWO, "position"), texts.extracted),
    exp.RegexpReplace: Function("REGEXP_REPLACE", (*_TWO, "replacement"), texts.pattern_replaced),
    exp.Replace: Function("REPLACE", (*_TWO, "replacement"), texts.replaced),
    exp.SplitPart: Function("SPLIT_PART", ("this", "delimiter", "part_index"), texts.split_part),
    exp.Year: Function("YEAR", _ONE, partial(moments.date_part, "year")),
    exp.Month: Function("MONTH", _ONE, partial(moments.date_part, "month")),
    exp.Day: Function("DAY", _ONE, partial(moments.date_part, "day")),
    exp.CurrentDate: Function("CURRENT_DATE", (), lambda: stored("date", pl.lit(date.today()), pl.Date())),
}
