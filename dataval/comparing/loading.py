"""Read two sources, and give the columns that they share one name and one type."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from dataval.cells import is_castable, series_as_text
from dataval.drafting.guessing import firm_type, guess_type, own_type
from dataval.drafting.profile import has_codes
from dataval.engine.execute import Options, check
from dataval.engine.stream import JudgedBatch
from dataval.errors import ReadError
from dataval.parsing import NUMBERS, ColumnType, Evidence
from dataval.parsing.evidence import Clue
from dataval.readers import Readable, open_source
from dataval.readers.batches import (
    MEMBER,
    cell_column,
    no_text,
    numbered_in_order,
    rows_per_batch,
    well_shaped,
)
from dataval.readers.layout.header import LayoutHints
from dataval.readers.native import MORE_THAN_A_FLOAT
from dataval.readers.sizing import rebatched
from dataval.readers.source import InMemory, SourceColumn
from dataval.rules.rowset import RowSet
from dataval.schema.model import Column, ReadOptions, Schema
from dataval.support.names import loose
from dataval.support.progress import advance
from dataval.support.shelf import Shelf
from dataval.support.threads import fan_out, side_by_side

CELLS_AT_ONCE = 3_000_000
_GUESSED_ROWS = 2000
_INFINITIES = ["inf", "-inf"]
"""A schema refuses them, but they are no reason to compare a column of floats as text."""


@dataclass(frozen=True)
class ColumnValues:
    """One side of a column."""

    values: pl.Series
    unread: pl.Series
    """The text of each cell that failed its cast."""
    evidence: Evidence = field(default_factory=Evidence)
    """What the cast took off the values, such as a currency sign or a time zone."""
    cleaned: int = 0
    """How many cells a clean-up changed."""

    @property
    def shown(self) -> pl.Series:
        return series_as_text(self.values).fill_null(self.unread)

    def at(self, places: pl.Series) -> "ColumnValues":
        unread = self.unread.gather(places) if self.unread.count() else no_text(len(places))
        return ColumnValues(self.values.gather(places), unread)

    def differs_from(self, other: "ColumnValues", tolerance: float = 0) -> pl.Series:
        differs, dtype = self.values.ne_missing(other.values), self.values.dtype
        if tolerance and dtype.is_numeric():
            before, after = self.values.cast(pl.Float64), other.values.cast(pl.Float64)
            gap = (
                (after - before).abs()
                if dtype.is_float()
                else (_wide(other.values) - _wide(self.values)).abs().cast(pl.Float64)
            )
            noise = 1e-15 * (before.abs() if dtype.is_float() else gap)
            differs &= (gap > noise + tolerance).fill_null(True)
        has_unread = self.unread.count() or other.unread.count()
        return differs | self.unread.ne_missing(other.unread) if has_unread else differs


def _wide(values: pl.Series) -> pl.Series:
    return values.cast(pl.Int128) if values.dtype.is_integer() else values


@dataclass(frozen=True)
class Pair:
    """A column that both tables have."""

    name: str
    old: ColumnValues
    new: ColumnValues
    type_change: tuple[str, str] | None


class LoadedTable:
    """One of the two sources, read once and kept, so that its columns can be taken a few at a time."""

    def __init__(self, given: Readable, schema: Schema | None) -> None:
        self.read = schema.read if schema else ReadOptions()
        source = open_source(given, LayoutHints.of(schema) if schema else LayoutHints(self.read))
        self._names = [*map(cell_column, range(len(source.columns))), *[MEMBER] * source.origin.names_files]
        self._batches, self.rows, self.misshapen = Shelf(share=0.5), 0, 0
        # Reading stays on this thread, where Ctrl-C can end a wait for a database.
        fan_out(self._counted(reading := source.read()), [self._keep])[0].result()
        if errors := [notice.text for notice in reading.notes.notices if notice.severity == "error"]:
            raise ReadError(f"Cannot compare {source.origin.name}. {errors[0]}")
        self.source = InMemory(source, [])
        self.source.notes = reading.notes
        named = check(self.source, schema or Schema.model_construct(columns={}), Options("columns"))
        self.positions = {name: c.position for name, c in named.columns.items() if c.position is not None}
        self.renamed = [
            f"{named.label(p)} as {name}" for name, p in self.positions.items() if named.label(p) != name
        ]
        self.positions |= {name: position for position, name in named.extras.items()}

    def _counted(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for batch in batches:
            yield (cells := well_shaped(batch)[self._names])
            self.rows, self.misshapen = self.rows + batch.height, self.misshapen + batch.height - cells.height
            advance(self.rows)

    def _keep(self, batches: Iterator[pl.DataFrame]) -> None:
        for cells in batches:
            self._batches.add(cells)

    def part(self, names: Iterable[str]) -> "Part":
        others = set(self._names) - {MEMBER, *(cell_column(self.positions[name]) for name in names)}
        frames = (self._batches.get(index, others) for index in range(len(self._batches)))
        batches = list(
            numbered_in_order(rebatched(frames, rows_per_batch(len(self._names) - len(others)) // 2))
        )
        return Part(self, batches or [self.source.empty_batch()])

    def column(self, name: str) -> SourceColumn:
        return self.source.columns[self.positions[name]]

    def type_words(self, name: str) -> str | None:
        """The type that the source itself gives the column. A text file gives none."""
        dtype, column_type = self.column(name).declared, firm_type(self.column(name))
        return column_type and column_type + " with a time zone" * bool(getattr(dtype, "time_zone", None))


@dataclass(frozen=True)
class Part:
    """Some of a table's columns, in memory."""

    table: LoadedTable
    batches: list[pl.DataFrame]

    def raw(self, name: str) -> pl.Series:
        return pl.concat([batch[cell_column(self.table.positions[name])] for batch in self.batches])

    def harmonized(self, columns: Mapping[str, Column]) -> dict[str, ColumnValues]:
        table, found = self.table, {}
        castable = {name: keys for name, keys in columns.items() if is_castable(table.column(name).dtype)}
        schema = Schema.model_construct(columns=castable, read=table.read)
        result = check(
            InMemory(table.source, self.batches), schema, Options("casts"), positions=table.positions
        )
        read = [name for name in castable if result.columns[name].tally]
        outputs = [JudgedBatch(result, batch, 0).outputs(read) for batch in self.batches]
        for name in columns:
            unread = no_text(result.rows)
            if name not in result.columns or (tally := result.columns[name].tally) is None:
                found[name] = ColumnValues(series_as_text(self.raw(name)), unread)
                continue
            if failed := [own.rows for own in (tally.cast, tally.ambiguous, tally.absent) if own.count]:
                at = RowSet.union(failed).indices()
                unread = unread.clone().scatter(at, series_as_text(self.raw(name).gather(at)))
            values = pl.concat([own.pop(name) for own in outputs], rechunk=True)
            if isinstance(values.dtype, pl.Datetime):  # A time with a zone is compared as it is in UTC.
                values = values.dt.replace_time_zone(None)
            evidence = tally.evidence | Evidence.of_dtype(table.column(name).dtype)
            found[name] = ColumnValues(values, unread, evidence, tally.steps.total() - tally.steps[0])
        return found


