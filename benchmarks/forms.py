"""The ways in which a workload is saved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl
import xlsxwriter

from benchmarks.job import Counts
from benchmarks.workloads import Chunk

Writer = Callable[[Iterator[Chunk], Path], None]


@dataclass(frozen=True)
class Form:
    suffix: str
    kind: Literal["csv", "parquet", "frame", "xlsx"]
    write: Writer
    extra_faults: Counts = field(default_factory=dict)
    quoted: bool = False

    @property
    def holds_junk(self) -> bool:
        return self.kind in ("csv", "xlsx")


def _as_text(chunk: Chunk, european: bool) -> pl.DataFrame:
    frame = pl.DataFrame(chunk.values)
    if european:
        frame = frame.with_columns(
            pl.col(pl.Float64).cast(pl.String).str.replace(".", ",", literal=True),
            pl.col(pl.Date).dt.to_string("%d/%m/%Y"),
        )
    return frame.with_columns(
        frame[header].cast(pl.String).scatter(positions, pl.Series(junk))
        for header, (positions, junk) in chunk.junk.items()
    )


def _csv(
    *,
    european: bool = False,
    encoding: str = "utf-8",
    quoted: bool = False,
    spoil: Callable[[str], str] | None = None,
) -> Writer:
    """`spoil` edits the second chunk, well past the start from which readers guess a file's form."""

    def write(chunks: Iterator[Chunk], path: Path) -> None:
        with path.open("wb") as file:
            for number, chunk in enumerate(chunks):
                text = _as_text(chunk, european).write_csv(
                    include_header=number == 0,
                    separator=";" if european else ",",
                    quote_style="always" if quoted else "necessary",
                )
                file.write((spoil(text) if spoil and number == 1 else text).encode(encoding))

    return write


def _parquet(chunks: Iterator[Chunk], path: Path) -> None:
    pl.concat(pl.DataFrame(chunk.values) for chunk in chunks).write_parquet(path)


def _workbook(chunks: Iterator[Chunk], path: Path) -> None:
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet, start = book.add_worksheet(), 1
        for chunk in chunks:
            for position, (header, values) in enumerate(chunk.values.items()):
                sheet.write(0, position, header)
                sheet.write_column(start, position, values.to_list())
                for row, junk in zip(*chunk.junk.get(header, ([], [])), strict=True):
                    sheet.write(start + int(row), position, junk)
            start += len(values)


CSV = Form("csv", "csv", _csv())
QUOTED = Form("quoted.csv", "csv", _csv(quoted=True), quoted=True)
EUROPEAN = Form("european.csv", "csv", _csv(european=True))
WINDOWS_1252 = Form("cp1252.csv", "csv", _csv(encoding="cp1252"))
RAGGED = Form("ragged.csv", "csv", _csv(spoil=lambda text: f"0,sail\n{text}"), {("(table)", "row_shape"): 1})
STRAY_QUOTE = Form("stray-quote.csv", "csv", _csv(spoil=lambda text: text.replace(",Reg,", ',Reg 12",', 1)))
PARQUET = Form("parquet", "parquet", _parquet)
FRAME = Form("parquet", "frame", _parquet)
WORKBOOK = Form("xlsx", "xlsx", _workbook)
