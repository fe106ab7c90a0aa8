"""The quick look that every cell gets. Only the suspects go on to be examined.

Like columns are screened end to end as one, so that the cost of a query does not grow with their number.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import end_to_end
from dataval.engine.plan import ColumnPlan
from dataval.engine.scanning.sieves import Sieve, casting, gains_by_looking_up, looking_up, or_refused
from dataval.readers.batches import (
    EXCLUDED,
    INDEX,
    MISSHAPEN,
    cell_column,
    collected,
    is_large,
    is_set_aside,
    members_of,
)
from dataval.readers.notes import Notes
from dataval.readers.source import Searchable, Source
from dataval.support.threads import map_ahead

_MOST_SAMPLED_ROWS = 30_000

Alike = Sequence[ColumnPlan]
"""Columns that are harmonized and judged in the same way."""


@dataclass(frozen=True)
class Suspects:
    """Cells of like columns, one column after the other."""

    counts: NDArray[np.intp]
    """How many each column has."""
    indices: NDArray[np.uint32]
    raw: pl.Series


@dataclass(frozen=True)
class Screened:
    """What is left of a batch once it has been screened. Rows are counted from the batch's first."""

    rows: int
    excluded: int
    misshapen: tuple[pl.Series, pl.Series] | None
    """Row indices, and what is wrong there."""
    empty: list[int]
    """For each column, group by group."""
    suspects: dict[int, Suspects]
    """By the place of their group."""
    indices: pl.Series
    whole_columns: dict[str, pl.Series]
    """The rules' columns in the well-shaped rows, which `indices` numbers."""
    members: pl.Series | None = None
    """In a stack, the member of every row."""


class Screen:
    """Clears a cell if the fast cast settles it and it breaks no rule, or if its text is known to be good."""

    def __init__(self, groups: Sequence[Alike], whole: Sequence[int] | None) -> None:
        """`whole` are the accumulators' columns: None if none needs rows, and empty if all are absent."""
        self._groups, self._whole = groups, whole or ()
        self._numbers_rows = whole is not None
        self._casting = {place: casting(group[0]) for place, group in enumerate(groups)}
        self._lookups: dict[int, Sieve] | None = None
        """Learnt from the first large batch. They spare work, and change no result."""

    def over(self, source: Source, reads_ahead: bool = True) -> Iterator[Screened | Notes]:
        """Each batch, screened, and at the end what the source noticed."""
        if isinstance(source, Searchable):
            yield from (self._searched(source, rows) for rows in source.stretches())
            yield source.notes
            return
        positions = sorted({*self._whole, *(plan.position or 0 for group in self._groups for plan in group)})
        reading = source.read(positions)
        yield from (map_ahead if reads_ahead else map)(self._screened, map(self._learnt_from, reading))
        yield reading.notes

    def _searched(self, source: Searchable, rows: range) -> Screened:
        empty, suspects = [], {}
        for place, group in enumerate(self._groups):
            first, narrow = group[0], partial(_suspects_and_empties, group[0].slot, self._casting[place])
            found = source.search([plan.position or 0 for plan in group], rows, first.slot, narrow)
            empty += [cells.get_column(first.slot).null_count() for cells in found]
            counts, cells = np.array([cells.height for cells in found]), pl.concat(found)
            if not first.minds_empties and (nulls := empty[-len(group) :]):
                counts, cells = counts - nulls, cells.drop_nulls(first.slot) if any(nulls) else cells
            if cells.height:
                suspects[place] = Suspects(counts, cells[INDEX].to_numpy(), cells[first.slot])
        whole = {cell_column(p): source.search([p], rows, "cells", None)[0].to_series() for p in self._whole}
        indices = pl.int_range(len(rows) if self._numbers_rows else 0, dtype=pl.UInt32, eager=True)
        return Screened(len(rows), 0, None, empty, suspects, indices, whole)

    def _learnt_from(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self._lookups is None and is_large(batch):
            sieves = {
                at: own for at, own in self._casting.items() if gains_by_looking_up(self._groups[at][0])
            }
            sample = batch.head(min(batch.height // 4 + 1, _MOST_SAMPLED_ROWS))
            found = {
                at: looking_up(raw, mask.fill_null(False)) for at, raw, mask in self._sieved(sample, sieves)
            }
            self._lookups = {place: sieve for place, sieve in found.items() if sieve}
        return batch

    def _sieved(
        self, batch: pl.DataFrame, sieves: Mapping[int, Sieve]
    ) -> Iterator[tuple[int, pl.Series, pl.Series]]:
        """For each of these groups: its place, its cells end to end, and which of them are suspect."""
        by_size = defaultdict(list)
        for place in sieves:
            by_size[len(self._groups[place])].append(place)
        members = members_of(batch)
        for size, places in by_size.items():
            columns = [
                end_to_end([batch.get_column(plan.slot) for plan in self._groups[at]]) for at in places
            ]
            cells = pl.DataFrame(columns if members is None else [*columns, end_to_end([members] * size)])
            query = cells.lazy().with_columns(value for at in places for value in sieves[at].values)
            masks = (or_refused(self._groups[at][0], sieves[at].suspect).alias(str(at)) for at in places)
            # To filter by a mask that is cut into other chunks, Polars would first copy every cell.
            found = (mask.rechunk() for mask in collected(query.select(masks)).get_columns())
            yield from zip(places, columns, found, strict=True)

    def _screened(self, batch: pl.DataFrame) -> Screened:
        rows, problems, misshapen = batch.height, batch.get_column(MISSHAPEN), None
        indices = pl.int_range(rows, dtype=pl.UInt32, eager=True)
        excluded, members = 0, members_of(batch)
        if (aside := is_set_aside(batch)).any():
            bad = aside & batch[EXCLUDED].is_null() if EXCLUDED in batch.columns else aside
            misshapen, excluded = (indices.filter(bad), problems.filter(bad)), int((aside & ~bad).sum())
            batch, indices = batch.filter(~aside), indices.filter(~aside)
        empty = [batch.get_column(plan.slot).null_count() for group in self._groups for plan in group]
        suspects, sieves = {}, self._casting | (self._lookups or {})
        for place, raw, mask in self._sieved(batch, sieves):
            if mask.any():
                at = mask.arg_true().to_numpy()
                starts = np.arange(len(self._groups[place]) + 1, dtype=np.uint32) * batch.height
                counts = np.diff(np.searchsorted(at, starts))
                own = at - np.repeat(starts[:-1], counts)
                own = own if batch.height == rows else indices.to_numpy()[own]
                suspects[place] = Suspects(counts, own, raw.filter(mask))
                if self._lookups and len(at) > sieves[place].most_suspects * len(raw):
                    self._lookups = {at: sieve for at, sieve in self._lookups.items() if at != place}
        whole = {name: batch.get_column(name) for name in map(cell_column, self._whole)}
        indices = indices if self._numbers_rows else indices.clear()
        return Screened(rows, excluded, misshapen, empty, suspects, indices, whole, members)


def _suspects_and_empties(name: str, sieve: Sieve, cells: pl.LazyFrame) -> pl.LazyFrame:
    cells = cells.with_columns(sieve.values) if sieve.values else cells
    return cells.filter(sieve.suspect | pl.col(name).is_null()).select(INDEX, name)
