"""Simple conditions as the form builds them: a column, a test, and a value or another column."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from dataval.parsing import NUMBERS, ColumnType, Problem, parse_literals
from dataval.rules.expressions.syntax import ExpressionError, column_named, name_in_sql, parse, text_in_sql
from dataval.rules.scope import Types

COMPARISONS = {
    "is": "=",
    "is not": "<>",
    "is more than": ">",
    "is at least": ">=",
    "is less than": "<",
    "is at most": "<=",
}
LISTS = {"is one of": "IN", "is none of": "NOT IN"}
PRESENCE = {"has a value": "IS NOT NULL", "is empty": "IS NULL"}
TESTS = COMPARISONS | LISTS | PRESENCE
_NODES = {exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}


@dataclass(frozen=True)
class Clause:
    column: str
    test: str
    values: tuple[str, ...] = ()
    other_column: str | None = None

    def sql(self, types: Types) -> str:
        operands = [_value_in_sql(value, types[self.column]) for value in self.values]
        if self.test in LISTS:
            operands = [f"({', '.join(operands)})"]
        elif self.other_column is not None:
            operands = [name_in_sql(self.other_column)]
        return " ".join([name_in_sql(self.column), TESTS[self.test], *operands])


def as_sql(clauses: Sequence[Clause], types: Types) -> str:
    return " AND ".join(clause.sql(types) for clause in clauses)


def from_sql(sql: str, types: Types) -> list[Clause] | None:
    """None if the expression says more than clauses can."""
    tree = parse(sql)
    try:
        return [_clause(node, types) for node in (tree.flatten() if isinstance(tree, exp.And) else [tree])]
    except ExpressionError:
        return None


def _value_in_sql(text: str, column_type: ColumnType | None) -> str:
    value = parse_literals(column_type, (text,))[0]
    if isinstance(value, Problem) or column_type not in (*NUMBERS, "boolean"):
        return text_in_sql(text)
    return str(value).upper() if column_type == "boolean" else str(value).removesuffix(".0")


def _clause(node: exp.Expr, types: Types) -> Clause:
    negated = isinstance(node, exp.Not)
    node = node.this if negated else node
    if not isinstance(node.this, exp.Column) or node.args.get("negate"):
        raise ExpressionError
    column = column_named(node.this, types)
    tests = {sql: words for words, sql in TESTS.items()}
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return Clause(column, tests["IS NOT NULL" if negated else "IS NULL"])
    if isinstance(node, exp.In):
        return Clause(column, tests["NOT IN" if negated else "IN"], tuple(map(_value, node.expressions)))
    symbol = next((symbol for kind, symbol in _NODES.items() if isinstance(node, kind)), None)
    if negated or symbol is None:
        raise ExpressionError
    if isinstance(node.expression, exp.Column):
        return Clause(column, tests[symbol], other_column=column_named(node.expression, types))
    return Clause(column, tests[symbol], (_value(node.expression),))


def _value(node: exp.Expr) -> str:
    if isinstance(node, exp.Literal):
        return node.name
    if isinstance(node, exp.Boolean) or (isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal)):
        return node.sql().lower()
    raise ExpressionError
