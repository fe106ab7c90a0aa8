"""What a run has to say: findings about the data, and the changes made to it."""

from dataclasses import dataclass, field
from enum import Enum, auto

import polars as pl

from dataval.parsing import Problem
from dataval.readers.notes import Choice
from dataval.rules.base import Grade, Rule, Severity
from dataval.rules.failures import Failures
from dataval.rules.rowset import RowSet
from dataval.support.phrases import counted

TABLE = "(table)"

RuleId = str | int
"""Where a rule is in the schema: its key in a column, or its place in `rules`."""


class Code(Enum):
    """What kind of thing a finding is. Code goes by this, and people by its `check`."""

    READING = auto()
    """The file's layout or encoding is in doubt."""
    CORRECTION = auto()
    INCOMPLETE = auto()
    NO_ROWS = auto()
    ROW_SHAPE = auto()
    MISSING_TABLE = auto()
    MISSING_COLUMN = auto()
    UNCLEAR_HEADER = auto()
    EXTRA_COLUMN = auto()
    WRONG_TYPE = auto()
    FAILED_CAST = auto()
    AMBIGUOUS = auto()
    CENTURY = auto()
    BROKEN_RULE = auto()
    ORPHAN = auto()
    """In a set, a row whose key only rejected rows have."""
    RULE_NOT_RUN = auto()


CHECK_NAMES = {
    Code.CORRECTION: "Correction",
    Code.INCOMPLETE: "Not Checked",
    Code.NO_ROWS: "Row Count",
    Code.ROW_SHAPE: "Row Shape",
    Code.MISSING_COLUMN: "Existence",
    Code.UNCLEAR_HEADER: "Header",
    Code.EXTRA_COLUMN: "Extra Column",
    Code.WRONG_TYPE: "Type",
    Code.FAILED_CAST: "Cast",
    Code.AMBIGUOUS: "Ambiguous",
    Code.CENTURY: "Century",
}
"""The other codes take the name of their rule, or of what the reader noticed."""


@dataclass(frozen=True)
class Subject:
    """What a finding or a change is about: a column, a rule over several, or the table."""

    variable: str = TABLE
    source_column: str | None = None
    positions: tuple[int, ...] = ()
    """The source's columns that hold its cells."""
    columns: tuple[str, ...] = ()
    """The schema's columns whose cells a failure shows."""


@dataclass(frozen=True)
class Finding:
    code: Code
    subject: Subject
    sentence: str
    """With failures, it completes "12 rows ...". Otherwise it is whole."""
    grade: Grade = Grade()
    rejects: bool = False
    """Whether its rows are rejected. If it has none of its own, that is every row."""
    key: RuleId | None = None
    rule: Rule | None = field(default=None, compare=False)
    failures: Failures | None = field(default=None, compare=False)
    named: str = ""
    """Without failures, its examples."""
    own_check: str | None = None
    """Its check's name, where neither its code nor its kind of rule says it."""
    choices: tuple[Choice, ...] = ()
    """For a file with several readings, the `read` options that would settle it."""
    is_tolerated: bool = False
    is_provisional: bool = False
    """The run stopped early, and the rows not read could have settled it."""

    @property
    def variable(self) -> str:
        return self.subject.variable

    @property
    def source_column(self) -> str | None:
        return self.subject.source_column

    @property
    def positions(self) -> tuple[int, ...]:
        return self.subject.positions

    @property
    def check(self) -> str:
        return self.own_check or CHECK_NAMES.get(self.code) or (self.rule.check_name if self.rule else "")

    @property
    def severity(self) -> Severity:
        return "warning" if self.is_tolerated or self.is_provisional else self.grade.severity

    @property
    def is_failed_cast(self) -> bool:
        return self.code in (Code.FAILED_CAST, Code.AMBIGUOUS)

    @property
    def is_explained(self) -> bool:
        """Whether its rows' reasons give their own figures."""
        return self.failures is not None and self.failures.explained() is not None

    @property
    def is_final(self) -> bool:
        """False if more rows could settle its cells, or bring it within tolerance."""
        return not self.failures or (self.code != Code.AMBIGUOUS and "%" not in (self.grade.tolerance or ""))

    @property
    def failed_rows(self) -> int | None:
        return self.failures.count if self.failures else None

    @property
    def rows(self) -> RowSet | None:
        return self.failures.rows if self.failures else None

    @property
    def values(self) -> pl.DataFrame | None:
        """Its distinct `raw` values and their `rows`, unless there are too many."""
        return self.failures.values if self.failures else None

    @property
    def examples(self) -> str:
        return self.failures.examples() if self.failures else self.named

    @property
    def description(self) -> str:
        if self.failures is None:
            return f"{self.sentence} {self.grade.message or ''}".strip()
        tolerance = f", within the tolerance of {self.grade.tolerance}" if self.is_tolerated else ""
        explained = self.failures.explained()
        figures = "" if explained is None else f" ({explained['figures'][0]})"
        text = f"{counted(self.failures.count, 'row')} {self.sentence}{figures}{tolerance}{self._message}"
        return f"{text.removesuffix('.')}. The rows not read may settle this" if self.is_provisional else text

    @property
    def reason(self) -> str:
        """What is wrong with any one of its rows."""
        if self.code == Code.MISSING_COLUMN and self.failures:
            return Problem.NO_COLUMN.value
        if self.code == Code.ORPHAN:
            return self.sentence.removeprefix("with ") + self._message
        return self.rule.reason() + self._message if self.rule and self.failures else self.description

    @property
    def _message(self) -> str:
        return f". {self.grade.message}" if self.grade.message else ""


@dataclass(frozen=True)
class Change:
    action: str
    subject: Subject
    details: str
    cells: int | None = None

    @property
    def variable(self) -> str:
        return self.subject.variable

    @property
    def source_column(self) -> str | None:
        return self.subject.source_column
