"""Which problems are new, lasting or fixed since an earlier run."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from dataval.engine.findings import CHECK_NAMES, Code, Finding
from dataval.engine.result import Result
from dataval.support.phrases import listed

CheckKey = tuple[str, str]
"""A variable and a check."""

_ANY_EXTRA = "(extra)"


def stored_variable(finding: Finding) -> str:
    # If the header was misplaced, an extra column's name is a cell's value.
    return _ANY_EXTRA if finding.code == Code.EXTRA_COLUMN else finding.variable


@dataclass(frozen=True)
class Problems:
    """What a run found, and what it looked for."""

    found: Collection[CheckKey]
    checks: Collection[tuple[str, str | None]]
    """The checks that ran. None stands for all of a variable's."""

    @classmethod
    def of(cls, result: Result) -> Self:
        extras = (
            [(_ANY_EXTRA, CHECK_NAMES[Code.EXTRA_COLUMN])]
            if result.schema.extra_columns in ("warn", "error")
            else []
        )
        return cls([(stored_variable(f), f.check) for f in result.findings], {*result.checks_run(), *extras})

    def looked_for(self, problem: CheckKey) -> bool:
        return problem in self.checks or (problem[0], None) in self.checks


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
