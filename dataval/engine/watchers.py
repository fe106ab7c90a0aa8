"""Checks that need typed values side by side, or the whole table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from dataval.cells import detached, spelled, spelled_series
from dataval.engine.plan import ColumnPlan
from dataval.engine.tally import EMPTY, Failures
from dataval.readers.source import collected


@dataclass(frozen=True)
class TypedRows:
    """Some columns of one batch."""

    indices: pl.Series
    raw: pl.DataFrame
    values: pl.DataFrame
    """A cell that failed its cast is null."""
    failed_cast: pl.Series
    """Whether any of the row's cells in these columns did."""
    cast_plainly: pl.Series | None = None

    def filter(self, mask: pl.Series) -> "TypedRows":
        if mask.all():
            return self
        plainly = None if self.cast_plainly is None else self.cast_plainly.filter(mask)
        cells = self.raw.filter(mask), self.values.filter(mask)
        return TypedRows(self.indices.filter(mask), *cells, self.failed_cast.filter(mask), plainly)


class Watcher(ABC):
    """Sees every well-shaped row once."""

    needs_every_row = True
    """False if what it finds in the first rows holds whatever follows, and is cheap to ask for."""

    @abstractmethod
    def add(self, rows: TypedRows) -> None: ...

    @abstractmethod
    def result(self) -> Any: ...


@dataclass(frozen=True)
class Watch:
    """A check that a `Watcher` carries out. Equal watches give equal results on one source."""

    plans: tuple[ColumnPlan, ...]
    rule: Hashable
    watcher: Callable[[], Watcher] = field(compare=False)


def shown(raw: pl.DataFrame) -> pl.Series:
    """Several cells of a row as one example."""
    if raw.width == 1:
        return raw.to_series()
    cells = [spelled(pl.col(name), dtype).fill_null(EMPTY) for name, dtype in raw.schema.items()]
    return raw.select(pl.concat_str(cells, separator=" | ")).to_series()


class Duplicates(Watcher):
    """Keeps its key's values, and the raw cells only where the values do not give them back."""

    def __init__(self) -> None:
        self._parts: list[_KeyPart] = []

    def add(self, rows: TypedRows) -> None:
        if rows.indices.is_empty():
            return
        own_spelling = _own_spelling(rows)
        first, last = rows.indices[0], rows.indices[-1]
        indices = first if last - first + 1 == len(rows.indices) else rows.indices
        self._parts.append(
            _KeyPart(indices, rows.values, own_spelling, detached(shown(rows.raw.filter(own_spelling))))
        )

    def result(self) -> Failures:
        failures, start, indices, spellings = Failures(), 0, [], []
        repeated = _repeated(pl.concat([part.values for part in self._parts])) if self._parts else pl.Series()
        for part in self._parts:
            mask = repeated.slice(start, part.values.height)
            start += part.values.height
            if mask.any():
                indices.append(
                    mask.arg_true() + part.indices
                    if isinstance(part.indices, int)
                    else part.indices.filter(mask)
                )
                spellings.append(part.spelled(mask))
        if indices:
            failures.add(pl.concat(indices), pl.concat(spellings))
        return failures


@dataclass(frozen=True)
class _KeyPart:
    indices: pl.Series | int
    """The first, if the rest follow it."""
    values: pl.DataFrame
    has_own_spelling: pl.Series
    own_spellings: pl.Series

    def spelled(self, mask: pl.Series) -> pl.Series:
        own = spelled_series(self.own_spellings.filter(mask.filter(self.has_own_spelling)))
        if len(own) == mask.sum():
            return own
        usual = spelled_series(self.values.to_series().filter(mask))
        return usual.scatter(self.has_own_spelling.filter(mask).arg_true(), own) if len(own) else usual


def _own_spelling(rows: TypedRows) -> pl.Series:
    raw, dtype = rows.raw.to_series(), rows.values.dtypes[0]
    if (
        rows.cast_plainly is None
        or rows.values.width > 1
        or dtype not in (pl.Int64, pl.String)
        or raw.dtype not in (dtype, pl.String)
    ):
        return pl.repeat(True, len(raw), eager=True)
    # A plain integer can be spelled unusually only if it starts with a sign or a zero.
    return ~rows.cast_plainly if raw.dtype == dtype else ~rows.cast_plainly | (raw < "1").fill_null(False)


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
    repeated = collected(numbers.to_frame().lazy().select(found)).to_series().rechunk()
    return repeated if exact else repeated.scatter(repeated.arg_true(), keys.filter(repeated).is_duplicated())
