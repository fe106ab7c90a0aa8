"""dataval's own output, coming back corrected."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import polars as pl

from dataval.cells import spelled_series
from dataval.guard import unguarded
from dataval.readers.source import Source, Wrapped, cell_column
from dataval.schema.checks import RESERVED_NAMES

TEXT_SOURCE = "text"
_NOTE = re.compile(r"\[The original was read with (\{.*\})\]$", re.DOTALL)


def conventions_note(conventions: Mapping[str, set[str]]) -> str:
    words = {name: " ".join(sorted(found)) for name, found in conventions.items()}
    return f"[The original was read with {json.dumps(words, ensure_ascii=False)}]"


class Returned(Wrapped):
    def __init__(self, inner: Source) -> None:
        self._own = frozenset(p for p, name in enumerate(inner.header) if name in (*RESERVED_NAMES, "_file"))
        super().__init__(inner)
        self._guarded = inner.layout.format == "CSV"
        header = pl.Series(inner.header, dtype=pl.String)
        header = pl.select(unguarded(pl.lit(header))).to_series() if self._guarded else header
        self.header = ["" if position in self._own else name for position, name in enumerate(header)]
        conventions = _conventions(inner)
        self.inherited = {
            position: conventions[name]
            for position, name in enumerate(header)
            if name and name in conventions
        }
        self.typed = inner.typed and TEXT_SOURCE not in conventions.get("", ())

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        texts = [pl.col(cell_column(position)) for position in columns if self._guarded]
        for batch in self.inner.batches(columns):
            yield batch.with_columns(unguarded(text).name.keep() for text in texts)
        self.copy_notes()

    def copy_notes(self) -> None:
        super().copy_notes()
        self.unused |= self._own


def _conventions(source: Source) -> dict[str, frozenset[str]]:
    position = source.header.index("_reasons")
    first = next(source.batches([position]), source.empty_batch())
    reasons = spelled_series(first[cell_column(position)]).drop_nulls()
    for reason in reasons.filter(reasons.str.ends_with("}]")).head(1):
        with suppress(ValueError, AttributeError, RecursionError):  # Someone has typed over it.
            if note := _NOTE.search(reason):
                known = ("point", "comma", "semicolons", "bare", "zoned", TEXT_SOURCE)
                words = {name: text.split() for name, text in json.loads(note[1]).items()}
                return {
                    n: frozenset(w for w in found if w in known or w.endswith("-first"))
                    for n, found in words.items()
                }
    return {}
