"""Which problems are new, fixed or lasting since an earlier run."""

from collections.abc import Iterable

import polars as pl

Problem = tuple[str, str]
"""A variable and a check."""


def problems_of(findings: pl.DataFrame) -> list[Problem]:
    return list(dict.fromkeys(findings.select("variable", "check").iter_rows()))


def since(earlier: Iterable[Problem], now: Iterable[Problem]) -> dict[str, list[Problem]]:
    before, after = dict.fromkeys(earlier), dict.fromkeys(now)
    return {
        "new": [problem for problem in after if problem not in before],
        "fixed": [problem for problem in before if problem not in after],
        "lasting": [problem for problem in after if problem in before],
    }
