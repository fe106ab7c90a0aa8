"""Seeded tables with planted faults, made a chunk at a time so that any size fits in memory.

A missing value passes every rule but `nullable`. An uncastable cell counts once, as `cast`.
`unique` counts every row whose value occurs more than once.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

import numpy as np
import polars as pl

from benchmarks.columns import AMOUNT, CATEGORY, CODE, DAY, EMAIL, GRADE, HARBOR, QUANTITY, TIER, Kind
from benchmarks.job import Column

CELLS_PER_CHUNK = 6_000_000
KEY = "identifier"


@dataclass
class Chunk:
    values: dict[str, pl.Series]
    """Typed values by header. They are valid wherever a text file gets junk."""
    junk: dict[str, tuple[np.ndarray, list[object]]]
    """Positions and uncastable text, by header."""
    planted: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Workload:
    name: str
    kinds: tuple[Kind, ...]
    """The columns after the key."""
    rows: int
    keys: Literal["sorted", "shuffled", "text"] = "sorted"
    fault_share: float = 0.005
    """The share of rows that break each rule of a faulty column."""
    all_faulty: bool = False
    """Otherwise a third of the columns have faults."""

    def columns(self) -> list[Column]:
        key_type = "string" if self.keys == "text" else "integer"
        columns = [Column(KEY, KEY, {"type": key_type, "unique": True, "nullable": False})]
        for position, kind in enumerate(self.kinds, 1):
            name = f"{kind.name}_{position:02}"
            if position % 10 == 3:
                header = f"legacy_{name}"
                columns.append(Column(name, header, kind.rules | {"aliases": [f"old_{name}", header]}))
            else:
                columns.append(Column(name, name, kind.rules))
        return columns

    def chunks(self) -> Iterator[Chunk]:
        rng = np.random.default_rng(0)
        order = None if self.keys == "sorted" else rng.permutation(self.rows)
        columns = self.columns()[1:]
        size = CELLS_PER_CHUNK // (len(columns) + 1)
        for start in range(0, self.rows, size):
            rows = np.arange(start, min(start + size, self.rows))
            chunk = Chunk({}, {}, Counter())
            self._add_keys(chunk, rows, order)
            for position, (kind, column) in enumerate(zip(self.kinds, columns, strict=True), 1):
                chunk.values[column.header] = kind.draw(rng, len(rows))
                if self.fault_share and (self.all_faulty or position % 3 == 1 or kind is EMAIL):
                    self._plant(chunk, column, kind, rng)
            yield chunk

    def _add_keys(self, chunk: Chunk, rows: np.ndarray, order: np.ndarray | None) -> None:
        if self.fault_share:
            # The last row of each group repeats the first key of the mirrored group, so most
            # duplicates lie far apart and a tool cannot find them within one batch.
            group = round(1 / self.fault_share)
            repeats = rows % group == group - 1
            rows = np.where(repeats, (self.rows // group - 1 - rows // group) * group, rows)
            chunk.planted[KEY, "unique"] = 2 * int(repeats.sum())
        keys = pl.Series((rows if order is None else order[rows]) + 1)
        chunk.values[KEY] = "POLICY-" + keys.cast(pl.String).str.zfill(10) if self.keys == "text" else keys

    def _plant(self, chunk: Chunk, column: Column, kind: Kind, rng: np.random.Generator) -> None:
        values = chunk.values[column.header]
        count = max(1, round(len(values) * self.fault_share))
        # Disjoint rows for each rule, so that no cell holds two faults.
        places = rng.choice(len(values), (len(kind.bad), count), replace=False)
        for (rule, bad), positions in zip(kind.bad.items(), places, strict=True):
            faults = list(islice(cycle(bad), count))
            if rule == "cast":
                chunk.junk[column.header] = (positions, faults)
            else:
                values.scatter(positions, pl.Series(faults, dtype=values.dtype))
            chunk.planted[column.name, rule] = count


def _rating_columns(width: int) -> tuple[Kind, ...]:
    mix = [CATEGORY, CODE, QUANTITY, AMOUNT, GRADE, TIER, CATEGORY, CODE, AMOUNT, QUANTITY, DAY]
    return tuple(islice(cycle(mix), width - 1))


SMALL = Workload("small", _rating_columns(81), 1460)
WIDE = Workload("wide", _rating_columns(100), 200_000)
TALL = Workload(
    "tall", (CATEGORY, EMAIL, CODE, QUANTITY, AMOUNT, GRADE, DAY, TIER, AMOUNT, CATEGORY, QUANTITY), 3_000_000
)
SHEET = Workload("sheet", _rating_columns(30), 100_000)
THOUSAND_COLUMNS = Workload("thousand-columns", _rating_columns(1000), 20_000)


def times(workload: Workload, factor: int) -> Workload:
    return replace(workload, name=f"{workload.name}{factor}", rows=workload.rows * factor)


def keyed(workload: Workload, keys: Literal["shuffled", "text"]) -> Workload:
    return replace(workload, name=f"{workload.name}-{keys}-keys", keys=keys)


def clean(workload: Workload) -> Workload:
    return replace(workload, name=f"{workload.name}-clean", fault_share=0)


def mostly_failing(workload: Workload) -> Workload:
    """Half of a column breaks each of its rules, which makes about four cells in five."""
    return replace(workload, name=f"{workload.name}-failing", fault_share=0.5, all_faulty=True)


def accented(workload: Workload) -> Workload:
    kinds = tuple(HARBOR if kind is CATEGORY else kind for kind in workload.kinds)
    return replace(workload, name=f"{workload.name}-accents", kinds=kinds)
