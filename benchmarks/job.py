"""What a tool is given and what it must answer. Timed processes load this, so it imports little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

Rules = dict[str, Any]
"""A column's keys, as in a dataval schema."""

Counts = dict[tuple[str, str], int]
"""Failing rows by column and rule. The rule is a schema key, `cast` or `row_shape`."""


class Column(NamedTuple):
    name: str
    header: str
    rules: Rules


@dataclass(frozen=True)
class Job:
    path: Path
    kind: Literal["csv", "parquet", "frame", "xlsx"]
    """For `frame`, the path is a Parquet file to load before the clock starts."""
    schema_path: Path
    columns: list[Column]
    planted: Counts
    quoted: bool
    """Every cell is in quotes, the empty ones too."""


class Failure(NamedTuple):
    column: str
    rule: str
    rows: int
    examples: Sequence[object]


EXAMPLES = 3

Work = Callable[[], list[Failure] | None]
"""The part that is timed. It returns None if it validates nothing."""
