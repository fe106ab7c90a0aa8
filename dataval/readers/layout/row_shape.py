"""The columns of a batch that say how its rows' cells line up with the header."""

import re

import polars as pl

from dataval.readers.batches import MISSHAPEN, SURPLUS, no_text

IS_SHORT = "is short"
"""Whether the row only lacks its last cells."""


def with_shapes(
    batch: pl.DataFrame,
    problems: pl.Series | None = None,
    surplus: pl.Series | None = None,
    is_short: pl.Series | None = None,
) -> pl.DataFrame:
    """Add `MISSHAPEN`, `SURPLUS` and `IS_SHORT`. A row with surplus text needs no other problem."""
    nothing = no_text(batch.height)
    problems = nothing if problems is None else problems
    columns = {
        MISSHAPEN: problems if surplus is None else ("past the last header: " + surplus).fill_null(problems),
        SURPLUS: nothing if surplus is None else surplus,
        IS_SHORT: nothing.is_not_null() if is_short is None else is_short,
    }
    return batch.hstack([column.alias(name) for name, column in columns.items()])


def surplus_cells(surplus: str | None) -> list[str]:
    return [] if surplus is None else re.split(r"[,;\t|]", surplus.replace('"', ""))
