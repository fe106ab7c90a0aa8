"""AND, OR, CASE and COALESCE: an operand that cannot be calculated matters only where it is needed."""

from collections.abc import Callable, Sequence

import polars as pl

from dataval.rules.expressions.terms import Term, aligned, value_of_kind


def all_of(*conditions: Term) -> Term:
    return _connected(pl.all_horizontal, conditions)


def any_of(*conditions: Term) -> Term:
    return _connected(pl.any_horizontal, conditions)


def _connected(connect: Callable[[list[pl.Expr]], pl.Expr], conditions: Sequence[Term]) -> Term:
    # A failed operand is null, so the result is true or false only where another one decides it.
    value = connect([value_of_kind(condition, "boolean") for condition in conditions])
    failures = [condition.failed for condition in conditions if condition.failed is not None]
    return Term("boolean", value, failed=value.is_null() & pl.any_horizontal(failures) if failures else None)


def case(conditions: Sequence[Term], results: Sequence[Term]) -> Term:
    """The result for the first condition that is true, or else the last result, which has no condition."""
    *branches, otherwise = aligned(*results)
    stops = [value_of_kind(condition, "boolean") | _failed(condition) for condition in conditions]

    def picked(parts: list[pl.Expr], last: pl.Expr) -> pl.Expr:
        for stop, part in reversed(list(zip(stops, parts, strict=True))):
            last = pl.when(stop).then(part).otherwise(last)
        return last

    value = picked([branch.value for branch in branches], otherwise.value)
    noise = failed = None
    if any(result.noise is not None for result in results):
        noise = picked([_noise(branch) for branch in branches], _noise(otherwise))
    if any(term.failed is not None for term in (*conditions, *branches, otherwise)):
        failures = [_failed(c) | _failed(branch) for c, branch in zip(conditions, branches, strict=True)]
        failed = picked(failures, _failed(otherwise))
    untyped = next((result.untyped for result in results if result.untyped is not None), None)
    return Term(otherwise.kind, value, otherwise.scale, noise=noise, untyped=untyped).failing(failed)


def coalesce(*terms: Term) -> Term:
    return case([Term("boolean", term.value.is_not_null(), failed=term.failed) for term in terms[:-1]], terms)


def _failed(term: Term) -> pl.Expr:
    return pl.lit(False) if term.failed is None else term.failed


def _noise(term: Term) -> pl.Expr:
    return pl.lit(0.0) if term.noise is None else term.noise
