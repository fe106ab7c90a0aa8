"""A dataval schema as a data contract in the Open Data Contract Standard, version 3.1."""

import re
from decimal import Decimal
from typing import Any

import yaml

from dataval.exchange.odcs_dates import to_java
from dataval.exchange.table_schema.exporting import compared_when_missing
from dataval.parsing import NUMBERS, parse_literals
from dataval.rules.base import Grade
from dataval.rules.column import COLUMN_RULES, ColumnRule
from dataval.rules.patterns import for_polars, rust_only_syntax
from dataval.rules.table import Reference, RowCount, TableRule, UniqueKey
from dataval.schema.edits import Tree
from dataval.schema.model import Column, Schema
from dataval.support.phrases import listed

_TYPES = {"float": "number", "decimal": "number", "datetime": "timestamp", "duration": None}
_FORMATS = {"email": "email", "uuid": "uuid", "url": "uri"}


class _Dumper(yaml.SafeDumper):
    """Writes decimals with all their digits, and quotes text that YAML 1.2 would take for a number."""


_Dumper.add_representer(
    Decimal,
    lambda dumper, n: dumper.represent_scalar(
        f"tag:yaml.org,2002:{'float' if '.' in f'{n:f}' else 'int'}", f"{n:f}"
    ),
)
_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, "'" if re.fullmatch("[-+.0-9][-+.0-9eEo]*", text) else None
    ),
)


def export_odcs(schema: Schema) -> tuple[str, list[str]]:
    """The contract as YAML, and notices about what it cannot say."""
    objects, notices = [], []
    tables: dict[str, Schema] = {**schema.tables} or {schema.history_name or "table": schema}
    for name, table in tables.items():
        own: list[str] = []
        objects.append(_object(name, table, own))
        notices += [f"{name}: {notice}" if schema.tables else notice for notice in own]
    contract = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": schema.history_name or "contract",
        "name": schema.name,
        "version": "1.0.0",
        "status": "draft",
        "description": _filled({"purpose": schema.description if schema.tables else None}),
        "schema": objects,
    }
    return yaml.dump(_filled(contract), Dumper=_Dumper, sort_keys=False, allow_unicode=True), notices


def _filled(keys: Tree) -> Tree:
    return {key: value for key, value in keys.items() if value not in (None, [], {})}


def _object(name: str, table: Schema, notices: list[str]) -> Tree:
    properties = [_property(own, column, notices) for own, column in table.columns.items()]
    found: dict[str, list[Tree]] = {"relationships": [], "quality": []}
    for rule in table.rules:
        if carried := _table_rule(name, table, rule, notices):
            found["quality" if "metric" in carried else "relationships"].append(carried)
        else:
            notices.append(f"Left out: the rule '{rule.title}'.")
    left = [f"read.{key}" for key in sorted(table.read.model_fields_set)]
    left += [f"extra_columns: {table.extra_columns}"] * (table.extra_columns != "keep")
    left += ["strict"] * table.strict + ["aliases"] * bool(getattr(table, "other_names", ()))
    left += ["optional"] * getattr(table, "optional", False)
    notices += [f"Left out: {listed(left, 20)}."] if left else []
    about = {"name": name, "logicalType": "object", "description": table.description}
    return _filled(about | {"properties": properties} | found)


def _table_rule(name: str, table: Schema, rule: TableRule, notices: list[str]) -> Tree | None:
    about = _filled({"name": rule.name, "severity": rule.severity, "description": rule.message})
    if rule.tolerance:
        return None
    if isinstance(rule, UniqueKey) and (parts := compared_when_missing(table, rule)) is not None:
        if rule.when and not parts:
            notices.append(f"The rule '{rule.title}' skips rows with a part missing. ODCS compares them.")
        elif rule.when:
            return None
        arguments = {"properties": list(rule.unique)}
        return about | {"metric": "duplicateValues", "arguments": arguments, "mustBe": 0}
    if isinstance(rule, RowCount) and not (rule.when or rule.per):
        return about | {"metric": "rowCount"} | _row_limits(*rule.rows)
    if isinstance(rule, Reference) and not (rule.when or rule.references.tables[1:]):
        if rule.severity == "warning":
            return None
        target = rule.references
        if rule.name or rule.message:
            notices.append(f"Left out: the name or message of the rule '{rule.title}'.")
        sides = {
            "from": [f"{name}.{column}" for column in target.columns],
            "to": [f"{target.tables[0] or name}.{column}" for column in target.key],
        }
        return {"type": "foreignKey"} | {key: own if own[1:] else own[0] for key, own in sides.items()}
    return None


