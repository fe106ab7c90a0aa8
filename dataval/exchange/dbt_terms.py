"""The columns that dbt's conditions name. Its YAML need not list them, nor give their types."""

import re

from sqlglot import exp

from dataval.exchange.dbt_tests import NUMBER
from dataval.exchange.form import Table
from dataval.exchange.sql_conditions import own_name, parsed, translated
from dataval.exchange.sql_statements import UnreadableError
from dataval.rules.expressions.syntax import as_sql, name_in_sql, parse

_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_CALCULATING = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round)
_OF_NUMBERS = (exp.Sum, exp.Avg, exp.Median, exp.Stddev, exp.Mul, exp.Div, exp.Mod, exp.Abs, exp.Round)
_KEEPING = (exp.Paren, exp.Min, exp.Max, exp.Lag, exp.Lead, exp.Coalesce)
_OF_TEXT = (
    *(exp.DPipe, exp.Concat, exp.Lower, exp.Upper, exp.Trim, exp.Coalesce),
    *(exp.Paren, exp.Column, exp.Identifier),
)
_OF_DATES = (exp.Extract, exp.Year, exp.Month, exp.Day, exp.TimestampTrunc, exp.DateTrunc)


def dialect_for(text: str) -> str:
    """The warehouse is not named. DuckDB's spelling is that of dataval's own expressions."""
    return "spark" if "`" in text else "duckdb"


def tree_of(text: str) -> exp.Expr:
    return parsed(text, dialect_for(text))


def condition(text: str, table: Table) -> str:
    tree = tree_of(re.sub(r"""(?i)\bdate_part\(\s*'(\w+)'\s*,""", r"EXTRACT(\1 FROM ", text))
    for column in tree.find_all(exp.Column):
        table.column(own_name(column.name, table))
    for test in tree.find_all(exp.In):
        # dbt quotes every accepted value, and the warehouse reads it as the column's type.
        kind = table.columns.get(own_name(test.this.unnest().name, table), {}).get("type")
        for value in list(test.expressions) if kind in ("integer", "decimal", "float") else ():
            if value.is_string and NUMBER.fullmatch(value.name):
                value.replace(exp.Literal.number(value.name))
    return translated(tree.sql("duckdb"), "duckdb", table)


def column_for(text: str, table: Table) -> str:
    """Keys and groups take columns, so an expression becomes one that is computed and then dropped."""
    node = tree_of(text)
    if isinstance(node, exp.Column):
        table.column(name := own_name(node.name, table))
        return name
    unit = node.text("unit").upper() if isinstance(node, exp.TimestampTrunc | exp.DateTrunc) else ""
    if unit in (parts := ["YEAR", "MONTH", "DAY"]):
        day = name_in_sql(column_for(node.this.sql("duckdb"), table))
        steps = list(zip(parts, (" * 10000", " * 100", ""), strict=True))[: parts.index(unit) + 1]
        name, kind = f"{unit.lower()} of {node.this.name}", "integer"
        compute = " + ".join(f"{part}({day}){factor}" for part, factor in steps)
    elif all(isinstance(part, _OF_TEXT) or part.is_string for part in parse(condition(text, table)).walk()):
        compute, kind = condition(text, table), "string"
        name, tree = compute.replace('"', ""), parse(compute)
        for part in list(tree.find_all(exp.Column)):
            if table.columns[part.name].get("type") not in (None, "string"):
                part.replace(exp.Anonymous(this="RAW", expressions=[part.copy()]))  # Only text can be joined.
        compute = as_sql(tree)
    else:
        raise UnreadableError(f"it groups by {as_sql(node)}, which is not a column")
    table.column(name, type=kind, compute=compute, drop=True)
    return name


def guess_types(text: str, table: Table) -> list[str]:
    """Type the untyped columns that are ordered or calculated with, and say which."""
    guessed = []
    for column in tree_of(text).find_all(exp.Column):
        name = own_name(column.name, table)
        if not table.columns.get(name, {}).get("type") and (kind := _needed_type(column, table)):
            # A date column refuses a time of day, so names such as `paid_at` get the wider type.
            kind = "datetime" if kind == "date" and re.search("(?i)time|_at$|_ts$", name) else kind
            table.column(name, type=kind)
            guessed.append(f"{name} ({kind})")
    return guessed


def _needed_type(column: exp.Expr, table: Table) -> str | None:
    user = column.parent
    while isinstance(user, _KEEPING):
        user = user.parent
    if isinstance(user, _OF_DATES) or (isinstance(user, exp.Anonymous) and user.name.lower() == "date_part"):
        return "date"
    if isinstance(user, _OF_NUMBERS):
        return "decimal"
    if not isinstance(user, (*_ORDERING, *_CALCULATING, exp.EQ, exp.NEQ, exp.In)):
        return "boolean" if isinstance(user, exp.And | exp.Or | exp.Not) else None
    is_match = isinstance(user, exp.EQ | exp.NEQ | exp.In)
    whole = user.find_ancestor(*_ORDERING, exp.EQ) if isinstance(user, _CALCULATING) else user
    kinds: list[str | None] = []
    for node in (whole or user).walk(prune=lambda node: isinstance(node, exp.Length | exp.Count)):
        if isinstance(node, exp.Column):
            kinds.append(table.columns.get(own_name(node.name, table), {}).get("type"))
        elif isinstance(node, exp.CurrentDate | exp.Interval):
            kinds.append("date")
        elif node.is_string and not is_match and re.match(r"\d{4}-\d\d-\d\d", node.name):
            kinds.append("date" if len(node.name) == 10 else "datetime")
        elif node.is_number or isinstance(node, exp.Boolean):
            kinds.append("decimal" if node.is_number else "boolean")
    order = ("datetime", "date", "time", "duration", "float", "decimal", "integer", "boolean")
    kind = next((kind for kind in order if kind in kinds), None)
    return "decimal" if kind == "integer" else kind
