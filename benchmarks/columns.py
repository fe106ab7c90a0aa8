"""Kinds of column: their rules, how to draw valid values, and values that break each rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from benchmarks.job import Rules

Draw = Callable[[np.random.Generator, int], pl.Series]


@dataclass(frozen=True)
class Kind:
    name: str
    rules: Rules
    draw: Draw
    bad: dict[str, list[object]]
    """For each rule, values that break that rule and no other."""


def _one_of(choices: Sequence[object]) -> Draw:
    return lambda rng, rows: pl.Series(choices).gather(rng.integers(0, len(choices), rows))


def _emails(rng: np.random.Generator, rows: int) -> pl.Series:
    users = _one_of(["sales.", "it_", "front.desk", "a.p", "crew"])(rng, rows)
    hosts = _one_of(["@example.com", "@mail.example.org", "@example.net"])(rng, rows)
    return users + pl.Series(rng.integers(0, 10**9, rows)).cast(pl.String) + hosts


def _amounts(rng: np.random.Generator, rows: int) -> pl.Series:
    values = pl.Series(rng.uniform(1, 220_000, rows).round(2))
    return values.scatter(np.flatnonzero(rng.random(rows) < 0.02), None)


_PERIOD = (date(2015, 1, 1), date(2025, 12, 31))
_BOATS = ["sail", "pontoon", "runabout", "cabin_cruiser", "jet", "trawler", "center_console"]
_HARBORS = ["Sète", "Hyères", "Fécamp", "Île de Ré", "Saint-François", "Bénodet", "Calais"]
_TIERS = [20, 60, 70, 80]

EMAIL = Kind(
    "email",
    {"type": "string", "regex": r"^[a-z0-9._]+@[a-z0-9.]+\.[a-z]{2,}$"},
    _emails,
    {"regex": ["nobody", "a@b", "x y@example.com", "@example.com"]},
)
CATEGORY = Kind(
    "category",
    {"type": "string", "allowed_value": _BOATS, "nullable": False},
    _one_of(_BOATS),
    {"allowed_value": ["Sail", "raft", "?", "x"], "nullable": [None]},
)
# Accents in an allowed list, so that a wrong decoding shows as a wrong count.
HARBOR = Kind(
    "harbor",
    {"type": "string", "allowed_value": _HARBORS, "nullable": False},
    _one_of(_HARBORS),
    {"allowed_value": ["Sete", "Genève", "?", "x"], "nullable": [None]},
)
CODE = Kind(
    "code",
    {"type": "string", "regex": "^[A-Z]{2}-[0-9]{2}$"},
    _one_of([f"{state}-{zone:02}" for state in ("FL", "TX", "MI", "CA") for zone in range(12)]),
    {"regex": ["fl-01", "TX01", "M-1", "CA-123"]},
)
GRADE = Kind(
    "grade",
    {"type": "string", "not_allowed_value": ["IR3", "UNK"]},
    _one_of(["Reg", "IR1", "IR2"]),
    {"not_allowed_value": ["IR3", "UNK"]},
)
QUANTITY = Kind(
    "quantity",
    {"type": "integer", "range": [0, 5000], "nullable": False},
    lambda rng, rows: pl.Series(rng.integers(0, 5001, rows)),
    {"range": [-1, -7, 5001, 99999], "cast": ["abc", "12x", "?"]},
)
TIER = Kind(
    "tier",
    {"type": "integer", "allowed_value": _TIERS},
    _one_of(_TIERS),
    {"allowed_value": [0, 30, 45, 190]},
)
AMOUNT = Kind(
    "amount",
    {"type": "float", "range": [1, 220_000]},
    _amounts,
    {"range": [-3.5, 0.25, 1e6], "cast": ["tbd", "1.2.3", "--"]},
)
DAY = Kind(
    "day",
    {"type": "date", "range": list(_PERIOD)},
    _one_of(pl.date_range(*_PERIOD, eager=True).to_list()),
    {"range": [date(1970, 1, 1), date(2099, 12, 31)], "cast": ["2021-02-30", "soon", "2020-13-01"]},
)
