"""The rows of a table that a rule refers to, and how to find a key among them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import numpy as np
import polars as pl

from dataval.cells import series_as_text
from dataval.rules.accumulators import Breach
from dataval.rules.groups import Groups
from dataval.rules.scope import Need

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class OtherRows:
    """What a `Need` asks for, of the rows that have a whole key."""

    indices: pl.Series
    """Their places among that table's data rows."""
    keys: pl.DataFrame
    """Under positional names."""
    columns: Mapping[str, pl.DataFrame]
    """Each cell's `value`, and whether its cast `failed`."""
    caveat: Breach | None = None
    """What is wrong with that table, though it can be used."""
    _derived: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def groups(self) -> Groups:
        """By key."""
        return Groups(len(self.indices), self.keys)

    def derived(self, what: Hashable, work_out: Callable[[], T]) -> T:
        """Something that every batch needs of these rows."""
        found: T = (
            self._derived[what] if what in self._derived else self._derived.setdefault(what, work_out())
        )
        return found

    def find(self, own: pl.DataFrame) -> pl.Series:
        """For each row, the group that has its values as a key. Null if there is none."""
        is_alike = [mine == theirs for mine, theirs in zip(own.dtypes, self.keys.dtypes, strict=True)]
        index = self.derived(
            tuple(is_alike), lambda: _Index(_comparable(self.keys[self.groups.firsts], is_alike))
        )
        return index.places(_comparable(own, is_alike))


Others = Mapping[Need, OtherRows]


class _Index:
    """Distinct keys in the order of their hashes. A join would take in all of them again for each batch."""

    def __init__(self, keys: pl.DataFrame) -> None:
        self._keys = keys
        for self._seed in count():
            hashes = keys.hash_rows(self._seed).to_numpy()
            self._order = np.argsort(hashes).astype(np.uint32)
            self._hashes = hashes[self._order]
            if not (self._hashes[1:] == self._hashes[:-1]).any():
                break
        # Hashes are spread evenly, so their first bits nearly give their place.
        self._shift = np.uint64(64 - min(len(hashes).bit_length() + 1, 24))
        starts = np.arange(2 ** (64 - int(self._shift)), dtype=np.uint64) << self._shift
        self._starts = np.searchsorted(self._hashes, starts).clip(max=len(hashes) - 1).astype(np.int32)

    def places(self, own: pl.DataFrame) -> pl.Series:
        if self._keys.is_empty():
            return pl.Series(dtype=pl.UInt32).clear(own.height)
        hashes = own.hash_rows(self._seed).to_numpy()
        at = self._starts[hashes >> self._shift]
        further = np.flatnonzero(self._hashes[at] < hashes)
        at[further] = np.searchsorted(self._hashes, hashes[further]).clip(max=len(self._hashes) - 1)
        places = pl.Series(self._order[at])
        are_equal = (mine == theirs for mine, theirs in zip(own, self._keys[places], strict=True))
        return pl.select(pl.when(*are_equal).then(places)).to_series()


def _comparable(keys: pl.DataFrame, is_alike: list[bool]) -> pl.DataFrame:
    """Keys of different types are compared as text."""
    return pl.DataFrame({str(n): key if is_alike[n] else _plain_text(key) for n, key in enumerate(keys)})


def _plain_text(key: pl.Series) -> pl.Series:
    text = series_as_text(key)
    return text.str.replace(r"(\.[0-9]*[1-9])0+$|\.0+$", "$1") if key.dtype.is_decimal() else text
