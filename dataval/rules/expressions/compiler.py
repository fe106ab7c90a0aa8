"""From an expression's tree to Polars, one listed construct at a time."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, singledispatchmethod

import polars as pl
from sqlglot import exp

from dataval.cells import as_text
from dataval.parsing import PARSERS, ColumnType
from dataval.rules.expressions import logic, moments, numbers, texts
from dataval.rules.expressions.functions import FUNCTIONS
from dataval.rules.expressions.syntax import ExpressionError, as_sql, column_named
from dataval.rules.expressions.terms import (
    Term,
    compared,
    constant,
    ordered,
    packed,
    stored,
    unpacked,
    value_of_kind,
)
from dataval.rules.scope import Types
from dataval.support.phrases import clipped

CALL = "\1"
"""Starts the name of a column that stands for a call. No column of a schema is called so."""

_COMPARISONS: dict[type[exp.Expr], Callable[[Term, Term], Term]] = {
    exp.EQ: partial(compared, operator.eq),
    exp.NEQ: partial(compared, operator.ne),
    exp.LT: partial(ordered, operator.lt),
    exp.LTE: partial(ordered, operator.le),
    exp.GT: partial(ordered, operator.gt),
    exp.GTE: partial(ordered, operator.ge),
    exp.NullSafeEQ: partial(compared, pl.Expr.eq_missing),
    exp.NullSafeNEQ: partial(compared, pl.Expr.ne_missing),
}
_CALCULATIONS: dict[type[exp.Expr], Callable[[Term, Term], Term]] = {
    exp.Add: partial(moments.added, operator.add),
    exp.Sub: partial(moments.added, operator.sub),
    exp.Mul: numbers.multiplied,
    exp.Div: numbers.divided,
    exp.IntDiv: numbers.whole_quotient,
    exp.Mod: numbers.remainder,
    exp.DPipe: texts.joined,
}
_CASTS: dict[str, ColumnType] = {
    "DATE": "date",
    "TIMESTAMP": "datetime",
    "DATETIME": "datetime",
    "TIME": "time",
}


class Program:
    """An expression of any type as a Polars query, for columns of certain Polars types.

    A column that `dtypes` leaves out is taken to have the usual one for its schema type.
    """

    def __init__(self, tree: exp.Expr, types: Types, dtypes: Mapping[str, pl.DataType]) -> None:
        self._types, self._given_dtypes = types, dtypes
        self._steps: list[dict[str, pl.Expr]] = []
        self.dtypes: dict[str, pl.DataType] = {}
        """The schema columns that it reads."""
        self.result = self._term(tree)

    def run(self, values: Mapping[str, pl.Series], rows: int = 0) -> pl.DataFrame:
        """The result's `value` for each row, and whether calculating it `failed`.

        `rows` is for one without columns.
        """
        failed = pl.lit(False) if self.result.failed is None else self.result.failed
        return self.select(values, rows, value=self.result.value, failed=failed)

    def select(self, values: Mapping[str, pl.Series], rows: int, **columns: pl.Expr) -> pl.DataFrame:
        query = pl.LazyFrame({f"c{index}": values[name] for index, name in enumerate(self.dtypes)})
        query = query if self.dtypes else pl.LazyFrame({"nothing": pl.repeat(None, rows, eager=True)})
        for step in self._steps:
            query = query.with_columns(**step)
        return query.with_columns(**columns).select(list(columns)).collect(engine="in-memory")

    def _term(self, node: exp.Expr) -> Term:
        term = self._built(node)
        if node.args.get("negate"):
            term = _opposite(term)
        is_cheap = term.kind == "boolean" and term.failed is None and not isinstance(node, exp.Func)
        if not (is_cheap or isinstance(node, exp.Column | exp.Paren | exp.Null) or term.literal is not None):
            term = self._kept(term)
        return replace(term, sql=_sql(node))

    def _kept(self, term: Term) -> Term:
        """The term as columns. Later terms may mention it several times, and must not each calculate it."""
        step: dict[str, pl.Expr] = {}

        def column(role: str, part: pl.Expr) -> pl.Expr:
            step[name := f"{role}{len(self._steps)}"] = part
            return pl.col(name)

        failed = None if term.failed is None else column("failed", term.failed)
        noise = None if term.noise is None else column("noise", term.noise)
        kept = replace(term, value=column("value", term.value), failed=failed, noise=noise)
        self._steps.append(step)
        return kept

    @singledispatchmethod
    def _built(self, node: exp.Expr) -> Term:
        kind = type(node)
        if kind in _COMPARISONS:
            if type(node.this) in _COMPARISONS or type(node.expression) in _COMPARISONS:
                raise ExpressionError("comparisons cannot be chained. For 0 < a < 3, write 0 < a AND a < 3.")
            return _COMPARISONS[kind](self._term(node.this), self._term(node.expression))
        if kind in _CALCULATIONS:
            return _strictly(_CALCULATIONS[kind], self._term(node.this), self._term(node.expression))
        if function := FUNCTIONS.get(kind):
            arguments = map(self._term, operands(node, *function.arguments))
            return _strictly(function.build, *arguments) if function.strict else function.build(*arguments)
        raise _refusal(node)

    @_built.register
    def _column(self, node: exp.Column) -> Term:
        if node.name.startswith(CALL):
            dtype = self.dtypes.setdefault(node.name, self._given_dtypes[node.name])
            return unpacked(pl.col(f"c{list(self.dtypes).index(node.name)}"), dtype)
        name = column_named(node, self._types)
        kind = self._types[name]
        usual = PARSERS[kind or "string"]().dtype
        dtype = self.dtypes.setdefault(name, self._given_dtypes.get(name, usual))
        cells = pl.col(f"c{list(self.dtypes).index(name)}")
        if kind is None:
            return self._kept(Term("string", as_text(cells, dtype), untyped=name))
        return stored(kind, cells.cast(usual), usual) if dtype == pl.Null else stored(kind, cells, dtype)

    @_built.register
    def _literal(self, node: exp.Literal) -> Term:
        digits = node.this
        kind: ColumnType = "float" if "e" in digits.lower() else "decimal" if "." in digits else "integer"
        return constant("string" if node.is_string else kind, digits)

    @_built.register
    def _boolean(self, node: exp.Boolean) -> Term:
        return Term("boolean", pl.lit(node.this))

    @_built.register
    def _null(self, node: exp.Null) -> Term:
        return Term("null", pl.lit(None))

    @_built.register
    def _parenthesized(self, node: exp.Paren) -> Term:
        return self._term(node.this)

    @_built.register
    def _connected(self, node: exp.And | exp.Or) -> Term:
        connect = logic.all_of if isinstance(node, exp.And) else logic.any_of
        return connect(self._term(node.this), self._term(node.expression))

    @_built.register
    def _not(self, node: exp.Not) -> Term:
        return _opposite(self._term(node.this))

    @_built.register
    def _negative(self, node: exp.Neg) -> Term:
        return numbers.negated(self._term(node.this))

    @_built.register
    def _is(self, node: exp.Is) -> Term:
        term, other = self._term(node.this), node.expression
        if isinstance(other, exp.Boolean):
            return Term("boolean", value_of_kind(term, "boolean").eq_missing(other.this)).failing(term.failed)
        if not isinstance(other, exp.Null):
            raise ExpressionError("IS goes with NULL, TRUE or FALSE. Compare values with =.")
        return Term("boolean", term.value.is_null()).failing(term.failed)

    @_built.register
    def _in(self, node: exp.In) -> Term:
        term, *options = map(self._term, operands(node, "this", "expressions"))
        if not options:
            raise ExpressionError("IN needs a list of values, such as IN ('a', 'b').")
        return logic.any_of(*(compared(operator.eq, term, option) for option in options))

    @_built.register
    def _between(self, node: exp.Between) -> Term:
        term, low, high = map(self._term, operands(node, "this", "low", "high"))
        return logic.all_of(ordered(operator.ge, term, low), ordered(operator.le, term, high))

    @_built.register
    def _like(self, node: exp.Like | exp.ILike) -> Term:
        like = partial(texts.like, ignore_case=isinstance(node, exp.ILike))
        return _strictly(like, self._term(node.this), self._term(node.expression))

    @_built.register
    def _case(self, node: exp.Case | exp.If) -> Term:
        branches = node.args.get("ifs", [node])
        conditions = [self._term(branch.this) for branch in branches]
        if isinstance(node, exp.Case) and node.this:
            subject = self._term(node.this)
            conditions = [compared(operator.eq, subject, option) for option in conditions]
        otherwise = node.args.get("default") or node.args.get("false") or exp.Null()
        results = [*(branch.args["true"] for branch in branches), otherwise]
        return logic.case(conditions, list(map(self._term, results)))

    @_built.register
    def _cast(self, node: exp.Cast) -> Term:
        term, kind = self._term(node.this), _CASTS.get(node.to.sql())
        if kind and term.kind == "string" and term.literal is not None:
            return constant(kind, term.literal)
        if kind == "date" and term.kind in ("date", "datetime"):
            return _strictly(moments.date_of, term)
        raise ExpressionError(
            f"{_sql(node)} could change values unseen. Give the column its type in the schema."
        )

    @_built.register
    def _interval(self, node: exp.Interval) -> Term:
        return moments.interval(node.name, node.text("unit").lower().removesuffix("s"))

    @_built.register
    def _extract(self, node: exp.Extract) -> Term:
        return _strictly(partial(moments.date_part, node.name.lower()), self._term(node.expression))


class ConditionProgram(Program):
    def __init__(self, tree: exp.Expr, types: Types, dtypes: Mapping[str, pl.DataType]) -> None:
        super().__init__(tree, types, dtypes)
        value_of_kind(self.result, "boolean")


class Part:
    """An expression that reads one row at a time, compiled once for each set of Polars types that it
    meets."""

    def __init__(self, tree: exp.Expr, types: Types, program: type[Program] = Program) -> None:
        self._tree, self._types, self._kind = tree, types, program
        self._programs: dict[tuple[pl.DataType, ...], Program] = {}
        self.sql = _sql(tree)
        columns = tree.find_all(exp.Column, bfs=False)
        self.reads = tuple(
            dict.fromkeys(c.name if c.name.startswith(CALL) else column_named(c, types) for c in columns)
        )
        """Its columns, and those that stand for calls."""

    def program(self, values: Mapping[str, pl.Series]) -> Program:
        dtypes = {name: values[name].dtype for name in self.reads}
        if (key := tuple(dtypes.values())) not in self._programs:
            self._programs[key] = self._kind(self._tree, self._types, dtypes)
        return self._programs[key]

    def packed(self, values: Mapping[str, pl.Series], rows: int) -> pl.Series:
        program = self.program(values)
        if program.result.kind in ("null", "months"):
            raise ExpressionError(f"{program.result} is no value of a row.")
        return program.select(values, rows, packed=packed(program.result)).to_series()


def operands(node: exp.Expr, *names: str) -> list[exp.Expr]:
    """The node's operands. An operand that is not expected would otherwise be ignored in silence."""
    harmless = ("negate", "safe", "ignore_nulls", "is_nvl", "is_null", "null_if_pos_overflow", "big_int")
    if any(value for name, value in node.args.items() if name not in (*names, *harmless)):
        raise _refusal(node)
    given = [node.args.get(name) for name in names]
    return [part for value in given for part in (value if isinstance(value, list) else [value]) if part]


