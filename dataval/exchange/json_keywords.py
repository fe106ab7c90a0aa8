"""JSON Schema's keywords for a single value, which ODCS borrows for its `logicalTypeOptions`."""

import re
from collections.abc import Iterator
from typing import Any

from dataval.exchange.form import Table
from dataval.parsing import MOMENTS, NUMBERS
from dataval.rules.expressions.syntax import name_in_sql, text_in_sql
from dataval.schema.edits import Tree
from dataval.schema.emit import one_line
from dataval.support.phrases import clipped

NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?")
_FORMATS = {
    "email": [("format", "email")],
    "uuid": [("format", "uuid")],
    "uri": [("format", "url")],
    "url": [("format", "url")],
    "ipv4": [("format", "ip"), ("not_regex", ":")],
    "ipv6": [("format", "ip"), ("regex", ":")],
    "hostname": [("regex", r"^(?:[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?(?:\.|$))+$")],
}
_WITHOUT_EFFECT = {"float", "double", "f32", "f64", "password"}
_ASCII = {"d": "0-9", "w": "0-9A-Za-z_"}


def mappings(given: Any) -> list[Tree]:
    return [item for item in given if isinstance(item, dict)] if isinstance(given, list) else []


def texts(given: Any) -> list[str]:
    return [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, str)]


def shown(keys: Tree) -> str:
    return clipped(one_line(keys), 100)


def take_rules(keywords: Tree, column_type: str | None) -> Iterator[tuple[str, Any]]:
    """Column rules, and `multiple_of`. Each keyword that they carry is taken out of `keywords`."""

    def take(key: str) -> str | None:
        return keywords.pop(key) if isinstance(keywords.get(key), str) else None

    if column_type in (*NUMBERS, *MOMENTS):
        bounds = [take("minimum"), take("maximum")]
        for end, (keyword, key) in enumerate(
            [("exclusiveMinimum", "greater_than"), ("exclusiveMaximum", "less_than")]
        ):
            bound = take(keyword)
            if bound == "true":  # In draft 4 and ODCS 3.0 it is a flag on the other bound.
                bound, bounds[end] = bounds[end], None
            if bound not in (None, "false"):
                yield key, bound
        if bounds != [None, None]:
            yield "range", bounds
    if column_type in NUMBERS and NUMBER.fullmatch(str(keywords.get("multipleOf"))):
        yield "multiple_of", take("multipleOf")
    if column_type in ("string", None):
        if (lengths := [take("minLength"), take("maxLength")]) != [None, None]:
            yield "length", lengths
        if pattern := take("pattern"):
            yield "regex", _from_ecma(pattern)
    form = str(keywords.get("format"))
    if column_type in ("string", None) and form in _FORMATS:
        yield from _FORMATS[keywords.pop("format")]
    elif column_type == "integer" and (width := re.fullmatch("(i|u|int|uint)(8|16|32|64|128)", form)):
        take("format")
        size = 2 ** int(width[2])
        ends = (0, size - 1) if form[0] == "u" else (-size // 2, size // 2 - 1)
        # An integer column has 64 bits, and so keeps wider bounds by itself.
        if any(limits := [str(end) if abs(end) < 2**62 else None for end in ends]):
            yield "range", limits
    elif form in _WITHOUT_EFFECT:
        take("format")


def constrain(table: Table, name: str, key: str, value: Any, **grade: str | None) -> None:
    """A column has each key once, so a second rule of a kind becomes a table rule."""
    column, grade = table.column(name), {k: v for k, v in grade.items() if v}
    whole = {"value": value, **grade} if grade else value
    if value == "url" and key == "format":
        table.notices.append(f"{name}: a uri has to be a URL with a host.")
    if key != "multiple_of" and column.setdefault(key, whole) == whole:
        return
    if key == "unique":
        table.rule(unique=[name], **grade)
    elif check := condition(name, column.get("type"), key, value):
        table.rule(check=check, **grade)
    else:
        table.leave_out(f"{name}, {key} ({value})", "the column has another already")


def condition(name: str, column_type: str | None, key: str, value: Any) -> str | None:
    """A column rule in SQL, or None if it has no such spelling."""
    cell = name_in_sql(name)

    def literal(text: str) -> str:
        is_number = column_type in NUMBERS and NUMBER.fullmatch(text)
        is_truth = column_type == "boolean" and text in ("true", "false")
        return text if is_number or is_truth else text_in_sql(text)

    match key:
        case "nullable":
            return f"{cell} IS NOT NULL"
        case "range" | "length":
            cell, column_type = (f"LENGTH({cell})", "integer") if key == "length" else (cell, column_type)
            ends = zip((">=", "<="), value, strict=True)
            return " AND ".join(f"{cell} {sign} {literal(end)}" for sign, end in ends if end is not None)
        case "greater_than" | "less_than":
            return f"{cell} {'>' if key == 'greater_than' else '<'} {literal(value)}"
        case "allowed_value" | "not_allowed_value":
            return f"{cell} {'NOT ' * (key != 'allowed_value')}IN ({', '.join(map(literal, value))})"
        case "regex" | "not_regex":
            return f"{'NOT ' * (key != 'regex')}REGEXP_LIKE({cell}, {text_in_sql(value)})"
        case "multiple_of":
            return f"{cell} % {value} = 0"
    return None


def _from_ecma(pattern: str) -> str:
    r"""There, \d and \w are ASCII. Here they would match in every script."""

    def in_set(found: re.Match[str]) -> str:
        return _ASCII.get(found[0][1], found[0])

    def spelled(found: re.Match[str]) -> str:
        if found[0][0] == "[":
            return re.sub(r"\\.", in_set, re.sub(r"(?<!\\)(\\[dw])-", r"\1\\-", found[0]))
        letters = _ASCII.get(found[0][1].lower())
        return f"[{'^' * found[0][1].isupper()}{letters}]" if letters else found[0]

    return re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", spelled, pattern)
