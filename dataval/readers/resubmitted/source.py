"""Rejected rows, a sender's workbook or a template as a source.

Notes in `_reasons` say what its cells cannot.
"""

import re
from collections.abc import Generator, Sequence
from dataclasses import replace

import polars as pl

from dataval.cells import MIXED, as_text, is_native, series_as_text
from dataval.parsing import Evidence
from dataval.readers.batches import MISSHAPEN, cell_column
from dataval.readers.notes import Notes
from dataval.readers.resubmitted.guard import unguarded
from dataval.readers.resubmitted.notes import (
    NOTES,
    SHAPE_NOTE,
    ColumnNote,
    Trait,
    agreed_notes,
    cell_note,
    conventions_json,
    shape_note,
)
from dataval.readers.source import Dialect, Resubmitted, Source, SourceColumn
from dataval.schema.checks import RESERVED_NAMES

_ADDED = (*RESERVED_NAMES, "_file", NOTES)
_UNCHANGED = "not corrected since it was rejected: "
_SHAPE_REASON = rf"(?s)Row Shape: (?:{_UNCHANGED})?(.*?);? \[Correct this row"


def recognised(source: Source) -> Source:
    """The source, read as resubmitted rows if it has their `_reasons`, or still ends in their `_row`."""
    is_back = "_reasons" in source.header or source.header[-1:] == ["_row"]
    return Resubmission(source) if is_back and not isinstance(source, Resubmission) else source


class Resubmission(Source):
    """dataval's own output without the columns and guards that it added, read as its original was."""

    def __init__(self, inner: Source) -> None:
        self._inner, self._layout = inner, inner.notes.layout
        added = _ADDED if set(RESERVED_NAMES) <= set(inner.header) else ()
        self._own = frozenset(p for p, name in enumerate(inner.header) if name in added)
        self._reasons = NOTES if self._own and NOTES in inner.header else "_reasons"
        self.written_names = pl.select(unguarded(pl.lit(pl.Series(inner.header)))).to_series().to_list()
        self._is_whole = self._layout.sheets[:2] == ("Summary", "Data")
        notes, is_template = self._column_notes()
        was_text = Trait.TEXT_SOURCE in notes.get("", ColumnNote()).traits
        self.origin = replace(
            inner.origin,
            is_resubmitted=bool(self._own) and not is_template,
            is_excerpt=bool(self._own) and not (is_template or self._is_whole),
        )
        self.columns = [
            self._as_original(column, "" if position in self._own else name, notes, was_text)
            for position, (column, name) in enumerate(zip(inner.columns, self.written_names, strict=True))
        ]
        self.notes = replace(inner.notes, unused=inner.notes.unused | self._own)

    def _as_original(
        self, column: SourceColumn, name: str, notes: dict[str, ColumnNote], was_text: bool
    ) -> SourceColumn:
        note, own = notes.get(name, ColumnNote()) if name else ColumnNote(), column.dialect
        traits, was_text = note.traits, was_text or Trait.TEXT_SOURCE in note.traits
        lost = Resubmitted.WHOLE_WITHOUT_NOTES if Trait.ALL_ROWS in traits else Resubmitted.WITHOUT_NOTES
        dialect = Dialect(
            is_exact=(own.is_exact and not was_text) or Trait.EXACT in traits,
            semicolons=own.semicolons or Trait.SEMICOLONS in traits,
            dates_from_1904=own.dates_from_1904 or Trait.FROM_1904 in traits,
            evidence=Evidence(note.clues),
            resubmitted=lost if Trait.LOST in traits else Resubmitted.WITH_NOTES if note else None,
        )
        return replace(
            column,
            name=re.sub(r"_\d+$", "", name) if Trait.REPEATED in traits else name,
            dtype=MIXED if Trait.NATIVE in traits and column.dtype == pl.String else column.dtype,
            dialect=dialect,
            is_typed=column.is_typed and (not was_text or Trait.TEXT_SOURCE in traits),
        )

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        texts = [p for p in positions if self._inner.columns[p].dtype in (pl.String, MIXED)]
        for batch in (reading := self._inner.read()):
            reasons = self.own_column(batch, self._reasons)
            has_shape_note = reasons.str.contains(SHAPE_NOTE, literal=True)
            if has_shape_note.any():
                batch = batch.with_columns(self._misshapen(batch, reasons, has_shape_note))
            has_notes = conventions_json(reasons).is_not_null()
            yield batch.with_columns(self._restored(position, reasons, has_notes) for position in texts)
        return replace(reading.notes, unused=reading.notes.unused | self._own)

    def own_column(self, batch: pl.DataFrame, name: str) -> pl.Series:
        """One of the columns that dataval added, as text."""
        if name not in self._inner.header:
            return pl.repeat("", batch.height, eager=True)
        return series_as_text(batch[cell_column(self._inner.header.index(name))]).fill_null("")

    def _column_notes(self) -> tuple[dict[str, ColumnNote], bool]:
        """From all rows, since any may have been cleared or come from elsewhere; and whether it is a
        template."""
        written: set[str] = set()
        is_template = self._layout.sheet is not None
        for batch in self._inner.read(p for p, name in enumerate(self._inner.header) if name in _ADDED):
            written.update(conventions_json(self.own_column(batch, self._reasons)).drop_nulls().unique())
            is_template = is_template and (self.own_column(batch, "_row") == "").all()
        if (agreed := agreed_notes(written)) is not None or is_template:
            return agreed or {}, is_template
        traits = Trait.LOST | Trait.ALL_ROWS if self._is_whole else Trait.LOST
        if self._inner.columns[0].is_typed and self._own:
            traits |= Trait.TEXT_SOURCE  # This counts what it trims, and lets no error cell pass as text.
        return dict.fromkeys(filter(None, self.written_names), ColumnNote(traits)), False

    def _restored(self, position: int, reasons: pl.Series, has_notes: pl.Series) -> pl.Expr:
        """The cells without their guards, and with those that were numbers or dates marked as such."""
        cells, column = pl.col(cell_column(position)), self._inner.columns[position]
        text = as_text(cells, column.dtype)
        is_original = pl.lit(reasons).str.contains(
            cell_note(self.written_names[position], text), literal=True
        )
        # Only CSV is guarded. Where no note tells, trust that the rows are in the format they left in.
        never_guarded = ~has_notes & (column.is_typed or self._layout.sheet == "Data")
        restored = pl.when(is_original | never_guarded).then(text).otherwise(unguarded(text))
        if self.columns[position].dtype == MIXED:
            native = is_native(cells, column.dtype) | (is_original & ~text.str.starts_with("'"))
            if column.dtype == pl.String:
                native = pl.when(native | has_notes).then(native)  # Null: it may have been either.
            restored = pl.when(text.is_not_null()).then(pl.struct(text=restored, native=native))
        return restored.alias(cell_column(position))

    def _misshapen(self, batch: pl.DataFrame, reasons: pl.Series, noted: pl.Series) -> pl.Series:
        rows = batch.filter(noted)
        positions = [p for p, name in enumerate(self._inner.header) if name and name not in _ADDED]
        cells = zip(*(series_as_text(rows[cell_column(p)]) for p in positions), strict=True)
        unchanged = [shape_note(row) in why for row, why in zip(cells, reasons.filter(noted), strict=True)]
        at = noted.arg_true().filter(unchanged)
        problems = _UNCHANGED + reasons[at].str.extract(_SHAPE_REASON).fill_null("see _reasons")
        return batch[MISSHAPEN].clone().scatter(at, problems)
