"""The quick look that every cell gets. Only the suspects go on to be examined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_, or_

import polars as pl

from dataval.cells import is_among
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.plan import ColumnPlan
from dataval.readers.batches import EXCLUDED, INDEX, MEMBER, MISSHAPEN, cell_column, is_set_aside, members_of
from dataval.readers.notes import Notes
from dataval.readers.source import Searchable, Source

IndexedCells = tuple[pl.Series, pl.Series]
"""Row indices, and the raw cells there."""


@dataclass(frozen=True)
class Screened:
    """What is left of a batch once it has been screened. Rows are counted from the batch's first."""

    rows: int
    excluded: int
    misshapen: IndexedCells | None
    empty: list[int]
    suspects: list[IndexedCells | None]
    """Like `empty`, one for each plan."""
    indices: pl.Series
    whole_columns: dict[str, pl.Series]
    """The rules' columns in the well-shaped rows, which `indices` numbers."""
    members: pl.Series | None = None
    """In a stack, the member of every row."""


@dataclass(frozen=True)
class _Test:
    values: list[pl.Expr]
    """Columns that `suspect` refers to."""
    suspect: pl.Expr


class Screen:
    """Clears a cell if the fast cast settles it and it breaks no rule, or if its text is known to be good."""

    def __init__(
        self, plans: Sequence[ColumnPlan], whole: Sequence[int] | None, first: pl.DataFrame | None
    ) -> None:
        """`first` holds the first rows of the columns that gain by looking up, if the table is large.

        `whole` are the accumulators' columns: None if none needs rows, and empty if all are absent.
        """
        self._columns, self._whole = [plan.slot for plan in plans], whole or ()
        self._numbers_rows = whole is not None
        self._tests = tests = {plan: _casting(plan) for plan in plans}
        if first is not None:
            tests |= _lookups(
                {plan: test for plan, test in tests.items() if gains_by_looking_up(plan)}, first
            )
        self._values = [value for test in tests.values() for value in test.values]
        self._masks = [
            _or_refused(plan, test.suspect).alias(f"{plan.slot} suspect") for plan, test in tests.items()
        ]

    def over(self, source: Source) -> Iterator[Screened | Notes]:
        """Each batch, screened, and at the end what the source noticed."""
        if isinstance(source, Searchable):
            yield from (self._searched(source, rows) for rows in source.stretches())
            yield source.notes
            return
        positions = sorted({*self._whole, *(plan.position or 0 for plan in self._tests)})
        reading = source.read(positions, self._with_masks if self._masks else None)
        yield from map(self._screened, reading)
        yield reading.notes

    def _searched(self, source: Searchable, rows: range) -> Screened:
        empty, suspects = [], []
        for plan, test in self._tests.items():
            found = source.search(plan.position or 0, rows, partial(_suspects_and_empties, plan, test))
            indices, raw = found.get_column(INDEX), found.get_column(plan.slot)
            empty.append(raw.null_count())
            if empty[-1] and not plan.minds_empties:
                indices, raw = indices.filter(filled := raw.is_not_null()), raw.filter(filled)
            suspects.append((indices, raw) if len(raw) else None)
        whole = {cell_column(p): source.search(p, rows, None).to_series() for p in self._whole}
        indices = pl.int_range(len(rows) if self._numbers_rows else 0, dtype=pl.UInt32, eager=True)
        return Screened(len(rows), 0, None, empty, suspects, indices, whole)

    def _with_masks(self, cells: pl.LazyFrame) -> pl.LazyFrame:
        return cells.with_columns(self._values).select(pl.exclude("^.* value$"), *self._masks)

    def _screened(self, batch: pl.DataFrame) -> Screened:
        rows, problems, misshapen = batch.height, batch.get_column(MISSHAPEN), None
        indices = pl.int_range(rows, dtype=pl.UInt32, eager=True)
        excluded, members = 0, members_of(batch)
        if (aside := is_set_aside(batch)).any():
            bad = aside & batch[EXCLUDED].is_null() if EXCLUDED in batch.columns else aside
            misshapen, excluded = (indices.filter(bad), problems.filter(bad)), int((aside & ~bad).sum())
            batch, indices = batch.filter(~aside), indices.filter(~aside)
        empty, suspects = [], []
        for name in self._columns:
            raw, mask = batch.get_column(name), batch.get_column(f"{name} suspect")
            empty.append(raw.null_count())
            suspects.append((indices.filter(mask), raw.filter(mask)) if mask.any() else None)
        whole = {name: batch.get_column(name) for name in map(cell_column, self._whole)}
        indices = indices if self._numbers_rows else indices.clear()
        return Screened(rows, excluded, misshapen, empty, suspects, indices, whole, members)


