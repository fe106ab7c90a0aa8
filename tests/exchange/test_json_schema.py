import json

import polars as pl
import pytest

import dataval
from dataval.exchange import json_schema
from dataval.exchange.form import Definitions
from dataval.schema.document import read_document


def imported(given):
    document, definitions = read_document(json.dumps(given)).tree, Definitions()
    assert json_schema.recognises(document)
    json_schema.read(document, definitions, "file")
    return definitions.imported("file")


def accepted(found, rows):
    assert not found.notices
    return [dataval.validate(pl.DataFrame([row | {"other": "1"}]), found.schema).passed for row in rows]


@pytest.mark.parametrize(
    ("node", "good", "bad"),
    [
        ({"$ref": "#/$defs/a~1b", "minimum": 2}, "5", "6"),
        ({"allOf": [{"type": "number", "maximum": 9}, {"$ref": "#/$defs/a~1b"}]}, "5", "4.5"),
        ({"anyOf": [{"$ref": "#/$defs/a~1b"}, {"type": "null"}]}, None, "6"),
        ({"oneOf": [{"const": "a", "title": "A"}, {"const": "b"}]}, "b", "c"),
        ({"type": "string", "not": {"enum": ["a"]}}, "b", "a"),
        ({"type": "string", "allOf": [{"pattern": "a"}, {"pattern": "b"}]}, "ab", "a"),
        ({"type": "string", "format": "date"}, "2024-01-31", None),
        ({"type": "boolean", "const": True}, "true", "false"),
    ],
)
def test_a_property_keeps_its_meaning(node, good, bad):
    defs = {"a/b": {"type": "integer", "maximum": 5}}
    found = imported({"$defs": defs, "properties": {"x": node}, "required": ["x"]})
    assert accepted(found, [{"x": good}, {"x": bad}]) == [True, False]


IS_ONE = {"properties": {"a": {"const": 1}}, "required": ["a"]}


@pytest.mark.parametrize(
    ("keywords", "verdicts"),
    [
        ({"dependentRequired": {"a": ["b"]}}, [True, False, False, True]),
        ({"if": IS_ONE, "then": {"required": ["b"]}}, [True, False, True, True]),
        ({"if": IS_ONE, "else": {"required": ["b"]}}, [False, True, False, True]),
        ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, [False, True, True, True]),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, [False, True, True, False]),
        ({"additionalProperties": False}, [False] * 4),
    ],
)
def test_a_rule_on_rows_keeps_its_meaning(keywords, verdicts):
    found = imported(
        {"items": {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}} | keywords}
    )
    rows = [{"a": None}, {"a": 1}, {"a": 2}, {"a": 1, "b": "x"}]
    assert accepted(found, rows) == verdicts


@pytest.mark.parametrize("ref", ["#/$defs/a", "#/$defs/none", "other.json#/a"])
def test_a_reference_that_cannot_be_followed_is_listed(ref):
    defs = {"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}}
    (notice,) = imported({"$defs": defs, "properties": {"x": {"$ref": ref}}}).notices
    assert ref in notice


def test_what_is_nested_is_listed():
    found = imported({"properties": {"x": {"type": "array", "minItems": 1}}, "minProperties": 1})
    assert all(word in str(found.notices) for word in ["array", "minItems", "minProperties"])
