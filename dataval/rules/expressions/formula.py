"""An expression that gives a column's cells: a column's `compute`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import lru_cache

import polars as pl
from sqlglot import exp

from dataval.parsing.numbers import EXACT_IN_FLOAT
from dataval.rules.expressions.calculation import calculation
from dataval.rules.expressions.compiler import Program
from dataval.rules.expressions.spelling import as_cell_text
from dataval.rules.expressions.syntax import ORIGINS, ExpressionError, column_named, parse
from dataval.rules.expressions.terms import Term
from dataval.rules.other_rows import Others
from dataval.rules.scope import FrozenTypes, Neighbourhood, Scope, Types, neighbourhood_of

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
        raws: dict[str, None] = {}
        tree = parse(sql).transform(lambda node: self._with_raw(node, types, raws))
        texts: Types = dict.fromkeys([*ORIGINS, *map(raw_name, raws)], "string")
        self._calculation = found = calculation(
            tree, Scope({**texts, **types}, neighbourhood_of(types)), _StoredProgram
        )
        if found.across_rows:
            raise ExpressionError(
                "gives each row its value from that row and other tables. Only a `check` sees other rows."
            )
        as_cell_text(found.result)
        self.reads, self.kind, self.needs = found.columns, found.result.kind, found.needs
        """`reads` has the names of all the values that it needs."""
        self.columns = tuple(name for name in self.reads if name in types)
        """The schema columns that it reads harmonized."""
        self.raw_columns = tuple(raws)

    def evaluate(
        self, values: Mapping[str, pl.Series], rows: int, others: Others | None = None
    ) -> pl.DataFrame:
        """For each row the result's `text`, as a native cell would have it, and whether calculating it
        `failed`."""
        inputs = self._calculation.row_inputs(values, rows, others or {})
        program = self._calculation.root.program(inputs)
        found = program.run(inputs, rows).with_columns(
            text=as_cell_text(replace(program.result, value=pl.col("value")))
        )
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


def formula(sql: str, types: Types) -> Formula:
    return _formula_on(date.today(), sql, tuple(types.items()), neighbourhood_of(types))


@lru_cache(maxsize=1024)
def _formula_on(day: date, sql: str, types: FrozenTypes, neighbourhood: Neighbourhood) -> Formula:
    """The day is part of the key, because CURRENT_DATE is compiled in."""
    return Formula(sql, Scope(types, neighbourhood))
