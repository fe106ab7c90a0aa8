"""A set of rows, at one bit a row."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray


class RowSet:
    """Rows are counted from 0 among the data rows, whatever number a spreadsheet shows for them."""

    _bytes = np.zeros(0, np.uint8)

    @classmethod
    def of(cls, indices: pl.Series) -> "RowSet":
        rows = cls()
        if len(indices):
            rows.add(indices.to_numpy())
        return rows

    @classmethod
    def union(cls, sets: Iterable["RowSet"]) -> "RowSet":
        result = cls()
        for other in sets:
            result._reserve(len(other._bytes))
            result._bytes[: len(other._bytes)] |= other._bytes
        return result

    def __len__(self) -> int:
        return int(np.bitwise_count(self._bytes).sum())

    def add(self, indices: NDArray[np.uint32]) -> None:
        first, last = int(indices.min()) // 8, int(indices.max()) // 8
        self._reserve(last + 1)
        if len(indices) < last - first:
            np.bitwise_or.at(self._bytes, indices >> 3, (128 >> (indices & 7)).astype(np.uint8))
        else:
            bits = np.zeros((last + 1 - first) * 8, np.bool_)
            bits[np.subtract(indices, first * 8, dtype=np.intp)] = True
            self._bytes[first : last + 1] |= np.packbits(bits)

    def mask(self, start: int, length: int) -> pl.Series:
        """For `length` rows from `start` on, whether each is in the set."""
        skipped = start % 8
        stretch = self._bytes[start // 8 : (start + length) // 8 + 1]
        bits = (
            np.unpackbits(stretch, count=skipped + length)
            if len(stretch)
            else np.zeros(skipped + length, np.uint8)
        )
        return pl.Series(bits[skipped:].view(np.bool_))

    def holds(self, indices: pl.Series) -> pl.Series:
        """For each of these rows, whether it is in the set."""
        at = indices.to_numpy()
        found = np.append(self._bytes, np.uint8(0)).take(at >> 3, mode="clip")
        return pl.Series((found & (128 >> (at & 7))) > 0)

    def indices(self) -> pl.Series:
        return self.mask(0, 8 * len(self._bytes)).arg_true()

    def _reserve(self, size: int) -> None:
        if size > len(self._bytes):
            self._bytes = np.concatenate(
                [self._bytes, np.zeros(max(size, 2 * len(self._bytes)) - len(self._bytes), np.uint8)]
            )
