"""Several files as one table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from dataval.cells import MIXED, is_castable, is_native, spelled
from dataval.errors import ReadError
from dataval.names import loose
from dataval.phrases import counted, listed
from dataval.readers.header import Expected
from dataval.readers.listing import Listing
from dataval.readers.matching import HOW_MATCHED, Match, match_names
from dataval.readers.source import (
    FILE,
    MISSHAPEN,
    ROW,
    Adjustment,
    Layout,
    Notes,
    Notice,
    Source,
    Wrapped,
    cell_column,
)

Opener = Callable[[str], Source]
Key = tuple[str, int]
"""What a column is in every file: its schema column or else its name, and which of several such."""

_MOST_NAMED = 20


class _Columns:
    """One file's header, matched to the schema as if the file were checked alone."""

    def __init__(self, expected: Expected, header: tuple[str, ...]) -> None:
        self.header = header
        self.matches = match_names({name: aliases for name, *aliases in expected.names}, header)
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
    dtypes: tuple[pl.DataType, ...]
    notices: tuple[Notice, ...]
    renames: tuple[Adjustment, ...]


class Folder(Source):
    """The files need the same columns, in any order and under any of their aliases."""

    names_files = True

    def __init__(self, name: str, listing: Listing, open_file: Opener, expected: Expected) -> None:
        self.name, self.paths = name, tuple(Path(path).absolute() for path in listing.files)
        self._members = [open_file(path) for path in listing.files]
        self.files = tuple(file for member in self._members for file in member.files)
        self._open_file, self._left_out = open_file, listing.left_out
        matched = cache(partial(_Columns, expected))
        files = [(member, matched(tuple(member.header))) for member in self._members]
        for member, own in files:
            _refuse_misfit(*files[0], member, own)
        _refuse_two_date_systems(self._members)

        # With the headers of a file that has a tie, the run sees the tie too, and lets no row through.
        model = next((own for _, own in files if own.ties), files[0][1])
        order = dict.fromkeys(key for _, own in files for key in own.positions)
        labels = {key: model.header[model.positions[key]] if key[0] else "" for key in order}
        self.header, self.typed = list(labels.values()), self._members[0].typed
        self.dtypes = [
            _common(label, {m.dtypes[own.positions[key]] for m, own in files if key in own.positions})
            for key, label in labels.items()
        ]
        self._fits = [
            _Fit(
                path,
                tuple(map(own.positions.get, order)),
                tuple(self.dtypes),
                tuple(own.tie_notices()),
                tuple(own.renames(labels)),
            )
            for path, (_, own) in zip(listing.files, files, strict=True)
        ]
        self.take_notes(
            [_Member(member, fit).notes for member, fit in zip(self._members, self._fits, strict=True)]
        )

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        members = [_Member(member, fit) for member, fit in zip(self._members, self._fits, strict=True)]
        for member in members:
            yield from member.batches(columns)
        self.take_notes([member.notes for member in members])

    def partitions(self) -> Sequence[Callable[[], Source]]:
        return [
            partial(_opened, self._open_file, fit, str(path), (member.header, member.dtypes))
            for fit, path, member in zip(self._fits, self.paths, self._members, strict=True)
        ]

    def take_notes(self, parts: Sequence[Notes]) -> None:
        files = {fit.path: notes for fit, notes in zip(self._fits, parts, strict=True)}
        self.layout = _joint_layout({path: notes.layout for path, notes in files.items()})
        self.adjustments = list(_joint_adjustments(files))
        if self._left_out:
            details = f"left out, as their names mark no data: {listed(self._left_out, _MOST_NAMED)}"
            self.adjustments.append(Adjustment("Skip", details))
        self.notices = [notice for notes in parts for notice in notes.notices]
        self.unused = frozenset.intersection(*(notes.unused for notes in parts))

    def empty_batch(self) -> pl.DataFrame:
        return super().empty_batch().with_columns(pl.Series(FILE, dtype=pl.String))


class _Member(Wrapped):
    def __init__(self, inner: Source, fit: _Fit) -> None:
        self._fit = fit
        super().__init__(inner)

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        own = {position: self._fit.positions[position] for position in columns}
        cells = [self._aligned(position, at).alias(cell_column(position)) for position, at in own.items()]
        rows = 0
        for batch in self.inner.batches([at for at in own.values() if at is not None]):
            rows += batch.height
            yield batch.select(*cells, ROW, MISSHAPEN, pl.lit(self._fit.path).alias(FILE))
        self.copy_notes()
        if not rows:  # No error, because Spark and its like write empty parts as a matter of course.
            self.notices = [*self.notices, Notice(f"{self._fit.path}: This file has no data rows.")]

    def copy_notes(self) -> None:
        self.layout = self.inner.layout
        self.notices = [
            # A `read` option that settles this file would apply to the others too.
            replace(notice, text=f"{self._fit.path}: {notice.text}", choices=())
            for notice in (*self._fit.notices, *self.inner.notices)
        ]
        in_table = {at: position for position, at in enumerate(self._fit.positions) if at is not None}
        self.adjustments = [
            made if made.position is None else replace(made, position=in_table[made.position])
            for made in (*self._fit.renames, *self.inner.adjustments)
        ]
        self.unused = frozenset(
            p for p, at in enumerate(self._fit.positions) if at is None or at in self.inner.unused
        )

    def _aligned(self, position: int, at: int | None) -> pl.Expr:
        wanted = self._fit.dtypes[position]
        if at is None or self.inner.dtypes[at] == pl.Null:
            return pl.lit(None, wanted)
        cells, dtype = pl.col(cell_column(at)), self.inner.dtypes[at]
        if dtype == wanted:
            return cells
        mixed = pl.struct(text=spelled(cells, dtype), native=is_native(cells, dtype))
        return pl.when(cells.is_not_null()).then(mixed)


def _opened(open_file: Opener, fit: _Fit, absolute: str, columns: object) -> Source:
    source = open_file(absolute)
    if (source.header, source.dtypes) != columns:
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
        dates_from_1904=first.dates_from_1904,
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
    systems = {member.layout.dates_from_1904: member.name for member in members}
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
            raise _not_one_table(f"{lacks.name} lacks {listed(names)}, which {has.name} has")
    if (first.typed, first.layout.delimiter == ";") != (other.typed, other.layout.delimiter == ";"):
        raise _not_one_table(
            f"{first.name} ({first.layout}) and {other.name} ({other.layout}) follow other conventions"
        )


def _common(header: str, dtypes: set[pl.DataType]) -> pl.DataType:
    dtypes = dtypes - {pl.Null()} or dtypes
    if len(dtypes) > 1 and not all(map(is_castable, dtypes)):
        raise _not_one_table(f"the column {header} has types that do not go together")
    return dtypes.pop() if len(dtypes) == 1 else MIXED


def _not_one_table(cause: str) -> ReadError:
    return ReadError(f"Cannot read the files as one table: {cause}. Check them one by one.")
