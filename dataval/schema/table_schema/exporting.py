"""A dataval schema as a Table Schema."""

import re
from typing import Any

from dataval.parsing import MOMENTS, NUMBERS, parse_literals
from dataval.phrases import listed
from dataval.rules.base import Grade, Graded
from dataval.rules.column import COLUMN_RULES, ColumnRule
from dataval.rules.table import Reference, UniqueKey
from dataval.schema.model import Column, Schema

_TYPES = {None: "any", "float": "number", "decimal": "number"}
_CARRIED = {"type", "description", "missing", "decimal_mark", "date_format", *COLUMN_RULES}


def export_table_schema(schema: Schema) -> tuple[dict[str, Any], list[str]]:
    """The descriptor, and notices about what it cannot say."""
    notices: list[str] = []
    descriptor: dict[str, Any] = {"title": schema.name, "description": schema.description}
    descriptor["fields"] = [_field(schema, name, notices) for name in schema.columns]
    descriptor["fieldsMatch"] = "equal" if schema.extra_columns == "error" else "subset"
    descriptor["missingValues"] = ["", *schema.read.missing]
    for rule in schema.rules:
        if isinstance(rule, UniqueKey) and _is_strict(rule):
            descriptor.setdefault("uniqueKeys", []).append(list(rule.unique))
        elif isinstance(rule, Reference) and _is_strict(rule):
            target = rule.references
            reference = {"resource": target.table or "", "fields": list(target.key)}
            descriptor.setdefault("foreignKeys", []).append(
                {"fields": list(target.columns), "reference": reference}
            )
        else:
            notices.append(f"Left out: the rule '{rule.title}'.")
            continue
        notices += (
            [f"Left out: the name or message of the rule '{rule.title}'."]
            if rule.name or rule.message
            else []
        )
    left = [f"read.{key}" for key in sorted(schema.read.model_fields_set - {"missing", "decimal_mark"})]
    left += [f"extra_columns: {schema.extra_columns}"] if schema.extra_columns in ("drop", "warn") else []
    notices += [f"Left out: {listed(left, 20)}."] if left else []
    return {key: value for key, value in descriptor.items() if value is not None}, notices


def _field(schema: Schema, name: str, notices: list[str]) -> dict[str, Any]:
    column = schema.columns[name]
    field: dict[str, Any] = {"name": name, "type": _TYPES.get(column.type, column.type)}
    left = sorted(column.model_dump(exclude_defaults=True).keys() - _CARRIED)
    if column.description:
        field["description"] = column.description
    if column.missing:
        field["missingValues"] = ["", *schema.read.missing, *column.missing]
    if column.type in NUMBERS and (column.decimal_mark or schema.read.decimal_mark) == ",":
        field |= {"groupChar": "."} | ({} if column.type == "integer" else {"decimalChar": ","})
    if len(column.date_format) == 1 and column.date_format != ("excel",):
        field["format"] = column.date_format[0].replace("%.f", ".%f")
    elif column.date_format:
        left.append("date_format")

    constraints: dict[str, Any] = {}
    for rule in column.rules:
        # A Table Schema has only errors, so a warning would come out stricter than it is.
        strict = _is_strict(column.grade.under(rule))
        if strict and rule.key == "format":
            field["format"] = {"url": "uri"}.get(rule.value, rule.value)
        elif strict and (carried := _constraints(column, rule, field.get("format"))):
            constraints |= {key: value for key, value in carried.items() if value is not None}
        else:
            left.append(rule.key if strict else f"{rule.key} (not a strict error)")
            continue
        left += [f"the message of {rule.key}"] if rule.message else []
    notices += [f"Left out: {name}: {', '.join(left)}."] if left else []
    return field | ({"constraints": constraints} if constraints else {})


def _is_strict(graded: Graded | Grade) -> bool:
    return graded.severity != "warning" and not graded.tolerance


def _constraints(column: Column, rule: ColumnRule, pattern: str | None) -> dict[str, Any]:
    def typed(text: str | None) -> Any:
        value = None if text is None else parse_literals(column.type, (text,))[0]
        if value is not None and column.type in MOMENTS:
            return value.strftime(pattern) if pattern else value.isoformat()
        return str(value) if column.type == "decimal" and value is not None else value

    match rule.key:
        case "nullable":
            return {"required": True}
        case "unique":
            return {"unique": True}
        case "range":
            return {"minimum": typed(rule.value[0]), "maximum": typed(rule.value[1])}
        case "greater_than" | "less_than":
            return {
                "exclusiveMinimum" if rule.key == "greater_than" else "exclusiveMaximum": typed(rule.value)
            }
        case "allowed_value":
            return {"enum": list(map(typed, rule.value))}
        case "length" if column.type == "string":
            return {"minLength": rule.value[0], "maxLength": rule.value[1]}
        case "regex" if column.type == "string":
            return {"pattern": _for_whole_value(rule.value)}
    return {}


def _for_whole_value(regex: str) -> str:
    """A Table Schema's pattern always has to match the whole value."""
    outside_groups = re.sub(r"\\.|\[(?:\\.|[^\]])*\]", "x", regex)
    while "(" in outside_groups and outside_groups != (fewer := re.sub(r"\([^()]*\)", "x", outside_groups)):
        outside_groups = fewer
    if re.fullmatch(r"\^[^|]*\$", outside_groups):
        return regex[1:-1]
    return f".*(?:{regex}).*"
