"""What to do with one column, worked out without looking at its rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from dataval.engine.harmonizer import Harmonizer
from dataval.parsing import ColumnType, Evidence
from dataval.readers.source import cell_column
from dataval.rules.column import CellRule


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

    def given(self, evidence: Evidence) -> Self:
        return replace(self, harmonizer=self.harmonizer.given(evidence))

    def failing(self, value: pl.Expr) -> list[pl.Expr]:
        return [rule.fails(value, self.type, self.harmonizer.dtype) for rule in self.rules]
