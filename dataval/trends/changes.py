"""Which problems are new, lasting or fixed since an earlier run."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

from dataval.engine.findings import CHECK_NAMES, Code, Finding
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.support.phrases import listed

CheckKey = tuple[str, str]
"""A variable and a check."""

_ANY_EXTRA = "(extra)"


def tables_of(result: Result | SetResult) -> list[tuple[str | None, Result]]:
    """A table by itself has no name."""
    return list(result.tables.items()) if isinstance(result, SetResult) else [(None, result)]


def qualified(table: str | None, variable: str) -> str:
    """In a set, as expressions name it: `orders.customer`."""
    return variable if table is None else f"{table}.{variable}"


def stored_variable(finding: Finding, table: str | None = None) -> str:
    """`table` is the finding's, in the run of a set."""
    if finding.code == Code.MISSING_TABLE:
        return finding.variable
    # If the header was misplaced, an extra column's name is a cell's value.
    return qualified(table, _ANY_EXTRA if finding.code == Code.EXTRA_COLUMN else finding.variable)


@dataclass(frozen=True)
class Problems:
    """What a run found, and what it looked for."""

    found: Collection[CheckKey]
    checks: Collection[tuple[str, str | None]]
    """The checks that ran. None stands for all of a variable's."""

    @classmethod
    def of(cls, result: Result | SetResult) -> Self:
        tables = tables_of(result)
        return cls(
            [(stored_variable(f, table), f.check) for table, own in tables for f in own.findings],
            {check for table, own in tables for check in _checks_run(table, own)},
        )

    def looked_for(self, problem: CheckKey) -> bool:
        return problem in self.checks or (problem[0], None) in self.checks


def _checks_run(table: str | None, result: Result) -> Iterator[CheckKey]:
    if table is not None:
        yield from ((table, "Existence"), (table, "Unreadable"))
    # The problems of a table that did not come are not fixed.
    if not result.source.origin.absence:
        yield from ((qualified(table, variable), check) for variable, check in result.checks_run())
        if result.schema.extra_columns in ("warn", "error"):
            yield qualified(table, _ANY_EXTRA), CHECK_NAMES[Code.EXTRA_COLUMN]


@dataclass(frozen=True)
class Changes:
    new: list[CheckKey]
    lasting: list[CheckKey]
    fixed: list[CheckKey]
    unchecked: list[CheckKey]
    """Earlier problems whose check did not run this time, as when their column is missing."""

    @classmethod
    def between(cls, earlier: Problems, now: Problems) -> Self:
        before, after = dict.fromkeys(earlier.found), dict.fromkeys(now.found)
        gone = [problem for problem in before if problem not in after]
        return cls(
            [problem for problem in after if problem not in before],
            [problem for problem in after if problem in before],
            [problem for problem in gone if now.looked_for(problem)],
            [problem for problem in gone if not now.looked_for(problem)],
        )

    def __str__(self) -> str:
        def named(problems: list[CheckKey]) -> str:
            return f": {listed([f'{name} ({check})' for name, check in problems], 4)}" if problems else ""

        text = (
            f"{len(self.new)} new, {len(self.lasting)} lasting, {len(self.fixed)} fixed{named(self.fixed)}."
        )
        return f"{text} Not checked this time{named(self.unchecked)}." if self.unchecked else text
