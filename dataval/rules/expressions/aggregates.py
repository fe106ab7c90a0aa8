"""One figure for each group of rows."""

import sys
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.rules.expressions import numbers
from dataval.rules.expressions.terms import (
    NUMERIC,
    Term,
    need_types,
    packed,
    too_long,
    unpacked,
    value_of_kind,
)
from dataval.rules.groups import Groups

Aggregates = dict[str, pl.Expr]
Aggregate = Callable[[Term, Aggregates], Term]
"""Given a row's term, it adds what it needs of each group, and gives the group's term in those columns."""

_EPSILON = sys.float_info.epsilon


def aggregated(function: str, cells: pl.Series, groups: Groups, sql: str) -> pl.Series:
    """`cells` and the result are packed terms. A group fails if one of its cells does."""
    rows = cells.to_frame("cells")
    term, wanted = replace(unpacked(pl.col("cells"), cells.dtype), sql=sql), Aggregates()
    if term.kind == "float" and function in ("SUM", "AVG"):
        rows = rows.with_columns(_split(term.value, rows))
    result = AGGREGATES[function](term, wanted)
    if term.failed is not None:
        result = result.failing(_column(wanted, term.failed.any()))
    return groups.aggregated(rows, **wanted).select(packed(result)).to_series()


def _column(wanted: Aggregates, aggregate: pl.Expr) -> pl.Expr:
    wanted[name := f"figure{len(wanted)}"] = aggregate
    return pl.col(name)


def _count(term: Term, wanted: Aggregates) -> Term:
    return Term("integer", _column(wanted, term.value.count()).cast(pl.Int64))


def _count_distinct(term: Term, wanted: Aggregates) -> Term:
    distinct, has_nulls = _column(wanted, term.value.n_unique()), _column(wanted, term.value.is_null().any())
    return Term("integer", distinct.cast(pl.Int64) - has_nulls.cast(pl.Int64))


def _sum(term: Term, wanted: Aggregates) -> Term:
    value_of_kind(term, "float", *NUMERIC, "duration")
    if term.kind != "float":
        total, size = (
            _column(wanted, term.wide.sum()),
            _column(wanted, term.value.cast(pl.Float64).abs().sum()),
        )
        return Term(term.kind, total, term.scale).failing(size > 1.5 * 10**MOST_DIGITS, too_long(total))
    total = _column(wanted, pl.col("coarse").sum()) + _column(wanted, pl.col("fine").sum())
    lost = _column(wanted, pl.col("fine").abs().sum()) * _column(wanted, pl.len()) * _EPSILON
    return numbers.calculated_float(total, _column(wanted, numbers.doubt(term).sum()) + lost)


def _split(value: pl.Expr, rows: pl.DataFrame) -> list[pl.Expr]:
    """`coarse` parts that add up without rounding, and the `fine` rest. A plain sum of many floats drifts."""
    size = (rows.select(value.abs().max()).item() or 0.0) * rows.height * 4
    offset = 2.0 ** (int(size).bit_length()) if size < 1e300 else 0.0
    coarse = (value + offset) - offset
    return [coarse.alias("coarse"), (value - coarse).alias("fine")]


def _mean(term: Term, wanted: Aggregates) -> Term:
    value_of_kind(term, "float", *NUMERIC)
    total, count = _sum(term, wanted), _count(term, wanted)
    is_filled = pl.when(count.value > 0)
    total = replace(total, value=is_filled.then(total.value))
    return numbers.divided(total, replace(count, value=is_filled.then(count.value))).failing(total.failed)


def _extreme(pick: Callable[[pl.Expr], pl.Expr]) -> Aggregate:
    def extreme(term: Term, wanted: Aggregates) -> Term:
        need_types(term)
        noise = None if term.noise is None else _column(wanted, term.noise.max())
        return Term(term.kind, _column(wanted, pick(term.value)), term.scale, noise=noise)

    return extreme


def _median(term: Term, wanted: Aggregates) -> Term:
    value_of_kind(term, "float", *NUMERIC)
    value = _column(wanted, term.as_float.median())
    noise = pl.lit(0.0) if term.noise is None else _column(wanted, term.noise.max())
    return numbers.calculated_float(value, noise + value.abs() * _EPSILON * (value != value.floor()))


def _deviation(term: Term, wanted: Aggregates) -> Term:
    value_of_kind(term, "float", *NUMERIC)
    value, size = _column(wanted, term.as_float.std()), _column(wanted, term.as_float.abs().max())
    return numbers.calculated_float(value, value * 1e-12 + size * 4 * _EPSILON)


def _only(term: Term, wanted: Aggregates) -> Term:
    """A look-up, which fails where several rows match."""
    only = Term(term.kind, _column(wanted, term.value.first()), term.scale, untyped=term.untyped)
    return only.failing(_column(wanted, pl.len()) > 1)


AGGREGATES: dict[str, Aggregate] = {
    "COUNT": _count,
    "COUNT DISTINCT": _count_distinct,
    "SUM": _sum,
    "AVG": _mean,
    "MIN": _extreme(pl.Expr.min),
    "MAX": _extreme(pl.Expr.max),
    "MEDIAN": _median,
    "STDDEV": _deviation,
    "ONLY": _only,
}
