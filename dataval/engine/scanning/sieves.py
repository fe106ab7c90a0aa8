"""Expressions that tell a column's suspect cells from those that are certainly good."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import polars as pl

from dataval.cells import detached, is_among
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.plan import ColumnPlan
from dataval.readers.batches import MEMBER

_MOST_UNSEEN = 0.02
"""The share of good cells that a look-up may miss. Examining one costs as much as casting many."""
_MOST_DRIFT = 0.05


@dataclass(frozen=True)
class Sieve:
    values: list[pl.Expr]
    """Columns that `suspect` refers to."""
    suspect: pl.Expr
    most_suspects: float = 1
    """If it keeps a larger share of a batch, the column has moved on to values that it does not know."""


def casting(plan: ColumnPlan) -> Sieve:
    """Clears a cell if the fast cast settles it and it breaks no rule."""
    sieves = [
        _casting_with(plan, own, f"{plan.slot} {place} value") for place, own in enumerate(_harmonizers(plan))
    ]
    if len(sieves) == 1 or not (by_member := plan.harmonizer.by_member):
        return sieves[0]
    own = (pl.col(MEMBER).is_in(by_member.members_of(at)) & sieve.suspect for at, sieve in enumerate(sieves))
    return Sieve([value for sieve in sieves for value in sieve.values], reduce(or_, own))


def gains_by_looking_up(plan: ColumnPlan) -> bool:
    """Whether finding a value in a list is cheaper than trimming, casting and judging it."""
    harmonizer = plan.harmonizer
    is_cheap = (
        harmonizer.dtype in (pl.String, pl.Int64)
        and not harmonizer.composes_text
        and all(rule.is_cheap for rule in plan.rules)
    )
    return harmonizer.raw == pl.String and not is_cheap and len(_harmonizers(plan)) == 1


def looking_up(sample: pl.Series, is_suspect: pl.Series) -> Sieve | None:
    """Clears the texts that were good in a sample. None if the column has many that the sample lacks."""
    counts = sample.filter(~is_suspect).value_counts(name="rows")
    # The share of values that were seen only once estimates the share that was not seen (Good-Turing).
    if (counts["rows"] == 1).sum() > _MOST_UNSEEN * len(sample):
        return None
    raw, known = pl.col(sample.name), detached(counts.to_series())
    if len(known) > 4:  # Comparing with each value would be dozens of steps to plan, for every batch.
        unknown = ~raw.is_in(pl.lit(known.implode()), nulls_equal=True)
    else:
        unknown = ~is_among(raw, known.drop_nulls())
        unknown = unknown if known.has_nulls() else unknown.fill_null(True)
    return Sieve([], unknown, int(is_suspect.sum()) / len(sample) + _MOST_DRIFT)


def or_refused(plan: ColumnPlan, suspect: pl.Expr) -> pl.Expr:
    refused = plan.harmonizer.by_member and plan.harmonizer.by_member.refused
    return suspect | pl.col(MEMBER).is_in(refused) if refused else suspect


def _harmonizers(plan: ColumnPlan) -> Sequence[Harmonizer]:
    """The harmonizers that the column's cells need: one, unless a stack's members are written differently."""
    return plan.harmonizer.by_member.harmonizers if plan.harmonizer.by_member else [plan.harmonizer]


def _casting_with(plan: ColumnPlan, harmonizer: Harmonizer, name: str) -> Sieve:
    raw, value = pl.col(plan.slot), pl.col(name)
    fast = harmonizer.fast_cast(raw)
    if fast.value is raw:
        value, values, doubts = raw, [], []
    else:
        values, doubts = [fast.value.alias(name)], [value.is_null() ^ raw.is_null()]
    doubts += [raw.is_null()] if plan.harmonizer.default is not None else []
    if conditions := fast.conditions(value):
        doubts.append(~reduce(and_, conditions))
    doubts += plan.failing(value)
    return Sieve(values, reduce(or_, doubts) if doubts else raw.is_null() & False)
