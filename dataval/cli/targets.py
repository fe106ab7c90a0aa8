"""The files that `dataval validate` writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dataval.cli.process import COULD_NOT_RUN, PASSED
from dataval.cli.terminal import complain, note, showing_progress
from dataval.errors import DatavalError, WriteError
from dataval.files import Inputs, refuse_unwritable, written_whole
from dataval.phrases import counted
from dataval.report.outputs import COMBINABLE, Combined, Output, format_of, save
from dataval.report.summary import Result, Unreadable
from dataval.report.tables import Written

_NAME = "{name}"


@dataclass
class Target:
    """One file to write. It is given the result of each of its inputs, and is written with the last."""

    output: Output
    path: Path
    raw_csv: bool
    awaited: int = 0
    """How many results are still to come."""
    status: int = PASSED
    _combined: Combined | None = field(default=None, init=False)

    def add(self, result: Result) -> None:
        self.awaited -= 1
        if self.status != PASSED:
            return
        if self.output not in COMBINABLE and isinstance(result, Unreadable):
            note(f"Did not write {self.path}: its input could not be read.")
            self.status = COULD_NOT_RUN
            return
        try:
            with showing_progress(f"Writing {self.path}"):
                written = self._written(result)
        except DatavalError as error:  # One output that cannot be written does not stop the others.
            complain(error if str(self.path) in str(error) else f"Did not write {self.path}. {error}")
            self.status = COULD_NOT_RUN
        else:
            if written:
                self._announce(written)

    def _written(self, result: Result) -> Written | None:
        if not self.awaited and not self._combined:
            return save(result, self.output, self.path, self.raw_csv and self.output not in COMBINABLE)
        self._combined = self._combined or Combined(self.output, format_of(self.output, self.path))
        self._combined.add(result)
        if self.awaited:
            return None
        with written_whole(self.path) as file:
            return self._combined.write(file)

    def _announce(self, written: Written) -> None:
        guarded = f" {counted(written.guarded_cells, 'cell')} that a spreadsheet would run got a leading '."
        lines = counted(written.rows, "line" if self.output == "report" else "row")
        note(f"Wrote {lines} to {self.path}.{guarded if written.guarded_cells else ''}")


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
