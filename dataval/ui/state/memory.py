"""How much memory the tables behind an object take."""

import gc

import numpy as np
import polars as pl
from pydantic import BaseModel

_VIEW_BYTES = 16
"""What Polars holds for each text cell beside its letters, and leaves out of its estimate."""


def held_bytes(root: object) -> int:
    """The size of every frame, array and file content that can be reached through dataval's own objects."""
    total, seen, waiting = 0, {id(root)}, [root]
    while waiting:
        part = waiting.pop()
        if isinstance(part, pl.DataFrame | pl.Series):
            columns = part.get_columns() if isinstance(part, pl.DataFrame) else [part]
            texts = sum(len(column) for column in columns if column.dtype in (pl.String, pl.Struct))
            total += int(part.estimated_size()) + _VIEW_BYTES * texts
        elif isinstance(part, bytes | np.ndarray):
            total += len(part) if isinstance(part, bytes) else part.nbytes
        elif isinstance(part, dict | list | tuple) or _is_own(part):
            found = {id(inner): inner for inner in gc.get_referents(part) if id(inner) not in seen}
            seen.update(found)
            waiting += found.values()
    return total


def _is_own(part: object) -> bool:
    return type(part).__module__.startswith("dataval.") and not isinstance(part, BaseModel)
