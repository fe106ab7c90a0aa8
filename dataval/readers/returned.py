"""dataval's own output, coming back corrected. Notes in `_reasons` say what its cells cannot."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from dataval.cells import MIXED, is_native, spelled, spelled_series
from dataval.guard import unguarded
from dataval.readers.notes import (
    ALL_ROWS,
    LOST,
    NATIVE,
    NOTES,
    REPEATED,
    SHAPE_NOTE,
    TEXT_SOURCE,
    Conventions,
    agreed_conventions,
    cell_note,
    conventions_json,
    shape_note,
)
from dataval.readers.source import MISSHAPEN, Source, Wrapped, cell_column
from dataval.schema.checks import RESERVED_NAMES

_ADDED = (*RESERVED_NAMES, "_file", NOTES)
_UNCHANGED = "not corrected since it was rejected: "
_SHAPE_REASON = rf"(?s)Row Shape: (?:{_UNCHANGED})?(.*?);? \[Correct this row"


def recognised(source: Source) -> Source:
    """The source, read as rows that come back if it has their `_reasons`, or still ends in their `_row`."""
    is_back = source.inherited is None and ("_reasons" in source.header or source.header[-1:] == ["_row"])
    return Returned(source) if is_back else source


class Returned(Wrapped):
    """Rejected rows, a sender's workbook or a template, without the columns and guards that dataval added."""

    def __init__(self, inner: Source) -> None:
        added = _ADDED if set(RESERVED_NAMES) <= set(inner.header) else ()
        self._own = frozenset(p for p, name in enumerate(inner.header) if name in added)
        super().__init__(inner)
        self._reasons = NOTES if self._own and NOTES in inner.header else "_reasons"
        self._names = pl.select(unguarded(pl.lit(pl.Series(inner.header)))).to_series().to_list()
        conventions = self._conventions()
        words = [conventions.get(name, frozenset()) if name else frozenset() for name in self._names]
        self.header = [
            "" if position in self._own else re.sub(r"_\d+$", "", name) if REPEATED in found else name
            for position, (name, found) in enumerate(zip(self._names, words, strict=True))
        ]
        self.dtypes = [
            MIXED if NATIVE in found and dtype == pl.String else dtype
            for dtype, found in zip(inner.dtypes, words, strict=True)
        ]
        self.inherited = {position: found for position, found in enumerate(words) if found}
        self.typed = inner.typed and TEXT_SOURCE not in conventions.get("", ())

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        texts = [position for position in columns if self.inner.dtypes[position] in (pl.String, MIXED)]
        for batch in self.inner.all_batches():
            reasons = self._column(batch, self._reasons)
            has_shape_note = reasons.str.contains(SHAPE_NOTE, literal=True)
            if has_shape_note.any():
                batch = batch.with_columns(self._misshapen(batch, reasons, has_shape_note))
            has_notes = conventions_json(reasons).is_not_null()
            yield batch.with_columns(self._restored(position, reasons, has_notes) for position in texts)
        self.copy_notes()

    def copy_notes(self) -> None:
        super().copy_notes()
        self.unused |= self._own

    def _column(self, batch: pl.DataFrame, name: str) -> pl.Series:
        if name not in self.inner.header:
            return pl.repeat("", batch.height, eager=True)
        return spelled_series(batch[cell_column(self.inner.header.index(name))]).fill_null("")

    def _conventions(self) -> Conventions:
        """From the notes of all rows, since any of them may have been cleared or come from another file."""
        notes: set[str] = set()
        is_template = self.layout.sheet is not None
        for batch in self.inner.batches([p for p, name in enumerate(self.header) if name in _ADDED]):
            notes.update(conventions_json(self._column(batch, self._reasons)).drop_nulls().unique())
            is_template = is_template and (self._column(batch, "_row") == "").all()
        has_all_rows = self.layout.sheets[:2] == ("Summary", "Data")
        self.is_excerpt = bool(self._own) and not (is_template or has_all_rows)
        if (agreed := agreed_conventions(notes)) is not None or is_template:
            return agreed or {}
        words = {LOST, ALL_ROWS} if has_all_rows else {LOST}
        if self.inner.typed and self._own:
            words.add(TEXT_SOURCE)  # This counts what it trims, and lets no error cell pass as text.
        return dict.fromkeys(filter(None, self._names), frozenset(words))

    def _restored(self, position: int, reasons: pl.Series, has_notes: pl.Series) -> pl.Expr:
        """The cells without their guards, and with those that were numbers or dates marked as such."""
        cells, dtype = pl.col(cell_column(position)), self.inner.dtypes[position]
        text = spelled(cells, dtype)
        is_original = pl.lit(reasons).str.contains(cell_note(self._names[position], text), literal=True)
        # Only CSV is guarded. Where no note tells, trust that the rows are in the format they left in.
        never_guarded = ~has_notes & (self.inner.typed or self.layout.sheet == "Data")
        restored = pl.when(is_original | never_guarded).then(text).otherwise(unguarded(text))
        if self.dtypes[position] == MIXED:
            native = is_native(cells, dtype) | (is_original & ~text.str.starts_with("'"))
            if dtype == pl.String:
                native = pl.when(native | has_notes).then(native)  # Null: it may have been either.
            restored = pl.when(text.is_not_null()).then(pl.struct(text=restored, native=native))
        return restored.alias(cell_column(position))

    def _misshapen(self, batch: pl.DataFrame, reasons: pl.Series, noted: pl.Series) -> pl.Series:
        rows = batch.filter(noted)
        positions = [p for p, name in enumerate(self.inner.header) if name and name not in _ADDED]
        cells = zip(*(spelled_series(rows[cell_column(p)]) for p in positions), strict=True)
        unchanged = [shape_note(row) in why for row, why in zip(cells, reasons.filter(noted), strict=True)]
        at = noted.arg_true().filter(unchanged)
        problems = _UNCHANGED + reasons[at].str.extract(_SHAPE_REASON).fill_null("see _reasons")
        return batch[MISSHAPEN].clone().scatter(at, problems)
