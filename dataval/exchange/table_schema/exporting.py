"""A dataval schema as a Table Schema, or a set as a Data Package."""

import re
from decimal import Decimal
from typing import Any

from dataval.exchange.table_schema import date_formats
from dataval.parsing import MOMENTS, NUMBERS, parse_literals
from dataval.rules.base import Grade, Graded
from dataval.rules.column import COLUMN_RULES, ColumnRule
from dataval.rules.patterns import for_polars, rust_only_syntax
from dataval.rules.table import Reference, UniqueKey
from dataval.schema.model import Column, Schema
from dataval.support.phrases import listed

_TYPES = {None: "any", "float": "number", "decimal": "number"}
_CARRIED = {"type", "description", "missing", "decimal_mark", "date_format", *COLUMN_RULES}
_FLAGS = re.compile(r"\(\?([a-zA-Z-]+)\)")


def export_table_schema(schema: Schema) -> tuple[dict[str, Any], list[str]]:
    """The descriptor, and notices about what it cannot say. That of a set is a Data Package."""
    if schema.tables:
        return _package(schema)
    notices: list[str] = []
    descriptor: dict[str, Any] = {"title": schema.name, "description": schema.description}
    descriptor["fields"] = [_field(schema, name, notices) for name in schema.columns]
    descriptor["fieldsMatch"] = "equal" if schema.extra_columns == "error" else "subset"
    descriptor["missingValues"] = ["", *schema.read.missing]
    for rule in schema.rules:
        parts = compared_when_missing(schema, rule) if isinstance(rule, UniqueKey) else None
        if isinstance(rule, UniqueKey) and _is_strict(rule) and parts is not None:
            descriptor.setdefault("uniqueKeys", []).append(list(rule.unique))
            if parts and len(rule.unique) > 1:
                notices.append(
                    f"The rule '{rule.title}' compares rows with no value in {listed(parts)}. "
                    "A Table Schema skips them."
                )
        elif (
            isinstance(rule, Reference) and _is_strict(rule) and not (rule.when or rule.references.tables[1:])
        ):
            target = rule.references
            reference = {"resource": target.tables[0] or "", "fields": list(target.key)}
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
    left += ["strict"] if schema.strict else []
    notices += [f"Left out: {listed(left, 20)}."] if left else []
    return {key: value for key, value in descriptor.items() if value is not None}, notices


def _package(schema: Schema) -> tuple[dict[str, Any], list[str]]:
    resources, notices = [], []
    for name, table in schema.tables.items():
        descriptor, own = export_table_schema(table)
        own += ["Left out: aliases."] * bool(table.other_names) + ["Left out: optional."] * table.optional
        if not re.fullmatch("[-a-z0-9._]+", name):
            own.append("Version 1 of Data Package takes only a-z, 0-9, '.', '-' and '_' in a name.")
        notices += [f"{name}: {notice}" for notice in own]
        # A resource has to have a path, and a schema names no files.
        resources.append({"name": name, "type": "table", "path": f"{name}.csv", "schema": descriptor})
    package = {"title": schema.name, "description": schema.description, "resources": resources}
    return {key: value for key, value in package.items() if value is not None}, notices


def compared_when_missing(schema: Schema, rule: UniqueKey) -> list[str] | None:
    """The key's parts that may be missing in a row that is compared. None if `when` says anything else."""
    from dataval.rules.expressions.clauses import from_sql  # The SQL parser is slow to import.

    clauses = from_sql(rule.when, schema.types) if rule.when else []
    if clauses is None or any(c.test != "has a value" or c.column not in rule.unique for c in clauses):
        return None
    filled = {clause.column for clause in clauses}
    return [name for name in rule.unique if name not in filled and not _is_required(schema.columns[name])]


def _is_required(column: Column) -> bool:
    return any(rule.key == "nullable" and _is_strict(column.grade.under(rule)) for rule in column.rules)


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
    if len(column.date_format) == 1 and (pattern := date_formats.for_strptime(column.date_format[0])):
        field["format"] = pattern
        notices += [f"{name}: under %y, {date_formats.TWO_DIGIT_YEARS}"] if "%y" in pattern else []
        notices += [f"{name}: %f needs a fraction in every value."] if "%.f" in column.date_format[0] else []
    elif column.date_format:
        left.append("date_format")

    constraints: dict[str, Any] = {}
    for rule in column.rules:
        # A Table Schema has only errors, so a warning would come out stricter than it is.
        strict = _is_strict(column.grade.under(rule))
        if (
            strict
            and rule.key == "format"
            and rule.value in ("email", "url", "uuid")
            and column.type == "string"
        ):
            field["format"] = {"url": "uri"}.get(rule.value, rule.value)
        elif strict and (carried := _constraints(column, rule, field)):
            constraints |= {key: value for key, value in carried.items() if value is not None}
        else:
            left.append(rule.key if strict else f"{rule.key} (not a strict error)")
            continue
        left += [f"the message of {rule.key}"] if rule.message else []
    notices += [f"Left out: {name}: {', '.join(left)}."] if left else []
    if (regex := constraints.get("pattern")) and _is_dialect(regex):
        notices.append(f"{name}: other tools may refuse or misread the pattern {regex}.")
    return field | ({"constraints": constraints} if constraints else {})


def _is_strict(graded: Graded | Grade) -> bool:
    return graded.severity != "warning" and not graded.tolerance


def _spelled(value: Any, column: Column, field: dict[str, Any]) -> Any:
    """A rule's value for JSON, where text is spelled like a cell. None if the format would change it."""
    if isinstance(value, Decimal):
        return f"{value:f}".replace(".", field.get("decimalChar", "."))
    if column.type not in MOMENTS:
        return value
    if "format" not in field:
        return value.isoformat()
    text = value.strftime(field["format"])
    return text if date_formats.read(text, field["format"], column.type) == value else None


def _constraints(column: Column, rule: ColumnRule, field: dict[str, Any]) -> dict[str, Any]:
    values = parse_literals(column.type, rule.literals())
    spelled = {
        text: _spelled(value, column, field) for text, value in zip(rule.literals(), values, strict=True)
    }
    if None in spelled.values():
        return {}
    typed = spelled.get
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
            return {"pattern": _for_whole_value(for_polars(rule.value))}
    return {}


def _for_whole_value(regex: str) -> str:
    """A Table Schema's pattern always has to match the whole value."""
    if flags := _FLAGS.match(regex):
        # Readers put ^ before the pattern, and Python takes flags only at the start or for a group.
        letters, rest = flags[1], regex[flags.end() :]
        by_line = "m" in letters
        return _anywhere(f"(?{letters}:{rest})") if by_line else f"(?{letters}:{_for_whole_value(rest)})"
    outside_groups = re.sub(r"\\.|\[(?:\\.|[^\]])*\]", "x", regex)
    while "(" in outside_groups and outside_groups != (fewer := re.sub(r"\([^()]*\)", "x", outside_groups)):
        outside_groups = fewer
    return regex[1:-1] if re.fullmatch(r"\^[^|]*\$", outside_groups) else _anywhere(regex)


def _anywhere(regex: str) -> str:
    return rf"[\s\S]*(?:{regex})[\s\S]*"


def _is_dialect(regex: str) -> bool:
    """Whether it has syntax that the readers of Table Schemas, XML Schema and Python, do not share."""
    return rust_only_syntax(regex) or re.search(r"\(\?[^:]|\\z|\\[xub]\{", regex) is not None
