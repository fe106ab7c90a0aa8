"""Stream a table to a file as CSV, Parquet or xlsx."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from dataval.cells import (
    MIXED,
    end_to_end,
    flattened,
    is_castable,
    is_text,
    on_calendar,
    series_as_text,
    split,
)
from dataval.errors import WriteError
from dataval.readers.resubmitted.guard import guarded
from dataval.support.phrases import first_line
from dataval.support.progress import advance
from dataval.support.threads import read_ahead

TABLE_FORMATS = ("csv", "parquet", "xlsx")


@dataclass
class Written:
    rows: int = 0
    guarded_cells: int = 0
    """CSV cells that got a leading apostrophe, because a spreadsheet would run them as formulas."""

    def __add__(self, other: "Written") -> "Written":
        return Written(self.rows + other.rows, self.guarded_cells + other.guarded_cells)


def write_table(frames: Iterable[pl.DataFrame], file: BinaryIO, kind: str, raw_csv: bool = False) -> Written:
    """There has to be at least one frame."""
    if kind == "xlsx":
        return write_sheets({"Data": frames}, file)
    written = Written()
    with _explained(kind):
        if kind == "csv":
            _write_csv(_counted(frames, written), file, None if raw_csv else written)
        else:
            _write_parquet(map(flattened, _counted(frames, written)), file)
    return written


def write_sheets(tables: Mapping[str, Iterable[pl.DataFrame]], file: BinaryIO) -> Written:
    from dataval.report.sheets import new_book, sheet_names, sheet_rows  # XlsxWriter is slow to import.

    written = Written()
    with _explained("xlsx"), new_book(file) as book:
        for name, frames in zip(sheet_names(tables), tables.values(), strict=True):
            sheet = book.sheet(name)
            for frame in _counted(frames, written):
                if not sheet.rows:
                    sheet.add_header_of(frame)
                for row in sheet_rows(frame):
                    sheet.add_row(row)
    return written


def _counted(frames: Iterable[pl.DataFrame], written: Written) -> Iterator[pl.DataFrame]:
    for frame in frames:
        # Without a column, there is nothing to write of a row.
        rows = frame if frame.width else pl.DataFrame()
        written.rows += rows.height
        yield rows


@contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise WriteError(f"Cannot write the table as {kind}: {first_line(error)}") from error


def holds_text(dtype: pl.DataType) -> bool:
    """Whether a CSV file gets text for such a column, which may need the guard."""
    return is_text(dtype) or dtype == MIXED or not is_castable(dtype)


def _write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO, guarding: Written | None) -> None:
    def spelled(frame: pl.DataFrame) -> pl.DataFrame:
        cells = {c.name: series_as_text(c) if _needs_spelling(c) else c for c in frame.get_columns()}
        if guarding and (words := [name for name, dtype in frame.schema.items() if holds_text(dtype)]):
            texts, count = guarded(end_to_end([cells[name] for name in words]))
            guarding.guarded_cells += count
            cells |= zip(words, split(texts, len(words)), strict=True)
        return pl.DataFrame(cells)

    rows = 0
    for index, frame in enumerate(read_ahead(map(spelled, frames))):
        advance(rows := rows + frame.height)
        if not index:
            header = spelled(pl.DataFrame([[name] for name in frame.columns]))
            # Without the byte order mark, Excel garbles accents.
            header.write_csv(file, include_header=False, include_bom=guarding is not None)
        # Most readers would skip a line with nothing on it.
        frame.write_csv(file, include_header=False, null_value='""' if frame.width == 1 else "")


def _needs_spelling(column: pl.Series) -> bool:
    """Whether Polars would write the column otherwise than it is read back, or not at all."""
    if column.dtype == pl.Date:
        return not pl.select(on_calendar(pl.lit(column), column.dtype).all()).item()
    return holds_text(column.dtype) or isinstance(column.dtype, pl.Datetime | pl.Time | pl.Duration)


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    first = next(frames)
    failures: list[BaseException] = []
    listening = copy_context()  # Polars calls back from a thread of its own.

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            rows = 0
            for frame in chain([first], frames):
                listening.run(advance, rows := rows + frame.height)
                yield frame
        except BaseException as error:  # noqa: BLE001 - Polars would wrap it beyond recognition.
            failures.append(error)

    # Against the default level, this takes a third less time for a file that is about a fifth larger.
    register_io_source(source, schema=first.schema).sink_parquet(file, compression_level=1)
    if failures:
        raise failures[0]
