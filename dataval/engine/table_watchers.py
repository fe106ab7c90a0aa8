"""The watchers of rules over several columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Any

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.sums import EXACT, exact_sum
from dataval.engine.tally import Failures
from dataval.engine.watchers import Duplicates, TypedRows, Watcher, shown
from dataval.phrases import first_line

RowTest = Callable[[Mapping[str, pl.Series]], pl.Series]

_FLOAT_NOISE = Decimal("1e-15")
"""How far a float can be from the number that was written, as a share of it, with room to spare."""


class RuleInput(Watcher):
    """Gives a watcher the rows as its rule sees them: under the schema's names, with absent columns added."""

    def __init__(
        self, inner: Watcher, present: Mapping[str, str], absent: Mapping[str, pl.Series], shown: list[str]
    ) -> None:
        """`present` and `shown` hold a batch's names for columns. `absent` holds one cell of each."""
        self._inner, self._present, self._absent, self._shown = inner, present, absent, shown
        self.needs_every_row = inner.needs_every_row
        self._error: str | None = None

    def add(self, rows: TypedRows) -> None:
        height = len(rows.indices)
        values = {name: rows.values[cells] for name, cells in self._present.items()}
        values |= {name: cell.new_from_index(0, height) for name, cell in self._absent.items()}
        raw = rows.raw[self._shown] if self._shown else pl.Series(dtype=pl.String).clear(height).to_frame()
        try:
            self._inner.add(replace(rows, raw=raw, values=pl.DataFrame(values)))
        except pl.exceptions.PolarsError as error:
            self._error = self._error or first_line(error)

    def result(self) -> Any:
        """The watcher's result, or in words why the rule could not be calculated."""
        return self._error or self._inner.result()


class RowJudge(Watcher):
    """Judges each row whose cells were all cast."""

    needs_every_row = False

    def __init__(self, fails: RowTest) -> None:
        self._fails = fails
        self._failures = Failures()

    def add(self, rows: TypedRows) -> None:
        failing = self._fails(rows.values.to_dict()).fill_null(False) & ~rows.failed_cast
        self._failures.add(rows.indices.filter(failing), shown(rows.raw.filter(failing)))

    def result(self) -> Failures:
        return self._failures


class KeyDuplicates(Duplicates):
    """Compares the chosen rows that have some part of the key, and whose cells were all cast."""

    def __init__(self, key: Sequence[str], chosen: RowTest) -> None:
        super().__init__()
        self._key, self._chosen = key, chosen

    def add(self, rows: TypedRows) -> None:
        key = _columns(rows.values, self._key)
        has_a_part = reduce(or_, (part.is_not_null() for part in key))
        compared = self._chosen(rows.values.to_dict()) & has_a_part & ~rows.failed_cast
        super().add(replace(rows, values=key).filter(compared))


class Total(Watcher):
    def __init__(self) -> None:
        self._total = self._size = Decimal()
        self._count = 0

    def add(self, rows: TypedRows) -> None:
        values = rows.values.to_series()
        total, size = exact_sum(values)
        self._total, self._size = EXACT.add(self._total, total), EXACT.add(self._size, size)
        self._count += values.count()

    def result(self) -> tuple[Decimal, int, Decimal]:
        """The sum, the number of values, and how far the sum can be from that of the numbers as written."""
        return self._total, self._count, EXACT.multiply(self._size, _FLOAT_NOISE)


class Lookup(Watcher):
    """Fails the rows whose values are not among the keys: another table's, or these columns of its own."""

    def __init__(self, columns: Sequence[str], keys: pl.DataFrame | Sequence[str]) -> None:
        self._columns = columns
        self._keys = keys
        self.needs_every_row = not isinstance(keys, pl.DataFrame)
        self._waiting: list[TypedRows] = []
        self._failures = Failures()

    def add(self, rows: TypedRows) -> None:
        if isinstance(self._keys, pl.DataFrame):
            self._look_up(rows, self._keys)
        else:
            self._waiting.append(rows)

    def result(self) -> Failures:
        if self._waiting and not isinstance(self._keys, pl.DataFrame):
            keys = pl.concat([_columns(rows.values, self._keys) for rows in self._waiting])
            for rows in self._waiting:
                self._look_up(rows, keys)
        return self._failures

    def _look_up(self, rows: TypedRows, keys: pl.DataFrame) -> None:
        pairs = [_comparable(rows.values[name], key) for name, key in zip(self._columns, keys, strict=True)]
        values, known = (
            pl.DataFrame({str(n): pair[side] for n, pair in enumerate(pairs)}) for side in (0, 1)
        )
        judged = values.with_row_index("at").drop_nulls()
        at = judged.join(known, on=values.columns, how="anti", maintain_order="left")["at"]
        self._failures.add(rows.indices.gather(at), shown(rows.raw[at]))


def _columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The columns under positional names, because Polars takes some of a schema's names for patterns."""
    return pl.DataFrame({str(n): frame.get_column(name) for n, name in enumerate(names)})


def _comparable(values: pl.Series, keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    if values.dtype == keys.dtype:
        return values, keys
    if values.dtype.is_decimal() and keys.dtype.is_decimal():
        # Their scales differ, so compare them as text without the zeros that pad it.
        padding = r"(\.[0-9]*[1-9])0+$|\.0+$"
        return values.cast(pl.String).str.replace(padding, "$1"), keys.cast(pl.String).str.replace(
            padding, "$1"
        )
    if isinstance(keys.dtype, pl.Datetime):
        keys = keys.dt.replace_time_zone(None)
    return spelled_series(values), spelled_series(keys)
