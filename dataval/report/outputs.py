"""Everything that can be written of a run, for the app, the command line and Python alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from dataval.cells import MIXED, spelled_series
from dataval.errors import WriteError
from dataval.files import refuse_overwriting, written_whole
from dataval.guard import guarded
from dataval.report.rows import FAILURE_COLUMNS
from dataval.report.summary import Result, Summary, Unreadable
from dataval.report.tables import TABLE_FORMATS, Written, holds_text, write_table
from dataval.schema.checks import RESERVED_NAMES

Output = Literal["report", "failures", "data", "valid", "rejected", "annotated"]

FORMATS: dict[Output, tuple[str, ...]] = {
    "report": ("csv", "html", "json", "parquet", "xlsx"),
    "failures": TABLE_FORMATS,
    "data": TABLE_FORMATS,
    "valid": TABLE_FORMATS,
    "rejected": TABLE_FORMATS,
    "annotated": ("xlsx",),
}
COMBINABLE: tuple[Output, ...] = ("report", "failures")
"""The outputs that can hold several sources, each line naming its own."""


@dataclass(frozen=True)
class EmptyRows:
    """Rows in which any, or all, of some columns are empty."""

    how: Literal["any", "all"]
    columns: tuple[str, ...] = ()
    """None chosen means every column of the data."""

    def mask(self, frame: pl.DataFrame) -> pl.Series:
        names = self.columns or [name for name in frame.columns if name not in RESERVED_NAMES]
        if not names:
            return pl.repeat(True, frame.height, eager=True)
        return reduce(or_ if self.how == "any" else and_, (_is_empty(frame[name]) for name in names))


def _is_empty(cells: pl.Series) -> pl.Series:
    if cells.dtype in (pl.String, MIXED):
        return (spelled_series(cells).str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def format_of(output: Output, path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS[output]:
        raise WriteError(f"Cannot write {path}: end its name in .{' or .'.join(FORMATS[output])}.")
    return kind


def save(results: Sequence[Result], output: Output, path: Path, raw_csv: bool = False) -> Written:
    kind = format_of(output, path)
    summaries = [result for result in results if isinstance(result, Summary)]
    refuse_overwriting(path, (given for summary in summaries for given in summary.run.source.paths))
    with written_whole(path) as file:
        return write(results, output, file, kind, raw_csv)


def write(
    results: Sequence[Result],
    output: Output,
    file: BinaryIO,
    kind: str,
    raw_csv: bool = False,
    dropping: EmptyRows | None = None,
) -> Written:
    # These writers' libraries are slow to import, so they wait until they are needed.
    if kind == "xlsx" and not dropping:
        from dataval.report.sheets import refuse_too_many_rows

        refuse_too_many_rows(sum(_row_count(result, output) for result in results))
    if output == "annotated" and isinstance(results[0], Summary):
        from dataval.report.annotated import write_annotated

        return write_annotated(results[0], file)
    if kind == "html":
        from dataval.report.page import html_page

        text = html_page(results)
    elif kind == "json":
        content = [result.to_dict() for result in results]
        text = json.dumps(content if len(results) > 1 else content[0], indent=2, ensure_ascii=False)
    else:
        frames = _frames(results, output, kind)
        return write_table(
            (f.filter(~dropping.mask(f)) for f in frames) if dropping else frames, file, kind, raw_csv
        )
    file.write(text.encode())
    return Written(sum(result.findings.height for result in results))


def preview(result: Summary, output: Output, dropping: EmptyRows | None) -> tuple[Written, int]:
    """What a data output would hold as CSV, and how many empty rows it would leave out."""
    written, dropped = Written(), 0
    for index, frame in enumerate(_own_frames(result, output, "csv")):
        kept = frame.filter(~dropping.mask(frame)) if dropping else frame
        dropped += frame.height - kept.height
        written.rows += kept.height
        header = [] if index else [pl.Series(frame.columns, dtype=pl.String)]
        texts = (spelled_series(cells) for cells in kept if holds_text(cells.dtype))
        written.guarded_cells += sum(guarded(cells)[1] for cells in (*header, *texts))
    return written, dropped


def _row_count(result: Result, output: Output) -> int:
    if output == "report" or isinstance(result, Unreadable):
        return result.findings.height
    if output == "failures":
        return sum(finding.failed_rows or 0 for finding in result.run.findings)
    counts = {"valid": result.rows - result.rejected_rows, "rejected": result.rejected_rows}
    return counts.get(output, result.rows)


def _frames(results: Sequence[Result], output: Output, kind: str) -> Iterator[pl.DataFrame]:
    for result in results:
        for frame in _own_frames(result, output, kind):
            if len(results) > 1:
                source = pl.col("file") if "file" in frame.columns else pl.lit(result.source)
                frame = frame.select(source.alias("source"), pl.exclude("file"))
            yield frame


def _own_frames(result: Result, output: Output, kind: str) -> Iterable[pl.DataFrame]:
    if output == "report":
        return [result.findings]
    if isinstance(result, Unreadable):
        line = result.findings.select("variable", "check", "severity", reason="description")
        return [pl.concat([pl.DataFrame(schema=FAILURE_COLUMNS), line], how="diagonal").drop("file")]
    rows = result.reread
    if output == "failures":
        return rows.failures(result.run.findings)
    return rows.rejected(kind) if output == "rejected" else rows.valid() if output == "valid" else rows.data()
