"""Take the parts that look beyond a row out of an expression: aggregates, neighbours and look-ups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from dataval.parsing import ColumnType
from dataval.rules.expressions.compiler import CALL, Part, operands
from dataval.rules.expressions.syntax import ExpressionError, as_sql, column_named, is_own_column
from dataval.rules.scope import Need, Types, neighbourhood_of
from dataval.support.phrases import clipped, did_you_mean

_AGGREGATES: dict[type[exp.Expr], tuple[str, str]] = {
    exp.Count: ("COUNT", "the count of {} is"),
    exp.Sum: ("SUM", "{} adds up to"),
    exp.Avg: ("AVG", "the mean of {} is"),
    exp.Min: ("MIN", "the lowest {} is"),
    exp.Max: ("MAX", "the highest {} is"),
    exp.Median: ("MEDIAN", "the median of {} is"),
    exp.Stddev: ("STDDEV", "the standard deviation of {} is"),
}
_NEIGHBOURS = (exp.Lag, exp.Lead, exp.RowNumber)
_MOST_OFFSET = 10**6

Guesses = Mapping[str, ColumnType | None]
"""The types to read columns as, by `table.column`, where the table has no schema."""


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    """Of the column that stands for it."""
    function: str
    """One of `AGGREGATES`, NEIGHBOUR or ROW_NUMBER."""
    argument: Part
    words: str
    """What a message says before its figure."""
    offset: int = 0
    """How many rows before this one a neighbour is."""
    table: str | None = None
    """What the expression calls the other table that it reads."""

    @property
    def is_aggregate(self) -> bool:
        return self.function not in ("NEIGHBOUR", "ROW_NUMBER", "ONLY")


class Calls:
    """An expression's calls, the innermost first, and its `tree` with a column in the place of each."""

    def __init__(self, tree: exp.Expr, types: Types, guesses: Guesses) -> None:
        self._types, self._guesses, self._around = types, guesses, neighbourhood_of(types)
        self.found: dict[str, Call] = {}
        self.needs: dict[str, Need] = {}
        """By what the expression calls each table."""
        self.tree = tree.transform(self._replaced)

    def _replaced(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Window):
            raise ExpressionError("takes no OVER. Give the groups as `per`, and their order as `order_by`.")
        if isinstance(node, exp.Query):
            raise ExpressionError(
                "cannot hold a query. To look values up in another table, use `references`."
            )
        if not (type(node) in _AGGREGATES or isinstance(node, _NEIGHBOURS) or self._is_foreign(node)):
            return node
        name = CALL + as_sql(node.copy())
        if name not in self.found:
            self.found[name] = self._call(name, node)
        return exp.column(name, quoted=True)

    def _is_foreign(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and bool(node.table) and not is_own_column(node, self._types)

    def _call(self, name: str, node: exp.Expr) -> Call:
        if isinstance(node, exp.Column):
            table, argument = self._foreign(node, is_aggregated=False)
            return Call(name, "ONLY", argument, f"{_shown(node)} is", table=table)
        if isinstance(node, exp.RowNumber):
            operands(node)
            return Call(name, "ROW_NUMBER", self._own(exp.true()), "the row's place is")
        if isinstance(node, exp.Lag | exp.Lead):
            inner, *steps = operands(node, "this", "offset")
            offset = _offset(steps[0]) if steps else 1
            words = f"the {'previous' if isinstance(node, exp.Lag) else 'next'} {_shown(inner)} is"
            words = words if offset == 1 else f"{_shown(node)} is"
            return Call(
                name, "NEIGHBOUR", self._own(inner), words, offset if isinstance(node, exp.Lag) else -offset
            )
        return self._aggregate(name, node)

    def _aggregate(self, name: str, node: exp.Expr) -> Call:
        function, words = _AGGREGATES[type(node)]
        [inner] = operands(node, "this") or [exp.Star()]
        if isinstance(inner, exp.Distinct) and function == "COUNT" and len(inner.expressions) == 1:
            function, words, [inner] = "COUNT DISTINCT", "the number of distinct {} is", inner.expressions
        words = words.format(_shown(inner))
        if inner.is_star and function == "COUNT":
            words = f"the number of rows{f' in {inner.table}' if isinstance(inner, exp.Column) else ''} is"
            inner = inner if isinstance(inner, exp.Column) else exp.true()
        if any(map(self._is_foreign, _columns_outside_calls(inner))):
            table, argument = self._foreign(inner, is_aggregated=True)
            return Call(name, function, argument, words, table=table)
        return Call(name, function, self._own(inner), words)

    def _own(self, argument: exp.Expr) -> Part:
        return Part(argument.transform(self._replaced), self._types)

    def _foreign(self, argument: exp.Expr, is_aggregated: bool) -> tuple[str, Part]:
        """The one table that the argument reads, and the argument in that table's columns."""
        columns = list(argument.find_all(exp.Column))
        tables = {column.table.casefold() if self._is_foreign(column) else None for column in columns}
        if len(tables) > 1 or argument.find(*_AGGREGATES, *_NEIGHBOURS):
            raise ExpressionError(
                f"{_shown(argument)} mixes the rows of several tables. "
                "Give a column that value with `compute`, and use the column here."
            )
        table = self._table(columns[0].table, is_aggregated)
        known, read = self._around.types_of(self.needs[table].table, self._types), {}

        def renamed(node: exp.Expr) -> exp.Expr:
            if not isinstance(node, exp.Column):
                return node
            if node.is_star:
                return exp.true()
            name = node.name if known is None else _column_of(table, node.name, known)
            read[name] = self._guesses.get(f"{table}.{name}") if known is None else known[name]
            return exp.column(f"{table}.{name}", quoted=True)

        tree = argument.transform(renamed)
        need = self.needs[table]
        self.needs[table] = replace(need, columns=tuple((dict(need.columns) | read).items()))
        return table, Part(tree, {f"{table}.{name}": kind for name, kind in read.items()})

    def _table(self, written: str, is_aggregated: bool) -> str:
        around = self._around
        links = list(dict.fromkeys(link for link in around.links if link[0].casefold() == written.casefold()))
        if len(links) > 1:
            raise ExpressionError(
                f"several `references` lead to {written}. Give each its own name with `as`."
            )
        if links:
            self.needs.setdefault(*links[0])
            return links[0][0]
        names = [written] if around.tables is None else list(dict(around.tables))
        table = next((name for name in names if name.casefold() == written.casefold()), None)
        if table is None:
            hint = did_you_mean(written, dict.fromkeys([*names, *dict(around.links)]))
            raise ExpressionError(f"'{written}' is not a table. {hint}")
        if not is_aggregated:
            raise ExpressionError(
                f"nothing says which row of {written} is meant. Add a `references` rule to that one table, "
                "or put its column in an aggregate such as SUM."
            )
        self.needs.setdefault(table, Need(around.other(table)))
        return table


def _columns_outside_calls(node: exp.Expr) -> list[exp.Column]:
    inner = node.walk(prune=lambda part: type(part) in _AGGREGATES or isinstance(part, _NEIGHBOURS))
    return [part for part in inner if isinstance(part, exp.Column)]


def _column_of(table: str, written: str, types: Types) -> str:
    try:
        return column_named(exp.column(written), types)
    except ExpressionError:
        raise ExpressionError(f"{table} has no column '{written}'. {did_you_mean(written, types)}") from None


def _offset(node: exp.Expr) -> int:
    if not (node.is_int and 0 < (offset := int(node.to_py())) <= _MOST_OFFSET):
        raise ExpressionError("LAG and LEAD go back or ahead by a whole number of rows, as in LAG(price, 2).")
    return offset


def _shown(node: exp.Expr) -> str:
    return clipped(
        ".".join(part.name for part in node.parts) if isinstance(node, exp.Column) else as_sql(node.copy()),
        60,
    )
