"""Several files as one table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

import polars as pl

from dataval.cells import MIXED, as_text, is_castable, is_native
from dataval.errors import ReadError
from dataval.readers.batches import FILE, MISSHAPEN, ROW, SURPLUS, cell_column, no_text
from dataval.readers.layout.header import LayoutHints
from dataval.readers.layout.matching import HOW_MATCHED, Match, match_names
from dataval.readers.listing import Listing
from dataval.readers.notes import Adjustment, Layout, Notes, Notice
from dataval.readers.source import Origin, Partitioned, Source, SourceColumn
from dataval.support.names import loose
from dataval.support.phrases import counted, listed

Opener = Callable[[str], Source]
Key = tuple[str, int]
"""What a column is in every file: its schema column or else its name, and which of several such."""

_MOST_NAMED = 20


class _Columns:
    """One file's header, matched to the schema as if the file were checked alone."""

    def __init__(self, hints: LayoutHints, header: tuple[str, ...]) -> None:
        self.header = header
        self.matches = match_names(
            {name: aliases for name, *aliases in hints.names}, header, hints.read.is_strict
        )
        self.ties = {name: m for name, m in self.matches.items() if m.position is None and m.rivals}
        owners = {p: name for name, match in self.matches.items() for p in (*match.rivals, match.position)}
        taken = {match.position for match in self.matches.values()}
        seen, keys = Counter[str](), {}
        # Headers that differ only in spelling are told apart by that, whatever their order.
        for position in sorted(range(len(header)), key=lambda p: (p not in taken, header[p])):
            name = owners.get(position) or loose(header[position]) or header[position].strip()
            keys[position] = name, seen[name]
            seen[name] += 1
        self.positions: dict[Key, int] = {keys[position]: position for position in range(len(header))}

    def tie_notices(self) -> Iterator[Notice]:
        for name, match in self.ties.items():
            headers = tuple(self.header[position] for position in match.rivals)
            text = (
                f"The header {listed(headers)} fits both {name} and {listed(match.shared_with)}."
                if match.shared_with
                else f"{len(headers)} columns fit {name} equally well. Rename or remove all but one."
            )
            yield Notice(text, "error", headers, "Header")

    def renames(self, labels: dict[Key, str]) -> Iterator[Adjustment]:
        """For the headers that are not the table's own, whose renaming the run reports itself."""
        for key, position in self.positions.items():
            header, match = self.header[position], self.matches.get(key[0], Match())
            is_taken = match.position == position
            if key[0] and header != labels[key] and not (is_taken and match.how == "name"):
                name, how = (key[0], str(match.how)) if is_taken else (labels[key], "spelling")
                reason = HOW_MATCHED[how] if is_taken or loose(header) == loose(name) else "the same column"
                yield Adjustment("Rename", f"{header} -> {name} ({reason})", position=position)


@dataclass(frozen=True)
class _Fit:
    """How one file fits the table."""

    path: str
    positions: tuple[int | None, ...]
    """Where it has each of the table's columns."""
    columns: Sequence[SourceColumn]
    notices: tuple[Notice, ...]
    renames: tuple[Adjustment, ...]


