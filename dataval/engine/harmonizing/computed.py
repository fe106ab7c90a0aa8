"""Computed columns.

Each becomes one more column of raw cells, which is then cleaned, cast and judged like any.
"""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from dataval.cells import INCALCULABLE, MIXED, as_mixed, series_as_text
from dataval.engine.harmonizing.clean_ups import Step
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.parsing.base import NO_TEXT
from dataval.parsing.dates import DatetimeParser
from dataval.readers.batches import MEMBER, cell_column, is_set_aside, members_of, no_text
from dataval.readers.notes import Notes
from dataval.readers.source import Source, SourceColumn
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need
from dataval.schema.model import Column, ReadOptions
from dataval.support.threads import map_ahead

if TYPE_CHECKING:
    from dataval.rules.expressions.formula import Formula

_SAMPLE_ROWS = 2000

Origins = tuple[tuple[str, tuple[str | None, ...]], ...]
"""`_file` and `_sheet`, if the source knows them: one for each member of a stack, or else just one."""


@dataclass(frozen=True)
class Input:
    """A column that a formula reads.

    Without a position it is empty, and without a harmonizer, taken as it came.
    """

    position: int | None
    harmonizer: Harmonizer | None
    version: object = b""
    """As in its plan. For a computed column, its `Computation`."""


@dataclass(frozen=True)
class Computation:
    """How a computed column gets its cells. Equal computations give equal cells."""

    formula: "Formula"
    inputs: tuple[tuple[str, Input], ...]
    own: Input | None
    """The file's own column, whose cells are kept wherever they are not missing."""
    origins: Origins
    others: tuple[tuple[Need, OtherRows], ...]

    @property
    def positions(self) -> tuple[int, ...]:
        """The source's columns that its cells come from, the file's own first."""
        found: list[int | None] = []
        for each in filter(None, [self.own, *dict(self.inputs).values()]):
            found += each.version.positions if isinstance(each.version, Computation) else [each.position]
        return tuple(position for position in dict.fromkeys(found) if position is not None)

    def cells(self, batch: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        """The raw cells, and which of them were computed."""
        found = _Worksheet(batch).computed(self)
        return found["cell"], found["is_computed"]

    def origins_in(self, batch: pl.DataFrame) -> dict[str, pl.Series]:
        """Each row's `_file` and `_sheet`, if the formula reads them and they are known."""
        members = members_of(batch)
        places = pl.zeros(batch.height, pl.UInt32, eager=True) if members is None else members
        return {
            name: pl.Series(texts, dtype=pl.String).gather(places)
            for name, texts in self.origins
            if name in self.formula.reads
        }


class _Worksheet:
    """One batch's computed columns. What several of them read is worked out once."""

    def __init__(self, batch: pl.DataFrame) -> None:
        self._batch = batch
        self._computed: dict[Computation, pl.DataFrame] = {}
        self._typed: dict[Input, pl.DataFrame] = {}

    def computed(self, computation: Computation) -> pl.DataFrame:
        """For each row its raw `cell`, and whether that `is_computed`."""
        if computation not in self._computed:
            if repeats := _repeats(self._batch, computation.positions):
                distinct, places = repeats
                found = _Worksheet(distinct)._calculated(computation)
                is_constant = found.height == 1
                self._computed[computation] = (
                    pl.DataFrame([c.new_from_index(0, len(places)) for c in found])
                    if is_constant
                    else found[places]
                )
            else:
                self._computed[computation] = self._calculated(computation)
        return self._computed[computation]

    def _cells(self, column: Input) -> pl.Series:
        if isinstance(column.version, Computation):
            return self.computed(column.version)["cell"]
        batch = self._batch
        return no_text(batch.height) if column.position is None else batch[cell_column(column.position)]

    def _values(self, column: Input) -> pl.DataFrame:
        assert column.harmonizer is not None
        if column not in self._typed:
            self._typed[column] = column.harmonizer.values(self._cells(column), members_of(self._batch))
        return self._typed[column]

    def _calculated(self, computation: Computation) -> pl.DataFrame:
        formula, rows = computation.formula, self._batch.height
        values, is_zoned = computation.origins_in(self._batch), False
        has_failed_cast = pl.repeat(False, rows, eager=True)
        for name, each in computation.inputs:
            if each.harmonizer is None:
                values[name] = series_as_text(self._cells(each)).replace("", None)
                continue
            typed = self._values(each)
            values[name] = typed["value"]
            has_failed_cast |= typed["failed"]
            if isinstance(each.version, Computation):
                has_failed_cast |= _is_withheld(self._cells(each))
            is_zoned |= isinstance(parser := each.harmonizer.parser, DatetimeParser) and parser.zoned
        is_unknown = any(name not in values for name in formula.reads)
        found = formula.evaluate(
            {name: values.get(name, no_text(rows)) for name in formula.reads}, rows, dict(computation.others)
        )
        text = pl.col("text") + "+00:00" if is_zoned and formula.kind == "datetime" else pl.col("text")
        failed = pl.col("failed") | is_unknown
        is_wanted, own = pl.repeat(True, rows, eager=True), (NO_TEXT, pl.lit(False))
        if computation.own:
            typed, cells = self._values(computation.own), as_mixed(self._cells(computation.own))
            is_wanted = typed["value"].is_null() & ~typed["failed"]
            own = pl.lit(cells.struct.field("text")), pl.lit(cells.struct.field("native"))
        # A row with a failed cast is rejected for that, and a result made without its cell would be wrong.
        is_computed = (failed | text.is_not_null()) & (is_wanted & ~has_failed_cast)
        found = found.with_columns(failed, is_computed=is_computed, is_withheld=is_wanted & has_failed_cast)
        computed, withheld = pl.when("is_computed"), pl.when("is_withheld")
        text = computed.then(pl.when("failed").then(pl.lit(INCALCULABLE)).otherwise(text))
        native = computed.then(pl.col("failed") | (formula.kind != "string"))
        found = found.with_columns(
            text=text.otherwise(withheld.then(None).otherwise(own[0])),
            native=native.otherwise(withheld.then(own[0].fill_null("") != "").otherwise(own[1])),
        )
        is_filled = pl.col("text").is_not_null() | pl.col("is_withheld")
        return found.select("is_computed", cell=pl.when(is_filled).then(pl.struct("text", "native")))


def _repeats(batch: pl.DataFrame, positions: Sequence[int]) -> tuple[pl.DataFrame, pl.Series] | None:
    """If one column decides the result and has few values: a row for each, and each row's place.

    Telling rows apart by several columns would cost about as much as calculating them.
    """
    keys = [batch[name] for name in (*map(cell_column, positions), MEMBER) if name in batch.columns]
    if batch.height < _SAMPLE_ROWS or len(keys) > 1:
        return None
    if not keys:
        return batch.head(1), pl.zeros(batch.height, pl.UInt32, eager=True)
    [key] = keys
    if key.name == MEMBER:
        return key.unique(maintain_order=True).to_frame(), key.rle_id()
    if key.dtype != pl.String or key.head(_SAMPLE_ROWS).n_unique() > _SAMPLE_ROWS // 4:
        return None
    distinct = key.unique().drop_nulls()
    places = key.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))
    return distinct.extend_constant(None, int(key.has_nulls())).to_frame(), places


