"""Computed columns.

Each becomes one more column of raw cells, which is then cleaned, cast and judged like any.
"""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TYPE_CHECKING

import polars as pl

from dataval.cells import INCALCULABLE, MIXED, as_mixed, series_as_text
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.parsing.dates import DatetimeParser
from dataval.readers.batches import FILE, cell_column, is_set_aside, no_text
from dataval.readers.notes import Notes
from dataval.readers.source import Source, SourceColumn

if TYPE_CHECKING:
    from dataval.rules.expressions.formula import Formula


@dataclass(frozen=True)
class Input:
    """A column that a formula reads.

    Without a position it is empty, and without a harmonizer, taken as it came.
    """

    position: int | None
    harmonizer: Harmonizer | None
    version: object = b""
    """As in its plan. For a computed column, its `Computation`."""

    def cells(self, batch: pl.DataFrame) -> pl.Series:
        if isinstance(self.version, Computation):
            return self.version.cells(batch)[0]
        return no_text(batch.height) if self.position is None else batch[cell_column(self.position)]


@dataclass(frozen=True)
class Computation:
    """How a computed column gets its cells. Equal computations give equal cells."""

    formula: "Formula"
    inputs: tuple[tuple[str, Input], ...]
    own: Input | None
    """The file's own column, whose cells are kept wherever they are not missing."""
    origins: tuple[tuple[str, str | None], ...]
    """`_file` and `_sheet`, where the source knows them, and its rows do not say."""

    @property
    def positions(self) -> tuple[int, ...]:
        """The source's columns that its cells come from, the file's own first."""
        found: list[int | None] = []
        for each in filter(None, [self.own, *dict(self.inputs).values()]):
            found += each.version.positions if isinstance(each.version, Computation) else [each.position]
        return tuple(position for position in dict.fromkeys(found) if position is not None)

    def cells(self, batch: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        """The raw cells, and which of them were computed."""
        values, is_zoned = self._origins(batch), False
        has_failed_cast = pl.repeat(False, batch.height, eager=True)
        for name, each in self.inputs:
            if each.harmonizer is None:
                values[name] = series_as_text(each.cells(batch)).replace("", None)
                continue
            typed = each.harmonizer.values(each.cells(batch))
            values[name] = typed["value"]
            has_failed_cast |= typed["failed"]
            is_zoned |= isinstance(parser := each.harmonizer.parser, DatetimeParser) and parser.zoned
        is_unknown = any(name not in values for name in self.formula.reads)
        found = self.formula.evaluate(
            {name: values.get(name, no_text(batch.height)) for name in self.formula.reads}, batch.height
        )
        text = pl.col("text") + "+00:00" if is_zoned and self.formula.kind == "datetime" else pl.col("text")
        failed = pl.col("failed") | is_unknown
        cell = pl.struct(
            text=pl.when(failed).then(pl.lit(INCALCULABLE)).otherwise(text),
            native=failed | (self.formula.kind != "string"),
        )
        # A row with a failed cast is rejected for that, and a result made without its cell would be wrong.
        is_computed = (failed | text.is_not_null()) & ~has_failed_cast
        own: pl.Series | None = None
        if self.own and self.own.harmonizer:
            typed, own = self.own.harmonizer.values(raw := self.own.cells(batch)), as_mixed(raw)
            is_computed &= typed["value"].is_null() & ~typed["failed"]
        cells = found.with_columns(
            cell=pl.when(is_computed).then(cell).otherwise(own), is_computed=is_computed
        )
        return cells["cell"], cells["is_computed"]

    def _origins(self, batch: pl.DataFrame) -> dict[str, pl.Series]:
        values = {
            name: pl.repeat(text, batch.height, dtype=pl.String, eager=True) for name, text in self.origins
        }
        if FILE in batch.columns and "_file" in self.formula.reads:
            paths = batch[FILE].unique()
            values["_file"] = batch[FILE].replace(
                paths, pl.Series([PurePath(path).name for path in paths], dtype=pl.String)
            )
        return values


def computed_column(own: SourceColumn, computation: Computation) -> SourceColumn:
    return replace(own, dtype=MIXED, is_typed=False, version=computation)


class WithComputed(Source):
    """A source with its computed columns after its own."""

    def __init__(self, inner: Source, computed: Mapping[int, Computation]) -> None:
        self._inner, self._computed = inner, computed
        self.origin, self.notes = inner.origin, inner.notes
        self.columns = [*inner.columns, *(SourceColumn("", MIXED) for _ in computed)]

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        wanted, own = self._needed_for(positions)
        counts = Counter[int]()
        for batch in (reading := self._inner.read(own)):
            added = []
            for position, computation in wanted.items():
                cells, is_computed = computation.cells(batch)
                added.append(cells.alias(cell_column(position)))
                counts[position] += int((is_computed & ~is_set_aside(batch)).sum())
            yield batch.hstack(added)
        return replace(reading.notes, computed_cells=counts)

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame | None:
        wanted, own = self._needed_for(positions)
        first = self._inner.first_rows(own)
        return (
            None
            if first is None
            else first.hstack([c.cells(first)[0].alias(cell_column(p)) for p, c in wanted.items()])
        )

    def _needed_for(self, positions: Sequence[int]) -> tuple[dict[int, Computation], list[int]]:
        """The computations among these columns, and all the source's own columns that have to be read."""
        wanted = {p: self._computed[p] for p in positions if p in self._computed}
        inputs = (p for computation in wanted.values() for p in computation.positions)
        return wanted, sorted({*positions, *inputs} - wanted.keys())
