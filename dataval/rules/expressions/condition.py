"""An expression that is true or false, checked once and then run on batches of rows."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.parsing import ColumnType
from dataval.rules.expressions.compiler import Program, Types
from dataval.rules.expressions.syntax import ExpressionError, parse
from dataval.rules.expressions.terms import value_of_kind
from dataval.support.phrases import first_line


class Outcome(NamedTuple):
    holds: pl.Series
    """True, false or null for each row. Null where `failed` is true."""
    failed: pl.Series
    """True for the rows in which the condition cannot be calculated."""


class Condition:
    def __init__(self, sql: str, types: Types) -> None:
        self._tree, self._types = parse(sql), types
        self._programs: dict[tuple[pl.DataType, ...], Program] = {}
        try:
            program = Program(self._tree, types, {})
            value_of_kind(program.result, "boolean")
            if not program.dtypes:
                raise ExpressionError("names no column, so every row gets the same answer. Check the quotes.")
            program.run({name: pl.Series([None], dtype=dtype) for name, dtype in program.dtypes.items()})
        except RecursionError:
            raise ExpressionError("is nested too deeply. Split it into several rules.") from None
        except (pl.exceptions.PolarsError, OverflowError) as error:
            raise ExpressionError(f"cannot be calculated: {first_line(error)}.") from None
        self._programs[tuple(program.dtypes.values())] = program
        self.columns = tuple(program.dtypes)
        """The schema columns that it reads."""

    def evaluate(self, values: Mapping[str, pl.Series]) -> Outcome:
        outcome = self._run(values)
        scaled = [name for name in self.columns if getattr(values[name].dtype, "scale", 0)]
        if not (scaled and outcome.failed.any()):
            return outcome
        # A decimal column has the scale of its longest value, which must not make other rows overflow.
        places = outcome.failed.arg_true()
        own_scales = pl.DataFrame({str(i): _own_scale(values[name][places]) for i, name in enumerate(scaled)})
        for *scales, rows in own_scales.with_columns(places).group_by(own_scales.columns).all().iter_rows():
            again = {name: values[name].gather(rows) for name in self.columns}
            for name, scale in zip(scaled, scales, strict=True):
                again[name] = again[name].cast(pl.Decimal(MOST_DIGITS, scale))
            for whole, part in zip(outcome, self._run(again), strict=True):
                whole.scatter(rows, part)
        return outcome

    def _run(self, values: Mapping[str, pl.Series]) -> Outcome:
        dtypes = {name: values[name].dtype for name in self.columns}
        if (key := tuple(dtypes.values())) not in self._programs:
            self._programs[key] = Program(self._tree, self._types, dtypes)
        return Outcome(*self._programs[key].run(values))


def _own_scale(decimals: pl.Series) -> pl.Series:
    fraction = decimals.cast(pl.String).str.extract(r"\.([0-9]*[1-9])")
    return fraction.str.len_bytes().fill_null(0)


def compiled(sql: str, types: tuple[tuple[str, ColumnType | None], ...]) -> Condition:
    return _compiled_on(date.today(), sql, types)


@lru_cache(maxsize=1024)
def _compiled_on(day: date, sql: str, types: tuple[tuple[str, ColumnType | None], ...]) -> Condition:
    """The day is part of the key, because CURRENT_DATE is compiled in."""
    return Condition(sql, dict(types))
