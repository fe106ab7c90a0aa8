"""Everything that can be written of a run, for the app, the command line and Python alike."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_, or_
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

import polars as pl

from dataval.cells import MIXED, series_as_text
from dataval.engine.findings import TABLE
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import WriteError
from dataval.readers.resubmitted.guard import guarded
from dataval.report import ci, rows
from dataval.report.round_trip import FRAME
from dataval.report.summary import FINDING_COLUMNS, Outcome, Unreadable, as_dict, findings_frame, with_table
from dataval.report.tables import TABLE_FORMATS, Written, holds_text, write_sheets, write_table
from dataval.schema.checks import RESERVED_NAMES
from dataval.support import scratch
from dataval.support.files import refuse_overwriting, written_whole
from dataval.support.progress import advance
from dataval.support.threads import done_now, fan_out

Output = Literal["report", "failures", "data", "valid", "rejected", "annotated"]

FORMATS: dict[Output, tuple[str, ...]] = {
    "report": ("csv", "html", "json", "md", "parquet", "xlsx", "xml"),
    "failures": TABLE_FORMATS,
    "data": TABLE_FORMATS,
    "valid": TABLE_FORMATS,
    "rejected": TABLE_FORMATS,
    "annotated": ("xlsx",),
}
COMBINABLE: tuple[Output, ...] = ("report", "failures")
"""The outputs that can hold several sources, each line naming its own."""
_DOCUMENTS = ("html", "json", "md", "xml")
T = TypeVar("T")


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
        return (series_as_text(cells).str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def format_of(output: Output, path: Path) -> str:
    if re.match(r"[A-Za-z][\w+:]+:[/\\]", str(path)):  # It may hold a password, so it is not shown.
        raise WriteError(
            "Cannot write a file to a URL. Only valid rows go to a database: "
            "use --valid URL --to TABLE, or write_valid(Database(url, table=...))."
        )
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS[output]:
        raise WriteError(f"Cannot write {path}: end its name in .{' or .'.join(FORMATS[output])}.")
    return kind


def with_one_reading(
    outcome: Outcome, jobs: Sequence[tuple[Output, Callable[[rows.Batches | None], T]]]
) -> list[Future[T]]:
    """Do each output's job, giving all the same batches, so that the source is read once."""
    if not isinstance(outcome, Result) or len(jobs) < 2 or outcome.tallies is None:
        return [done_now(partial(job, None)) for _, job in jobs]
    positions = {position for output, _ in jobs for position in _positions_for(outcome, output)}
    return fan_out(_with_progress(outcome.batches(positions)), [job for _, job in jobs])


def _with_progress(batches: rows.Batches) -> rows.Batches:
    for batch in batches:
        yield batch
        advance(batch.start + batch.height)


def save(
    outcome: Outcome, output: Output, path: Path, raw_csv: bool = False, batches: rows.Batches | None = None
) -> Written:
    kind = format_of(output, path)
    refuse_overwriting(path, paths_read(outcome))
    with written_whole(path) as file:
        return write([outcome], output, file, kind, raw_csv and output not in COMBINABLE, batches=batches)


def paths_read(outcome: Outcome) -> list[Path]:
    if isinstance(outcome, SetResult):
        return [path for own in outcome.tables.values() for path in paths_read(own)]
    return list(outcome.source.origin.paths) if isinstance(outcome, Result) else []


def holds_a_set(output: Output, kind: str) -> bool:
    """Whether one such file has room for several tables."""
    return output in COMBINABLE or (kind == "xlsx" and output != "annotated")


def save_table(table: pl.DataFrame, path: Path) -> Written:
    kind = format_of("failures", path)
    with written_whole(path) as file:
        return write_table([table], file, kind)


def write(
    outcomes: Sequence[Outcome],
    output: Output,
    file: BinaryIO,
    kind: str,
    raw_csv: bool = False,
    dropping: EmptyRows | None = None,
    batches: rows.Batches | None = None,
) -> Written:
    """Several outcomes can go only into a `COMBINABLE` output. Without `batches`, it reads its own."""
    if len(outcomes) > 1 or kind in _DOCUMENTS:
        combined = Combined(output, kind)
        for outcome in outcomes:
            combined.add(outcome)
        return combined.write(file)
    [outcome] = outcomes

    def kept(own: Outcome, batches: rows.Batches | None = None) -> Iterator[pl.DataFrame]:
        for frame in frames_of(own, output, kind, batches):
            yield frame.filter(~dropping.mask(frame)) if dropping else frame

    sheets = outcome.tables if isinstance(outcome, SetResult) and output not in COMBINABLE else {}
    if sheets and not holds_a_set(output, kind):
        raise WriteError(f"One {kind} file cannot hold the {output} rows of a set. Write each table's own.")
    if not dropping:
        parts: list[Outcome] = [*sheets.values()] or [outcome]
        _refuse_too_many_rows(max(_row_count(own, output) for own in parts), kind)
    if sheets:
        return write_sheets({table: kept(own) for table, own in sheets.items()}, file)
    if output == "annotated" and isinstance(outcome, Result):
        from dataval.report.annotated import write_annotated  # XlsxWriter is slow to import.

        return write_annotated(outcome, batches or outcome.batches(), file)
    return write_table(kept(outcome, batches), file, kind, raw_csv)


