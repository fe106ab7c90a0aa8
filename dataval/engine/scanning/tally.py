"""What is kept of the rows once their batch is gone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dataval.engine.plan import ColumnPlan, RulePlan
from dataval.parsing import Evidence
from dataval.readers.notes import Notes
from dataval.rules.accumulators import Accumulator, Verdict
from dataval.rules.failures import Failures


@dataclass
class ColumnTally:
    rules: list[Failures]
    """One for each of the plan's rules."""
    cast: Failures = field(default_factory=Failures)
    ambiguous: Failures = field(default_factory=Failures)
    absent: Failures = field(default_factory=Failures)
    """In a stack, the rows of the members that lack the column and need it."""
    problems: Counter[str] = field(default_factory=Counter)
    steps: Counter[int] = field(default_factory=Counter)
    """Cells by the combination of steps that changed them."""
    evidence: Evidence = field(default_factory=Evidence)
    cells: int = 0
    computed: int = 0
    empty: int = 0
    """Cells with no value once they are harmonized, failed casts aside."""


@dataclass
class TableTally:
    notes: Notes
    rows: int = 0
    excluded: int = 0
    misshapen: Failures = field(default_factory=Failures)


@dataclass(frozen=True)
class RuleJob:
    """A rule's plan, bound to the other tables that it reads."""

    plan: RulePlan
    tables: object
    """Equal for equal contents of those tables, so that an earlier verdict can stand."""
    start: Callable[[], Accumulator] = field(compare=False)

    @property
    def inputs(self) -> list[ColumnPlan]:
        return [plan for _, plan in self.plan.inputs]


@dataclass
class Tallies:
    """The counts for one source. Kept between runs, they spare the work that an edit does not touch."""

    table: TableTally | None = None
    columns: dict[ColumnPlan, ColumnTally] = field(default_factory=dict)
    verdicts: dict[RuleJob, Verdict] = field(default_factory=dict)
    partial: bool = False
    """The scan stopped early."""

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> "Tallies":
        """Whole tallies of one source, taken together."""
        return cls(
            next((part.table for part in parts if part.table), None),
            {plan: tally for part in parts for plan, tally in part.columns.items()},
            {job: verdict for part in parts for job, verdict in part.verdicts.items()},
        )

    @property
    def rows(self) -> int:
        return self.table.rows if self.table else 0
