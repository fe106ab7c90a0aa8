"""Write small tables in each format, and read them in batches of any size."""

import csv
import gzip
import io
import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pytest
import xlsxwriter

from dataval.engine.scanning import examiner
from dataval.readers import batches
from dataval.readers.text import file as text

FIXTURES = Path(__file__).parent / "cases" / "files"
Rows = Iterable[Sequence[Any]]


def as_csv(rows: Rows, **dialect: Any) -> str:
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def as_xlsx(rows: Rows, name: str | None = None) -> bytes:
    file = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "strings_to_formulas": False, "in_memory": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet(name)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def written_by(method: Callable[[pl.DataFrame, io.BytesIO], object]) -> Callable[[pl.DataFrame], bytes]:
    def write(frame: pl.DataFrame) -> bytes:
        file = io.BytesIO()
        method(frame, file)
        return file.getvalue()

    return write


BINARY_WRITERS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    "gzip": lambda frame: gzip.compress(frame.write_csv().encode(), mtime=0),
    "xlsx": lambda frame: as_xlsx([frame.columns, *frame.rows()]),
    "Parquet": written_by(pl.DataFrame.write_parquet),
    "Arrow file": written_by(pl.DataFrame.write_ipc),
    "Arrow stream": written_by(pl.DataFrame.write_ipc_stream),
}
WRITERS = BINARY_WRITERS | {
    "CSV": written_by(pl.DataFrame.write_csv),
    "JSON": written_by(pl.DataFrame.write_json),
    "JSON Lines": written_by(pl.DataFrame.write_ndjson),
}


def shrink_batches(patch: pytest.MonkeyPatch, chance: random.Random, rows: int) -> None:
    """Make batches of up to about this many rows."""
    patch.setattr(text, "CHUNK_BYTES", chance.randint(rows, 20 * rows))
    patch.setattr(batches, "BATCH_CELLS", chance.randint(rows, 4 * rows))
    patch.setattr(examiner, "MOST_WAITING_CELLS", chance.choice([0, rows, 10 * rows]))
