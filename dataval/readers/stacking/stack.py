"""The members' rows, one after another, under the columns that any of them has."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from dataval.cells import MIXED, as_mixed, is_castable
from dataval.errors import ReadError
from dataval.readers.batches import (
    FILE,
    MEMBER,
    MISSHAPEN,
    ROW,
    SURPLUS,
    cell_column,
    no_text,
    rows_per_batch,
)
from dataval.readers.notes import Layout, Notes, Notice
from dataval.readers.replay import Replay
from dataval.readers.sizing import rebatched
from dataval.readers.source import (
    Batches,
    Dialect,
    Form,
    Member,
    Origin,
    Partitioned,
    Source,
    SourceColumn,
    Stacked,
)
from dataval.readers.stacking.headers import Key, MatchedHeader, labels_of
from dataval.readers.stacking.joint_notes import joint_notes
from dataval.readers.stacking.members import Contents

MOST_HELD_BYTES = 16 * 2**20
"""For the readers that stay open. Further members are opened again when their rows are read."""
_READER_BYTES = 6000
_SMALL_FILE_BYTES = 2**20


@dataclass(frozen=True)
class _Shape:
    """What members with the same header and delimiter have in common."""

    columns: tuple[SourceColumn, ...]
    format: str
    delimiter: str | None

    @cached_property
    def _hash(self) -> int:
        return hash((tuple(column.name for column in self.columns), self.delimiter))

    def __hash__(self) -> int:
        return self._hash


@dataclass(frozen=True, eq=False)
class _Fit:
    """How the members of one shape fit the table."""

    shape: _Shape
    positions: tuple[int | None, ...]
    """Where they have each of the table's columns."""
    header: MatchedHeader
    labels: dict[Key, str]

    @cached_property
    def places(self) -> tuple[int, ...]:
        """Where the table has each of their columns."""
        found = {at: position for position, at in enumerate(self.positions)}
        return tuple(found[at] for at in range(len(self.shape.columns)))

    @cached_property
    def _own(self) -> Notes:
        lacking = frozenset(position for position, at in enumerate(self.positions) if at is None)
        return Notes(
            Layout(""), list(self.header.tie_notices()), list(self.header.renames(self.labels)), lacking
        )

    def in_table(self, notes: Notes) -> Notes:
        """A member's notes, with the table's positions."""
        own = self._own
        return replace(
            notes,
            notices=(*own.notices, *notes.notices),
            adjustments=tuple(
                made if made.position is None else replace(made, position=self.places[made.position])
                for made in (*own.adjustments, *notes.adjustments)
            ),
            unused=own.unused | {self.places[at] for at in notes.unused} if notes.unused else own.unused,
        )


@dataclass(frozen=True)
class _Entry:
    """How to read one member."""

    number: int
    path: str
    fit: _Fit
    opened: Source | Callable[[], Source]

    def source(self) -> Source:
        source = self.opened if isinstance(self.opened, Source) else self.opened()
        if tuple(source.columns) != self.fit.shape.columns:
            raise ReadError(f"Cannot read {self.path}: it changed after checking began. Check it again.")
        return source


class Stack(Partitioned):
    """Each member is matched to the schema by itself. It has empty cells in the columns that it lacks."""

    def __init__(self, name: str, contents: Contents) -> None:
        shapes: dict[_Shape, int] = {}
        self._is_slow_to_open = False
        found, opened, notes, numbers, held = [], list[Source | Callable[[], Source]](), [], [], 0
        for each in contents:
            source = each.open()
            held += _READER_BYTES + each.file.size * source.holds_rows
            opened.append(each.open if held > MOST_HELD_BYTES else source)
            self._is_slow_to_open |= source.holds_rows and held > MOST_HELD_BYTES
            shape = _Shape(tuple(source.columns), source.notes.layout.format, source.notes.layout.delimiter)
            numbers.append(shapes.setdefault(shape, len(shapes)))
            found.append(each)
            notes.append(source.notes)
        headers = [MatchedHeader(contents.hints, [c.name for c in shape.columns]) for shape in shapes]
        labels = labels_of(headers)
        fits = [
            _Fit(shape, tuple(map(header.positions.get, labels)), header, labels)
            for shape, header in zip(shapes, headers, strict=True)
        ]
        form_of = tuple(numbers)
        self.columns = [_column(key, at, fits, form_of) for at, key in enumerate(labels)]
        self._entries = [_Entry(n, each.path, fits[numbers[n]], opened[n]) for n, each in enumerate(found)]
        members = tuple(
            Member(
                each.path, each.file_name, own.layout, entry.fit.header.header, entry.fit.places, own.unused
            )
            for each, own, entry in zip(found, notes, self._entries, strict=True)
        )
        paths = tuple(file.content for file in contents.files if isinstance(file.content, Path))
        self.origin = Origin(name, tuple(contents.files), paths, members=members)
        self._contents, self._found = contents, found
        self.notes = self.joined_notes(
            [e.fit.in_table(own) for e, own in zip(self._entries, notes, strict=True)]
        )

    def _batches(self, positions: Sequence[int]) -> Batches:
        return self._rows._batches(positions)

    @cached_property
    def _rows(self) -> Source:
        rows = _Rows(self.columns, self._entries, self.joined_notes)
        rows.origin, rows.notes = self.origin, self.notes
        # Small files cost far more to read again than their rows do to keep.
        are_small = sum(each.file.size for each in self._found) < _SMALL_FILE_BYTES * len(self._found)
        return Replay(rows) if are_small or self._is_slow_to_open else rows

    def partitions(self) -> Sequence[Callable[[], Source]]:
        if not all(each.is_given and isinstance(each.file.content, Path) for each in self._found):
            return []
        return [
            partial(_Rows, self.columns, [replace(entry, opened=each.open)], _only)
            for entry, each in zip(self._entries, self._found, strict=True)
        ]

    def joined_notes(self, parts: Sequence[Notes]) -> Notes:
        are_sheets = all(each.path != each.file.name for each in self._found)
        by_path = {entry.path: notes for entry, notes in zip(self._entries, parts, strict=True)}
        notes = joint_notes(by_path, "sheet" if are_sheets else "file")
        return replace(
            notes,
            notices=[*self._contents.notices, *notes.notices],
            adjustments=[*notes.adjustments, *self._contents.adjustments],
        )


