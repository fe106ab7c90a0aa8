"""A data contract in the Open Data Contract Standard, version 3, as tables."""

import re
from typing import Any

from dataval.exchange.form import Definitions, Table
from dataval.exchange.json_keywords import constrain, mappings, shown, take_rules, texts
from dataval.exchange.odcs_dates import from_java
from dataval.exchange.odcs_quality import read_quality
from dataval.exchange.sql_types import keys_of_type
from dataval.exchange.table_schema import date_formats
from dataval.parsing import MOMENTS
from dataval.schema.edits import Tree

_TYPES = {
    **{name: name for name in ("string", "integer", "boolean", "date", "time")},
    "number": "float",
    "timestamp": "datetime",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and (
        document.get("kind") == "DataContract"
        or ("apiVersion" in document and any("properties" in o for o in mappings(document.get("schema"))))
    )


def read(document: Any, into: Definitions, name: str) -> None:
    about = document.get("description")
    into.name = into.name or _text(document, "name", "dataProduct")
    purpose = _text(about, "purpose") if isinstance(about, dict) else _text(document, "description")
    into.description = into.description or purpose
    objects = [{**own, "name": _text(own, "name") or name} for own in mappings(document.get("schema"))]
    if "dataset" in document and not objects:
        into.notices.append("This contract is of ODCS 2, and only version 3 is read.")
    for own in objects:
        _object(own, into.table(own["name"]), objects)
    if levels := [str(level.get("property")) for level in mappings(document.get("slaProperties"))]:
        into.notices.append(f"Left out: the service levels {', '.join(dict.fromkeys(levels))}.")


def _text(keys: Tree, *choices: str) -> str | None:
    return next((keys[key] for key in choices if keys.get(key) and isinstance(keys[key], str)), None)


def _is_true(flag: Any) -> bool:
    return str(flag).lower() == "true"


def _properties(own: Tree) -> dict[str, Tree]:
    return {name: given for given in mappings(own.get("properties")) if (name := _text(given, "name"))}


def _object(own: Tree, table: Table, objects: list[Tree]) -> None:
    if description := _text(own, "description"):
        table.settings["description"] = description
    if len(objects) > 1 and (physical := _text(own, "physicalName")) not in (None, table.name):
        table.notices.append(f"Its physical name is {physical}. In a set, add that to the table's aliases.")
    properties = _properties(own)
    if len(properties) < len(mappings(own.get("properties"))):
        table.leave_out("a property without a name of its own")
    for name, given in properties.items():
        _property(name, given, table)
    if primary := [name for name, given in properties.items() if _is_true(given.get("primaryKey"))]:
        table.key(primary, is_primary=True)
    for column, given in [*properties.items(), (None, own)]:
        for rule in mappings(given.get("quality")):
            read_quality(rule, table, column)
        for relationship in mappings(given.get("relationships")):
            _relationship(relationship, column, table, objects)


def _property(name: str, given: Tree, table: Table) -> None:
    options = dict(given["logicalTypeOptions"]) if isinstance(given.get("logicalTypeOptions"), dict) else {}
    column_type, physical = _type(given, options), _text(given, "physicalName")
    table.column(
        name,
        type=column_type,
        description=_text(given, "description", "businessName"),
        aliases=[physical] if physical and physical != name else None,
        nullable=False if _is_true(given.get("required")) else None,
        unique=_is_true(given.get("unique")) or None,
    )
    if not column_type and (kind := _text(given, "logicalType", "physicalType")):
        table.leave_out(f"{name}, the type {kind} and all inside it", "the column is kept as it comes")
    if (
        column_type in MOMENTS
        and "format" in options
        and (pattern := from_java(str(options.get("format")))) is not None
    ):
        del options["format"]
        table.column(name, date_format=pattern)
        for key in _BOUNDS if pattern else ():
            moment = date_formats.read(
                str(options.get(key)), date_formats.for_strptime(pattern) or "", column_type
            )
            options |= {key: str(moment)} if moment else {}
    rules = list(take_rules(options, column_type))
    size = re.fullmatch(r"[a-z ]*char[a-z2 ]*[(\[] *([0-9]+) *[)\]]", str(given.get("physicalType")).lower())
    if size and column_type == "string" and not any(key == "length" and value[1] for key, value in rules):
        rules.append(("length", [None, size[1]]))
    if isinstance(entries := given.get("enum"), list):
        rules.append(
            ("allowed_value", texts([e.get("value") if isinstance(e, dict) else e for e in entries]))
        )
    for key, value in rules:
        constrain(table, name, key, value)
    for key, value in options.items():
        table.leave_out(f"{name}, {shown({key: value})}")


def _type(given: Tree, options: Tree) -> str | None:
    word = re.split(r"[ (\[]", str(given.get("physicalType")).lower())[0]
    physical = (keys_of_type(word, "postgres") or {}).get("type")
    if not (named := _text(given, "logicalType")):
        return physical
    logical = _TYPES.get(named.lower())
    if logical == "date":  # Version 3.0 has no other type for a moment.
        pattern = _text(options, "format") or ""
        if re.search("[Hh]", pattern):
            return "datetime" if "y" in pattern else "time"
        return physical if physical in MOMENTS and not pattern else "date"
    return physical if logical == "float" and physical in ("decimal", "integer") else logical


def _relationship(given: Tree, column: str | None, table: Table, objects: list[Tree]) -> None:
    sources = [(table.name, column)] if column else [_place(r, objects) for r in texts(given.get("from"))]
    targets = [_place(reference, objects) for reference in texts(given.get("to"))]
    what = f"the relationship from {column or ', '.join(texts(given.get('from')))} to "
    what += ", ".join(texts(given.get("to")))
    if (given.get("type") or "foreignKey") != "foreignKey":
        table.leave_out(what, "it is no foreign key")
    elif not (sources and targets) or not all(name for _, name in [*sources, *targets]):
        table.leave_out(what, "it names a nested property or another file, or nothing")
    elif any(own not in ("", table.name) for own, _ in sources):
        table.leave_out(what, "it starts in another table")
    elif column:
        for other, key in targets:
            table.reference([column], other or table.name, [str(key)])
    elif len({other for other, _ in targets}) > 1:
        table.leave_out(what, "it ends in several tables")
    else:
        columns, keys = ([str(name) for _, name in side] for side in (sources, targets))
        table.reference(columns, targets[0][0] or table.name, keys)


def _place(reference: str, objects: list[Tree]) -> tuple[str, str | None]:
    """The table and column of `table.column` or `schema/ID/properties/ID`."""
    if path := re.fullmatch("#?/?schema/([^/]+)/properties/([^/]+)", reference):
        own = next((o for key in ("id", "name") for o in objects if o.get(key) == path[1]), {})
        found = (n for key in ("id", "name") for n, p in _properties(own).items() if p.get(key) == path[2])
        return own.get("name", ""), next(found, None)
    for own in objects:  # Names can have dots in them.
        if (rest := reference.removeprefix(f"{own['name']}.")) != reference and rest in _properties(own):
            return own["name"], rest
    table, _, column = reference.rpartition(".")
    return table, None if "." in table or re.search("[#/]", reference) else column
