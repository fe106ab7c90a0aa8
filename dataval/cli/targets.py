"""The files that `dataval validate` writes."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from dataval.cli.process import COULD_NOT_RUN, PASSED
from dataval.cli.terminal import complain, note, showing_progress
from dataval.errors import DatavalError, WriteError
from dataval.report.outputs import COMBINABLE, Combined, Output, format_of, save, with_one_reading
from dataval.report.rows import Batches
from dataval.report.summary import Outcome, Unreadable
from dataval.report.tables import Written
from dataval.support.files import Inputs, refuse_unwritable, written_whole
from dataval.support.phrases import counted, listed

_NAME = "{name}"


@dataclass
class Target:
    """One file to write. It is given the outcome of each of its inputs, and is written with the last."""

    output: Output
    path: Path
    raw_csv: bool
    awaited: int = 0
    """How many outcomes are still to come."""
    status: int = PASSED
    _combined: Combined | None = field(default=None, init=False)

    def wants(self, outcome: Outcome) -> bool:
        self.awaited -= 1
        if self.status == PASSED and self.output not in COMBINABLE and isinstance(outcome, Unreadable):
            note(f"Did not write {self.path}: its input could not be read.")
            self.status = COULD_NOT_RUN
        return self.status == PASSED

    def add(self, outcome: Outcome, batches: Batches | None) -> Written | None:
        """None until the last outcome has come."""
        if not self.awaited and not self._combined:
            return save(outcome, self.output, self.path, self.raw_csv, batches)
        self._combined = self._combined or Combined(self.output, format_of(self.output, self.path))
        self._combined.add(outcome, batches)
        if self.awaited:
            return None
        with written_whole(self.path) as file:
            return self._combined.write(file)

    def conclude(self, done: Future[Written | None]) -> None:
        try:
            if written := done.result():
                self._announce(written)
        except DatavalError as error:  # One output that cannot be written does not stop the others.
            complain(error if str(self.path) in str(error) else f"Did not write {self.path}. {error}")
            self.status = COULD_NOT_RUN

    def _announce(self, written: Written) -> None:
        guarded = f" {counted(written.guarded_cells, 'cell')} that a spreadsheet would run got a leading '."
        lines = counted(written.rows, "line" if self.output == "report" else "row")
        note(f"Wrote {lines} to {self.path}.{guarded if written.guarded_cells else ''}")


def write_all(targets: Sequence[Target], outcome: Outcome) -> None:
    due = [target for target in targets if target.wants(outcome)]
    with (
        showing_progress(f"Writing {listed([str(target.path) for target in due])}") if due else nullcontext()
    ):
        futures = with_one_reading(outcome, [(target.output, partial(target.add, outcome)) for target in due])
    for target, done in zip(due, futures, strict=True):
        target.conclude(done)


def targets_of(
    patterns: Mapping[Output, Path], names: Sequence[str], protected: Inputs, raw_csv: bool
) -> list[list[Target]]:
    """For each input, the files that it goes into. Mistakes are refused before any row is read."""
    by_place: dict[Path, Target] = {}
    by_input: list[list[Target]] = [[] for _ in names]
    for output, pattern in patterns.items():
        format_of(output, pattern)
        for name, own in zip(names, by_input, strict=True):
            path = Path(str(pattern).replace(_NAME, Path(name.removesuffix(".gz")).stem))
            protected.refuse_overwriting(path)
            refuse_unwritable(path)
            target = by_place.setdefault(path.resolve(), Target(output, path, raw_csv))
            if target.output != output:
                raise WriteError(
                    f"--{target.output} and --{output} both name {path}. Give each its own file."
                )
            if target.awaited and output not in COMBINABLE:
                has_name = _NAME in str(pattern)
                advice = "Give the inputs different names" if has_name else f"Put {_NAME} in its name"
                raise WriteError(f"--{output} would mix the rows of several inputs in {path}. {advice}.")
            target.awaited += 1
            own.append(target)
    return by_input
