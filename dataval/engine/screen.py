"""The quick look that every cell gets. Only the suspects go on to be examined."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dataval.cells import is_among
from dataval.engine.plan import ColumnPlan
from dataval.readers.source import MISSHAPEN

_SAMPLE_ROWS = 2000
_MOST_KNOWN = 20_000


@dataclass(frozen=True)
class _Test:
    values: list[pl.Expr]
    """Columns that `suspect` refers to."""
    suspect: pl.Expr
    known: pl.Series | None = None


Cells = tuple[pl.Series, pl.Series]
"""Row indices, and the raw cells there."""


@dataclass(frozen=True)
class Screened:
    """What is left of a batch once it has been screened. Rows are counted from the batch's first."""

    rows: int
    misshapen: Cells | None
    empty: list[int]
    suspects: list[Cells | None]
    """Like `empty`, one for each plan."""
    indices: pl.Series
    watched: dict[str, pl.Series]
    """Whole columns of the well-shaped rows, which `indices` numbers."""


class Screen:
    """Clears a cell if a plain cast settles it and it breaks no rule, or if its text is known to be good."""

    def __init__(self, plans: Sequence[ColumnPlan], watched: Sequence[str]) -> None:
        self._watched = watched
        self._tests = {plan: _casting(plan) for plan in plans}
        self._sampled = False

    def screened(self, batch: pl.DataFrame) -> Screened:
        rows, problems, misshapen = batch.height, batch.get_column(MISSHAPEN), None
        indices = pl.int_range(rows, dtype=pl.UInt32, eager=True)
        if problems.null_count() < rows:
            bad = problems.is_not_null()
            misshapen = indices.filter(bad), problems.filter(bad)
            batch, indices = batch.filter(~bad), indices.filter(~bad)
        columns = [batch.get_column(plan.cells) for plan in self._tests]
        pairs = zip(columns, self._masks(columns), strict=True)
        suspects = [(indices.filter(mask), raw.filter(mask)) if mask.any() else None for raw, mask in pairs]
        watched = {name: batch.get_column(name) for name in self._watched}
        empty = [raw.null_count() for raw in columns]
        return Screened(rows, misshapen, empty, suspects, indices if watched else indices.clear(), watched)

    def _masks(self, columns: list[pl.Series]) -> list[pl.Series]:
        cells = pl.DataFrame(columns)
        large = cells.height > 2 * _SAMPLE_ROWS
        if large and not self._sampled:
            self._sample(cells.head(_SAMPLE_ROWS))
        tests = self._tests.values()
        query = cells.lazy().with_columns(value for test in tests for value in test.values)
        query = query.select(test.suspect for test in tests)
        masks = query.collect(
            engine="streaming" if large else "in-memory", optimizations=pl.QueryOptFlags.none()
        )
        return masks.get_columns()

    def learns(self, plan: ColumnPlan) -> bool:
        return self._tests[plan].known is not None

    def learn(self, plan: ColumnPlan, good: pl.Series) -> None:
        if (known := self._tests[plan].known) is not None:
            known = pl.concat([known, good]).unique()
            self._tests[plan] = _looking_up(plan, known) if len(known) <= _MOST_KNOWN else _casting(plan)

    def _sample(self, head: pl.DataFrame) -> None:
        """Where few values repeat, looking one up is cheaper than trimming, casting and judging it."""
        self._sampled = True
        texts = {plan: test for plan, test in self._tests.items() if plan.harmonizer.raw == pl.String}
        good = head.with_columns(value for test in texts.values() for value in test.values).select(
            pl.col(plan.cells).filter(~test.suspect.fill_null(False)).unique().implode()
            for plan, test in texts.items()
        )
        for plan, lists in zip(texts, good, strict=True):
            if len(known := lists[0]) <= _SAMPLE_ROWS // 10:
                self._tests[plan] = _looking_up(plan, known)


def _casting(plan: ColumnPlan) -> _Test:
    raw, value = pl.col(plan.cells), pl.col(f"{plan.cells} value")
    quick = plan.harmonizer.quick(raw)
    unsettled = value.is_null() if plan.harmonizer.default is not None else value.is_null() ^ raw.is_null()
    doubts = [unsettled, *(~condition for condition in quick.conditions(value)), *plan.failing(value)]
    return _Test([quick.value.alias(f"{plan.cells} value")], pl.any_horizontal(doubts).alias(plan.cells))


def _looking_up(plan: ColumnPlan, known: pl.Series) -> _Test:
    unknown = ~is_among(pl.col(plan.cells), known.drop_nulls())
    return _Test([], unknown if known.has_nulls() else unknown.fill_null(True), known)
