"""dataframely: `Schema.filter`, and its account of the failures. As a program, it does the whole job."""

import pickle
import sys
from datetime import date
from pathlib import Path
from typing import Any

import dataframely as dy
import polars as pl

from benchmarks.job import EXAMPLES, Failure, Job, Rules, Work
from benchmarks.tools import precast

COLUMNS: dict[str, type[dy.Column]] = {
    "string": dy.String,
    "integer": dy.Int64,
    "float": dy.Float64,
    "date": dy.Date,
}
RULES = {"nullability": "nullable", "min": "range", "max": "range"}


def validate(job: Job) -> Work:
    schema = _schema(job)
    samples = {
        f"{name}|{rule}": pl.col(name).filter(~passes).head(EXAMPLES).implode()
        for name, column in schema.columns().items()
        for rule, passes in column.validation_rules(pl.col(name)).items()
    }
    read = precast.typed_reader(job)

    def work() -> list[Failure]:
        frame, failures = read()
        # Given a lazy frame, it does not gather the valid rows.
        _, failed = schema.filter(frame)
        counts = failed.counts()
        # Cheaper than `details()`, which spells out the verdict of every rule, broken or not.
        examples = failed.invalid().select(samples[check].alias(check) for check in counts)
        for check, rows in counts.items():
            name, rule = check.split("|")
            rule = RULES.get(rule, rule.removeprefix("check__"))
            failures.append(Failure(name, rule, rows, examples[check].item().to_list()))
        return precast.combined(failures)

    return work


def whole_job(job: Job, folder: Path) -> None:
    """Write the good rows, the bad rows and the counts."""
    text = pl.scan_csv(job.path, infer_schema=False).rename({c.header: c.name for c in job.columns})
    # It cannot cast text to dates. One that cannot be read is put out of range, so that its row fails.
    dates = [pl.col(column.name) for column in job.columns if column.rules["type"] == "date"]
    frame = text.with_columns(
        pl.when(cell.is_not_null()).then(cell.str.to_date("%Y-%m-%d", strict=False).fill_null(date.min))
        for cell in dates
    ).collect()
    good, failed = _schema(job).filter(frame, cast=True)
    good.write_parquet(folder / "valid.parquet")
    failed.invalid().write_csv(folder / "rejected.csv")
    pl.DataFrame(list(failed.counts().items()), ["rule", "rows"], orient="row").write_csv(
        folder / "report.csv"
    )


def _schema(job: Job) -> type[dy.Schema]:
    return type("Table", (dy.Schema,), {column.name: _column(column.rules) for column in job.columns})


def _column(rules: Rules) -> dy.Column:
    options: dict[str, Any] = {"nullable": rules.get("nullable", True), "unique": rules.get("unique", False)}
    checks = {}
    if "range" in rules:
        options["min"], options["max"] = rules["range"]
    if "regex" in rules:
        options["regex"] = rules["regex"]
    if "allowed_value" in rules:
        checks["allowed_value"] = lambda value: value.is_in(rules["allowed_value"])
    if "not_allowed_value" in rules:
        checks["not_allowed_value"] = lambda value: ~value.is_in(rules["not_allowed_value"])
    if rules["type"] == "float":
        # The range already refuses both, so two more checks would be wasted.
        options |= {"allow_inf": True, "allow_nan": True}
    return COLUMNS[rules["type"]](check=checks or None, **options)


if __name__ == "__main__":
    whole_job(pickle.load(sys.stdin.buffer), Path(sys.argv[1]))
