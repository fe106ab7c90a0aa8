"""Run a row's cases in turn, each time in a fresh process."""

import json
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

import polars as pl
import psutil

from benchmarks.cases import Case, Command, Row

SAMPLE_SECONDS = 0.005


class FailedRunError(Exception):
    """A tool crashed, or its counts were not the planted ones."""


class Usage(NamedTuple):
    seconds: float
    peak_bytes: float


class _Run(NamedTuple):
    usage: Usage
    late_imports: list[str]
    """The modules that it imported on the clock."""
    valid_rows: int | None = None


def measure(row: Row, repeats: int) -> dict[str, Usage]:
    """The median of each case, by name."""
    print(f"Timing {row.label}", file=sys.stderr)
    # The warm-up fills the file cache, compiles bytecode and shows which modules a tool imports
    # only once it is at work. The timed runs import those before the clock starts.
    warmed = [(case, _run(case, [])) for case in row.cases]
    if len({first.valid_rows for _, first in warmed}) > 1:
        raise FailedRunError(f"The valid rows of {row.label} differ: {[run.valid_rows for _, run in warmed]}")
    rounds = [[_run(case, first.late_imports).usage for case, first in warmed] for _ in range(repeats)]
    return {
        case.name: Usage(median(run.seconds for run in runs), median(run.peak_bytes for run in runs))
        for case, runs in zip(row.cases, zip(*rounds, strict=True), strict=True)
    }


def _run(case: Case | Command, late_imports: list[str]) -> _Run:
    job = case.input.job()
    title = f"{case.name} on {job.path.name}"
    if isinstance(case, Command):
        with TemporaryDirectory() as out:
            arguments = [
                part.format(data=job.path, schema=job.schema_path, out=out) for part in case.arguments
            ]
            usage, _ = _spawn(title, arguments, pickle.dumps(job), case.exit_status)
            valid = Path(out, "valid.parquet")
            return _Run(
                usage,
                [],
                pl.scan_parquet(valid).select(pl.len()).collect().item() if valid.exists() else None,
            )
    worker = [sys.executable, "-m", "benchmarks.worker"]
    usage, output = _spawn(title, worker, pickle.dumps((case.tool, job, late_imports)), 0)
    seconds, imported = json.loads(output.splitlines()[-1])
    return _Run(usage._replace(seconds=seconds), imported)


def _spawn(title: str, arguments: list[str], stdin: bytes, exit_status: int) -> tuple[Usage, bytes]:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    pipe, finished = subprocess.PIPE, Event()
    start = time.perf_counter()
    with (
        subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=Path(__file__).parents[1]
        ) as process,
        ThreadPoolExecutor(1) as sampler,
    ):
        peak = sampler.submit(_peak_bytes, psutil.Process(process.pid), finished)
        try:
            output, errors = process.communicate(stdin)
        finally:
            finished.set()
        seconds = time.perf_counter() - start
    # A Python crash also exits with 1, the status of a table that fails validation.
    if process.returncode != exit_status or b"Traceback" in errors:
        raise FailedRunError(f"{title} failed ({process.returncode}):\n{errors.decode(errors='replace')}")
    return Usage(seconds, peak.result()), output


def _peak_bytes(process: psutil.Process, finished: Event) -> int:
    peak = 0
    while not finished.wait(SAMPLE_SECONDS):
        with suppress(psutil.Error):
            # On Windows a virtual environment's Python is a launcher, and a child does the work.
            family = [process, *process.children(recursive=True)] if psutil.WINDOWS else [process]
            peak = max(peak, sum(member.memory_info().rss for member in family))
    return peak
