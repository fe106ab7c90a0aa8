"""From an expression's tree to Polars, one listed construct at a time."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import lru_cache, singledispatchmethod

import polars as pl
from sqlglot import exp

from dataval.cells import spelled
from dataval.parsing import PARSERS, ColumnType
from dataval.phrases import clipped, first_line
from dataval.rules.expressions import terms
from dataval.rules.expressions.functions import FUNCTIONS, chosen, date_part, joined, text, written
from dataval.rules.expressions.syntax import ExpressionError, column_named, parse
from dataval.rules.expressions.terms import NUMERIC, Operator, Term, compared, constant, needing

Types = Mapping[str, ColumnType | None]

_COMPARISONS: dict[type[exp.Expr], Operator] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.NullSafeEQ: pl.Expr.eq_missing,
    exp.NullSafeNEQ: pl.Expr.ne_missing,
}
_CALCULATIONS: dict[type[exp.Expr], Callable[[Term, Term], Term]] = {
    exp.Add: lambda left, right: terms.added(left, right, 1),
    exp.Sub: lambda left, right: terms.added(left, right, -1),
    exp.Mul: terms.multiplied,
    exp.Div: terms.divided,
    exp.Mod: terms.remainder,
    exp.DPipe: joined,
    exp.And: lambda left, right: Term("boolean", needing(left, "boolean") & needing(right, "boolean")),
    exp.Or: lambda left, right: Term("boolean", needing(left, "boolean") | needing(right, "boolean")),
}
_CASTS: dict[str, ColumnType] = {
    "DATE": "date",
    "TIMESTAMP": "datetime",
    "DATETIME": "datetime",
    "TIME": "time",
}
_MONTHS = {"month": 1, "year": 12}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}


class Condition:
    """A compiled expression that is true, false or null for each row."""

    def __init__(self, sql: str, types: Types) -> None:
        self._types = types
        self._steps: list[pl.Expr] = []
        self.columns: list[str] = []
        """The schema columns that it reads."""
        try:
            self._result = needing(self._term(parse(sql)), "boolean")
            if not self.columns:
                raise ExpressionError("names no column, so every row gets the same answer. Check the quotes.")
            dtypes = {name: PARSERS[types[name] or "string"]().dtype for name in self.columns}
            self.holds({name: pl.Series([None], dtype=dtype) for name, dtype in dtypes.items()})
        except RecursionError:
            raise ExpressionError("is nested too deeply. Split it into several rules.") from None
        except (pl.exceptions.PolarsError, OverflowError) as error:
            raise ExpressionError(f"cannot be calculated: {first_line(error)}.") from None

    def holds(self, values: Mapping[str, pl.Series]) -> pl.Series:
        rows = pl.DataFrame({f"c{index}": values[name] for index, name in enumerate(self.columns)})
        untyped = [f"c{index}" for index, name in enumerate(self.columns) if self._types[name] is None]
        query = rows.lazy().with_columns(spelled(pl.col(name), rows.schema[name]) for name in untyped)
        for step in self._steps:
            query = query.with_columns(step)
        return query.with_columns(holds=self._result).select("holds").collect(engine="in-memory").to_series()

    def _term(self, node: exp.Expr) -> Term:
        term = self._built(node)
        if (
            isinstance(node, exp.Func | exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Mod)
            and term.literal is None
        ):
            # Later terms may mention this one several times, and must not each calculate it again.
            size = None if term.size is None else self._kept(term.size)
            term = replace(term, value=self._kept(term.value), size=size)
        return replace(term, sql=_sql(node))

    def _kept(self, value: pl.Expr) -> pl.Expr:
        self._steps.append(value.alias(name := f"step{len(self._steps)}"))
        return pl.col(name)

    @singledispatchmethod
    def _built(self, node: exp.Expr) -> Term:
        kind = type(node)
        if kind in _COMPARISONS:
            if type(node.this) in _COMPARISONS or type(node.expression) in _COMPARISONS:
                raise ExpressionError("comparisons cannot be chained. For 0 < a < 3, write 0 < a AND a < 3.")
            return compared(_COMPARISONS[kind], self._term(node.this), self._term(node.expression))
        if kind in _CALCULATIONS:
            return _CALCULATIONS[kind](self._term(node.this), self._term(node.expression))
        if kind in FUNCTIONS:
            return FUNCTIONS[kind].build(*map(self._term, _parts(node, *FUNCTIONS[kind].arguments)))
        raise _refusal(node)

    @_built.register
    def _column(self, node: exp.Column) -> Term:
        name = column_named(node, self._types)
        if name not in self.columns:
            self.columns.append(name)
        return Term(self._types[name] or "string", pl.col(f"c{self.columns.index(name)}"))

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
    def _not(self, node: exp.Not) -> Term:
        return Term("boolean", ~needing(self._term(node.this), "boolean"))

    @_built.register
    def _negative(self, node: exp.Neg) -> Term:
        term = self._term(node.this)
        value = -needing(term, "float", *NUMERIC, "duration")
        return replace(term, value=value, literal=term.literal and f"-{term.literal}".removeprefix("--"))

    @_built.register
    def _is(self, node: exp.Is) -> Term:
        term, other = self._term(node.this), node.expression
        if isinstance(other, exp.Boolean):
            return _unless_negated(node, needing(term, "boolean").eq_missing(other.this))
        if not isinstance(other, exp.Null):
            raise ExpressionError("IS goes with NULL, TRUE or FALSE. Compare values with =.")
        return _unless_negated(node, term.value.is_null())

    @_built.register
    def _in(self, node: exp.In) -> Term:
        term, *options = map(self._term, _parts(node, "this", "expressions"))
        if not options:
            raise ExpressionError("IN needs a list of values, such as IN ('a', 'b').")
        return _unless_negated(node, pl.any_horizontal(compared(operator.eq, term, o).value for o in options))

    @_built.register
    def _between(self, node: exp.Between) -> Term:
        term, low, high = map(self._term, _parts(node, "this", "low", "high"))
        return _unless_negated(
            node, compared(operator.ge, term, low).value & compared(operator.le, term, high).value
        )

    @_built.register
    def _like(self, node: exp.Like | exp.ILike) -> Term:
        pattern = written(self._term(node.expression), "string")
        regex = "".join({"%": ".*", "_": "."}.get(letter) or pl.escape_regex(letter) for letter in pattern)
        flags = "(?is)" if isinstance(node, exp.ILike) else "(?s)"
        return _unless_negated(node, text(self._term(node.this)).str.contains(f"{flags}^{regex}$"))

    @_built.register
    def _case(self, node: exp.Case | exp.If) -> Term:
        branches = node.args.get("ifs", [node])
        conditions = [self._term(branch.this) for branch in branches]
        if isinstance(node, exp.Case) and node.this:
            conditions = [compared(operator.eq, self._term(node.this), option) for option in conditions]
        otherwise = node.args.get("default") or node.args.get("false") or exp.Null()

        def first_that_holds(values: list[pl.Expr]) -> pl.Expr:
            result = values[-1]
            for condition, value in reversed(list(zip(conditions, values, strict=False))):
                result = pl.when(needing(condition, "boolean")).then(value).otherwise(result)
            return result

        return chosen(
            first_that_holds, *(self._term(b.args["true"]) for b in branches), self._term(otherwise)
        )

    @_built.register
    def _cast(self, node: exp.Cast) -> Term:
        term, kind = self._term(node.this), _CASTS.get(node.to.sql())
        if kind and term.kind == "string" and term.literal is not None:
            return constant(kind, term.literal)
        if kind == "date" and term.kind in ("date", "datetime"):
            return Term("date", term.value.cast(pl.Date))
        raise ExpressionError(
            f"{_sql(node)} could change values unseen. Give the column its type in the schema."
        )

    @_built.register
    def _interval(self, node: exp.Interval) -> Term:
        count, unit = node.name, node.text("unit").lower().removesuffix("s")
        if not (count.isdecimal() and len(count) < 7 and unit in _MONTHS | _SECONDS):
            raise ExpressionError(
                "write an interval as a whole number and a unit, such as INTERVAL '3 days'."
            )
        if unit in _MONTHS:
            return Term("months", pl.lit(int(count) * _MONTHS[unit]))
        return Term("duration", pl.duration(seconds=int(count) * _SECONDS[unit]))

    @_built.register
    def _extract(self, node: exp.Extract) -> Term:
        return date_part(node.name.lower(), self._term(node.expression))


def compiled(sql: str, types: tuple[tuple[str, ColumnType | None], ...]) -> Condition:
    return _compiled_on(date.today(), sql, types)


@lru_cache(maxsize=1024)
def _compiled_on(day: date, sql: str, types: tuple[tuple[str, ColumnType | None], ...]) -> Condition:
    """The day is part of the key, because CURRENT_DATE is compiled in."""
    return Condition(sql, dict(types))


def _parts(node: exp.Expr, *names: str) -> list[exp.Expr]:
    """The node's operands. An operand that is not expected would otherwise be ignored in silence."""
    harmless = ("negate", "safe", "ignore_nulls", "is_nvl", "is_null")
    if any(value for name, value in node.args.items() if name not in (*names, *harmless)):
        raise _refusal(node)
    given = [node.args.get(name) for name in names]
    return [part for value in given for part in (value if isinstance(value, list) else [value]) if part]


def _unless_negated(node: exp.Expr, condition: pl.Expr) -> Term:
    return Term("boolean", ~condition if node.args.get("negate") else condition)


def _sql(node: exp.Expr) -> str:
    return clipped(node.sql(copy=False), 60)


def _refusal(node: exp.Expr) -> ExpressionError:
    if isinstance(node, exp.Alias):
        return ExpressionError(f"'{node.alias}' is a stray word. Join conditions with AND or OR.")
    if node.find(exp.Query):
        return ExpressionError("cannot hold a query. To look values up in another table, use `references`.")
    if isinstance(node, exp.AggFunc | exp.Window):
        return ExpressionError(f"{_sql(node)} looks at other rows. Use a `sum` or `mean` rule instead.")
    names = ", ".join(sorted(function.name for function in FUNCTIONS.values()))
    return ExpressionError(f"{_sql(node)} is not supported. The functions are {names} and EXTRACT.")