def _strictly(build: Callable[..., Term], *operands: Term) -> Term:
    """A term that fails wherever one of its operands does."""
    return build(*operands).failing(*(operand.failed for operand in operands))


def _opposite(condition: Term) -> Term:
    return Term("boolean", ~value_of_kind(condition, "boolean"), failed=condition.failed)


def _sql(node: exp.Expr) -> str:
    sql = re.sub('"\0([^"]*)"', r"RAW(\1)", as_sql(node))
    return clipped(re.sub(f'"{CALL}((?:[^"]|"")*)"', lambda call: call[1].replace('""', '"'), sql), 60)


def _refusal(node: exp.Expr) -> ExpressionError:
    if isinstance(node, exp.Alias):
        return ExpressionError(f"'{node.alias}' is a stray word. Join conditions with AND or OR.")
    if isinstance(node, exp.AggFunc | exp.Distinct | exp.Filter | exp.Star):
        known = "COUNT, COUNT(DISTINCT), SUM, AVG, MIN, MAX, MEDIAN, STDDEV, LAG, LEAD and ROW_NUMBER"
        return ExpressionError(
            f"{_sql(node)} is not supported. Across rows there are {known}, each of one value."
        )
    names = ", ".join(sorted(function.name for function in FUNCTIONS.values()))
    return ExpressionError(f"{_sql(node)} is not supported. The functions are {names} and EXTRACT.")
