"""Read corrections from a table of them, or from rejected rows or a sender's workbook that come back."""

from collections.abc import Callable
from typing import Literal

import polars as pl

from dataval.correcting.natives import MISREAD, as_column_text, harmonizer_for
from dataval.correcting.resubmitted import differences, shared_columns
from dataval.engine.result import Result
from dataval.errors import ReadError
from dataval.readers import Readable, open_source
from dataval.readers.corrected.fitting import positions_named
from dataval.readers.corrected.lines import KEYS, as_lines, read_lines
from dataval.readers.corrected.source import original_of
from dataval.readers.layout.header import LayoutHints
from dataval.readers.resubmitted.notes import written_names
from dataval.readers.resubmitted.source import Resubmission
from dataval.readers.source import Source
from dataval.schema.model import ReadOptions


def open_corrections(given: Readable, original: Source) -> Source:
    # With the original's names known, a workbook's cells stay as they are written.
    names = tuple((name,) for name in (*KEYS, *written_names(original.header)))
    return open_source(given, LayoutHints(ReadOptions(footer_rows=0), names))


def kind_of_corrections(given: Readable, original: Result) -> Literal["lines", "rows"] | None:
    """None if it is neither a table of corrections nor rows that may have come from this original."""
    try:
        source = open_corrections(given, original.source)
    except ReadError:
        return None
    if isinstance(source, Resubmission):
        is_whole = not isinstance(original_of(original.source), Resubmission)
        return "rows" if is_whole and shared_columns(source, original) else None
    return "lines" if set(KEYS[:5]) <= set(source.header) - set(original.plan.header) else None


def lines_of(corrections: Source, check_original: Callable[[], Result]) -> pl.DataFrame:
    """`check_original` is called only where it takes the original's values or conventions to read them."""
    if isinstance(corrections, Resubmission):
        return differences(corrections, check_original())
    lines = read_lines(corrections)
    natives = lines.with_row_index("at").filter(
        lines.get_column("is_native", default=lines["row"].is_null() & False)
    )
    new, faults = lines["new"].clone(), lines["fault"].clone()
    if natives.height:
        original = check_original()
        positions = positions_named(original.source, original.schema, natives["column"].drop_nulls().unique())
        for name, position in positions.items():
            own = natives.filter(column=name)
            cells = own.select(pl.struct(text="new", native=True)).to_series()
            if position is not None and (harmonizer := harmonizer_for(original, position, cells)):
                written = as_column_text(harmonizer, cells)
                new.scatter(own["at"], written)
                faults.scatter(own["at"].filter(written.is_null()), MISREAD)
    return as_lines(lines.with_columns(new, faults))
