"""Columns that another column nearly determines, as a provider's number does its name."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

Codes = NDArray[np.intp]
"""A column's values as numbers from 0. A missing value is -1."""

MOST_DETERMINANTS = 200
"""With this bound, the search grows in step with the number of columns."""
_FEWEST_ROWS = 20
_MOST_PAIRS = 1000
_TRIED = 6
_MOST = 0.8
"""Of the cells that differ from their group, the share that has to look like faults."""
_BEYOND_CHANCE = 0.3
_STRONG = 0.85
_NEARLY_EXACT = 0.95
"""These three are for the gain: how far agreement within groups has come from chance, 0, to exact, 1."""
_FEWEST_VALUES = 5
"""With fewer usual values than this, any rare category would look like a fault."""


@dataclass(frozen=True)
class Dependency:
    determinant: str
    column: str
    score: float
    is_weak: bool
    """So many cells differ that it could be a mere tendency, as a house's style is for its class."""
    differing: int
    """How many of the sample's cells are not their group's usual value, empty ones included."""
    is_filled: bool
    """Whether the column has empty cells that their groups have a value for, and yet is mostly filled."""


def dependencies(sample: Mapping[str, pl.Series]) -> list[Dependency]:
    """For each column its best determinant, if it has a credible one.

    A weak one counts only if its determinant gives another column too, and so names a thing of its own.
    """
    found = list(_best(sample))
    gives = Counter(each.determinant for each in found)
    return [each for each in found if not each.is_weak or gives[each.determinant] > 1]


def _best(sample: Mapping[str, pl.Series]) -> Iterator[Dependency]:
    names = list(sample)
    codes = [(cells.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy() for cells in sample.values()]
    if len(names) < 2:
        return
    lifts = _lifts(np.column_stack(codes))
    for b, column in enumerate(names):
        likely = [
            a for a in np.argsort(-lifts[:, b], kind="stable")[:_TRIED] if lifts[a, b] > -np.inf and a != b
        ]
        found = (_weighed(names[a], column, codes[a], codes[b], sample[column]) for a in likely)
        if best := max(filter(None, found), key=lambda each: each.score, default=None):
            yield best


def _lifts(table: Codes) -> NDArray[np.float64]:
    """For each pair of columns: how much more often than by chance two rows that share the first share the
    second. It is a quick look, to choose which pairs to weigh."""
    rows, width = table.shape
    shares = [np.bincount(column[column >= 0]) / max((column >= 0).sum(), 1) for column in table.T]
    chance = np.array([(own**2).sum() for own in shares])
    lifts = np.full((width, width), -np.inf)
    repeating = [a for a, own in enumerate(shares) if 1 < len(own) <= rows // 2]
    for a in repeating[:MOST_DETERMINANTS]:
        order = np.argsort(table[:, a], kind="stable")
        own = table[order, a]
        pairs = np.flatnonzero((own[1:] == own[:-1]) & (own[1:] >= 0))
        pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
        first, second = table[order[pairs]], table[order[pairs + 1]]
        filled = (first >= 0) & (second >= 0)
        agreeing = ((first == second) & filled).sum(axis=0) / filled.sum(axis=0).clip(1)
        lift = (agreeing - chance) / (1 - chance).clip(1e-9)
        lifts[a] = np.where(lift > _BEYOND_CHANCE**2, lift, -np.inf)
    return lifts


def _weighed(
    determinant: str, column: str, groups: Codes, values: Codes, cells: pl.Series
) -> Dependency | None:
    is_compared = (groups >= 0) & (values >= 0)
    is_compared &= np.bincount(groups[is_compared], minlength=groups.max() + 1)[groups] > 1
    rows, filled = int(is_compared.sum()), int((values >= 0).sum())
    if rows < max(_FEWEST_ROWS, filled / 2):
        return None
    own_groups, own = groups[is_compared], values[is_compared]
    usual, counts, is_tied = _usual(own_groups, own, groups.max() + 1)
    differs = is_tied[own_groups] | (own != usual[own_groups])
    # A group's first row agrees with it whatever it holds, so it is no evidence.
    count = np.count_nonzero(counts)
    agreement, chance = (counts.sum() - count) / (rows - count), np.bincount(own).max() / rows
    gain = (agreement - chance) / max(1 - chance, 1e-9)
    # Where a link is only a tendency, what differs in one group is usual in another, or nothing is usual.
    trusted = np.unique(usual[(counts > 0) & ~is_tied])
    stray = float(np.isin(own[differs], trusted, invert=True).mean()) if differs.any() else 1.0
    if gain < _BEYOND_CHANCE or 3 * is_tied[own_groups].sum() > differs.sum():
        return None
    are_slips = gain < _NEARLY_EXACT and _are_slips(cells, own[differs], usual[own_groups[differs]])
    if gain < _NEARLY_EXACT and (stray < _MOST or not (are_slips or len(trusted) >= _FEWEST_VALUES)):
        return None
    empty = int(((values < 0) & (groups >= 0) & (counts[groups] > 0)).sum()) * (2 * filled > len(values))
    return Dependency(
        determinant,
        column,
        rows / filled * (gain + stray),
        gain < _STRONG and not are_slips,
        int(differs.sum()) + empty,
        bool(empty),
    )


def _usual(groups: Codes, values: Codes, count: int) -> tuple[Codes, Codes, NDArray[np.bool_]]:
    """For each group: its most common value, that value's rows, and whether another has as many."""
    pairs, rows = np.unique(groups * (width := values.max() + 1) + values, return_counts=True)
    usual, most = np.zeros(count, np.intp), np.zeros(count, np.intp)
    np.maximum.at(most, pairs // width, rows)
    best = pairs[rows == most[pairs // width]]
    usual[best // width] = best % width
    return usual, most, np.bincount(best // width, minlength=count) > 1


def _are_slips(cells: pl.Series, found: Codes, usual: Codes) -> bool:
    """Whether what differs is mostly a slip of one letter in four away from its group's text."""
    if cells.dtype != pl.String:
        return False
    texts = cells.drop_nulls().unique().sort().to_list()
    pairs = [(texts[one], texts[other]) for one, other in zip(found, usual, strict=True)]
    return sum(len(b) > 1 and OSA.distance(a, b) <= max(1, len(b) // 4) for a, b in pairs) >= _MOST * len(
        pairs
    )
