"""The watchers of rules over several columns."""

from collections.abc import Callable, Sequence
from decimal import Context, Decimal, localcontext

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.tally import Failures
from dataval.engine.watchers import TypedRows, Watcher, shown
from dataval.phrases import first_line


class RowJudge(Watcher):
    """Judges each row whose cells were all cast."""

    needs_every_row = False

    def __init__(self, fails: Callable[[pl.DataFrame], pl.Series]) -> None:
        self._fails = fails
        self._failures = Failures()
        self._error: str | None = None

    def add(self, rows: TypedRows) -> None:
        try:
            failing = self._fails(rows.values).fill_null(False) & ~rows.failed_cast
        except pl.exceptions.PolarsError as error:
            self._error = self._error or first_line(error)
        else:
            self._failures.add(rows.indices.filter(failing), shown(rows.raw.filter(failing)))

    def result(self) -> Failures | str:
        """The failures, or why the rule could not be calculated."""
        return self._error or self._failures


class Total(Watcher):
    def __init__(self) -> None:
        self._sums: list[Decimal] = []
        self._count = 0
        self._floats = False

    def add(self, rows: TypedRows) -> None:
        values = rows.values.to_series()
        self._count += values.count()
        self._floats = values.dtype.is_float()
        total = (values.cast(pl.Int128) if values.dtype.is_integer() else values).sum()
        self._sums.append(Decimal(total))

    def result(self) -> tuple[Decimal, int]:
        with localcontext(Context(prec=80, traps=[])) as context:
            total = sum(self._sums, Decimal())
            # The last digits of a sum of floats are rounding, and depend on the size of the batches.
            context.prec = 13 if self._floats else 80
            return +total, self._count


class Lookup(Watcher):
    """Fails the rows whose values are not among the keys: another table's, or these columns of its own."""

    def __init__(self, columns: Sequence[str], keys: pl.DataFrame | Sequence[str]) -> None:
        self._columns = list(columns)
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
        if self._waiting:
            keys = pl.concat([rows.values.select(self._keys) for rows in self._waiting])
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
        self._failures.add(rows.indices.gather(at), shown(rows.raw[self._columns][at]))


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
