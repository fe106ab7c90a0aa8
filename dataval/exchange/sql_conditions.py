"""A database's conditions as dataval's expressions, and the simple ones as column keys."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

import sqlglot
from sqlglot import exp

from dataval.exchange.form import Table
from dataval.exchange.sql_statements import UnreadableError
from dataval.exchange.sql_types import keys_of_type
from dataval.parsing import NUMBERS
from dataval.rules.expressions.syntax import MOST_CHARACTERS, as_sql, name_in_sql, parse
from dataval.schema.edits import Tree


def parsed(text: str, dialect: str) -> exp.Expr:
    if len(text) > MOST_CHARACTERS * 10:
        raise UnreadableError("it is too long")
    try:
        # In brackets, because SQL Server reads a leading `a = b` as giving a name.
        return sqlglot.parse_one(f"({text}\n)", read=dialect).unnest()
    except Exception as error:  # Odd calls can crash sqlglot's function builders.
        raise UnreadableError("it cannot be read") from error


def own_name(name: str, table: Table) -> str:
    """The column as its table spells it."""
    if name in table.columns:
        return name
    return next((own for own in table.columns if own.casefold() == name.casefold()), name)


def translated(text: str, dialect: str, table: Table, value: str | None = None) -> str:
    """What dataval's expressions lack stays in, for the loader to refuse with its own reason.

    `value` is the column that a domain's VALUE stands for.
    """
    root = exp.Paren(this=parsed(text, dialect))
    for node in reversed(list(root.this.dfs())):
        node.comments = None
        if value and isinstance(node, exp.Column):
            node.replace(_column(value))
        elif (new := _rewritten(node, dialect, table)) is not node:
            node.replace(new)
    try:
        return as_sql(root.unnest())
    except (RecursionError, ValueError) as error:
        raise UnreadableError("it cannot be read") from error


def _type(node: exp.Expr, table: Table) -> str | None:
    node = node.unnest()
    if isinstance(node, exp.Column):
        return table.columns.get(node.name, {}).get("type")
    if isinstance(node, exp.Literal):
        return "string" if node.is_string else "integer" if node.is_int else "decimal"
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Mod | exp.IntDiv):
        kinds = {_type(node.this, table), _type(node.expression, table)}
        return "integer" if kinds in ({"integer"}, {"date"}) else "string" if kinds == {"string"} else None
    if isinstance(node, exp.Neg | exp.Abs | exp.Coalesce | exp.Nullif):
        return _type(node.this, table)
    if isinstance(node, exp.Lower | exp.Upper | exp.Trim | exp.Substring | exp.DPipe):
        return "string"
    return "integer" if isinstance(node, exp.Length | exp.Year | exp.Month | exp.Day) else None


def _rewritten(node: exp.Expr, dialect: str, table: Table) -> exp.Expr:
    inner: Any = node.this
    other: Any = node.expression
    match node:
        case exp.Select():
            raise UnreadableError("it holds a query")
        case exp.Column() if isinstance(inner, exp.Identifier):
            if node.table and node.table.casefold() != table.name.casefold():
                raise UnreadableError(f"it names the table {node.table}")
            return _column(own_name(node.name, table))
        case exp.Paren() if isinstance(inner, exp.Column | exp.Literal | exp.Paren | exp.Array | exp.Neg):
            return inner
        case exp.National():
            return exp.Literal.string(node.name)
        case exp.Introducer():
            return other  # type: ignore[no-any-return]
        case exp.Cast():
            return _uncast(node, table)
        case exp.TsOrDsToDate() if _type(inner, table) in ("date", "datetime", None):
            return inner if isinstance(node.parent, exp.Year | exp.Month | exp.Day) else node
        case exp.Extract() if isinstance(inner, exp.Literal):
            node.set("this", exp.var(inner.name.upper()))
        case exp.EQ() | exp.NEQ() if (values := _array_in(node)) is not None:
            among = exp.In(this=inner, expressions=values)
            return among if isinstance(node, exp.EQ) else exp.Not(this=among)
        case exp.EQ() | exp.NEQ() | exp.In() if _type(inner, table) == "boolean":
            for value in [other, *node.expressions]:
                if isinstance(value, exp.Literal) and value.name in ("0", "1"):
                    value.replace(exp.Boolean(this=value.name == "1"))
        case exp.Div():
            is_whole = node.args.get("typed") and {_type(inner, table), _type(other, table)} == {"integer"}
            if node.args.get("safe") and not isinstance(other, exp.Literal):
                other = exp.Nullif(this=other, expression=exp.Literal.number(0))
            return (exp.IntDiv if is_whole else exp.Div)(this=inner, expression=other)
        case exp.Add() if dialect == "tsql" and _type(node, table) == "string":
            return exp.DPipe(this=inner, expression=other)
        case exp.Concat() if dialect == "mysql":
            return parse("(" + " || ".join(f"({as_sql(part)})" for part in node.expressions) + ")")
        case exp.Greatest() | exp.Least() if dialect in ("mysql", "sqlite"):
            raise UnreadableError("GREATEST and LEAST skip missing values here")
        case exp.Length() if node.args.get("binary") and dialect == "mysql":
            raise UnreadableError("it counts bytes, not characters")
        case exp.Like() | exp.ILike() if isinstance(other, exp.Literal):
            return _like(node, other.name, dialect)
        case exp.RegexpILike() | exp.RegexpLike() if isinstance(other, exp.Literal):
            flags = "(?i)" * (isinstance(node, exp.RegexpILike) or dialect == "mysql")
            return exp.RegexpLike(this=inner, expression=exp.Literal.string(flags + other.name))
    return node


def _column(name: str) -> exp.Column:
    return exp.column(exp.Identifier(this=name, quoted=name_in_sql(name) != name))


def _array_in(node: exp.EQ | exp.NEQ) -> list[exp.Expr] | None:
    """pg_dump writes IN as `= ANY (ARRAY[...])`, and NOT IN as `<> ALL (ARRAY[...])`."""
    call, word = node.expression, "ANY" if isinstance(node, exp.EQ) else "ALL"
    if call.key.upper() == word or (isinstance(call, exp.Anonymous) and call.name.upper() == word):
        array = (call.expressions or [call.this])[0].unnest()
        return array.expressions if isinstance(array, exp.Array) else None
    return None


def _uncast(node: exp.Cast, table: Table) -> exp.Expr:
    """Without the cast, if that changes nothing. pg_dump writes one around nearly every value."""
    inner: exp.Expr = node.this
    keys = keys_of_type(node.to.sql(), "postgres") or {}
    target, source = keys.get("type"), _type(inner, table)
    if isinstance(inner, exp.Array):
        return inner
    if inner.is_string:
        if target in NUMBERS and re.fullmatch(r"-?\d+(\.\d+)?", inner.name):
            return parse(inner.name)
        if target in ("date", "datetime") and isinstance(node.parent, exp.Add | exp.Sub):
            return parse(f"{'DATE' if target == 'date' else 'TIMESTAMP'} {as_sql(inner)}")
        return parse(f"INTERVAL {as_sql(inner)}") if target == "duration" else inner
    if "length" in keys or "round" in keys:
        return node
    is_widened = source in NUMBERS and target in ("decimal", "float")
    if is_widened and source == "integer" and node.find_ancestor(exp.Div):
        return exp.Paren(this=exp.Mul(this=exp.paren(inner), expression=exp.Literal.number("1.0")))
    is_same = target is not None and target == (source or "string")
    if is_same or is_widened:
        return exp.paren(inner) if isinstance(inner, exp.Binary) else inner
    return node


def _like(node: exp.Like | exp.ILike, pattern: str, dialect: str) -> exp.Expr:
    ignores_case = isinstance(node, exp.ILike) or dialect in ("mysql", "sqlite", "tsql")
    special = {"tsql": r"\[[^\]]+\]", "postgres": r"\\.", "mysql": r"\\."}.get(dialect)
    new: exp.Expr = (exp.ILike if ignores_case else exp.Like)(this=node.this, expression=node.expression)
    if special and re.search(special, pattern):
        parts = [
            part.replace("\\", r"\\")
            if part[0] == "[" and len(part) > 1
            else {"%": ".*", "_": "."}.get(part) or re.escape(part[-1])
            for part in re.findall(f"(?s){special}|.", pattern)
        ]
        regex = f"(?{'i' * ignores_case}s)^{''.join(parts)}$"
        new = exp.RegexpLike(this=node.this, expression=exp.Literal.string(regex))
    return exp.Not(this=new) if node.args.get("negate") else new


def add_check(table: Table, check: str, name: str | None = None, **grade: Any) -> None:
    """As column keys if they can say all of it, and else as a rule. `check` is translated already."""
    grade = {key: value for key, value in grade.items() if value}
    try:
        root = parse(check)
    except ValueError as error:
        raise UnreadableError(f"it {error}") from error
    columns: dict[str, Tree] = {}
    for part in root.flatten() if isinstance(root, exp.And) else [root]:
        found = _as_key(part.unnest(), table)
        keys = columns.setdefault(found[0], dict(table.columns[found[0]])) if found else {}
        if not (found and _merge(keys, found[1], found[2], grade)):
            return table.rule(name=name, check=check, **grade)
    return table.columns.update(columns)


def _merge(keys: Tree, key: str, value: Any, grade: Tree) -> bool:
    old = keys.get(key)
    if old is not None and old != ({"value": value, **grade} if grade else value):
        own = old if isinstance(old, dict) else {"value": old}
        if key not in ("range", "length") or own != {"value": own["value"], **grade}:
            return False
        try:
            value = [
                pick((bound for bound in pair if bound is not None), key=Decimal, default=None)
                for pick, *pair in zip((max, min), own["value"], value, strict=True)
            ]
        except InvalidOperation:
            return False
    keys[key] = {"value": value, **grade} if grade else value
    return True


def _value(node: exp.Expr, kind: str | None) -> str | None:
    """A literal that a column of this type reads as the same value."""
    if node.is_string:
        return node.name if node.name and node.name == node.name.strip() else None
    if node.is_number and kind in NUMBERS and (kind != "integer" or node.is_int):
        return as_sql(node)
    return as_sql(node).lower() if isinstance(node, exp.Boolean) and kind == "boolean" else None


def _as_key(node: exp.Expr, table: Table) -> tuple[str, str, Any] | None:
    if isinstance(node, exp.Or):
        # SQL Server stores IN as a chain of OR.
        parts = [part.unnest() for part in node.flatten()]
        if all(isinstance(part, exp.EQ) and part.this == parts[0].this for part in parts):
            node = exp.In(this=parts[0].this.copy(), expressions=[part.expression.copy() for part in parts])
    if is_negated := isinstance(node, exp.Not):
        node = node.this.unnest()
    is_negated ^= bool(node.args.get("negate"))
    is_length = isinstance(node.this, exp.Length)
    subject = node.this.this if is_length else node.this
    if not isinstance(subject, exp.Column) or subject.name not in table.columns:
        return None
    name, kind = subject.name, table.columns[subject.name].get("type")
    if isinstance(node, exp.Is) and is_negated and isinstance(node.expression, exp.Null):
        return name, "nullable", False
    given = node.expressions or [node.args.get(key) for key in ("expression", "low", "high")]
    read_as = "integer" if is_length else "string" if isinstance(node, exp.RegexpLike) else kind
    values = [_value(item, read_as) for item in given if item is not None]
    if not values or None in values:
        return None
    if isinstance(node, exp.In | exp.RegexpLike) and not is_length:
        return (
            name,
            "not_" * is_negated + ("allowed_value" if isinstance(node, exp.In) else "regex"),
            (values if isinstance(node, exp.In) else values[0]),
        )
    if is_negated or (kind not in (None, "string") if is_length else kind in (None, "string", "boolean")):
        return None
    bounds = {"between": values, "gte": [*values, None], "lte": [None, *values], "eq": values * 2}
    if node.key in bounds:
        return name, "length" if is_length else "range", bounds[node.key]
    key = None if is_length else {"gt": "greater_than", "lt": "less_than"}.get(node.key)
    return (name, key, values[0]) if key else None


def add_key_with_equal_nulls(table: Table, columns: list[str], when: str | None = None, **keys: Any) -> None:
    """A key in which a missing value equals another, as under GROUP BY."""
    if len(columns) == 1:
        table.key(columns, when=when, **keys)
    else:
        table.rule(**keys, unique=columns, when=when)
    if all(table.columns.get(name, {}).get("nullable") is not False for name in columns):
        # `unique` skips the rows that have no part at all.
        empty = [f"({when})"] * bool(when) + [f"{name_in_sql(name)} IS NULL" for name in columns]
        table.rule(rows=[0, 1], when=" AND ".join(empty), severity=keys.get("severity"))
