"""The floor for workbooks: read the sheet and check nothing."""

import fastexcel

from benchmarks.job import Job, Work


def read(job: Job) -> Work:
    def work() -> None:
        fastexcel.read_excel(job.path).load_sheet(0).to_polars()

    return work
