"""The stage between reading and judging that applies corrections."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from dataval.cells import MIXED, as_mixed, is_text, series_as_text
from dataval.readers.batches import EXCLUDED, INDEX, MISSHAPEN, SURPLUS, cell_column, projected
from dataval.readers.corrected.fitting import Fitting
from dataval.readers.corrected.lines import EXCLUDE, KEYS, SET
from dataval.readers.notes import Adjustment, AppliedCorrections
from dataval.readers.source import Batches, Source, SourceColumn, Stacked
from dataval.rules.rowset import RowSet
from dataval.schema.model import Schema


class Corrected(Source):
    """Reads its `original` with the lines that fit applied. Each corrected column has a `version` of its own,
    so that a new correction leaves the other columns' tallies standing."""

    def __init__(self, original: Source, schema: Schema, lines: pl.DataFrame) -> None:
        fitting = Fitting(original, schema, lines)
        self.original, self.origin, self.notes = original, original.origin, original.notes
        self._excluded, self._repaired = fitting.excluded, fitting.repaired
        self._patches: dict[int, tuple[pl.Series, pl.Series]] = {}
        columns = list(original.columns)
        for position, patch in fitting.patches.items():
            column = columns[position]
            self._patches[position] = patch[INDEX], (cells := _as_cells(patch["new"], column.dtype))
            column = _with_corrected_texts(column, fitting.texts_only_typed(position))
            columns[position] = replace(column, dtype=cells.dtype, version=_digest(patch))
        self.columns, self.corrections = columns, self._applied(fitting)

    def _batches(self, positions: Sequence[int]) -> Batches:
        start = 0

        def next_batch(batch: pl.DataFrame) -> pl.DataFrame:
            nonlocal start
            start += batch.height
            indices = pl.int_range(start - batch.height, start, dtype=pl.UInt32, eager=True)
            return self.applied_to(projected(batch, positions), indices)

        return self.original.read(positions).mapped(next_batch)

    def applied_to(self, rows: pl.DataFrame, indices: pl.Series) -> pl.DataFrame:
        """Some of the original's rows, given with their indices, as they are once corrected."""
        changed = []
        for position, (at, new) in self._patches.items():
            if (cells := rows.get_column(cell_column(position), default=None)) is not None:
                cells = (
                    cells
                    if cells.dtype == new.dtype
                    else as_mixed(cells)
                    if new.dtype == MIXED
                    else series_as_text(cells)
                )
                is_set, place = _looked_up(indices, at)
                changed.append(new.gather(place).zip_with(is_set, cells).alias(cell_column(position)))
        if len(self._repaired):
            is_kept = ~_looked_up(indices, self._repaired)[0]
            shapes = (rows[name] for name in (MISSHAPEN, SURPLUS) if name in rows.columns)
            changed += [
                pl.select(pl.when(is_kept).then(shape)).to_series().alias(shape.name) for shape in shapes
            ]
        if self._excluded.height:
            is_excluded, place = _looked_up(indices, self._excluded[INDEX])
            notes = self._excluded["note"].fill_null("").gather(place)
            changed.append(pl.select(pl.when(is_excluded).then(notes)).to_series().alias(EXCLUDED))
        return rows.with_columns(changed)

    def empty_batch(self) -> pl.DataFrame:
        return self.applied_to(self.original.empty_batch(), pl.Series(dtype=pl.UInt32))

    def _applied(self, fitting: Fitting) -> AppliedCorrections:
        lines, faulty = (fitting.lines.filter(pl.col("fault").is_null() == fits) for fits in (True, False))
        place = pl.format("line {}: ", "line").fill_null("")
        return AppliedCorrections(
            lines.select(KEYS if self.origin.names_files else KEYS[:-1]),
            faulty.select(place + pl.col("fault")).to_series().to_list(),
            list(_adjustments(lines)),
            RowSet.of(self._excluded[INDEX]),
            RowSet.of(lines[INDEX]),
            _digest(
                pl.concat(
                    [
                        self._excluded.select(INDEX, kept=False),
                        self._repaired.to_frame().with_columns(kept=True),
                    ]
                )
            ),
        )


def _with_corrected_texts(column: SourceColumn, texts: Mapping[int, frozenset[str]]) -> SourceColumn:
    """`texts` come by member. In a stack, each member with any gets a form of its own."""
    if stacked := column.stacked:
        forms, form_of = list(stacked.forms), list(stacked.form_of)
        for member, own in sorted(texts.items()):
            form, form_of[member] = forms[form_of[member]], len(forms)
            forms.append(replace(form, column=_with_corrected_texts(form.column, {0: own})))
        column = replace(column, stacked=Stacked(tuple(forms), tuple(form_of)))
    every = frozenset[str]().union(*texts.values())
    return replace(column, dialect=replace(column.dialect, corrected_texts=every))


def _adjustments(lines: pl.DataFrame) -> Iterator[Adjustment]:
    counts = lines.filter(action=SET).group_by("position").len().sort("position")
    for position, count in counts.iter_rows():
        yield Adjustment(
            "Correct", "whole rows rewritten" if position is None else "set by a correction", count, position
        )
    if count := lines.filter(action=EXCLUDE).height:
        yield Adjustment("Exclude", "rows rejected by a correction, and not judged", count)


def _as_cells(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """New texts as raw cells.

    A typed column keeps its type if that gives every text back as it was written.
    """
    if is_text(dtype) or dtype == pl.Null:
        return texts
    values = texts.clear()
    if dtype.is_numeric():
        values = texts.cast(dtype, strict=False)
    elif dtype == pl.Boolean:
        values = texts == "true"
    elif dtype == pl.Date:
        values = texts.str.to_date("%F", strict=False)
    elif isinstance(dtype, pl.Datetime) and dtype.time_zone is None:
        values = texts.str.to_datetime("%F %T%.f", time_unit=dtype.time_unit, strict=False)
    return values if series_as_text(values).equals(texts) else as_mixed(texts)


def _looked_up(indices: pl.Series, ordered: pl.Series) -> tuple[pl.Series, pl.Series]:
    """For each index, whether it is among the ordered ones, and if so its place there."""
    place = ordered.search_sorted(indices).clip(upper_bound=len(ordered) - 1)
    return ordered.gather(place) == indices, place


def _digest(frame: pl.DataFrame) -> bytes:
    return hashlib.sha256(frame.hash_rows().to_numpy().tobytes()).digest() if frame.height else b""


def original_of(source: Source) -> Source:
    return source.original if isinstance(source, Corrected) else source
