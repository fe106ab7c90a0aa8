"""Find the rows whose key is not unique."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from dataval.cells import detached, joined_cells, series_as_text
from dataval.rules.accumulators import Accumulator, TypedRows
from dataval.rules.failures import Failures


class Duplicates(Accumulator):
    """Fails every row whose values occur more than once.

    It keeps the values, and the raw cells only where the values do not give them back.
    """

    def __init__(self) -> None:
        self._parts: list[_KeyPart] = []

    def add(self, rows: TypedRows) -> None:
        if rows.indices.is_empty():
            return
        rows, own_spelling = rows.only(rows.values.columns), _own_spelling(rows)
        first, last = rows.indices[0], rows.indices[-1]
        indices = first if last - first + 1 == len(rows.indices) else rows.indices
        self._parts.append(
            _KeyPart(
                indices, rows.values, own_spelling, detached(joined_cells(rows.raw.filter(own_spelling)))
            )
        )

    def result(self, rows: int) -> Failures:
        failures, start = Failures(), 0
        repeated = _repeated(pl.concat([part.values for part in self._parts])) if self._parts else pl.Series()
        for part in self._parts:
            mask = repeated.slice(start, part.values.height)
            start += part.values.height
            if mask.any():
                at = part.indices
                indices = mask.arg_true() + at if isinstance(at, int) else at.filter(mask)
                if failures.keeps_values:
                    failures.add(indices, part.texts(mask))
                else:
                    failures.add_rows(indices)
        return failures


@dataclass(frozen=True)
class _KeyPart:
    indices: pl.Series | int
    """The rows' indices. Only the first is kept if they are consecutive."""
    values: pl.DataFrame
    has_own_spelling: pl.Series
    own_spellings: pl.Series

    def texts(self, mask: pl.Series) -> pl.Series:
        own = series_as_text(self.own_spellings.filter(mask.filter(self.has_own_spelling)))
        if len(own) == mask.sum():
            return own
        usual = series_as_text(self.values.to_series().filter(mask))
        return usual.scatter(self.has_own_spelling.filter(mask).arg_true(), own) if len(own) else usual


def _own_spelling(rows: TypedRows) -> pl.Series:
    raw, dtype = rows.raw.to_series(), rows.values.dtypes[0]
    if rows.values.width > 1 or dtype not in (pl.Int64, pl.String) or raw.dtype not in (dtype, pl.String):
        return pl.repeat(True, len(raw), eager=True)
    # A plain integer can be spelled unusually only if it starts with a sign or a zero.
    return ~rows.was_fast if raw.dtype == dtype else ~rows.was_fast | (raw < "1").fill_null(False)


def _repeated(keys: pl.DataFrame) -> pl.Series:
    """Sorting numbers finds repeats several times faster than a hash table does."""
    exact = keys.dtypes == [pl.Int64]
    numbers = keys.to_series()
    if not exact:
        has_a_part = pl.any_horizontal(pl.all().is_not_null())
        numbers = keys.select(pl.when(has_a_part).then(keys.hash_rows())).to_series()
    chunks = [chunk.drop_nulls().to_numpy() for chunk in numbers.get_chunks()]
    narrow = exact and all(chunk.min() >= -(2**31) and chunk.max() < 2**31 for chunk in chunks if len(chunk))
    ordered = np.concatenate(chunks, dtype=np.int32 if narrow else None, casting="unsafe")
    ordered.sort()
    repeats = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).cast(numbers.dtype)
    if repeats.is_empty():
        return pl.repeat(False, keys.height, eager=True)
    found = pl.first().is_in(pl.lit(repeats.implode())).fill_null(False)
    repeated = numbers.to_frame().lazy().select(found).collect(engine="streaming").to_series().rechunk()
    return repeated if exact else repeated.scatter(repeated.arg_true(), keys.filter(repeated).is_duplicated())
