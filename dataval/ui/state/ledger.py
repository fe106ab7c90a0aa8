"""One file's corrections, as the steps in which they were made. Any step can be taken back."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from dataval.readers.corrected.lines import KEYS, SET, as_lines
from dataval.ui.state.draft import new_id

INCLUDE = "include"
"""The action that takes back a row's exclusion. It never reaches a table of corrections."""

_CELL = ["file", "row", "column"]
_IS_SET = pl.col("action") == SET


@dataclass(frozen=True, eq=False)
class Step:
    label: str
    lines: pl.DataFrame
    id: str = field(default_factory=new_id)
    made_at: float = field(default_factory=time.monotonic)

    @cached_property
    def as_json(self) -> str:
        return self.lines.select(KEYS).write_json()


class Ledger:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.undone: list[Step] = []
        self._lines = (self.version, _combined([]))

    @property
    def version(self) -> tuple[str, ...]:
        return tuple(step.id for step in self.steps)

    @property
    def lines(self) -> pl.DataFrame:
        """What the steps come to: one line for each corrected cell and each excluded row."""
        if self._lines[0] != self.version:
            self._lines = self.version, _combined(self.steps)
        return self._lines[1]

    def add(self, label: str, lines: pl.DataFrame) -> int:
        """Take a step unless it changes nothing, so it is safe to send twice. Gives its number of lines."""
        # An exclusion is known by its row alone, and a cell's `old` stays the source's own text.
        lines = as_lines(lines).with_columns(pl.when(_IS_SET).then(pl.col("column", "old")))
        earlier = self.lines.filter(_IS_SET).select(*_CELL, "action", original="old", is_known=True)
        lines = lines.join(earlier, [*_CELL, "action"], "left", nulls_equal=True, maintain_order="left")
        lines = as_lines(lines.with_columns(old=pl.when("is_known").then("original").otherwise("old")))
        steps = [*self.steps, Step(label, lines)]
        if (combined := _combined(steps)).equals(self.lines):
            return 0
        self.steps, self.undone = steps, []
        self._lines = self.version, combined
        return lines.height

    def take_back(self, step_id: str) -> None:
        self.undone += [step for step in self.steps if step.id == step_id]
        self.steps = [step for step in self.steps if step.id != step_id]

    @property
    def undo_time(self) -> float | None:
        return self.steps[-1].made_at if self.steps else None

    @property
    def redo_time(self) -> float | None:
        return self.undone[-1].made_at if self.undone else None

    def undo(self) -> None:
        self.undone += self.steps[-1:]
        self.steps = self.steps[:-1]

    def redo(self) -> None:
        self.steps = sorted([*self.steps, *self.undone[-1:]], key=lambda step: step.made_at)
        self.undone = self.undone[:-1]


def _combined(steps: list[Step]) -> pl.DataFrame:
    lines = pl.concat([as_lines(pl.DataFrame()), *(step.lines for step in steps)])
    last = lines.with_columns(is_set=_IS_SET).unique([*_CELL, "is_set"], keep="last").drop("is_set")
    is_idle = (pl.col("action") == INCLUDE) | (_IS_SET & pl.col("old").eq_missing(pl.col("new")))
    return last.filter(~is_idle).sort(*_CELL, "action")
