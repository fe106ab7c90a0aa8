"""The quick look that every cell gets. Only the suspects go on to be examined."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dataval.cells import is_among
from dataval.engine.plan import ColumnPlan

_SAMPLE_ROWS = 2000
_MOST_KNOWN = 20_000


@dataclass(frozen=True)
class _Test:
    values: list[pl.Expr]
    """Columns that `suspect` refers to."""
    suspect: pl.Expr
    known: pl.Series | None = None


class Screen:
    """Clears a cell if a plain cast settles it and it breaks no rule, or if its text is known to be good."""

    def __init__(self, plans: Sequence[ColumnPlan]) -> None:
        self._tests = {plan: _casting(plan) for plan in plans}
        self._sampled = False

    def suspects(self, batch: pl.DataFrame) -> list[pl.Series]:
        """A mask for each plan."""
        cells = pl.DataFrame([batch.get_column(plan.cells) for plan in self._tests])
        large = batch.height > 2 * _SAMPLE_ROWS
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
