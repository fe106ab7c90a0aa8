"""Checks that need typed values side by side, or the whole table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from dataval.cells import spelled
from dataval.engine.plan import ColumnPlan
from dataval.engine.tally import Failures


@dataclass(frozen=True)
class TypedRows:
    """Some columns of one batch."""

    indices: pl.Series
    raw: pl.DataFrame
    values: pl.DataFrame
    """Named as in `raw`. A cell that failed its cast is null."""
    failed_cast: pl.Series
    """Whether any of the row's cells in these columns did."""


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
    cells = [spelled(pl.col(name), dtype).fill_null("") for name, dtype in raw.schema.items()]
    return raw.select(pl.concat_str(cells, separator=" | ")).to_series()


class Duplicates(Watcher):
    """Keeps its key columns, and nothing else of the table."""

    def __init__(self) -> None:
        self._parts: list[TypedRows] = []

    def add(self, rows: TypedRows) -> None:
        self._parts.append(rows)

    def result(self) -> Failures:
        failures = Failures()
        if self._parts:
            repeated = _repeated([part.values for part in self._parts])
            indices = pl.concat([part.indices for part in self._parts])
            raw = pl.concat([part.raw for part in self._parts])
            failures.add(indices.filter(repeated), shown(raw.filter(repeated)))
        return failures


def _repeated(parts: Sequence[pl.DataFrame]) -> pl.Series:
    """Sorting numbers finds repeats several times faster than a hash table does."""
    keys = pl.concat(parts)
    exact = keys.dtypes == [pl.Int64]
    numbers = keys.to_series()
    if not exact:
        complete = pl.all_horizontal(pl.all().is_not_null())
        numbers = keys.select(pl.when(complete).then(keys.hash_rows())).to_series()
    ordered = np.sort(numbers.drop_nulls().to_numpy())
    repeats = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    repeated = numbers.is_in(repeats.implode()).fill_null(False)
    if exact or repeats.is_empty():
        return repeated
    return repeated.scatter(repeated.arg_true(), keys.filter(repeated).is_duplicated())
