"""Harmonize and judge the cells of many columns, batch after batch."""

from collections.abc import Sequence

import polars as pl

from dataval.engine.harmonizer import harmonize_together
from dataval.engine.plan import ColumnPlan
from dataval.engine.screen import Cells, Screen, Screened
from dataval.engine.tally import ColumnTally, Failures
from dataval.parsing import AMBIGUOUS, evidence_words

MOST_WAITING_CELLS = 500_000


class Examiner:
    """Suspects wait until there are enough of them, because examining a column has a fixed cost."""

    def __init__(self, plans: Sequence[ColumnPlan], screen: Screen) -> None:
        self._screen = screen
        self._tallies = {plan: ColumnTally([Failures() for _ in plan.rules]) for plan in plans}
        self._waiting: dict[ColumnPlan, Cells] = {}
        self._waiting_cells = 0

    def add(self, screened: Screened, start: int) -> None:
        cells = screened.rows - (len(screened.misshapen[0]) if screened.misshapen else 0)
        for (plan, tally), empty, suspects in zip(
            self._tallies.items(), screened.empty, screened.suspects, strict=True
        ):
            tally.cells += cells
            tally.empty += empty
            if suspects:
                indices, raw = suspects[0] + start, suspects[1]
                self._waiting_cells += len(raw)
                earlier = self._waiting.get(plan)
                self._waiting[plan] = (
                    (earlier[0].append(indices), earlier[1].append(raw)) if earlier else (indices, raw)
                )
        if self._waiting_cells > MOST_WAITING_CELLS:
            self._examine_waiting()

    def tallies(self) -> dict[ColumnPlan, ColumnTally]:
        self._examine_waiting()
        return self._tallies

    def _examine_waiting(self) -> None:
        harmonized = harmonize_together([(plan.harmonizer, raw) for plan, (_, raw) in self._waiting.items()])
        for (plan, (indices, raw)), cells in zip(self._waiting.items(), harmonized, strict=True):
            self._examine(plan, indices, raw, cells)
        self._waiting, self._waiting_cells = {}, 0

    def _examine(self, plan: ColumnPlan, indices: pl.Series, raw: pl.Series, cells: pl.DataFrame) -> None:
        tally, problems = self._tallies[plan], cells["problem"]
        failed = len(problems) - problems.null_count()
        tally.empty += cells["value"].null_count() - failed - raw.null_count()
        _count_notes(tally, cells)

        cast = pl.col("problem").is_null()
        checks = [cast & fails for fails in plan.failing(pl.col("value"))]
        records = list(tally.rules)
        if failed:
            ambiguous = pl.col("problem").is_in([problem.value for problem in AMBIGUOUS])
            checks += [~ambiguous, ambiguous]
            records += [tally.cast, tally.ambiguous]
        masks = cells.select_seq(check.fill_null(False).alias(str(n)) for n, check in enumerate(checks))
        for failures, mask in zip(records, masks, strict=True):
            if mask.any():
                failures.add(indices.filter(mask), raw.filter(mask))

        if self._screen.learns(plan):
            good = cells["changes"] == 0
            for mask in masks:
                good &= ~mask
            # Only text that has a value may be passed unseen: empty results are counted here.
            if (good := good & (cells["value"].is_not_null() | raw.is_null())).any():
                self._screen.learn(plan, raw.filter(good))


def _count_notes(tally: ColumnTally, cells: pl.DataFrame) -> None:
    if cells["problem"].null_count() < cells.height:
        tally.problems.update(dict(cells["problem"].drop_nulls().value_counts().iter_rows()))
    if cells["changes"].max():
        tally.clean_ups.update(dict(cells["changes"].value_counts().iter_rows()))
    tally.evidence |= evidence_in(cells)


def evidence_in(cells: pl.DataFrame) -> set[str]:
    evidence = cells["evidence"]
    return evidence_words(evidence.unique()) if evidence.null_count() < len(evidence) else set()
