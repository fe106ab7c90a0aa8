"""The quick look that every cell gets. Only the suspects go on to be examined."""

from collections.abc import Sequence

import polars as pl

from dataval.engine.plan import ColumnPlan

_SAMPLE_ROWS = 2000
_MOST_KNOWN = 20_000


class Screen:
    """Clears a cell if a plain cast settles it and it breaks no rule, or if its text is known to be good."""

    def __init__(self, plans: Sequence[ColumnPlan]) -> None:
        self._values = {
            plan: plan.harmonizer.quick(pl.col(plan.cells)).alias(f"{plan.cells} value") for plan in plans
        }
        self._masks = {plan: _suspect(plan) for plan in plans}
        self._known: dict[ColumnPlan, pl.Series] = {}
        self._sampled = False

    def suspects(self, batch: pl.DataFrame) -> list[pl.Series]:
        """A mask for each plan."""
        if not self._sampled and batch.height > 2 * _SAMPLE_ROWS:
            self._sample(batch.head(_SAMPLE_ROWS))
        values = [value for plan, value in self._values.items() if plan not in self._known]
        masks = [
            _unknown(plan, self._known[plan]) if plan in self._known else mask
            for plan, mask in self._masks.items()
        ]
        return batch.with_columns(values).select(masks).get_columns()

    def learns(self, plan: ColumnPlan) -> bool:
        return plan in self._known

    def learn(self, plan: ColumnPlan, good: pl.Series) -> None:
        known = pl.concat([self._known.pop(plan), good]).unique()
        if len(known) <= _MOST_KNOWN:
            self._known[plan] = known

    def _sample(self, head: pl.DataFrame) -> None:
        """Where few values repeat, looking one up is cheaper than trimming, casting and judging it."""
        self._sampled = True
        texts = [plan for plan in self._masks if plan.harmonizer.raw == pl.String]
        good = head.with_columns(self._values[plan] for plan in texts).select(
            pl.col(plan.cells).filter(~self._masks[plan].fill_null(False)).unique().implode()
            for plan in texts
        )
        for plan, values in zip(texts, good, strict=True):
            if len(values[0]) <= _SAMPLE_ROWS // 10:
                self._known[plan] = values[0]


def _suspect(plan: ColumnPlan) -> pl.Expr:
    raw, value = pl.col(plan.cells), pl.col(f"{plan.cells} value")
    return pl.any_horizontal(plan.harmonizer.needs_care(raw, value), *plan.failing(value)).alias(plan.cells)


def _unknown(plan: ColumnPlan, known: pl.Series) -> pl.Expr:
    return ~pl.col(plan.cells).is_in(pl.lit(known.implode()), nulls_equal=True)
