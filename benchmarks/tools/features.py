"""What follows a check, each beside the least that Polars needs for such a job."""

import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import polars as pl
import sqlalchemy as sa

import dataval
from benchmarks.job import Job, Work
from dataval.api.report import outcome_of
from dataval.trends.store import History
from dataval.workspace import Workspace

_SCRATCH = tempfile.TemporaryDirectory(prefix="dataval-benchmark-")
OUT = Path(_SCRATCH.name)
DATABASE_ROWS = 1_000_000
_COMPUTED = """
  state: {type: string, compute: "SPLIT_PART(code_03, '-', 1)"}
  vendor: {type: string, compute: "'acme'"}
"""


def timed(action: Callable[[], object]) -> Work:
    def work() -> None:
        action()

    return work


def _after_check(action: Callable[[dataval.Report], object]) -> Callable[[Job], Work]:
    def prepare(job: Job) -> Work:
        report = dataval.validate(job.path, job.schema_path)
        return timed(lambda: action(report))

    return prepare


def _with_rule(rule: Callable[[Job], str]) -> Callable[[Job], Work]:
    def prepare(job: Job) -> Work:
        schema = dataval.parse_schema(f"{job.schema_path.read_text(encoding='utf-8')}rules: [{rule(job)}]\n")
        tables = {"known": pl.DataFrame({"id": range(4000)})}
        return timed(lambda: dataval.validate(job.path, schema, tables=tables))

    return prepare


def _quantities(job: Job) -> list[str]:
    return [column.name for column in job.columns if column.name.startswith("quantity")]


failures = _after_check(lambda report: report.write_failures(OUT / "failures.csv"))
valid_csv = _after_check(lambda report: report.write_valid(OUT / "valid.csv"))
valid_parquet = _after_check(lambda report: report.write_valid(OUT / "valid.parquet"))
rejected = _after_check(lambda report: report.write_rejected(OUT / "rejected.csv"))
html = _after_check(lambda report: report.write_report(OUT / "report.html"))
annotated = _after_check(lambda report: report.write_annotated(OUT / "annotated.xlsx"))
suggestions = _after_check(dataval.Report.suggestions)
record = _after_check(lambda report: History(Workspace(OUT)).record(outcome_of(report), "benchmark"))
condition = _with_rule(lambda job: "{{check: {} + {} < 9000}}".format(*_quantities(job)))
reference = _with_rule(
    lambda job: f"{{references: {{columns: {_quantities(job)[0]}, table: known, key: id}}}}"
)


def _with_computed(arithmetic: str) -> Callable[[Job], Work]:
    def prepare(job: Job) -> Work:
        text = job.schema_path.read_text(encoding="utf-8")
        schema = dataval.parse_schema(f"{text}{_COMPUTED}  total: {arithmetic}\n")
        return timed(lambda: dataval.validate(job.path, schema))

    return prepare


computed_sum = _with_computed("{type: integer, compute: quantity_04 + quantity_11}")
computed_product = _with_computed("{type: float, compute: quantity_04 * amount_05}")


def stacked(job: Job) -> Work:
    schema, folder = dataval.load_schema(job.schema_path), _small_files(job)
    return timed(lambda: dataval.validate(folder, schema))


def read_each(job: Job) -> Work:
    paths = sorted(_small_files(job).iterdir())
    return timed(lambda: sum(pl.read_csv(path, ignore_errors=True).height for path in paths))


def _small_files(job: Job) -> Path:
    if not (folder := job.path.with_suffix(".files")).exists():
        (partial := job.path.with_suffix(".partial")).mkdir(exist_ok=True)
        for number, rows in enumerate(
            pl.read_csv(job.path, infer_schema=False, n_rows=400_000).iter_slices(200)
        ):
            rows.write_csv(partial / f"{number:04}.csv")
        partial.rename(folder)
    return folder


def infer(job: Job) -> Work:
    return timed(lambda: dataval.infer_schema(job.path))


def read(job: Job) -> Work:
    return timed(lambda: pl.read_csv(job.path, infer_schema=False))


def copy(job: Job) -> Work:
    return timed(lambda: pl.scan_csv(job.path, infer_schema=False).sink_csv(OUT / "copy.csv"))


def copy_to_workbook(job: Job) -> Work:
    return timed(lambda: pl.read_csv(job.path, infer_schema=False).write_excel(OUT / "copy.xlsx"))


def database(job: Job) -> Work:
    schema, source = dataval.load_schema(job.schema_path), dataval.Database(_sqlite(job), table="rows")
    return timed(lambda: dataval.validate(source, schema))


def read_database(job: Job) -> Work:
    engine = sa.create_engine(_sqlite(job))
    return timed(lambda: pl.read_database("SELECT * FROM rows", engine))


def _sqlite(job: Job) -> str:
    path = job.path.with_suffix(".sqlite")
    if not path.exists():
        rows = pl.read_parquet(job.path, n_rows=DATABASE_ROWS).cast({pl.Date: pl.String})
        with closing(sqlite3.connect(partial := path.with_suffix(".partial"))) as connection, connection:
            connection.executescript(
                f"DROP TABLE IF EXISTS rows; CREATE TABLE rows ({', '.join(rows.columns)})"
            )
            connection.executemany(
                f"INSERT INTO rows VALUES ({', '.join('?' * rows.width)})", rows.iter_rows()
            )
        partial.rename(path)
    return f"sqlite:///{path}"