class Folder(Partitioned):
    """The files need the same columns, in any order and under any of their aliases."""

    def __init__(self, name: str, listing: Listing, open_file: Opener, hints: LayoutHints) -> None:
        members = [open_file(path) for path in listing.files]
        paths = tuple(Path(path).absolute() for path in listing.files)
        self.origin = Origin(name, tuple(f for m in members for f in m.origin.files), paths, names_files=True)
        self._open_file, self._left_out = open_file, listing.left_out
        matched = cache(partial(_Columns, hints))
        files = [(member, matched(tuple(member.header))) for member in members]
        for member, own in files:
            _refuse_misfit(*files[0], member, own)
        _refuse_two_date_systems(members)
        # With the headers of a file that has a tie, the run sees the tie too, and lets no row through.
        model = next((own for _, own in files if own.ties), files[0][1])
        order = dict.fromkeys(key for _, own in files for key in own.positions)
        labels = {key: model.header[model.positions[key]] if key[0] else "" for key in order}
        self.columns = [
            _common(label, [m.columns[own.positions[key]] for m, own in files if key in own.positions])
            for key, label in labels.items()
        ]
        self._members = [
            _Member(
                member,
                _Fit(
                    path,
                    tuple(map(own.positions.get, order)),
                    self.columns,
                    tuple(own.tie_notices()),
                    tuple(own.renames(labels)),
                ),
            )
            for path, (member, own) in zip(listing.files, files, strict=True)
        ]
        self.notes = self.joined_notes([member.notes for member in self._members])

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        readings = [member.read(positions) for member in self._members]
        yield from chain.from_iterable(readings)
        return self.joined_notes([reading.notes for reading in readings])

    @property
    def member_paths(self) -> list[str]:
        return [member.fit.path for member in self._members]

    def member(self, path: str) -> tuple[Source, Sequence[int]]:
        """One file by itself, and where the table has each of its columns."""
        member = self._members[self.member_paths.index(path)]
        return member.inner, [member.fit.positions.index(at) for at in range(len(member.inner.columns))]

    def partitions(self) -> Sequence[Callable[[], Source]]:
        return [
            partial(_opened, self._open_file, member.fit, str(path), member.inner.columns)
            for path, member in zip(self.origin.paths, self._members, strict=True)
        ]

    def joined_notes(self, parts: Sequence[Notes]) -> Notes:
        files = {member.fit.path: notes for member, notes in zip(self._members, parts, strict=True)}
        details = f"left out, as their names mark no data: {listed(self._left_out, _MOST_NAMED)}"
        return Notes(
            _joint_layout({path: notes.layout for path, notes in files.items()}),
            [notice for notes in parts for notice in notes.notices],
            [*_joint_adjustments(files), *([Adjustment("Skip", details)] if self._left_out else [])],
            frozenset.intersection(*(notes.unused for notes in parts)),
            sum(notes.short_rows for notes in parts),
        )

    def empty_batch(self) -> pl.DataFrame:
        return super().empty_batch().with_columns(pl.Series(FILE, dtype=pl.String))


class _Member(Source):
    """One file, with the table's columns."""

    def __init__(self, inner: Source, fit: _Fit) -> None:
        self.inner, self.fit = inner, fit
        self.origin, self.columns, self.notes = inner.origin, fit.columns, self._in_table(inner.notes)

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        own = {position: self.fit.positions[position] for position in positions}
        cells = [self._aligned(position, at).alias(cell_column(position)) for position, at in own.items()]
        rows = 0
        for batch in (reading := self.inner.read(at for at in own.values() if at is not None)):
            rows += batch.height
            surplus = batch.get_column(SURPLUS, default=no_text(batch.height)).alias(SURPLUS)
            yield batch.select(*cells, ROW, MISSHAPEN, surplus, pl.lit(self.fit.path).alias(FILE))
        # No error, because Spark and its like write empty parts as a matter of course.
        return self._in_table(reading.notes, *([] if rows else [Notice("This file has no data rows.")]))

    def _in_table(self, notes: Notes, *more: Notice) -> Notes:
        in_table = {at: position for position, at in enumerate(self.fit.positions) if at is not None}
        return replace(
            notes,
            notices=[
                # A `read` option that settles this file would apply to the others too.
                replace(notice, text=f"{self.fit.path}: {notice.text}", choices=())
                for notice in (*self.fit.notices, *notes.notices, *more)
            ],
            adjustments=[
                made if made.position is None else replace(made, position=in_table[made.position])
                for made in (*self.fit.renames, *notes.adjustments)
            ],
            unused=frozenset(
                p for p, at in enumerate(self.fit.positions) if at is None or at in notes.unused
            ),
        )

    def _aligned(self, position: int, at: int | None) -> pl.Expr:
        wanted = self.columns[position].dtype
        if at is None or self.inner.columns[at].dtype == pl.Null:
            return pl.lit(None, wanted)
        cells, dtype = pl.col(cell_column(at)), self.inner.columns[at].dtype
        if dtype == wanted:
            return cells
        mixed = pl.struct(text=as_text(cells, dtype), native=is_native(cells, dtype))
        return pl.when(cells.is_not_null()).then(mixed)


