"""dataval's own output, coming back corrected. Notes in `_reasons` say what its cells cannot."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import polars as pl

from dataval.cells import MIXED, is_native, spelled, spelled_series
from dataval.guard import unguarded
from dataval.readers.source import MISSHAPEN, Source, Wrapped, cell_column
from dataval.schema.checks import RESERVED_NAMES

TEXT_SOURCE = "text"
NATIVE = "native"
"""The column had number or date cells, which the file holds as text."""
REPEATED = "repeated"
"""The column's header was another's too, and got a number."""

_WORDS = {"point", "comma", "semicolons", "bare", "zoned", TEXT_SOURCE, NATIVE, REPEATED}
_NOTE = re.compile(r"\[The original was read with (\{.*\})\]$", re.DOTALL)
_SHAPE_NOTE = "[Correct this row, or delete this note if it is right. Check code "
_UNCHANGED = "not corrected since it was rejected: "
_SHAPE_REASON = rf"(?s)Row Shape: (?:{_UNCHANGED})?(.*?) \[Correct this row"


def conventions_note(conventions: Mapping[str, set[str]]) -> str:
    words = {name: " ".join(sorted(found)) for name, found in conventions.items()}
    return f"[The original was read with {json.dumps(words, ensure_ascii=False)}]"


def cell_note(name: str, text: pl.Expr) -> pl.Expr:
    """As long as the cell holds this text, it is the original's own value."""
    return f"[{name} held " + text + "]"


def shape_note(cells: Sequence[str | None]) -> str:
    """Written under a header, a row of the wrong shape looks right. This tells whether it was corrected."""
    # Spreadsheets respell zeros, marks and case when they save.
    gist = [re.sub(r"[\W0]", "", cell.casefold()) if cell and cell.strip() else None for cell in cells]
    return f"{_SHAPE_NOTE}{zlib.crc32(json.dumps(gist).encode()):08x}]"


class Returned(Wrapped):
    def __init__(self, inner: Source) -> None:
        self._own = frozenset(p for p, name in enumerate(inner.header) if name in (*RESERVED_NAMES, "_file"))
        super().__init__(inner)
        self._reasons = inner.header.index("_reasons")
        self._names = pl.select(unguarded(pl.lit(pl.Series(inner.header)))).to_series().to_list()
        conventions = _conventions(inner, self._reasons)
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
            reasons = spelled_series(batch[cell_column(self._reasons)]).fill_null("")
            has_shape_note = reasons.str.contains(_SHAPE_NOTE, literal=True)
            if has_shape_note.any():
                batch = batch.with_columns(self._misshapen(batch, reasons, has_shape_note))
            yield batch.with_columns(self._restored(position, reasons) for position in texts)
        self.copy_notes()

    def copy_notes(self) -> None:
        super().copy_notes()
        self.unused |= self._own

    def _restored(self, position: int, reasons: pl.Series) -> pl.Expr:
        """The cells without their guards, and with those that were numbers or dates marked as such."""
        cells, dtype = pl.col(cell_column(position)), self.inner.dtypes[position]
        text = spelled(cells, dtype)
        is_original = pl.lit(reasons).str.contains(cell_note(self._names[position], text), literal=True)
        restored = pl.when(is_original).then(text).otherwise(unguarded(text))
        if self.dtypes[position] == MIXED:
            native = is_native(cells, dtype) | (is_original & ~text.str.starts_with("'"))
            restored = pl.when(text.is_not_null()).then(pl.struct(text=restored, native=native))
        return restored.alias(cell_column(position))

    def _misshapen(self, batch: pl.DataFrame, reasons: pl.Series, noted: pl.Series) -> pl.Series:
        rows = batch.filter(noted)
        positions = [p for p, name in enumerate(self.inner.header) if name and p not in self._own]
        cells = zip(*(spelled_series(rows[cell_column(p)]) for p in positions), strict=True)
        unchanged = [shape_note(row) in why for row, why in zip(cells, reasons.filter(noted), strict=True)]
        at = noted.arg_true().filter(unchanged)
        problems = _UNCHANGED + reasons[at].str.extract(_SHAPE_REASON).fill_null("see _reasons")
        return batch[MISSHAPEN].clone().scatter(at, problems)


def _conventions(source: Source, position: int) -> dict[str, frozenset[str]]:
    first = next(source.batches([position]), source.empty_batch())
    reasons = spelled_series(first[cell_column(position)]).drop_nulls()
    for reason in reasons.filter(reasons.str.ends_with("}]")):
        with suppress(ValueError, AttributeError, RecursionError):  # Someone has typed over it.
            if note := _NOTE.search(reason):
                words = {name: text.split() for name, text in json.loads(note[1]).items()}
                return {
                    name: frozenset(word for word in found if word in _WORDS or word.endswith("-first"))
                    for name, found in words.items()
                }
    return {}
