"""Where someone is in correcting one file, and their corrections to it."""

from dataclasses import dataclass

import polars as pl

from dataval.engine.findings import Finding
from dataval.errors import DatavalError
from dataval.ui.state.ledger import Ledger
from dataval.ui.state.saved_corrections import EarlierCorrections, SavedCorrections

VIEWS = ("This problem", "Failing rows", "Corrected rows", "All rows")


@dataclass
class HeldRows:
    """The grid's rows while cells are edited. If a row left as soon as it passed, the next would jump."""

    problem: str | None
    finding: Finding | None
    view: str
    indices: pl.Series


class Workbench:
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.problem: str | None = None
        self.view = VIEWS[0]
        self.page = 1
        self.shown: HeldRows | None = None
        self.is_held = False
        self.listed_values: list[str | None] = []
        self.earlier: list[EarlierCorrections] = []
        """Offered until one is taken up, or the offer is turned down."""
        self.keeping_problem: str | None = None
        self._saved: SavedCorrections | None = None
        self._kept = self.ledger.version

    def keep_in(self, saved: SavedCorrections) -> None:
        self._saved, self.earlier = saved, saved.earlier()

    def keep(self) -> None:
        if self._saved and self._kept != self.ledger.version:
            try:
                self._saved.keep(self.ledger)
                self._kept, self.keeping_problem = self.ledger.version, None
            except DatavalError as error:
                self.keeping_problem = (
                    f"{error} Your corrections would not outlive a restart, so download them."
                )

    def correct(self, label: str, lines: pl.DataFrame, holds: bool = False) -> int:
        """`holds` keeps the problem, its values and its rows where they are, so that nothing slides under
        a click."""
        self.is_held = holds
        return self.ledger.add(label, lines)

    def resume(self, earlier: EarlierCorrections) -> None:
        if earlier in self.earlier:
            for step in earlier.ledger.steps:
                self.correct(step.label, step.lines)
            self.earlier = []
            self.keep()
            if self.keeping_problem is None:
                earlier.remove()

    def show(self, problem: str | None = None, view: str = VIEWS[0]) -> None:
        self.problem, self.view, self.page, self.is_held = problem or self.problem, view, 1, False