def _row_limits(low: int | None, high: int | None) -> Tree:
    """A rule takes one operator, and `mustBeBetween` excludes its ends."""
    if low == high:
        return {"mustBe": low}
    if low and high is not None:
        return {"mustBeBetween": [low - 1, high + 1]}
    return {"mustBeGreaterOrEqualTo": low} if high is None else {"mustBeLessOrEqualTo": high}


def _property(name: str, column: Column, notices: list[str]) -> Tree:
    logical = _TYPES.get(column.type or "", column.type)
    own: Tree = {"name": name, "logicalType": logical, "description": column.description}
    own["physicalType"] = "decimal" if column.type == "decimal" else None
    options: Tree = {}
    quality = []
    left = sorted(column.model_dump(exclude_defaults=True).keys() - {"type", "description", *COLUMN_RULES})
    left += ["the type duration"] * (column.type == "duration")
    if len(column.date_format) == 1 and (pattern := to_java(column.date_format[0])):
        options["format"] = pattern
        left.remove("date_format")
    for rule in column.rules:
        grade = column.grade.under(rule)
        is_strict, metric = grade.severity == "error" and not grade.tolerance, _metric(column, rule, grade)
        if metric and (grade.message or not is_strict):
            quality.append(metric)
        elif is_strict and rule.key in ("nullable", "unique"):
            own["required" if rule.key == "nullable" else "unique"] = True
        elif is_strict and logical and (carried := _options(column, rule)):
            options |= _filled(carried)
            left += [f"the message of {rule.key}"] * bool(grade.message)
        elif metric:
            quality.append(metric)
        else:
            left.append(rule.key if is_strict else f"{rule.key} (not a strict error)")
        if rule.key == "regex" and (rust_only_syntax(rule.value) or re.search(r"\(\?[^:]", rule.value)):
            notices.append(f"{name}: other tools may refuse or misread the pattern {rule.value}.")
        elif rule.key == "regex" and re.search(r"\\[dwDW]", rule.value):
            notices.append(rf"{name}: in ODCS, \d and \w match only ASCII.")
    notices += [f"Left out: {name}: {', '.join(left)}."] if left else []
    return _filled(own | {"logicalTypeOptions": options, "quality": quality})


def _typed(column: Column, text: str | None) -> Any:
    if text is None or column.type in (None, "string", "duration"):
        return text
    (value,) = parse_literals(column.type, (text,))
    return value if column.type in (*NUMBERS, "boolean") else value.isoformat()


def _options(column: Column, rule: ColumnRule) -> Tree:
    match rule.key:
        case "range":
            return {"minimum": _typed(column, rule.value[0]), "maximum": _typed(column, rule.value[1])}
        case "greater_than":
            return {"exclusiveMinimum": _typed(column, rule.value)}
        case "less_than":
            return {"exclusiveMaximum": _typed(column, rule.value)}
        case "length":
            return {"minLength": rule.value[0], "maxLength": rule.value[1]}
        case "regex" if column.type == "string":
            return {"pattern": for_polars(rule.value)}
        case "format" if rule.value in _FORMATS:
            return {"format": _FORMATS[rule.value]}
    return {}


def _metric(column: Column, rule: ColumnRule, grade: Grade) -> Tree | None:
    values = [_typed(column, text) for text in rule.literals()]
    metric: Tree
    match rule.key:
        case "nullable":
            metric = {"metric": "nullValues"}
        case "unique" if not grade.tolerance:  # A tolerance also counts the first row of each value.
            metric = {"metric": "duplicateValues"}
        case "allowed_value":
            metric = {"metric": "invalidValues", "arguments": {"validValues": values}}
        case "not_allowed_value":
            metric = {"metric": "missingValues", "arguments": {"missingValues": values}}
        case "regex":
            metric = {"metric": "invalidValues", "arguments": {"pattern": for_polars(rule.value)}}
        case _:
            return None
    if grade.tolerance:
        unit = "percent" if grade.tolerance.endswith("%") else "rows"
        metric |= {"mustBeLessOrEqualTo": Decimal(grade.tolerance.rstrip("% ")), "unit": unit}
    else:
        metric["mustBe"] = 0
    severity = "warning" if grade.severity == "warning" else None
    return _filled(metric | {"severity": severity, "description": grade.message})
