"""pandera on Polars: lazy validation, which gathers every failure case."""

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaErrors

from benchmarks.job import EXAMPLES, Failure, Job, Rules, Work
from benchmarks.tools import precast

RULES = {
    "not_nullable": "nullable",
    "field_uniqueness": "unique",
    "in_range": "range",
    "isin": "allowed_value",
    "notin": "not_allowed_value",
    "str_contains": "regex",
}


def validate(job: Job) -> Work:
    schema = pa.DataFrameSchema({column.name: _column(column.rules) for column in job.columns})
    read = precast.typed_reader(job)

    def work() -> list[Failure]:
        frame, failures = read()
        try:
            # Given a lazy frame, it would check names and types only.
            schema.validate(frame.collect(), lazy=True)
        except SchemaErrors as errors:
            summary = errors.failure_cases.group_by("column", "check").agg(
                pl.len(), pl.col("failure_case").head(EXAMPLES)
            )
            failures += [
                Failure(name, RULES[check.partition("(")[0]], rows, examples)
                for name, check, rows, examples in summary.iter_rows()
            ]
        return precast.combined(failures)

    return work


def _column(rules: Rules) -> pa.Column:
    checks = []
    if "range" in rules:
        checks.append(pa.Check.in_range(*rules["range"]))
    if "allowed_value" in rules:
        checks.append(pa.Check.isin(rules["allowed_value"]))
    if "not_allowed_value" in rules:
        checks.append(pa.Check.notin(rules["not_allowed_value"]))
    if "regex" in rules:
        checks.append(pa.Check.str_contains(rules["regex"]))
    return pa.Column(
        precast.DTYPES[rules["type"]],
        checks,
        nullable=rules.get("nullable", True),
        unique=rules.get("unique", False),
    )
