"""How a suite says what to compare."""

from dataclasses import dataclass
from typing import Literal

from benchmarks.inputs import Input


@dataclass(frozen=True)
class Case:
    """A function of `benchmarks.tools`, as `module:function`, that turns a `Job` into `Work`."""

    name: str
    tool: str
    input: Input


@dataclass(frozen=True)
class Command:
    """A process timed from start to exit. It gets its `Job` pickled on standard input.

    `{data}` and `{schema}` stand for the input's files, and `{out}` for an empty folder. The commands of one
    row have to leave as many rows in its `valid.parquet`.
    """

    name: str
    arguments: tuple[str, ...]
    input: Input
    exit_status: int = 0


@dataclass(frozen=True)
class Row:
    label: str
    cases: list[Case | Command]


@dataclass(frozen=True)
class Table:
    """The case called `subject` is compared with the best of the others in its row."""

    title: str
    subject: str
    ratio: Literal["speed-up", "cost", "added cost"]
    """A speed-up is the other's time over the subject's; a cost is the inverse. An added cost first
    takes off the time of the case called `without`."""
    rows: list[Row]
