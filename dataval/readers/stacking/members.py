"""The tables in some files: one in most, and several in an archive, or in a workbook's sheets."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath

from dataval.errors import ReadError
from dataval.readers.files import File
from dataval.readers.formats import is_workbook, open_file
from dataval.readers.layout.header import LayoutHints
from dataval.readers.notes import Adjustment, Notice
from dataval.readers.resubmitted.source import recognised
from dataval.readers.source import Source
from dataval.readers.stacking.archive import is_archive, unzipped
from dataval.readers.workbook.choice import sheets_to_stack
from dataval.support.phrases import listed

MOST_NAMED = 5


@dataclass(frozen=True)
class Found:
    """A member that is yet to be opened."""

    path: str
    file: File
    open: Callable[[], Source]
    is_given: bool
    """It is a whole file, and one of those that were given."""

    @property
    def file_name(self) -> str:
        return PurePath(self.file.name).name


@dataclass
class Contents:
    """What there is to stack in some files. Once it has been iterated, it knows what was left out."""

    files: list[File]
    hints: LayoutHints
    left_out: list[str] = field(default_factory=list)
    other_sheets: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def __iter__(self) -> Iterator[Found]:
        for file in self.files:
            if is_archive(file):
                archive = unzipped(file)
                self.left_out += archive.left_out
                yield from (replace(found, is_given=False) for found in self._tables(archive.files))
            else:
                yield from self._tables([file])

    @property
    def adjustments(self) -> Iterator[Adjustment]:
        if self.left_out:
            yield Adjustment(
                "Skip", f"left out, as their names mark no data: {listed(self.left_out, MOST_NAMED)}"
            )
        if self.other_sheets:
            yield Adjustment("Skip", f"other sheets: {listed(self.other_sheets, 20)}")

    def _tables(self, files: Iterable[File]) -> Iterator[Found]:
        for file in files:
            with file.keeping_parts():
                chosen = sheets_to_stack(file, self.hints) if has_sheets_to_stack(file, self.hints) else None
                if chosen is None:
                    yield Found(file.name, file, partial(_opened, file, self.hints), True)
                    continue
                self.other_sheets += [f"{file.name}/{name}" for name in chosen.left_out]
                self.notices += chosen.notices
                for name in chosen.names:
                    hints = replace(self.hints, read=self.hints.read.model_copy(update={"sheet": name}))
                    yield Found(f"{file.name}/{name}", file, partial(_opened_sheet, file, hints), False)


def has_sheets_to_stack(file: File, hints: LayoutHints) -> bool:
    return hints.read.stacks_sheets and is_workbook(file)


def _opened(file: File, hints: LayoutHints) -> Source:
    member = recognised(open_file(file, hints))
    if any(column.dialect.resubmitted for column in member.columns):
        raise ReadError(
            f"Cannot read the files as one table: {file.name} holds corrected rows, "
            "which follow the conventions of their own original. Check it by itself."
        )
    return member


def _opened_sheet(file: File, hints: LayoutHints) -> Source:
    sheet = _opened(file, hints)
    sheet.notes = sheet.notes.without_other_sheets()
    return sheet