def gains_by_looking_up(plan: ColumnPlan) -> bool:
    """Whether finding a value in a short list is cheaper than trimming, casting and judging it."""
    harmonizer = plan.harmonizer
    is_cheap = (
        harmonizer.dtype == pl.String
        and not harmonizer.composes_text
        and all(rule.is_cheap for rule in plan.rules)
    )
    return harmonizer.raw == pl.String and not is_cheap and len(_harmonizers(plan)) == 1


def _suspects_and_empties(plan: ColumnPlan, test: _Test, cells: pl.LazyFrame) -> pl.LazyFrame:
    cells = cells.with_columns(test.values) if test.values else cells
    return cells.filter(test.suspect | pl.col(plan.slot).is_null())


def _harmonizers(plan: ColumnPlan) -> Sequence[Harmonizer]:
    """The harmonizers that the column's cells need: one, unless a stack's members are written differently."""
    return plan.harmonizer.by_member.harmonizers if plan.harmonizer.by_member else [plan.harmonizer]


def _casting(plan: ColumnPlan) -> _Test:
    tests = [
        _casting_with(plan, own, f"{plan.slot} {place} value") for place, own in enumerate(_harmonizers(plan))
    ]
    if len(tests) == 1 or not (by_member := plan.harmonizer.by_member):
        return tests[0]
    own = (
        pl.col(MEMBER).is_in(by_member.members_of(place)) & test.suspect for place, test in enumerate(tests)
    )
    return _Test([value for test in tests for value in test.values], reduce(or_, own))


def _or_refused(plan: ColumnPlan, suspect: pl.Expr) -> pl.Expr:
    refused = plan.harmonizer.by_member and plan.harmonizer.by_member.refused
    return suspect | pl.col(MEMBER).is_in(refused) if refused else suspect


def _casting_with(plan: ColumnPlan, harmonizer: Harmonizer, name: str) -> _Test:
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
    return _Test(values, reduce(or_, doubts) if doubts else raw.is_null() & False)


def _lookups(tests: dict[ColumnPlan, _Test], first: pl.DataFrame) -> dict[ColumnPlan, _Test]:
    cells = pl.DataFrame([first.get_column(plan.slot).rechunk() for plan in tests])
    most = first.height // 10
    counts = cells.head(2 * most).select(pl.all().n_unique()).row(0) if tests else ()
    tests = {plan: test for (plan, test), count in zip(tests.items(), counts, strict=True) if count <= most}
    good = cells.with_columns(value for test in tests.values() for value in test.values).select(
        pl.col(plan.slot).filter(test.suspect.ne_missing(True)).unique().implode()
        for plan, test in tests.items()
    )
    lookups = {}
    for plan, lists in zip(tests, good, strict=True):
        raw, known = pl.col(plan.slot), lists[0]
        if len(known) > 4:  # Comparing with each value would be dozens of steps to plan, for every block.
            lookups[plan] = _Test([], ~raw.is_in(pl.lit(lists), nulls_equal=True))
        else:
            unknown = ~is_among(raw, known.drop_nulls())
            lookups[plan] = _Test([], unknown if known.has_nulls() else unknown.fill_null(True))
    return lookups
