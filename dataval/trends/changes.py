"""Which problems are new, lasting or fixed since an earlier run."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from dataval.engine.findings import Finding
from dataval.phrases import listed
from dataval.report.summary import Summary

Problem = tuple[str, str]
"""A variable and a check."""

_ANY_EXTRA = "(extra)"


def stored_variable(finding: Finding) -> str:
    # If the header was misplaced, an extra column's name is a cell's value.
    return _ANY_EXTRA if finding.check == "Extra Column" else finding.variable


@dataclass(frozen=True)
class Outcome:
    """What a run found, and what it looked for."""

    problems: Collection[Problem]
    checks: Collection[tuple[str, str | None]]
    """The checks that ran. None stands for all of a variable's."""

    @classmethod
    def of(cls, summary: Summary) -> Self:
        run = summary.run
        extras = [(_ANY_EXTRA, "Extra Column")] if run.schema.extra_columns in ("warn", "error") else []
        return cls([(stored_variable(f), f.check) for f in run.findings], {*run.checks_run(), *extras})

    def looked_for(self, problem: Problem) -> bool:
        return problem in self.checks or (problem[0], None) in self.checks


@dataclass(frozen=True)
class Changes:
    new: list[Problem]
    lasting: list[Problem]
    fixed: list[Problem]
    unchecked: list[Problem]
    """Earlier problems whose check did not run this time, as when their column is missing."""

    @classmethod
    def between(cls, earlier: Outcome, now: Outcome) -> Self:
        before, after = dict.fromkeys(earlier.problems), dict.fromkeys(now.problems)
        gone = [problem for problem in before if problem not in after]
        return cls(
            [problem for problem in after if problem not in before],
            [problem for problem in after if problem in before],
            [problem for problem in gone if now.looked_for(problem)],
            [problem for problem in gone if not now.looked_for(problem)],
        )

    def __str__(self) -> str:
        def named(problems: list[Problem]) -> str:
            return f": {listed([f'{name} ({check})' for name, check in problems], 4)}" if problems else ""

        text = (
            f"{len(self.new)} new, {len(self.lasting)} lasting, {len(self.fixed)} fixed{named(self.fixed)}."
        )
        return f"{text} Not checked this time{named(self.unchecked)}." if self.unchecked else text
