"""Read corrections from a table of them, or from rejected rows or a sender's workbook that come back."""

from collections.abc import Callable
from typing import Literal

import polars as pl

from dataval.correcting.resubmitted import differences, shared_columns
from dataval.engine.result import Result
from dataval.errors import ReadError
from dataval.readers import Readable, open_source
from dataval.readers.corrected.lines import KEYS, read_lines
from dataval.readers.corrected.source import original_of
from dataval.readers.layout.header import LayoutHints
from dataval.readers.resubmitted.notes import written_names
from dataval.readers.resubmitted.source import Resubmission
from dataval.readers.source import Source
from dataval.schema.model import ReadOptions


def open_corrections(given: Readable, original: Source) -> Source:
    # With the original's names known, a workbook's cells stay as they are written.
    names = tuple((name,) for name in (*KEYS, *written_names(original.header)))
    return open_source(given, LayoutHints(ReadOptions(footer_rows=0, pad_short_rows=True), names))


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
    """`check_original` is called only for rows that come back, which have to be held against it."""
    return (
        differences(corrections, check_original())
        if isinstance(corrections, Resubmission)
        else read_lines(corrections)
    )
