"""dataval, through its public functions."""

import polars as pl

import dataval
from benchmarks.job import Failure, Job, Work

RULES = {
    "Cast": "cast",
    "Missing Values": "nullable",
    "Range": "range",
    "Allowed Values": "allowed_value",
    "Forbidden Values": "not_allowed_value",
    "Regex": "regex",
    "Unique": "unique",
    "Row Shape": "row_shape",
}


def validate(job: Job) -> Work:
    schema = dataval.load_schema(job.schema_path)
    source = pl.read_parquet(job.path) if job.kind == "frame" else job.path
    return lambda: failures_of(dataval.validate(source, schema))


def validate_after_plain_read(job: Job) -> Work:
    """The same checks on text that Polars read with no care for irregular files."""
    schema = dataval.load_schema(job.schema_path)
    return lambda: failures_of(dataval.validate(pl.read_csv(job.path, infer_schema=False), schema))


def failures_of(report: dataval.Report) -> list[Failure]:
    findings = report.findings.select("variable", "check", "failed_rows", "examples")
    # A finding about a whole column has no count. None is planted, so it must not go unnoticed.
    return [
        Failure(variable, RULES.get(check, check), rows or 1, [examples] if examples else [])
        for variable, check, rows, examples in findings.iter_rows()
    ]
