"""Several files as one table."""

import glob
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from dataval.cells import MIXED, is_castable, is_native, spelled
from dataval.errors import ReadError
from dataval.names import loose
from dataval.phrases import counted, listed
from dataval.readers.header import Expected
from dataval.readers.source import FILE, MISSHAPEN, ROW, Layout, Notes, Source, Wrapped, cell_column

Opener = Callable[[str], Source]

_NOT_DATA = (".", "_", "~$")
"""Hidden files, markers such as _SUCCESS, and Excel's locks."""
_NOT_TABLES = (".yaml", ".yml", ".md", ".crc", ".ini", "thumbs.db")


def files_of(name: str) -> list[str]:
    """The files in a folder or under a pattern, in order of name. Empty for the name of one file."""
    path = Path(name)
    try:
        is_folder = path.is_dir()
        if not is_folder and (path.exists() or not any(sign in name for sign in "*?[")):
            return []
    except (OSError, ValueError):
        return []
    matches = [path] if is_folder else map(Path, filter(_is_data, glob.glob(name, recursive=True)))  # noqa: PTH207
    files = sorted({str(file) for match in matches for file in _files_under(match)})
    if not files:
        raise ReadError(
            f"Cannot read {name}: {'this folder holds no files' if is_folder else 'no file has such a name'}."
        )
    return files


def _is_data(name: str | Path) -> bool:
    path = Path(name)
    return not path.name.startswith(_NOT_DATA) and not path.name.lower().endswith(_NOT_TABLES)


def _files_under(path: Path) -> list[Path]:
    """Unlike `rglob`, this passes over neither a linked folder nor one that cannot be read."""
    try:
        if not path.is_dir():
            return [path]
        return [file for child in filter(_is_data, path.iterdir()) for file in _files_under(child)]
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror}.") from error


@dataclass(frozen=True)
class _Fit:
    """How one file fits the table."""

    path: str
    positions: tuple[int | None, ...]
    """Where it has each of the table's columns."""
    dtypes: tuple[pl.DataType, ...]


class Folder(Source):
    """The files need the same columns, in any order and under any of their aliases."""

    names_files = True

    def __init__(self, name: str, paths: list[str], open_file: Opener, expected: Expected) -> None:
        self.name, self.paths = name, tuple(Path(path).absolute() for path in paths)
        self._members = [open_file(path) for path in paths]
        self._open_file = open_file
        first = self._members[0]
        keys = [_keys(member, expected) for member in self._members]
        for member, own in zip(self._members, keys, strict=True):
            _refuse_misfit(first, keys[0], member, own)
        labels = {
            key: member.header[p]
            for member, own in reversed(list(zip(self._members, keys, strict=True)))
            for key, p in own.items()
        }
        order = list(dict.fromkeys(key for own in keys for key in own))
        self.header, self.typed = [labels[key] for key in order], first.typed
        self.dtypes = [
            _common(
                labels[key],
                {m.dtypes[own[key]] for m, own in zip(self._members, keys, strict=True) if key in own},
            )
            for key in order
        ]
        self._fits = [
            _Fit(p, tuple(map(own.get, order)), tuple(self.dtypes))
            for p, own in zip(paths, keys, strict=True)
        ]
        delimiter = first.layout.delimiter if first.layout.delimiter == ";" else None
        self.layout = Layout(
            f"{counted(len(paths), 'file')}, the first {first.layout.format}", delimiter=delimiter
        )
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
        for batch in self.inner.batches([at for at in own.values() if at is not None]):
            yield batch.select(*cells, ROW, MISSHAPEN, pl.lit(self._fit.path).alias(FILE))
        self.copy_notes()

    def copy_notes(self) -> None:
        self.layout = self.inner.layout
        self.notices = [
            replace(notice, text=f"{self._fit.path}: {notice.text}") for notice in self.inner.notices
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


def _keys(source: Source, expected: Expected) -> dict[tuple[str, int], int]:
    """Each column's position, by what it is: its schema column or its name, and which of several such."""
    owners = {loose(spelling): names[0] for names in expected.names for spelling in names}
    exact = {spelling: (names[0], rank) for names in expected.names for rank, spelling in enumerate(names)}
    ranked = sorted(range(len(source.header)), key=lambda p: exact.get(source.header[p], ("", len(exact)))[1])
    keys: dict[tuple[str, int], int] = {}
    for position in ranked:
        header = source.header[position]
        name = (
            exact[header][0]
            if header in exact
            else owners.get(loose(header), loose(header) or header.strip())
        )
        keys[name, sum(known == name for known, _ in keys)] = position
    return dict(sorted(keys.items(), key=lambda item: item[1]))


def _refuse_misfit(
    first: Source, first_keys: dict[tuple[str, int], int], other: Source, keys: dict[tuple[str, int], int]
) -> None:
    for has, has_keys, lacks, lacks_keys in (
        (first, first_keys, other, keys),
        (other, keys, first, first_keys),
    ):
        if names := [has.header[p] for key, p in has_keys.items() if key[0] and key not in lacks_keys]:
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
