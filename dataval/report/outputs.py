"""Everything that can be written of a run, for the app, the command line and Python alike."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import Any, BinaryIO, Literal

import polars as pl

from dataval import scratch
from dataval.cells import MIXED, spelled_series
from dataval.engine.findings import TABLE
from dataval.errors import WriteError
from dataval.files import refuse_overwriting, written_whole
from dataval.guard import guarded
from dataval.report.rows import FAILURE_COLUMNS
from dataval.report.summary import FINDING_COLUMNS, Result, Summary, Unreadable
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
_DOCUMENTS = ("html", "json")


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


def save(result: Result, output: Output, path: Path, raw_csv: bool = False) -> Written:
    kind = format_of(output, path)
    if isinstance(result, Summary):
        refuse_overwriting(path, result.run.source.paths)
    with written_whole(path) as file:
        return write([result], output, file, kind, raw_csv)


def write(
    results: Sequence[Result],
    output: Output,
    file: BinaryIO,
    kind: str,
    raw_csv: bool = False,
    dropping: EmptyRows | None = None,
) -> Written:
    """Several results can go only into a `COMBINABLE` output."""
    if len(results) > 1 or kind in _DOCUMENTS:
        combined = Combined(output, kind)
        for result in results:
            combined.add(result)
        return combined.write(file)
    [result] = results
    if not dropping:
        _refuse_too_many_rows(_row_count(result, output), kind)
    if output == "annotated" and isinstance(result, Summary):
        from dataval.report.annotated import write_annotated  # XlsxWriter is slow to import.

        return write_annotated(result, file)
    frames = _frames_of(result, output, kind)
    kept = (frame.filter(~dropping.mask(frame)) for frame in frames) if dropping else frames
    return write_table(kept, file, kind, raw_csv)


class Combined:
    """One output for any number of results. It takes what it needs of each, and keeps no source open."""

    def __init__(self, output: Output, kind: str) -> None:
        self._output, self._kind = output, kind
        self._rows = 0
        self._sections: list[Any] = []
        self._folder: scratch.Folder | None = None
        self._frames: list[Path] = []

    def add(self, result: Result) -> None:
        self._rows += _row_count(result, self._output)
        _refuse_too_many_rows(self._rows, self._kind)
        if self._kind == "html":
            from dataval.report.page import Section  # Plotly is slow to import.

            self._sections.append(Section.of(result))
        elif self._kind == "json":
            self._sections.append(result.to_dict())
        else:
            for frame in _frames_of(result, self._output, self._kind):
                if self._output == "report" and isinstance(result, Summary) and frame.is_empty():
                    frame = _passed_line(result)
                source = pl.col("file") if "file" in frame.columns else pl.lit(result.source)
                if frame.height or not self._frames:
                    self._keep(
                        frame.with_columns(source=source).select("source", pl.exclude("source", "file"))
                    )

    def write(self, file: BinaryIO) -> Written:
        if self._kind not in _DOCUMENTS:
            return write_table((pl.read_ipc(path.read_bytes()) for path in self._frames), file, self._kind)
        if self._kind == "html":
            from dataval.report.page import html_page

            text = html_page(self._sections)
        else:
            content = self._sections if len(self._sections) > 1 else self._sections[0]
            text = json.dumps(content, indent=2, ensure_ascii=False)
        file.write(text.encode())
        return Written(self._rows)

    def _keep(self, frame: pl.DataFrame) -> None:
        """On disk, since there can be a line for every cell of every source."""
        try:
            self._folder = self._folder or scratch.new_folder()
            path = Path(self._folder.name, f"{len(self._frames)}.arrow")
            with path.open("wb") as file:
                frame.write_ipc(file, compression="lz4")
        except (OSError, pl.exceptions.PolarsError) as error:
            raise scratch.no_room(error) from error
        self._frames.append(path)


def _passed_line(result: Summary) -> pl.DataFrame:
    """Without a line of its own, a source with no findings would look as if it had not been checked."""
    return pl.DataFrame(
        [{"variable": TABLE, "check": "Passed", "description": result.verdict}], FINDING_COLUMNS
    )


def _refuse_too_many_rows(rows: int, kind: str) -> None:
    if kind == "xlsx":
        from dataval.report.sheets import refuse_too_many_rows  # XlsxWriter is slow to import.

        refuse_too_many_rows(rows)


def preview(result: Summary, output: Output, dropping: EmptyRows | None) -> tuple[Written, int]:
    """What a data output would hold as CSV, and how many empty rows it would leave out."""
    written, dropped = Written(), 0
    for index, frame in enumerate(_frames_of(result, output, "csv")):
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


def _frames_of(result: Result, output: Output, kind: str) -> Iterable[pl.DataFrame]:
    if output == "report":
        return [result.findings]
    if isinstance(result, Unreadable):
        line = result.findings.select("variable", "check", "severity", reason="description")
        return [pl.concat([pl.DataFrame(schema=FAILURE_COLUMNS), line], how="diagonal").drop("file")]
    rows = result.reread
    if output == "failures":
        return rows.failures(result.run.findings)
    return rows.rejected(kind) if output == "rejected" else rows.valid() if output == "valid" else rows.data()
