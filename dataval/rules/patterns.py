"""Regular expressions, as Polars runs them."""

from functools import lru_cache

import polars as pl


@lru_cache(maxsize=1024)
def pattern_fault(pattern: str) -> str | None:
    """Why Polars cannot compile the pattern, if it cannot."""
    try:
        pl.select(pl.lit("").str.contains(pattern))
    except pl.exceptions.PolarsError as error:
        lines = str(error).splitlines()
        reason = next((line[7:] for line in lines if line.startswith("error: ")), lines[0])
        return f"'{pattern}' is not a pattern that can run: {reason.rstrip('.')}. Rewrite it."
    return None
