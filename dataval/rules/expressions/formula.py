"""An expression that gives a column's cells: a column's `compute`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import lru_cache

import polars as pl
from sqlglot import exp

from dataval.cells import MOST_DIGITS, as_text, on_calendar
from dataval.parsing import ColumnType
from dataval.parsing.numbers import EXACT_IN_FLOAT
from dataval.rules.expressions.compiler import Program, Types
from dataval.rules.expressions.syntax import ORIGINS, ExpressionError, column_named, parse
from dataval.rules.expressions.terms import SECONDS_A_DAY, Term
from dataval.support.phrases import first_line

_FLOAT_DIGITS = 15


def raw_name(name: str) -> str:
    """The name under which `RAW(name)` is given to a formula."""
    return f"\0{name}"


class _StoredProgram(Program):
    """A rule only compares its result, but a formula's is kept. It may neither lose digits nor gain noise."""

    def __init__(self, tree: exp.Expr, types: Types, dtypes: Mapping[str, pl.DataType]) -> None:
        self._operands: list[Term] = []
        super().__init__(tree, types, dtypes)
        if (noise := self.result.noise) is not None:
            value = self.result.value
            short = self._kept(Term("float", value.round_sig_figs(_FLOAT_DIGITS))).value
            clean = pl.when((short - value).abs() <= noise).then(short).otherwise(value)
            self.result = replace(self.result, value=clean)

    def _term(self, node: exp.Expr) -> Term:
        siblings, self._operands = self._operands, []
        term = super()._term(node)
        if term.kind == "float":
            exact = [o for o in self._operands if o.kind in ("integer", "decimal") and o.literal is None]
            term = term.failing(*map(_is_beyond_floats, exact))
        self._operands = [*siblings, term]
        return term


def _is_beyond_floats(term: Term) -> pl.Expr:
    is_long = term.wide.abs() >= EXACT_IN_FLOAT
    if not term.scale:
        return is_long
    digits = pl.when(is_long).then(term.wide.abs()).cast(pl.String)
    whole, significant = digits.str.head(-term.scale), digits.str.strip_chars_end("0")
    return pl.max_horizontal(whole.str.len_bytes(), significant.str.len_bytes()) > _FLOAT_DIGITS


class Formula:
    def __init__(self, sql: str, types: Types) -> None:
        self._types: dict[str, ColumnType | None] = {**dict.fromkeys(ORIGINS, "string"), **types}
        raws: dict[str, None] = {}
        self._tree = parse(sql).transform(lambda node: self._with_raw(node, types, raws))
        self._types |= dict.fromkeys(map(raw_name, raws), "string")
        self._programs: dict[tuple[pl.DataType, ...], Program] = {}
        try:
            program = _StoredProgram(self._tree, self._types, {})
            self.reads = tuple(program.dtypes)
            """The names of all the values that it needs."""
            self.kind = program.result.kind
            self.evaluate({name: pl.Series([None], dtype=dtype) for name, dtype in program.dtypes.items()}, 1)
        except RecursionError:
            raise ExpressionError(
                "is nested too deeply. Split it with a column that has `drop: true`."
            ) from None
        except (pl.exceptions.PolarsError, OverflowError) as error:
            raise ExpressionError(f"cannot be calculated: {first_line(error)}.") from None
        self.columns = tuple(name for name in self.reads if name in types)
        """The schema columns that it reads harmonized."""
        self.raw_columns = tuple(raws)

    def evaluate(self, values: Mapping[str, pl.Series], rows: int) -> pl.DataFrame:
        """For each row the result's `text`, as a native cell would have it, and whether calculating it
        `failed`."""
        dtypes = {name: values[name].dtype for name in self.reads}
        if (key := tuple(dtypes.values())) not in self._programs:
            self._programs[key] = _StoredProgram(self._tree, self._types, dtypes)
        program = self._programs[key]
        found = program.run(values, rows).with_columns(text=_as_text(program.result))
        return found.select(
            "text", failed=pl.col("failed") | (pl.col("text").is_null() & pl.col("value").is_not_null())
        )

    @staticmethod
    def _with_raw(node: exp.Expr, types: Types, raws: dict[str, None]) -> exp.Expr:
        if not (isinstance(node, exp.Anonymous) and node.name.upper() == "RAW"):
            return node
        if len(node.expressions) != 1 or not isinstance(node.expressions[0], exp.Column):
            raise ExpressionError("RAW takes one column, as in RAW(city).")
        raws[name := column_named(node.expressions[0], types)] = None
        return exp.column(raw_name(name), quoted=True)


def _as_text(term: Term) -> pl.Expr:
    """The column `value` as text. Null where its type could not hold it."""
    value = pl.col("value")
    if term.kind == "months":
        raise ExpressionError("gives a number of months. Add that to a date.")
    if term.kind == "decimal":
        digits = value.abs().cast(pl.String).str.zfill(term.scale + 1)
        number = digits.str.head(-term.scale) + "." + digits.str.tail(term.scale) if term.scale else digits
        return (
            pl.when(value < 0).then("-" + number).when(digits.str.len_bytes() <= MOST_DIGITS + 1).then(number)
        )
    if term.kind == "date":
        return as_text(
            pl.when(on_calendar(value, pl.Date())).then(value).cast(pl.Int32).cast(pl.Date), pl.Date()
        )
    if term.kind in ("datetime", "time", "duration"):
        dtype: pl.DataType = pl.Duration("us") if term.kind == "duration" else pl.Datetime("us")
        ticks = (value.cast(pl.Int128) * 10**6 // 10**term.scale).cast(pl.Int64, strict=False)
        is_exact = value.cast(pl.Int128) * 10**6 % 10**term.scale == 0
        limit = (
            ticks.is_between(0, SECONDS_A_DAY * 10**6, "left")
            if term.kind == "time"
            else on_calendar(ticks, pl.Datetime("us"))
        )
        text = as_text(pl.when(is_exact, limit).then(ticks).cast(dtype), dtype)
        return text.str.slice(len("1970-01-01 ")) if term.kind == "time" else text
    return as_text(value, pl.Float64()) if term.kind == "float" else value.cast(pl.String)


def formula(sql: str, types: Types) -> Formula:
    return _formula_on(date.today(), sql, tuple(types.items()))


@lru_cache(maxsize=1024)
def _formula_on(day: date, sql: str, types: tuple[tuple[str, ColumnType | None], ...]) -> Formula:
    """The day is part of the key, because CURRENT_DATE is compiled in."""
    return Formula(sql, dict(types))
