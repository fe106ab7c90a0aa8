"""dataval's expressions in a database's SQL, where that means the same."""

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from dataval.exchange.sql_statements import UnreadableError
from dataval.rules.expressions.syntax import as_sql, column_named, is_own_column, parse
from dataval.schema.model import Schema

_EVERYWHERE = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.And, exp.Or, exp.Not),
    *(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Is, exp.Case, exp.If),
    *(exp.NullSafeEQ, exp.NullSafeNEQ, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Abs, exp.Coalesce),
    *(exp.Nullif, exp.Length, exp.Lower, exp.Upper, exp.Trim, exp.DPipe, exp.Replace, exp.Mod, exp.Like),
    *(exp.Cast, exp.DataType),
)
_WITH_DATES = (exp.Interval, exp.Var, exp.Extract, exp.Year, exp.Month, exp.Day)
_BESIDES = {
    "postgres": (*_WITH_DATES, exp.ILike, exp.RegexpLike, exp.Left, exp.Right, exp.Greatest, exp.Least),
    "mysql": (exp.Year, exp.Month, exp.Day, exp.ILike, exp.RegexpLike, exp.Left, exp.Right, exp.IntDiv),
    "tsql": (exp.ILike, exp.Year, exp.Month, exp.Day, exp.Left, exp.Right),
    "sqlite": (),
    "duckdb": (exp.Expr,),
}
_OTHER_ROWS = (exp.AggFunc, exp.Lag, exp.Lead, exp.RowNumber, exp.CurrentDate)


def quoted(name: str, dialect: str) -> str:
    return exp.Identifier(this=name, quoted=True).sql(dialect)


def literal(text: str, dialect: str) -> str:
    return "N" * (dialect == "tsql" and not text.isascii()) + exp.Literal.string(text).sql(dialect)


def condition_in(text: str, table: Schema, dialect: str) -> str:
    root = exp.Paren(this=parse(text))
    for node in root.walk():
        if isinstance(node, _OTHER_ROWS):
            raise UnreadableError("a CHECK sees only its own row")
        if isinstance(node, exp.Column):
            if not is_own_column(node, table.columns):
                raise UnreadableError("a CHECK sees only its own table")
        elif not isinstance(node, (*_EVERYWHERE, *_BESIDES[dialect])):
            raise UnreadableError(f"{as_sql(node)} may mean something else in {dialect}")
    for node in reversed(list(root.this.dfs())):
        if (new := _rewritten(node, table, dialect)) is not node:
            node.replace(new)
    try:
        return str(root.this.sql(dialect, unsupported_level=ErrorLevel.RAISE))
    except UnsupportedError as error:
        raise UnreadableError(f"{dialect} cannot say it") from error


def _rewritten(node: exp.Expr, table: Schema, dialect: str) -> exp.Expr:
    if isinstance(node, exp.Column):
        return exp.column(exp.Identifier(this=column_named(node, table.columns), quoted=True))
    if isinstance(node, exp.Add | exp.Sub | exp.Mod) and dialect not in ("postgres", "duckdb"):
        kinds = {table.columns[column.name].type for column in node.find_all(exp.Column)}
        if kinds & {"date", "datetime", "time", "duration"}:
            raise UnreadableError(f"{dialect} calculates with dates in its own way")
        if isinstance(node, exp.Mod) and dialect == "sqlite" and kinds != {"integer"}:
            raise UnreadableError("sqlite takes remainders only of integers")
    if isinstance(node, exp.Like | exp.ILike) and dialect != "duckdb":
        pattern = node.expression.name
        if not node.expression.is_string or set(pattern) & set("\\[*?"):
            raise UnreadableError(f"{dialect} reads this LIKE in its own way")
        if dialect == "sqlite":  # Its LIKE ignores capitals.
            glob = exp.Literal.string(pattern.replace("%", "*").replace("_", "?"))
            new = exp.Paren(this=exp.Glob(this=node.this, expression=glob))
            return exp.Not(this=new) if node.args.get("negate") else new
    if isinstance(node, exp.Cast) and dialect == "sqlite" and node.this.is_string:
        return exp.Literal.string(node.this.name)
    return node