@dataclass(frozen=True)
class Sides:
    old: LoadedTable
    new: LoadedTable
    schema: Schema | None

    @cached_property
    def names(self) -> dict[str, str]:
        """The new table's name for each of the old table's columns that it has."""
        names = {name: name for name in self.old.positions if name in self.new.positions}
        spare = {loose(name): name for name in self.new.positions if name not in names}
        found = ((name, names.get(name) or spare.pop(loose(name), None)) for name in self.old.positions)
        return {name: new_name for name, new_name in found if new_name}

    def in_turns(self) -> Iterator[list[str]]:
        """The shared columns, as many at a time as keep memory small."""
        names, size = list(self.names), max(CELLS_AT_ONCE // max(self.old.rows, self.new.rows, 1), 1)
        return (names[start : start + size] for start in range(0, len(names), size))

    def pairs(self, names: Iterable[str]) -> list[Pair]:
        wanted = {name: self.names[name] for name in names}
        parts = side_by_side(partial(self.old.part, wanted), partial(self.new.part, wanted.values()))
        return list(_pairs(*parts, wanted, self.schema))


def _pairs(before: Part, after: Part, names: Mapping[str, str], schema: Schema | None) -> Iterator[Pair]:
    """Each column takes the first of its likely types that reads both sides wholly. Text loses nothing."""
    old, new, untried = before.table, after.table, {}
    for name, new_name in names.items():
        column = schema.columns.get(name, Column()) if schema else Column()
        keys: dict[str, object] = {"convert": True, "compute": None}
        if column.trim is None and old.column(name).dialect.is_exact != new.column(new_name).dialect.is_exact:
            keys["trim"] = True  # Or only the text file's "Ann " would lose its space.
        is_stated = column.type or column.default
        types = [column.type or "string"] if is_stated else _likely_types(((before, name), (after, new_name)))
        untried[name] = [column.model_copy(update=keys | {"type": column_type}) for column_type in types]
    found: dict[str, list[ColumnValues]] = {}
    while untried:
        trying = {name: columns.pop(0) for name, columns in untried.items()}
        renamed = {names[name]: keys for name, keys in trying.items()}
        olds, news = side_by_side(partial(before.harmonized, trying), partial(after.harmonized, renamed))
        found |= {name: [olds[name], news[names[name]]] for name in trying}
        untried = {
            n: rest for n, rest in untried.items() if rest and not _reads_wholly(trying[n].type, found[n])
        }
    for name, new_name in names.items():
        was, now = old.type_words(name), new.type_words(new_name)
        yield Pair(name, *_same_dtype(*found[name]), (was, now) if was and now and was != now else None)


def _reads_wholly(column_type: ColumnType | None, sides: list[ColumnValues]) -> bool:
    if column_type == "date" and any(Clue.ZONED in side.evidence for side in sides):
        return False
    allowed = _INFINITIES if column_type == "float" else []
    return all(side.unread.drop_nulls().is_in(allowed).all() for side in sides)


def _likely_types(sides: tuple[tuple[Part, str], ...]) -> list[ColumnType]:
    columns, cells = (
        [part.table.column(name) for part, name in sides],
        [part.raw(name) for part, name in sides],
    )
    firm = list(filter(None, map(firm_type, columns)))
    if set(firm) == {"string"} or all(column.declared == pl.String for column in columns):
        return ["string"]
    heads = [] if firm else [raw.drop_nulls().head(_GUESSED_ROWS) for raw in cells]
    heads = [head.filter(~series_as_text(head).is_in(_INFINITIES)) for head in heads]
    guesses = [
        guess_type(sides[0][0].table.read, column, head) for column, head in zip(columns, heads, strict=False)
    ]
    types: list[ColumnType] = [*firm, *(guess.type for guess in guesses if guess and guess.share == 1)]
    types += filter(None, (own_type(raw.dtype) for raw in cells))
    if not firm and set(types) & set(NUMBERS) and any(map(has_codes, cells)):
        types = [column_type for column_type in types if column_type not in NUMBERS]
    types += ["float"] if "integer" in types else ["datetime"] if "date" in types else []
    if (
        not firm
        and "float" in types
        and any(series_as_text(r).str.contains(MORE_THAN_A_FLOAT).any() for r in cells)
    ):
        types = ["decimal" if column_type == "float" else column_type for column_type in types]
    return [*dict.fromkeys(t for t in types if t != "string"), "string"]


def _same_dtype(old: ColumnValues, new: ColumnValues) -> tuple[ColumnValues, ColumnValues]:
    """Decimals can still differ in their digits, and datetimes in their unit."""
    if old.values.dtype == new.values.dtype:
        return old, new
    dtype = pl.concat(
        [side.values.clear().to_frame("v") for side in (old, new)], how="vertical_relaxed"
    ).dtypes[0]
    if isinstance(dtype, pl.Datetime):
        dtype = pl.Datetime("ns")
    try:
        values = [side.values.cast(dtype) for side in (old, new)]
    except pl.exceptions.PolarsError:
        values = [series_as_text(side.values) for side in (old, new)]
    return replace(old, values=values[0]), replace(new, values=values[1])
