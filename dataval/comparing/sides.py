"""Read two sources, and give the columns that they share one name and one type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from dataval.cells import is_castable, spelled_series
from dataval.engine.examiner import evidence_in
from dataval.engine.harmonizer import Harmonizer
from dataval.engine.profile import has_codes
from dataval.errors import ReadError
from dataval.guessing import firm_type, guess_type, own_type, settled_cells
from dataval.names import distinct, loose
from dataval.parsing import NUMBERS, ColumnType, evidence_of_dtype
from dataval.progress import advance
from dataval.readers import Readable, open_source
from dataval.readers.header import Expected
from dataval.readers.matching import match_names
from dataval.readers.native import MORE_THAN_A_FLOAT
from dataval.readers.source import cell_column, well_shaped
from dataval.schema.model import Column, ReadOptions, Schema

_GUESSED_ROWS = 2000


@dataclass(frozen=True)
class Cells:
    """One side of a column."""

    values: pl.Series
    unread: pl.Series
    """The text of each cell that failed its cast."""
    evidence: frozenset[str] = frozenset()
    """What the cast took off the values, such as a currency sign or a time zone."""
    cleaned: int = 0
    """How many cells a clean-up changed."""

    @property
    def shown(self) -> pl.Series:
        return spelled_series(self.values).fill_null(self.unread)


@dataclass(frozen=True)
class Pair:
    name: str
    old: Cells
    new: Cells
    type_change: tuple[str, str] | None


class Side:
    """A source, whole and in memory."""

    def __init__(self, given: Readable, schema: Schema | None) -> None:
        self.read = schema.read if schema else ReadOptions()
        self.source = source = open_source(given, Expected.of(schema) if schema else Expected(self.read))
        batches, rows = [], 0
        for batch in source.all_batches():
            batches.append(batch)
            advance(rows := rows + batch.height)
        if errors := [notice.text for notice in source.notices if notice.severity == "error"]:
            raise ReadError(f"Cannot compare {source.name}. {errors[0]}")
        everything = pl.concat(batches) if batches else source.empty_batch()
        self.raw = well_shaped(everything)
        self.misshapen = everything.height - self.raw.height

        matches = match_names(schema.aliases, source.header) if schema else {}
        self.positions = {
            name: match.position for name, match in matches.items() if match.position is not None
        }
        self.renamed = [
            f"{source.label(p)} as {name}" for name, p in self.positions.items() if source.label(p) != name
        ]
        extras = [p for p in range(len(source.header)) if p not in {*self.positions.values(), *source.unused}]
        self.positions |= zip(distinct(map(source.label, extras), taken=matches), extras, strict=True)

    def column(self, name: str) -> pl.Series:
        return self.raw[cell_column(self.positions[name])]

    def cells(self, name: str, column: Column) -> Cells:
        raw = self.column(name)
        if not is_castable(raw.dtype):
            return Cells(spelled_series(raw), pl.Series(dtype=pl.String).clear(len(raw)))
        harmonizer = Harmonizer.of(column, self.read, self.source, self.positions[name])
        # Once a convention is settled, the cells that follow it no longer show it.
        known = evidence_in(harmonizer.apply(raw.drop_nulls().head(_GUESSED_ROWS)))
        cells = settled_cells(harmonizer, raw, known)
        return Cells(
            cells["value"],
            cells.select(pl.when(pl.col("problem").is_not_null()).then(spelled_series(raw))).to_series(),
            frozenset(known | evidence_in(cells) | evidence_of_dtype(raw.dtype)),
            int((cells["changes"] > 0).sum()),
        )

    def type_words(self, name: str) -> str | None:
        """The type that the source itself gives the column. A text file gives none."""
        dtype = self.source.declared_type(self.positions[name])
        zone = " with a time zone" if isinstance(dtype, pl.Datetime) and dtype.time_zone else ""
        column_type = firm_type(self.source, self.positions[name])
        return column_type and column_type + zone


def shared_names(old: Side, new: Side) -> dict[str, str]:
    """The new side's name for each of the old side's columns that it has."""
    names = {name: name for name in old.positions if name in new.positions}
    spare = {loose(name): name for name in new.positions if name not in names}
    return {
        name: found for name in old.positions if (found := names.get(name) or spare.pop(loose(name), None))
    }


def pairs(old: Side, new: Side, schema: Schema | None) -> Iterator[Pair]:
    for name, new_name in shared_names(old, new).items():
        sides = ((old, name), (new, new_name))
        column = schema.columns.get(name, Column()) if schema else Column()
        if column.trim is None and old.source.typed != new.source.typed:
            column = column.model_copy(
                update={"trim": True}
            )  # Or only the text file's "Ann " would lose its space.
        options = [column.type or "string"] if column.type or column.default else _likely_types(sides)
        # The first type that reads both sides wholly. Failing that, text loses nothing.
        for column_type in options:
            cells = [side.cells(own, column.model_copy(update={"type": column_type})) for side, own in sides]
            if _reads_wholly(column_type, cells):
                break
        before, after = (side.type_words(own) for side, own in sides)
        yield Pair(
            name, *_same_dtype(*cells), (before, after) if before and after and before != after else None
        )


def _reads_wholly(column_type: ColumnType, sides: list[Cells]) -> bool:
    if column_type == "date" and any("zoned" in side.evidence for side in sides):
        return False
    allowed = ["inf", "-inf"] if column_type == "float" else []
    return all(side.unread.drop_nulls().is_in(allowed).all() for side in sides)


def _likely_types(sides: tuple[tuple[Side, str], ...]) -> list[ColumnType]:
    firm = [found for side, name in sides if (found := firm_type(side.source, side.positions[name]))]
    declared = [side.source.typed and side.source.declared_type(side.positions[name]) for side, name in sides]
    if set(firm) == {"string"} or declared == [pl.String, pl.String]:
        return ["string"]
    guesses = [
        guess_type(
            side.read, side.source, side.positions[name], side.column(name).drop_nulls().head(_GUESSED_ROWS)
        )
        for side, name in sides
        if not firm
    ]
    types: list[ColumnType] = [*firm, *(guess.type for guess in guesses if guess and guess.share == 1)]
    types += filter(None, (own_type(side.column(name).dtype) for side, name in sides))
    if not firm and any(has_codes(side.column(name)) for side, name in sides):
        types = [column_type for column_type in types if column_type not in NUMBERS]
    types += ["float"] if "integer" in types else ["datetime"] if "date" in types else []
    if not firm and any(spelled_series(s.column(n)).str.contains(MORE_THAN_A_FLOAT).any() for s, n in sides):
        types = ["decimal" if column_type == "float" else column_type for column_type in types]
    return [*dict.fromkeys(t for t in types if t != "string"), "string"]


def _same_dtype(old: Cells, new: Cells) -> tuple[Cells, Cells]:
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
        values = [spelled_series(side.values) for side in (old, new)]
    return replace(old, values=values[0]), replace(new, values=values[1])
