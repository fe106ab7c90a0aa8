"""An expression that is true or false, checked once and then run on batches of rows."""

from datetime import date
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.rules.expressions.calculation import Values, calculation
from dataval.rules.expressions.compiler import ConditionProgram
from dataval.rules.expressions.syntax import ExpressionError, parse
from dataval.rules.other_rows import Others
from dataval.rules.scope import FrozenTypes, Neighbourhood, Scope, Types, neighbourhood_of


class Outcome(NamedTuple):
    holds: pl.Series
    """True, false or null for each row. Null where `failed` is true."""
    failed: pl.Series
    """True for the rows in which the condition cannot be calculated."""

    @property
    def is_broken(self) -> pl.Series:
        return (self.failed | ~self.holds).fill_null(False)


class Condition:
    def __init__(self, sql: str, types: Types) -> None:
        self.calculation = calculation(parse(sql), types, ConditionProgram)
        if not self.calculation.root.reads:
            raise ExpressionError("names no column, so every row gets the same answer. Check the quotes.")
        self.columns = self.calculation.columns
        """The schema columns that it reads."""

    def evaluate(self, values: Values, others: Others | None = None) -> Outcome:
        """For a condition that looks at no other row of this table."""
        rows = len(next(iter(values.values())))
        return self.outcome(self.calculation.row_inputs(values, rows, others or {}))

    def outcome(self, inputs: Values) -> Outcome:
        """From all that its calculation's `root` reads."""
        outcome = self._run(inputs)
        scaled = [name for name, cells in inputs.items() if getattr(cells.dtype, "scale", 0)]
        if not (scaled and outcome.failed.any()):
            return outcome
        # A decimal column has the scale of its longest value, which must not make other rows overflow.
        places = outcome.failed.arg_true()
        own_scales = pl.DataFrame({str(i): _own_scale(inputs[name][places]) for i, name in enumerate(scaled)})
        for *scales, rows in own_scales.with_columns(places).group_by(own_scales.columns).all().iter_rows():
            again = {name: cells.gather(rows) for name, cells in inputs.items()}
            for name, scale in zip(scaled, scales, strict=True):
                again[name] = again[name].cast(pl.Decimal(MOST_DIGITS, scale))
            for whole, part in zip(outcome, self._run(again), strict=True):
                whole.scatter(rows, part)
        return outcome

    def _run(self, inputs: Values) -> Outcome:
        return Outcome(*self.calculation.root.program(inputs).run(inputs))


def _own_scale(decimals: pl.Series) -> pl.Series:
    fraction = decimals.cast(pl.String).str.extract(r"\.([0-9]*[1-9])")
    return fraction.str.len_bytes().fill_null(0)


def compiled(sql: str, types: Types) -> Condition:
    return _compiled_on(date.today(), sql, tuple(types.items()), neighbourhood_of(types))


@lru_cache(maxsize=1024)
def _compiled_on(day: date, sql: str, types: FrozenTypes, neighbourhood: Neighbourhood) -> Condition:
    """The day is part of the key, because CURRENT_DATE is compiled in."""
    return Condition(sql, Scope(types, neighbourhood))
