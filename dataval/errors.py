"""What dataval raises. Bad data is a finding in the report, not an exception."""

from collections.abc import Sequence
from dataclasses import dataclass


class DatavalError(Exception):
    """The base of every error that dataval raises on purpose."""


class ReadError(DatavalError):
    """The source cannot be read as a table."""


class WriteError(DatavalError):
    """An output cannot be written. Nothing of it is left behind."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong in a schema: where, what, and what to do."""

    path: tuple[str | int, ...]
    message: str
    line: int | None = None

    def __str__(self) -> str:
        steps = self.path[1:] if self.path[:1] == ("schema",) else self.path
        names = [step for step in steps if isinstance(step, str)]
        place = ", ".join([f"line {self.line}", *names] if self.line else names)
        return f"{place}: {self.message}" if place else self.message


class SchemaError(DatavalError):
    """The schema is faulty. `faults` lists every fault."""

    def __init__(self, faults: Sequence[Fault], origin: str = "The schema") -> None:
        super().__init__(faults, origin)
        self.faults = list(faults)
        self.origin = origin

    def __str__(self) -> str:
        heading = f"{self.origin} has {len(self.faults)} fault{'s' * (len(self.faults) != 1)}:"
        return "\n  ".join([heading, *map(str, self.faults)])
