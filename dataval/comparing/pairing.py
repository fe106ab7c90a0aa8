"""Pair old rows with new ones, so that all the numbers of each pair are within a tolerance.

Nearness is not transitive, so no sorting or grouping settles this. It is a bipartite matching.
"""

from collections import deque
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import MOST_DIGITS
from dataval.errors import DatavalError

Indices = NDArray[np.int64]

MOST_COMPARISONS = 10**9
_COMPARISONS_A_SEARCH = 2000
"""What looking for one row's partners costs, however few candidates it has."""
_LARGEST = 2**127 - 1


def unpaired_rows(
    groups: tuple[pl.Series, pl.Series], columns: Sequence[tuple[pl.Series, pl.Series]], tolerance: float
) -> int:
    """How many old rows the best pairing leaves over.

    Everything comes as (old, new), of one length and without nulls. Rows pair only within a numbered group.
    """
    old_groups, new_groups = (side.to_numpy().astype(np.int64) for side in groups)
    spans = np.array([_ranks(old, new, tolerance) for old, new in columns])
    # With the group as a rank's leading digit, nothing is near across groups.
    base = len(new_groups) + 1
    spans[:, :2] += old_groups * base
    spans[:, 2] += new_groups * base
    return _Matching(spans[:, 0], spans[:, 1], spans[:, 2]).unpaired()


def _ranks(old: pl.Series, new: pl.Series, tolerance: float) -> tuple[Indices, Indices, Indices]:
    """Among the new values in order: where those near each old value start and stop, and each one's rank."""
    if old.dtype.is_float():
        old, new = old.cast(pl.Float64), new.cast(pl.Float64)
        reach = (tolerance + 1e-15 * (old.abs() + tolerance)).zip_with(old.is_finite(), pl.Series([0.0]))
        lowest, highest = old - reach, old + reach
    else:
        # In units of the last digit, because floats would blur long integers and decimals.
        scale = old.dtype.scale if isinstance(old.dtype, pl.Decimal) else 0
        units = min(int(Decimal(str(tolerance)).scaleb(scale)), _LARGEST - 10**MOST_DIGITS)
        old, new = old.to_physical().cast(pl.Int128), new.to_physical().cast(pl.Int128)
        step = pl.Series([units], dtype=pl.Int128)
        lowest, highest = old - step, old + step
    ordered = new.sort()
    found = (
        ordered.search_sorted(lowest, "left"),
        ordered.search_sorted(highest, "right"),
        new.rank("min") - 1,
    )
    start, stop, rank = (series.to_numpy().astype(np.int64) for series in found)
    return start, stop, rank


class _Matching:
    """Each array has a line for each column. Two rows are near if `start <= rank < stop` in all of them."""

    def __init__(self, start: Indices, stop: Indices, rank: Indices) -> None:
        # The column that leaves each row the fewest candidates serves as the index.
        ordered = np.sort(rank)
        windows = [
            (own.searchsorted(a), own.searchsorted(b)) for own, a, b in zip(ordered, start, stop, strict=True)
        ]
        best = int(np.argmin([(last - first).sum() for first, last in windows]))
        order = np.lexsort([*rank, rank[best]])
        self._start, self._stop, self._rank, self._window = start, stop, rank[:, order], windows[best]
        self._budget = MOST_COMPARISONS

        # Most rows pair up in the order that they came in, or else in sorted order.
        guesses = np.argsort(order), np.argsort(np.lexsort([*(start + stop), (start + stop)[best]]))
        pairings = [np.where(_near(start, stop, self._rank[:, guess]), guess, -1) for guess in guesses]
        self._new_of = max(pairings, key=lambda pairing: int((pairing >= 0).sum()))
        self._old_of = np.full(len(order), -1)
        self._old_of[self._new_of[self._new_of >= 0]] = np.flatnonzero(self._new_of >= 0)
        self._seen = np.zeros(len(order), bool)

    def unpaired(self) -> int:
        return sum(not self._pair(row) for row in np.flatnonzero(self._new_of < 0).tolist())

    def _pair(self, row: int) -> bool:
        """Find the old row a partner, if need be by moving others on to further partners of theirs."""
        reached_from: dict[int, int] = {}
        waiting = deque([row])
        while waiting:
            old = waiting.popleft()
            near = self._unseen_partners(old)
            if len(free := near[self._old_of[near] < 0]):
                new = int(free[0])
                while new >= 0:
                    given_up = int(self._new_of[old])
                    self._new_of[old], self._old_of[new] = new, old
                    new, old = given_up, reached_from.get(given_up, -1)
                self._seen[list(reached_from)] = False
                return True
            self._seen[near] = True
            reached_from |= dict.fromkeys(near.tolist(), old)
            waiting.extend(self._old_of[near].tolist())
        return False  # The rows that it saw lead to no free one, now or later, so they stay seen.

    def _unseen_partners(self, old: int) -> Indices:
        first, last = (int(ends[old]) for ends in self._window)
        self._budget -= _COMPARISONS_A_SEARCH + last - first
        if self._budget < 0:
            raise DatavalError(
                "Too many rows are within the tolerance of one another to pair them up. "
                "Give a key, or a smaller tolerance."
            )
        near = _near(self._start[:, old, None], self._stop[:, old, None], self._rank[:, first:last])
        return first + np.flatnonzero(near & ~self._seen[first:last])


def _near(start: Indices, stop: Indices, rank: Indices) -> NDArray[np.bool_]:
    return np.asarray(((start <= rank) & (rank < stop)).all(axis=0))