class Combined:
    """One output for any number of results. It takes what it needs of each, and keeps no source open."""

    def __init__(self, output: Output, kind: str) -> None:
        self._output, self._kind = output, kind
        self._rows = 0
        self._sections: list[Any] = []
        self._folder: scratch.Folder | None = None
        self._frames: list[Path] = []
        self._widest = pl.DataFrame()
        """Without rows. Only a set's lines have a `table`."""

    def add(self, outcome: Outcome, batches: rows.Batches | None = None) -> None:
        self._rows += _row_count(outcome, self._output)
        _refuse_too_many_rows(self._rows, self._kind)
        if self._kind == "html":
            from dataval.report.page import Section  # Plotly is slow to import.

            self._sections.append(Section.of(outcome))
        elif self._kind == "json":
            self._sections.append(as_dict(outcome))
        elif self._kind in _DOCUMENTS:
            self._sections.append(ci.Summary.of(outcome))
        else:
            for frame in frames_of(outcome, self._output, self._kind, batches):
                if self._output == "report" and not isinstance(outcome, Unreadable) and frame.is_empty():
                    frame = pl.concat([frame, _passed_line(outcome)], how="diagonal")
                source = pl.coalesce(pl.col("^file$"), pl.lit(outcome.name))
                if frame.height or not self._frames:
                    self._keep(
                        frame.with_columns(source=source).select("source", pl.exclude("source", "file"))
                    )

    def write(self, file: BinaryIO) -> Written:
        if self._kind not in _DOCUMENTS:
            frames = (pl.read_ipc(path.read_bytes()) for path in self._frames)
            return write_table((_widened(frame, self._widest) for frame in frames), file, self._kind)
        if self._kind == "html":
            from dataval.report.page import html_page

            text = html_page(self._sections)
        elif self._kind != "json":
            text = (ci.junit if self._kind == "xml" else ci.markdown)(self._sections)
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
        self._widest = max(self._widest, frame.clear(), key=lambda own: own.width)


def _widened(frame: pl.DataFrame, like: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([like, frame], how="diagonal")


def _passed_line(result: Result | SetResult) -> pl.DataFrame:
    """Without a line of its own, a source with no findings would look as if it had not been checked."""
    return pl.DataFrame(
        [{"variable": TABLE, "check": "Passed", "description": result.verdict}], FINDING_COLUMNS
    )


def _refuse_too_many_rows(count: int, kind: str) -> None:
    if kind == "xlsx":
        from dataval.report.sheets import refuse_too_many_rows  # XlsxWriter is slow to import.

        refuse_too_many_rows(count)


def preview(result: Result, output: Output, dropping: EmptyRows | None) -> tuple[Written, int]:
    """What a data output would hold as CSV, and how many empty rows it would leave out."""
    written, dropped = Written(), 0
    for index, frame in enumerate(frames_of(result, output, "csv")):
        kept = frame.filter(~dropping.mask(frame)) if dropping else frame
        dropped += frame.height - kept.height
        written.rows += kept.height
        header = [] if index else [pl.Series(frame.columns, dtype=pl.String)]
        texts = (series_as_text(cells) for cells in kept if holds_text(cells.dtype))
        written.guarded_cells += sum(guarded(cells)[1] for cells in (*header, *texts))
    return written, dropped


def _row_count(outcome: Outcome, output: Output) -> int:
    if isinstance(outcome, Unreadable):
        return 1
    if isinstance(outcome, SetResult):
        return sum(_row_count(own, output) for own in outcome.tables.values())
    counts = {
        "report": len(outcome.findings),
        "failures": sum(finding.failed_rows or 0 for finding in outcome.findings),
        "valid": outcome.rows - outcome.rejected_rows,
        "rejected": outcome.rejected_rows,
    }
    return counts.get(output, outcome.rows)


def frames_of(
    outcome: Outcome, output: Output, kind: str = FRAME, batches: rows.Batches | None = None
) -> Iterable[pl.DataFrame]:
    if output == "report":
        return [findings_frame(outcome)]
    if isinstance(outcome, Unreadable):
        line = findings_frame(outcome).select("variable", "check", "severity", reason="description")
        return [pl.concat([pl.DataFrame(schema=rows.FAILURE_COLUMNS), line], how="diagonal").drop("file")]
    if isinstance(outcome, SetResult):
        assert output == "failures", "Tables have their own columns, so their rows cannot share frames."
        return _failures_of_set(outcome)
    batches = batches or outcome.batches(_positions_for(outcome, output))
    if output == "rejected":
        return rows.rejected(outcome, batches, kind)
    return (rows.failures if output == "failures" else rows.valid if output == "valid" else rows.data)(
        outcome, batches
    )


def _failures_of_set(result: SetResult) -> Iterator[pl.DataFrame]:
    names_files = any(own.source.origin.names_files for own in result.tables.values())
    columns = pl.DataFrame(schema=rows.FAILURE_COLUMNS).drop([] if names_files else ["file"])
    for table, own in result.tables.items():
        yield from (with_table(_widened(frame, columns), table) for frame in frames_of(own, "failures"))


def _positions_for(result: Result, output: Output) -> Iterable[int]:
    if output in COMBINABLE:
        return rows.failure_positions(result.findings) if output == "failures" else ()
    return rows.harmonized_positions(result) if output in ("data", "valid") else result.positions
