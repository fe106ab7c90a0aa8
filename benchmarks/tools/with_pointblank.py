"""pointblank: one step for each rule, with a short extract of the failing rows."""

from collections.abc import Iterator

import pointblank as pb
import polars as pl

from benchmarks.job import EXAMPLES, Column, Failure, Job, Work
from benchmarks.tools import precast


def validate(job: Job) -> Work:
    dtypes = {column.name: precast.DTYPES[column.rules["type"]] for column in job.columns}
    plan = pb.Validate(pl.DataFrame(schema=dtypes))
    steps = [(column.name, rule) for column in job.columns for rule in _add_steps(plan, column)]
    read = precast.typed_reader(job)

    def work() -> list[Failure]:
        frame, failures = read()
        # Read once, then lazy again so that each step touches only its own column.
        frame = frame.collect().lazy()
        result = plan.set_tbl(frame).interrogate(collect_tbl_checked=False, get_first_n=EXAMPLES)
        counts, extracts = result.n_failed(), result.get_data_extracts()
        failures += [
            Failure(name, rule, counts[step], extracts[step][name].to_list())
            for step, (name, rule) in enumerate(steps, 1)
            if counts[step]
        ]
        return precast.combined(failures)

    return work


def _add_steps(plan: pb.Validate, column: Column) -> Iterator[str]:
    """Yields the rule of each step added."""
    name, rules = column.name, column.rules
    if not rules.get("nullable", True):
        plan.col_vals_not_null(name)
        yield "nullable"
    if rules.get("unique"):
        plan.rows_distinct(name)
        yield "unique"
    if "range" in rules:
        plan.col_vals_between(name, *rules["range"], na_pass=True)
        yield "range"
    if "allowed_value" in rules:
        plan.col_vals_in_set(name, [*rules["allowed_value"], None])
        yield "allowed_value"
    if "not_allowed_value" in rules:
        plan.col_vals_not_in_set(name, rules["not_allowed_value"], na_pass=True)
        yield "not_allowed_value"
    if "regex" in rules:
        plan.col_vals_regex(name, rules["regex"], na_pass=True)
        yield "regex"
