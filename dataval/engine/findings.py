"""What a run has to say: findings about the data, and the changes made to it."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from dataval.engine.rowset import RowSet
from dataval.engine.tally import Failures
from dataval.phrases import counted
from dataval.readers.source import Choice
from dataval.rules.base import Grade, Severity

TABLE = "(table)"

Action = Literal[
    "Read", "Skip", "Rename", "Absent", "Extra", "Format", "Merge",
    "Trim", "Replace", "Case", "Map", "Missing", "Default", "Cast",
]  # fmt: skip


@dataclass(frozen=True)
class Finding:
    variable: str
    check: str
    description: str
    examples: str = ""
    severity: Severity = "error"
    failed_rows: int | None = None
    source_column: str | None = None

    positions: tuple[int, ...] = ()
    """The source's columns that it is about."""
    key: str | int | None = None
    """Where its rule is in the schema: a key of the column, or a place in `rules`."""
    rows: RowSet | None = None
    reason: str = ""
    """What is wrong with any one of its rows."""
    rejects: bool = False
    """Whether its rows are rejected. If it has none of its own, that is every row."""
    values: pl.DataFrame | None = field(default=None, compare=False)
    """Its distinct `raw` values and their `rows`, unless there are too many."""
    is_final: bool = True
    """False if more rows could settle its cells, or bring it within tolerance."""
    choices: tuple[Choice, ...] = ()
    """For a file with several readings, the `read` options that would settle it."""

    @property
    def is_failed_cast(self) -> bool:
        return self.check in ("Cast", "Ambiguous")

    @property
    def is_row_shape(self) -> bool:
        return self.check == "Row Shape"


@dataclass(frozen=True)
class Change:
    action: Action
    variable: str
    source_column: str | None
    details: str
    cells: int | None = None


@dataclass(frozen=True)
class Subject:
    """What findings are about: a column, a rule over several, or the table."""

    variable: str = TABLE
    source_column: str | None = None
    positions: tuple[int, ...] = ()

    def finding(
        self,
        check: str,
        description: str,
        *,
        examples: str = "",
        severity: Severity = "error",
        rejects: bool = False,
        key: str | int | None = None,
    ) -> Finding:
        """A finding that names no rows."""
        about = (self.source_column, self.positions, key)
        return Finding(
            self.variable, check, description, examples, severity, None, *about, None, description, rejects
        )

    def failing(
        self,
        check: str,
        failures: Failures,
        sentence: str,
        grade: Grade,
        rows: int,
        *,
        key: str | int | None = None,
        always_rejects: bool = False,
    ) -> list[Finding]:
        """The finding for these failures, if there are any. `sentence` completes "12 rows ..."."""
        if not failures.count:
            return []
        tolerated = grade.severity == "error" and grade.tolerates(failures.count, rows)
        note = f", within the tolerance of {grade.tolerance}" if tolerated else ""
        message = f". {grade.message}" if grade.message else ""
        finding = Finding(
            variable=self.variable,
            check=check,
            description=f"{counted(failures.count, 'row')} {sentence}{note}{message}",
            examples=failures.examples(),
            severity="warning" if tolerated else grade.severity,
            failed_rows=failures.count,
            source_column=self.source_column,
            positions=self.positions,
            key=key,
            rows=failures.rows,
            values=failures.values,
            is_final=check != "Ambiguous" and "%" not in (grade.tolerance or ""),
            reason=sentence.removeprefix("with ").replace("without a value", "no value") + message,
            rejects=always_rejects or grade.severity == "error",
        )
        return [finding]

    def change(self, action: Action, details: str, cells: int | None = None) -> Change:
        return Change(action, self.variable, self.source_column, details, cells)