def _opened(open_file: Opener, fit: _Fit, absolute: str, columns: Sequence[SourceColumn]) -> Source:
    source = open_file(absolute)
    if source.columns != columns:
        raise ReadError(f"Cannot read {fit.path}: it changed after checking began. Check it again.")
    return _Member(source, fit)


def _joint_layout(layouts: dict[str, Layout]) -> Layout:
    first = next(iter(layouts.values()))
    paths = defaultdict(list)
    examples: dict[str, str | None] = {}
    for path, layout in layouts.items():
        if layout.encoding:
            paths[layout.encoding].append(path)
            examples[layout.encoding] = examples.get(layout.encoding) or layout.encoding_example
    encoding, example = next(iter(examples.items()), (None, None))
    if len(paths) > 1:
        each = (f"{Layout('', e, encoding_example=examples[e])} in {listed(paths[e], 3)}" for e in paths)
        encoding, example = " and ".join(each), None
    return Layout(
        f"{counted(len(layouts), 'file')}, the first {first.format}",
        encoding,
        first.delimiter if first.delimiter == ";" else None,
        encoding_example=example,
    )


def _joint_adjustments(files: dict[str, Notes]) -> Iterator[Adjustment]:
    """One line for what was done alike in several files, which names them."""
    cells: dict[Adjustment, Counter[str]] = defaultdict(Counter)
    for path, notes in files.items():
        for made in notes.adjustments:
            cells[replace(made, cells=None)][path] += made.cells or 0
    for made, by_file in cells.items():
        details = f"{made.details}, in {listed(by_file, _MOST_NAMED)}"
        yield replace(made, details=details, cells=by_file.total() or None)


def _refuse_two_date_systems(members: Sequence[Source]) -> None:
    systems = {c.dialect.dates_from_1904: member.origin.name for member in members for c in member.columns}
    if len(systems) > 1:
        raise _not_one_table(f"{systems[True]} counts its dates from 1904, and {systems[False]} from 1900")


def _refuse_misfit(first: Source, first_columns: _Columns, other: Source, columns: _Columns) -> None:
    for has, own, lacks, others in (
        (first, first_columns, other, columns),
        (other, columns, first, first_columns),
    ):
        if names := [
            has.header[p] for key, p in own.positions.items() if key[0] and key not in others.positions
        ]:
            raise _not_one_table(f"{lacks.origin.name} lacks {listed(names)}, which {has.origin.name} has")
    if len({(c.is_typed, c.dialect.semicolons) for c in (*first.columns, *other.columns)}) > 1:
        first_file, other_file = (f"{file.origin.name} ({file.notes.layout})" for file in (first, other))
        raise _not_one_table(f"{first_file} and {other_file} follow other conventions")


def _common(header: str, columns: Sequence[SourceColumn]) -> SourceColumn:
    dtypes = {column.dtype for column in columns}
    dtypes = dtypes - {pl.Null()} or dtypes
    if len(dtypes) > 1 and not all(map(is_castable, dtypes)):
        raise _not_one_table(f"the column {header} has types that do not go together")
    dtype = dtypes.pop() if len(dtypes) == 1 else MIXED
    return (
        SourceColumn.typed(header, dtype)
        if columns[0].is_typed
        else replace(columns[0], name=header, dtype=dtype)
    )


def _not_one_table(cause: str) -> ReadError:
    return ReadError(f"Cannot read the files as one table: {cause}. Check them one by one.")
