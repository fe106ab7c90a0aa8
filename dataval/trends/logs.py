"""Each run as one record for the standard `logging` module."""

import logging

from dataval.engine.result import Result
from dataval.engine.sets import SetResult

logger = logging.getLogger("dataval")


def log_run(result: Result | SetResult, schema: str | None) -> None:
    counts = {name: getattr(result, name) for name in ("passed", "rows", "rejected_rows")}
    logger.info(
        "%s: %s", result.name, result.verdict, extra={"source": result.name, **counts, "schema": schema}
    )
