"""Read two sources, and give the columns that they share one name and one type."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from dataval.cells import is_castable, series_as_text
from dataval.drafting.guessing import firm_type, guess_type, own_type
from dataval.drafting.profile import has_codes
from dataval.engine.execute import Options, check
from dataval.engine.result import Result
from dataval.errors import ReadError
from dataval.parsing import NUMBERS, ColumnType, Evidence
from dataval.parsing.evidence import Clue
from dataval.readers import Readable, open_source
from dataval.readers.batches import no_text
from dataval.readers.layout.header import LayoutHints
from dataval.readers.native import MORE_THAN_A_FLOAT
from dataval.readers.source import InMemory, SourceColumn
from dataval.schema.model import Column, ReadOptions, Schema
from dataval.support.names import loose
from dataval.support.progress import advance

_GUESSED_ROWS = 2000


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


@dataclass(frozen=True)
class Pair:
    """A column that both tables have."""

    name: str
    old: ColumnValues
    new: ColumnValues
    type_change: tuple[str, str] | None


class LoadedTable:
    """One of the two sources, whole and in memory."""

    def __init__(self, given: Readable, schema: Schema | None) -> None:
        self.read = schema.read if schema else ReadOptions()
        source = open_source(given, LayoutHints.of(schema) if schema else LayoutHints(self.read))
        batches, rows = [], 0
        for batch in (reading := source.read()):
            batches.append(batch)
            advance(rows := rows + batch.height)
        if errors := [notice.text for notice in reading.notes.notices if notice.severity == "error"]:
            raise ReadError(f"Cannot compare {source.origin.name}. {errors[0]}")
        self.source, self.rows = InMemory(source, [pl.concat(batches)] if batches else []), rows
        self.source.notes = reading.notes
        named = check(self.source, schema or Schema.model_construct(columns={}), Options("columns"))
        self.positions = {name: c.position for name, c in named.columns.items() if c.position is not None}
        self.renamed = [
            f"{named.label(p)} as {name}" for name, p in self.positions.items() if named.label(p) != name
        ]
        self.positions |= {name: position for position, name in named.extras.items()}
        [self._batch] = self._checked({}).batches()
        self._batch = self._batch.well_shaped()
        self.misshapen = rows - self._batch.height

    def raw(self, name: str) -> pl.Series:
        return self._batch.source_cells(self.positions[name])

    def column(self, name: str) -> SourceColumn:
        return self.source.columns[self.positions[name]]

    def harmonized(self, columns: Mapping[str, Column]) -> dict[str, ColumnValues]:
        result = self._checked(
            {name: keys for name, keys in columns.items() if is_castable(self.column(name).dtype)}
        )
        batch, found = replace(self._batch, result=result), {}
        for name in columns:
            if name not in result.columns or (tally := result.columns[name].tally) is None:
                found[name] = ColumnValues(series_as_text(self.raw(name)), no_text(batch.height))
                continue
            cells = batch.values(name)
            unread = (
                cells.select(pl.when("failed").then(series_as_text(cells["raw"]))).to_series()
                if cells["failed"].any()
                else no_text(batch.height)
            )
            evidence = tally.evidence | Evidence.of_dtype(self.column(name).dtype)
            found[name] = ColumnValues(cells["value"], unread, evidence, tally.steps.total() - tally.steps[0])
        return found

    def type_words(self, name: str) -> str | None:
        """The type that the source itself gives the column. A text file gives none."""
        dtype, column_type = self.column(name).declared, firm_type(self.column(name))
        return column_type and column_type + " with a time zone" * bool(getattr(dtype, "time_zone", None))

    def _checked(self, columns: Mapping[str, Column]) -> Result:
        schema = Schema.model_construct(columns=dict(columns), read=self.read)
        return check(self.source, schema, Options("casts"), positions=self.positions)


def shared_names(old: LoadedTable, new: LoadedTable) -> dict[str, str]:
    """The new table's name for each of the old table's columns that it has."""
    names = {name: name for name in old.positions if name in new.positions}
    spare = {loose(name): name for name in new.positions if name not in names}
    return {
        name: found for name in old.positions if (found := names.get(name) or spare.pop(loose(name), None))
    }


def pairs(old: LoadedTable, new: LoadedTable, schema: Schema | None) -> Iterator[Pair]:
    """Each column takes the first of its likely types that reads both sides wholly. Text loses nothing."""
    names, untried = shared_names(old, new), {}
    for name, new_name in names.items():
        column = schema.columns.get(name, Column()) if schema else Column()
        keys: dict[str, object] = {"convert": True, "compute": None}
        if column.trim is None and old.column(name).dialect.is_exact != new.column(new_name).dialect.is_exact:
            keys["trim"] = True  # Or only the text file's "Ann " would lose its space.
        is_stated = column.type or column.default
        types = [column.type or "string"] if is_stated else _likely_types(((old, name), (new, new_name)))
        untried[name] = [column.model_copy(update=keys | {"type": column_type}) for column_type in types]
    found: dict[str, list[ColumnValues]] = {}
    while untried:
        trying = {name: columns.pop(0) for name, columns in untried.items()}
        before, after = (
            old.harmonized(trying),
            new.harmonized({names[name]: keys for name, keys in trying.items()}),
        )
        found |= {name: [before[name], after[names[name]]] for name in trying}
        untried = {
            n: rest for n, rest in untried.items() if rest and not _reads_wholly(trying[n].type, found[n])
        }
    for name, new_name in names.items():
        was, now = old.type_words(name), new.type_words(new_name)
        yield Pair(name, *_same_dtype(*found[name]), (was, now) if was and now and was != now else None)


def _reads_wholly(column_type: ColumnType | None, sides: list[ColumnValues]) -> bool:
    if column_type == "date" and any(Clue.ZONED in side.evidence for side in sides):
        return False
    allowed = ["inf", "-inf"] if column_type == "float" else []
    return all(side.unread.drop_nulls().is_in(allowed).all() for side in sides)


def _likely_types(sides: tuple[tuple[LoadedTable, str], ...]) -> list[ColumnType]:
    columns, cells = [table.column(name) for table, name in sides], [table.raw(name) for table, name in sides]
    firm = list(filter(None, map(firm_type, columns)))
    if set(firm) == {"string"} or all(column.declared == pl.String for column in columns):
        return ["string"]
    heads = [] if firm else [raw.drop_nulls().head(_GUESSED_ROWS) for raw in cells]
    guesses = [
        guess_type(sides[0][0].read, column, head) for column, head in zip(columns, heads, strict=False)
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
