"""Everything that can be written of a run, for the app, the command line and Python alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import polars as pl

from dataval.engine.findings import TABLE
from dataval.errors import WriteError
from dataval.files import refuse_overwriting, written_whole
from dataval.report.rows import FAILURE_COLUMNS
from dataval.report.summary import FINDING_COLUMNS, Summary
from dataval.report.tables import TABLE_FORMATS, Written, write_table

Output = Literal["report", "failures", "data", "valid", "rejected"]

FORMATS: dict[Output, tuple[str, ...]] = {
    "report": ("csv", "json", "parquet", "xlsx"),
    "failures": TABLE_FORMATS,
    "data": TABLE_FORMATS,
    "valid": TABLE_FORMATS,
    "rejected": TABLE_FORMATS,
}
COMBINABLE: tuple[Output, ...] = ("report", "failures")
"""The outputs that can hold several sources, each line naming its own."""


@dataclass(frozen=True)
class Unreadable:
    """A source that could not be checked. It stands in a combined report as a failure."""

    source: str
    error: str

    @property
    def findings(self) -> pl.DataFrame:
        line = {"variable": TABLE, "check": "Unreadable", "description": self.error, "severity": "error"}
        return pl.DataFrame([line], FINDING_COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        counts = {"source": self.source, "passed": False, "rows": None, "rejected_rows": None}
        return counts | {"findings": self.findings.to_dicts(), "error": self.error}


Result = Summary | Unreadable


def format_of(output: Output, path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS[output]:
        raise WriteError(f"Cannot write {path}: end its name in .{' or .'.join(FORMATS[output])}.")
    return kind


def save(results: Sequence[Result], output: Output, path: Path, raw_csv: bool = False) -> Written:
    kind = format_of(output, path)
    refuse_overwriting(
        path, (p for result in results if isinstance(result, Summary) for p in result.run.source.paths)
    )
    with written_whole(path) as file:
        return write(results, output, file, kind, raw_csv)


def write(
    results: Sequence[Result], output: Output, file: BinaryIO, kind: str, raw_csv: bool = False
) -> Written:
    if kind == "json":
        content = [result.to_dict() for result in results]
        file.write(
            json.dumps(content if len(results) > 1 else content[0], indent=2, ensure_ascii=False).encode()
        )
        return Written(sum(result.findings.height for result in results))
    return write_table(_frames(results, output), file, kind, raw_csv)


def _frames(results: Sequence[Result], output: Output) -> Iterator[pl.DataFrame]:
    for result in results:
        for frame in _own_frames(result, output):
            yield frame.select(pl.lit(result.source).alias("source"), pl.all()) if len(results) > 1 else frame


def _own_frames(result: Result, output: Output) -> Iterable[pl.DataFrame]:
    if output == "report":
        return [result.findings]
    if isinstance(result, Unreadable):
        return [pl.DataFrame(schema=FAILURE_COLUMNS)]
    rows = result.reread
    if output == "failures":
        return rows.failures(result.run.findings)
    return {"data": rows.data, "valid": rows.valid, "rejected": rows.rejected}[output]()
