"""What to do with one column, worked out without looking at its rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from dataval.engine.harmonizer import Harmonizer
from dataval.parsing import ColumnType, Evidence
from dataval.readers.source import cell_column
from dataval.rules.column import CellRule, Nullable


@dataclass(frozen=True)
class ColumnPlan:
    """Equal plans give equal tallies on one source, so an edit re-checks only the plans it changes."""

    position: int
    type: ColumnType | None
    harmonizer: Harmonizer
    rules: tuple[CellRule, ...]

    def __hash__(self) -> int:
        return self.position  # Hashing every rule would show in the time of a wide table.

    @cached_property
    def cells(self) -> str:
        return cell_column(self.position)

    @cached_property
    def minds_empties(self) -> bool:
        return self.harmonizer.default is not None or any(isinstance(rule, Nullable) for rule in self.rules)

    def given(self, evidence: Evidence) -> Self:
        harmonizer = self.harmonizer.given(evidence)
        return self if harmonizer is self.harmonizer else replace(self, harmonizer=harmonizer)

    def failing(self, value: pl.Expr) -> list[pl.Expr]:
        return [rule.fails(value, self.type, self.harmonizer.dtype) for rule in self.rules]

    @cached_property
    def verdicts(self) -> list[pl.Expr]:
        """For each rule, whether the column `value` fails it."""
        failing = self.failing(pl.col("value"))
        return [
            fails.fill_null(False).alias(rule.key) for rule, fails in zip(self.rules, failing, strict=True)
        ]
