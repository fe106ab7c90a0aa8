"""A subschema about a whole row, such as that of `if` or `anyOf`, as an SQL condition that is never null."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from dataval.exchange.form import Table
from dataval.exchange.json_keywords import condition, take_rules, texts
from dataval.exchange.json_schema_parts import Resolver, allows_null, constraints, type_names
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree

TYPES = {"string": "string", "integer": "integer", "number": "float", "boolean": "boolean"}
_DEEPEST = 6


class InexpressibleError(Exception):
    pass


def take_value_rules(part: Tree, column_type: str | None) -> Iterator[tuple[str, Any]]:
    yield from take_rules(part, column_type)
    for key, keywords in (("allowed_value", part), ("not_allowed_value", part.get("not"))):
        if not isinstance(keywords, dict) or (keywords is not part and len(keywords) != 1):
            continue
        for keyword in ("const", "enum"):
            given = (
                [keywords[keyword]] if keyword == "const" and keyword in keywords else keywords.get(keyword)
            )
            is_plain = isinstance(given, list) and not any(isinstance(v, list | dict) for v in given)
            # An empty text is an empty cell, which no rule judges.
            if is_plain and (values := list(dict.fromkeys(filter(None, texts(given))))):
                del part[keyword if keywords is part else "not"]
                yield key, values


def _joined(word: str, conditions: Iterable[str]) -> str:
    parts = [part for part in conditions if (word, part) != ("AND", "TRUE")]
    if len(parts) < 2:
        return parts[0] if parts else "TRUE" if word == "AND" else "FALSE"
    return f" {word} ".join(f"({part})" if " AND " in part or " OR " in part else part for part in parts)


@dataclass
class Conditions:
    resolver: Resolver
    table: Table

    def of(self, node: Any, depth: int = 0) -> str:
        if depth > _DEEPEST:
            raise InexpressibleError
        found = [c for part in self.resolver.parts(node) for c in self._of_part(constraints(part), depth + 1)]
        return _joined("AND", found)

    def _of_part(self, part: Tree, depth: int) -> Iterator[str]:
        for key, value in part.items():
            if key == "required":
                yield from (f"{name_in_sql(name)} IS NOT NULL" for name in texts(value))
            elif key == "properties" and isinstance(value, dict):
                yield from (self._of_cell(name, node) for name, node in value.items())
            elif key == "not":
                yield f"NOT ({self.of(value, depth)})"
            elif key == "anyOf" and isinstance(value, list):
                yield _joined("OR", (self.of(branch, depth) for branch in value))
            elif key == "oneOf" and isinstance(value, list):
                yield " + ".join(f"CASE WHEN {self.of(b, depth)} THEN 1 ELSE 0 END" for b in value) + " = 1"
            elif key == "if":
                test, then, other = (self.of(part.get(k), depth) for k in ("if", "then", "else"))
                yield f"CASE WHEN {test} THEN {then} ELSE {other} END"
            elif key not in ("then", "else") and (key, value) != ("type", "object"):
                raise InexpressibleError

    def _of_cell(self, name: str, node: Any) -> str:
        empty = f"{name_in_sql(name)} IS NULL"
        column = self.table.columns.get(name, {})
        column_type, parts = column.get("type"), self.resolver.parts(node)
        if any(part.get("not") == {} or type_names(part) == ["null"] for part in parts):
            return empty
        # Where the property has to be there, an empty cell is a null and not an absence.
        is_null = not column.get("optional") and column.get("nullable") is not False
        refuses_empty, found = is_null and not allows_null(parts), []
        for part in map(constraints, parts):
            found += [condition(name, column_type, *rule) for rule in take_value_rules(part, column_type)]
            if column_type in map(TYPES.get, type_names(part)):
                del part["type"]
            if part.keys() - {"nullable"} or None in found:
                raise InexpressibleError
        holds = _joined("AND", filter(None, found))
        if refuses_empty or column.get("nullable") is False:
            return _joined("AND", [f"{name_in_sql(name)} IS NOT NULL", holds])
        return _joined("OR", [empty, holds])