class _Rows(Source):
    """Some members' rows, in batches that join small members."""

    def __init__(
        self,
        columns: Sequence[SourceColumn],
        entries: list[_Entry],
        joined: Callable[[Sequence[Notes]], Notes],
    ) -> None:
        self.columns, self._entries, self._joined = columns, entries, joined
        self.origin, self.notes = Origin(entries[0].path), Notes(Layout(""))

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        notes: list[Notes] = []
        most_rows = rows_per_batch(len(positions))
        # Members of one shape are joined first, because lining up a batch has a fixed cost.
        lined_up = (
            self._lined_up(batch, fit, positions)
            for fit, entries in groupby(self._entries, lambda entry: entry.fit)
            for batch in rebatched((b for e in entries for b in _read(e, positions, notes)), most_rows)
        )
        yield from rebatched(lined_up, most_rows)
        return self._joined(notes)

    def _lined_up(self, batch: pl.DataFrame, fit: _Fit, positions: Sequence[int]) -> pl.DataFrame:
        columns = {}
        for position in positions:
            at, wanted = fit.positions[position], self.columns[position].dtype
            cells = None if at is None else batch.get_column(cell_column(at))
            if cells is None or cells.dtype == pl.Null:
                cells = pl.Series(dtype=wanted).clear(batch.height)
            columns[cell_column(position)] = cells if cells.dtype == wanted else as_mixed(cells)
        members = batch[MEMBER]
        first = members[0] - self._entries[0].number
        paths = [entry.path for entry in self._entries[first : first + members[-1] - members[0] + 1]]
        others = {
            ROW: batch[ROW],
            MISSHAPEN: batch[MISSHAPEN],
            SURPLUS: batch.get_column(SURPLUS, default=no_text(batch.height)),
            MEMBER: members,
            FILE: pl.Series(paths).gather(members - members[0]),
        }
        return pl.DataFrame(columns | others)


def _read(entry: _Entry, positions: Sequence[int], notes: list[Notes]) -> Batches:
    """The member's own batches with its number. Afterwards its notes are added to `notes`."""
    rows, own = 0, (entry.fit.positions[position] for position in positions)
    for batch in (reading := entry.source().read(at for at in own if at is not None)):
        rows += batch.height
        if batch.height:
            yield batch.hstack([pl.Series(MEMBER, np.full(batch.height, entry.number, np.uint32))])
    # No error, because Spark and its like write empty parts as a matter of course.
    empty = () if rows else (Notice("This file has no data rows."),)
    notes.append(entry.fit.in_table(replace(reading.notes, notices=(*reading.notes.notices, *empty))))


def _only(notes: Sequence[Notes]) -> Notes:
    return notes[0]


def _column(key: Key, position: int, fits: Sequence[_Fit], form_of: tuple[int, ...]) -> SourceColumn:
    forms = []
    for number, fit in enumerate(fits):
        if (at := fit.positions[position]) is not None:
            forms.append(Form(replace(fit.shape.columns[at], name=""), number))
        else:
            own = fit.shape.columns[0].dialect if fit.shape.columns else Dialect()
            is_tied = not key[1] and key[0] in fit.header.ties
            forms.append(Form(SourceColumn("", pl.Null(), own), number, "tied" if is_tied else "absent"))
    columns, header = [form.column for form in forms if not form.lack], fits[0].labels[key]
    dtypes = {column.dtype for column in columns}
    dtypes = dtypes - {pl.Null()} or dtypes
    if len(dtypes) > 1 and not all(map(is_castable, dtypes)):
        raise ReadError(
            f"Cannot read the files as one table: the column {header} has types that do not go together. "
            "Check them one by one."
        )
    dtype, stacked = dtypes.pop() if len(dtypes) == 1 else MIXED, Stacked(tuple(forms), form_of)
    if all(column.is_typed for column in columns):
        return replace(SourceColumn.typed(header, dtype), stacked=stacked)
    dialects = [column.dialect for column in columns]
    dialect = Dialect(False, any(d.semicolons for d in dialects), any(d.dates_from_1904 for d in dialects))
    return SourceColumn(header, dtype, dialect, stacked=stacked)
