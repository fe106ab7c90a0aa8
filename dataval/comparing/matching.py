"""Find the rows that two sides have in common, without holding all of their columns at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.comparing.loading import ColumnValues, Pair

Places = NDArray[np.uint32]


@dataclass(frozen=True)
class Couples:
    """Old rows, each with a new row as its partner."""

    partners: Places
    """For every old row. It means nothing for one that is not coupled."""
    is_coupled: NDArray[np.bool_]
    new_rows: int

    @classmethod
    def none(cls, old_rows: int, new_rows: int) -> "Couples":
        return cls(np.zeros(old_rows, np.uint32), np.zeros(old_rows, np.bool_), new_rows)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_coupled))

    def joined_by(self, old: Places, new: Places) -> "Couples":
        partners, is_coupled = self.partners.copy(), self.is_coupled.copy()
        partners[old], is_coupled[old] = new, True
        return Couples(partners, is_coupled, self.new_rows)

    def agreeing_in(self, pair: Pair) -> "Couples":
        if not len(self):
            return self
        partners = pl.Series(self.partners)
        agrees = pair.old.values.eq_missing(pair.new.values.gather(partners)).to_numpy() & self.is_coupled
        if pair.old.unread.count() or pair.new.unread.count():
            at = pair.old.values.is_null().arg_true()
            agrees[at] &= (
                pair.old.unread.gather(at).eq_missing(pair.new.unread.gather(partners[at])).to_numpy()
            )
        return replace(self, is_coupled=agrees)

    def lone_rows(self) -> tuple[pl.Series, pl.Series]:
        """The places of the old and of the new rows that have no partner."""
        is_lone = np.ones(self.new_rows, np.bool_)
        is_lone[self.partners[self.is_coupled]] = False
        return pl.Series(~self.is_coupled).arg_true(), pl.Series(is_lone).arg_true()


class RowMatching:
    """Groups of rows that are equal in the columns seen so far. Each further column can only split them.

    Most groups soon come down to a couple, one row of each side, and comparing those is cheap.
    """

    def __init__(self, old_rows: int, new_rows: int) -> None:
        self._sizes = old_rows, new_rows
        self.couples = Couples.none(old_rows, new_rows)
        self._crowds = [np.arange(rows, dtype=np.uint32) for rows in self._sizes]
        """For each side, the rows of the larger groups."""
        self._groups = np.zeros(old_rows + new_rows, np.uint32)
        """For those rows, old ones first: the place among them of their group's first."""

    def narrow(self, pairs: Sequence[Pair]) -> None:
        """Keep together only the rows that agree in these columns too."""
        for pair in pairs:
            self.couples = self.couples.agreeing_in(pair)
        if pairs and len(self._groups):
            self._split(pairs)

    def unmatched(self) -> tuple[int, int]:
        """How many rows each side has that the other lacks."""
        matched = len(self.couples) + int(np.minimum(*self._group_sizes()).sum())
        return self._sizes[0] - matched, self._sizes[1] - matched

    def groups(self) -> tuple[pl.Series, pl.Series]:
        """For each row of each side, a number for its group. Only for sides without unmatched rows."""
        old, new = (np.zeros(rows, np.uint32) for rows in self._sizes)
        coupled = np.flatnonzero(self.couples.is_coupled)
        old[coupled] = new[self.couples.partners[coupled]] = coupled
        old[self._crowds[0]], new[self._crowds[1]] = map(self._crowds[0].take, self._by_side(self._groups))
        return pl.Series("group", old), pl.Series("group", new)

    def _split(self, pairs: Sequence[Pair]) -> None:
        old, new = map(pl.Series, self._crowds)
        keys = [pl.Series(self._groups)]
        for pair in pairs:
            keys += _stacked(pair.old.at(old), pair.new.at(new))
        self._groups = first_alike(keys)
        in_old, in_new = self._group_sizes()
        is_couple, is_shared = (in_old == 1) & (in_new == 1), (in_old > 0) & (in_new > 0)
        new_groups = self._by_side(self._groups)[1]
        coupled = is_couple[new_groups]
        self.couples = self.couples.joined_by(self._crowds[0][new_groups[coupled]], self._crowds[1][coupled])
        stays = (is_shared & ~is_couple)[self._groups]
        self._crowds = [rows[own] for rows, own in zip(self._crowds, self._by_side(stays), strict=True)]
        self._groups = (np.cumsum(stays, dtype=np.uint32) - 1)[self._groups[stays]]

    def _group_sizes(self) -> list[NDArray[np.uint32]]:
        size = len(self._groups)
        return [np.bincount(own, minlength=size).astype(np.uint32) for own in self._by_side(self._groups)]

    def _by_side(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, [len(self._crowds[0])])


def first_alike(columns: Sequence[pl.Series]) -> Places:
    """For each row, the place of the first that equals it in all columns."""
    rows = pl.DataFrame({str(index): cells for index, cells in enumerate(columns)})
    first = rows.lazy().with_row_index().select(pl.col("index").min().over(rows.columns))
    return first.collect(engine="streaming").to_series().to_numpy()


def _stacked(old: ColumnValues, new: ColumnValues) -> list[pl.Series]:
    has_unread = old.unread.count() or new.unread.count()
    return [pl.concat([old.values, new.values]), *[pl.concat([old.unread, new.unread])] * bool(has_unread)]
