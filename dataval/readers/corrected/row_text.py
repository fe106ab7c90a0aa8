"""A whole row as one line of delimited text, which is how a row of the wrong shape is repaired."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from dataval.cells import series_as_text
from dataval.readers.batches import FILE, SURPLUS, cell_column
from dataval.readers.source import Source


@dataclass(frozen=True)
class RowFormat:
    delimiter: str
    positions: Sequence[int]
    """The table's columns, in the order of the row's own file."""

    @classmethod
    def of(cls, source: Source, file: str | None) -> Self:
        member = next((member for member in source.origin.members if member.path == file), None)
        own, places = member or source.notes, member.places if member else range(len(source.columns))
        return cls(
            own.layout.delimiter or ",", [place for at, place in enumerate(places) if at not in own.unused]
        )

    def joined(self, cells: Mapping[int, str | None]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerow(
            cells.get(position) for position in self.positions
        )
        return text.getvalue().removesuffix("\r\n")

    def split(self, text: str) -> dict[int, str | None]:
        """Raises a `ValueError` that says why, unless the text is one row with a cell for each column."""
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter, strict=True)) or [
                [""]
            ]
        except csv.Error:
            raise ValueError("its quotes do not pair up") from None
        if len(rows) > 1 or len(rows[0]) != len(self.positions):
            found = f"{len(rows)} lines" if len(rows) > 1 else f"{len(rows[0])} cells"
            raise ValueError(f"it has {found}, where a row is one line of {len(self.positions)} cells")
        return {position: cell or None for position, cell in zip(self.positions, rows[0], strict=True)}

    def are_alike(self, one: str, other: str) -> bool:
        """Whether two texts are the same row, however it is quoted and padded."""
        return len({re.sub(r'[" \r\n]', "", text).rstrip(self.delimiter) for text in (one, other)}) == 1


def row_texts(source: Source, rows: pl.DataFrame) -> list[str]:
    """Each of a batch's rows as a line, with any cells past the header."""
    columns = {p: series_as_text(rows[cell_column(p)]).to_list() for p in range(len(source.columns))}
    files: Any = rows.get_column(FILE, default=None)
    surplus: Any = rows.get_column(SURPLUS, default=None)
    texts = []
    for at in range(rows.height):
        form = RowFormat.of(source, None if files is None else files[at])
        text, past = (
            form.joined({p: cells[at] for p, cells in columns.items()}),
            None if surplus is None else surplus[at],
        )
        texts.append(text if past is None else text + form.delimiter + past)
    return texts