def _is_withheld(cells: pl.Series) -> pl.Series:
    """Where an input failed its cast, the cell has no text, yet is not null.

    Its `native` says whether the file has a word for "no value" there.
    """
    return cells.is_not_null() & cells.struct.field("text").is_null()


class _ComputedHarmonizer(Harmonizer):
    """A value that could not be worked out is unknown rather than missing, so it gets no default."""

    def full_parse(self, raw: pl.Series) -> pl.DataFrame:
        is_withheld, missing = _is_withheld(raw), raw.struct.field("native").cast(pl.UInt16)
        return (
            super()
            .full_parse(raw)
            .with_columns(
                value=pl.when(~is_withheld).then("value"),
                steps=pl.when(is_withheld).then(missing * Step.MISSING.value).otherwise("steps"),
            )
        )


def harmonizer_of(column: Column, read: ReadOptions, source: SourceColumn) -> Harmonizer:
    kind = _ComputedHarmonizer if isinstance(source.version, Computation) else Harmonizer
    return kind.of(column, read, source)


def computed_column(own: SourceColumn, computation: Computation) -> SourceColumn:
    return replace(own, dtype=MIXED, is_typed=False, version=computation)


class WithComputed(Source):
    """A source with its computed columns after its own."""

    def __init__(self, inner: Source, computed: Mapping[int, Computation]) -> None:
        self._inner, self._computed = inner, computed
        self.origin, self.notes = inner.origin, inner.notes
        self.columns = [*inner.columns, *[SourceColumn("", MIXED)] * (max(computed) + 1 - len(inner.columns))]

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        wanted, own = self._needed_for(positions)
        total, reading = Counter[int](), self._inner.read(own)
        for batch, counts in map_ahead(lambda batch: _with_computed(batch, wanted), reading):
            total.update(counts)
            yield batch
        return replace(reading.notes, computed_cells=total)

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame | None:
        wanted, own = self._needed_for(positions)
        first = self._inner.first_rows(own)
        return None if first is None else _with_computed(first, wanted)[0]

    def _needed_for(self, positions: Sequence[int]) -> tuple[dict[int, Computation], list[int]]:
        """The computations among these columns, and all the source's own columns that have to be read."""
        wanted = {p: self._computed[p] for p in positions if p in self._computed}
        inputs = (p for computation in wanted.values() for p in computation.positions)
        return wanted, sorted({*positions, *inputs} - wanted.keys())


def _with_computed(
    batch: pl.DataFrame, wanted: Mapping[int, Computation]
) -> tuple[pl.DataFrame, dict[int, int]]:
    """The batch with these columns, and how many cells of each were computed in the rows that rules see."""
    sheet, is_seen = _Worksheet(batch), ~is_set_aside(batch)
    found = {position: sheet.computed(computation) for position, computation in wanted.items()}
    return (
        batch.hstack([each["cell"].alias(cell_column(position)) for position, each in found.items()]),
        {position: int((each["is_computed"] & is_seen).sum()) for position, each in found.items()},
    )
