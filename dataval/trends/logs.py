"""Each run as one record for the standard `logging` module."""

import logging

from dataval.report.summary import Summary

logger = logging.getLogger("dataval")


def log_run(summary: Summary, schema: str | None) -> None:
    counts = {name: getattr(summary, name) for name in ("source", "passed", "rows", "rejected_rows")}
    logger.info("%s: %s", summary.source, summary.verdict, extra={**counts, "schema": schema})
