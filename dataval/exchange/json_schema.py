"""A JSON Schema of an object, or of an array of objects, as a table. An empty cell is an absent property."""

from typing import Any

from dataval.exchange.form import Definitions, Table
from dataval.exchange.json_keywords import constrain, shown, texts
from dataval.exchange.json_schema_conditions import TYPES, Conditions, InexpressibleError, take_value_rules
from dataval.exchange.json_schema_parts import Resolver, allows_null, constraints, type_names
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree

_MOMENTS = {"date": "date", "date-time": "datetime", "time": "time"}
_TEXT_KEYWORDS = {"pattern", "minLength", "maxLength"}
_NUMBER_KEYWORDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and (
        "json-schema.org" in str(document.get("$schema"))
        or any(isinstance(document.get(key), dict) for key in ("properties", "items"))
        or any(key in document for key in ("$ref", "$defs", "allOf"))
    )


def read(document: Any, into: Definitions, name: str) -> None:
    resolver, table = Resolver(document), into.table(name)
    parts = resolver.parts(document)
    rows = [row for part in parts if "items" in part for row in resolver.parts(part["items"])]
    for key, keyword in (("name", "title"), ("description", "description")):
        if label := _first([*parts, *rows], keyword):
            table.settings[key] = label
    if any("properties" in row for row in rows):
        _object(rows, resolver, table)
        for part in parts:
            _array(part, table)
    else:
        _object(parts, resolver, table)
    if not table.columns:
        into.notices += [f"{name} describes no object with properties.", *table.notices]


def _first(parts: list[Tree], keyword: str) -> str | None:
    return next((part[keyword] for part in parts if isinstance(part.get(keyword), str)), None)


def _array(part: Tree, table: Table) -> None:
    if any(bounds := [part.pop("minItems", None), part.pop("maxItems", None)]):
        table.rule(rows=[bounds[0] or "0", bounds[1]])
    if part.pop("uniqueItems", None) == "true":
        table.rule(unique=list(table.columns))
    _list_rest(table, "", part, "items")


def _object(parts: list[Tree], resolver: Resolver, table: Table) -> None:
    required = [name for part in parts for name in texts(part.pop("required", None))]
    properties: dict[str, list[Tree]] = {}
    for part in parts:
        for name, node in part.pop("properties").items() if isinstance(part.get("properties"), dict) else ():
            properties.setdefault(name, []).extend(resolver.parts(node))
    for name in dict.fromkeys([*properties, *required]):
        _property(table, name, properties.get(name, []), name in required)
    conditions = Conditions(resolver, table)
    for part in parts:
        for key in ("additionalProperties", "unevaluatedProperties"):
            if part.get(key) in ("true", {}):
                del part[key]
            elif part.get(key) == "false" and not any("patternProperties" in other for other in parts):
                table.settings["extra_columns"] = "error"
                del part[key]
        for key in ("dependentRequired", "dependentSchemas", "dependencies"):
            for name, needs in part.pop(key).items() if isinstance(part.get(key), dict) else ():
                _depend(conditions, name, needs, shown({key: {name: needs}}))
        if "if" in part:
            test = part.pop("if")
            for key, when in (("then", test), ("else", {"not": test})):
                if key in part:
                    _rule(conditions, shown({"if": test, key: part[key]}), part.pop(key), when)
        for key in ("anyOf", "oneOf", "not"):
            if key in part:
                _rule(conditions, shown({key: part[key]}), {key: part.pop(key)})
        _list_rest(table, "", part)


def _depend(conditions: Conditions, name: str, needs: Any, what: str) -> None:
    table = conditions.table
    for other in [name, *texts(needs)] if isinstance(needs, list) else ():
        if other not in table.columns:
            table.column(other, optional=True)
    _rule(conditions, what, {"required": needs} if isinstance(needs, list) else needs, {"required": [name]})


def _rule(conditions: Conditions, what: str, node: Any, when: Any = None) -> None:
    try:
        check, chosen = conditions.of(node), conditions.of(when)
    except InexpressibleError:
        conditions.table.leave_out(what)
        return
    if check != "TRUE":
        conditions.table.rule(when=None if chosen == "TRUE" else chosen, check=check)


def _property(table: Table, name: str, parts: list[Tree], is_required: bool) -> None:
    column_type = _type(table, name, parts)
    description = _first(parts, "description") or _first(parts, "title")
    table.column(name, type=column_type, description=description, optional=not is_required or None)
    if is_required and not allows_null(parts) and not any("" in texts(part.get("enum")) for part in parts):
        table.column(name, nullable=False)
    # Where a value may be text or something else, a pattern or a length is only for the text.
    judged_as = column_type or ("mixed" if any(map(type_names, parts)) else None)
    for part in parts:
        if part.get("not") == {}:
            del part["not"]
            table.rule(check=f"{name_in_sql(name)} IS NULL")
        for key, value in take_value_rules(part, judged_as):
            constrain(table, name, key, value)
        _list_rest(table, f"{name}, ", part)


def _type(table: Table, name: str, parts: list[Tree]) -> str | None:
    # Every integer is a number, which matters where several parts name types.
    named = [{*kinds, *["integer"] * ("number" in kinds)} for part in parts if (kinds := type_names(part))]
    kinds = sorted(set.intersection(*named) - {"null"}) if named else []
    kinds = ["number"] if kinds == ["integer", "number"] else kinds
    keywords = {key for part in parts for key in part}
    if not named and keywords & _NUMBER_KEYWORDS and not keywords & _TEXT_KEYWORDS:
        return "float"
    if kinds == ["string"] or not named:
        # On a date, a pattern or a length would see the typed value and not the text.
        for part in parts if not keywords & _TEXT_KEYWORDS else ():
            if str(part.get("format")) in _MOMENTS:
                return _MOMENTS[part.pop("format")]
    if len(kinds) == 1 and kinds[0] in TYPES:
        return TYPES[kinds[0]]
    if named:
        table.leave_out(f"{name}, type ({' or '.join(kinds) or 'null'})", "the column is kept as it comes")
    return None


def _list_rest(table: Table, place: str, part: Tree, *expected: str) -> None:
    for key, value in constraints(part).items():
        if key not in ("type", "nullable", *expected):
            why = "it is in another file, is missing or leads in a circle" * (key == "$ref")
            table.leave_out(place + shown({key: value}), why)
