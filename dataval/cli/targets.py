"""The files that `dataval validate` writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from dataval.cli.process import COULD_NOT_RUN, PASSED
from dataval.cli.terminal import complain, note, showing_progress
from dataval.correcting.suggested import suggested_corrections
from dataval.engine.result import Result
from dataval.errors import DatavalError, WriteError
from dataval.report.outputs import COMBINABLE, Combined, Output, format_of, save, save_table, with_one_reading
from dataval.report.places import NAME, files_by_table, part_of, places_of
from dataval.report.rows import Batches
from dataval.report.summary import Outcome, Unreadable
from dataval.report.tables import Written
from dataval.support.files import Inputs, refuse_unwritable, written_whole
from dataval.support.phrases import counted, listed

_CORRECTIONS: dict[str, Callable[[Result], pl.DataFrame]] = {
    "save-corrections": lambda result: result.corrections,
    "suggest-corrections": suggested_corrections,
}
"""The options that write a table of corrections. Each other one is named after its `Output`."""


class Destination(ABC):
    """A file or a table that an output goes to."""

    status = PASSED
    table: str | None = None
    """Of a set. None if it takes the whole run."""

    @property
    @abstractmethod
    def output(self) -> Output: ...

    @property
    @abstractmethod
    def place(self) -> str:
        """What messages call it."""

    @abstractmethod
    def add(self, outcome: Outcome, batches: Batches | None) -> Written | None: ...

    def wants(self, outcome: Outcome) -> bool:
        if self.status == PASSED and self.output not in COMBINABLE and isinstance(outcome, Unreadable):
            note(f"Did not write {self.place}: its input could not be read.")
            self.status = COULD_NOT_RUN
        return self.status == PASSED

    def conclude(self, done: Future[Written | None]) -> None:
        try:
            if written := done.result():
                self._announce(written)
        except DatavalError as error:  # One output that cannot be written does not stop the others.
            complain(error if self.place in str(error) else f"Did not write {self.place}. {error}")
            self.status = COULD_NOT_RUN

    def _announce(self, written: Written) -> None:
        guarded = f" {counted(written.guarded_cells, 'cell')} that a spreadsheet would run got a leading '."
        lines = counted(written.rows, "line" if self.output == "report" else "row")
        note(f"Wrote {lines} to {self.place}.{guarded if written.guarded_cells else ''}")


@dataclass
class Target(Destination):
    """One file to write. It is given the outcome of each of its inputs, and is written with the last."""

    option: str
    path: Path
    raw_csv: bool
    table: str | None = None
    awaited: int = 0
    """How many outcomes are still to come."""
    _combined: Combined | None = field(default=None, init=False)

    @property
    def output(self) -> Output:
        """Corrections are written like rejected rows: for one input, in any format for tables."""
        return "rejected" if self.option in _CORRECTIONS else cast(Output, self.option)

    @property
    def place(self) -> str:
        return str(self.path)

    def wants(self, outcome: Outcome) -> bool:
        self.awaited -= 1
        return super().wants(outcome)

    def add(self, outcome: Outcome, batches: Batches | None) -> Written | None:
        """None until the last outcome has come."""
        if self.option in _CORRECTIONS and isinstance(outcome, Result):
            return save_table(_CORRECTIONS[self.option](outcome), self.path)
        if not self.awaited and not self._combined:
            return save(outcome, self.output, self.path, self.raw_csv, batches)
        self._combined = self._combined or Combined(self.output, format_of(self.output, self.path))
        self._combined.add(outcome, batches)
        if self.awaited:
            return None
        with written_whole(self.path) as file:
            return self._combined.write(file)


def write_all(targets: Sequence[Destination], outcome: Outcome) -> None:
    for table in dict.fromkeys(target.table for target in targets):
        _write_together([target for target in targets if target.table == table], part_of(outcome, table))


def _write_together(targets: Sequence[Destination], outcome: Outcome) -> None:
    due = [target for target in targets if target.wants(outcome)]
    with showing_progress(f"Writing {listed([target.place for target in due])}") if due else nullcontext():
        futures = with_one_reading(outcome, [(target.output, partial(target.add, outcome)) for target in due])
    for target, done in zip(due, futures, strict=True):
        target.conclude(done)


def for_input(pattern: Path, name: str) -> Path:
    return Path(with_name(str(pattern), name))


def with_name(pattern: str, name: str) -> str:
    return pattern.replace(NAME, Path(name.removesuffix(".gz")).stem)


def targets_of(
    patterns: Mapping[str, Path],
    names: Sequence[str],
    protected: Inputs,
    raw_csv: bool,
    tables: Collection[str] = (),
) -> list[list[Target]]:
    """For each input, the files that it goes into. Mistakes are refused before any row is read.

    `tables` are those of a set, which is one input.
    """
    by_place: dict[Path, Target] = {}
    by_input: list[list[Target]] = [[] for _ in names]
    for option, pattern in patterns.items():
        output = Target(option, pattern, raw_csv).output
        format_of(output, pattern)
        places: list[tuple[str | None, Path, list[Target]]]
        if tables:
            paths = (
                files_by_table(pattern, tables)
                if option in _CORRECTIONS
                else places_of(output, pattern, tables)
            )
            places = [(table, path, by_input[0]) for table, path in paths.items()]
        else:
            places = [
                (None, for_input(pattern, name), own) for name, own in zip(names, by_input, strict=True)
            ]
        for table, path, own in places:
            protected.refuse_overwriting(path)
            refuse_unwritable(path)
            target = by_place.setdefault(path.resolve(), Target(option, path, raw_csv, table))
            if target.option != option:
                raise WriteError(
                    f"--{target.option} and --{option} both name {path}. Give each its own file."
                )
            if target.awaited and option not in COMBINABLE:
                has_name = NAME in str(pattern)
                advice = "Give the inputs different names" if has_name else f"Put {NAME} in its name"
                raise WriteError(f"--{option} would mix the rows of several inputs in {path}. {advice}.")
            target.awaited += 1
            own.append(target)
    return by_input
