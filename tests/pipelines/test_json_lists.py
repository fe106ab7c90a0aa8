"""Which list of a JSON document is the table."""

import json

import pytest

from tests.support import failing

SCHEMA = "schema: {id: {type: integer}, name: {}, age: {optional: true}}"
ANN = {"id": 1, "name": "Ann", "age": 30}


@pytest.mark.parametrize(
    "document",
    [
        {"data": [ANN], "late": [{"id": "x", "name": "Bo"}]},
        {"data": [ANN], "late": [ANN]},
        {"data": [ANN], "more": {"late": [None, {"id": 2}, {"name": "Bo"}]}},
        ANN | {"data": [ANN]},
    ],
)
def test_a_list_that_nearly_matches_is_an_error_until_one_is_named(check, document):
    assert failing(check(json.dumps(document), SCHEMA)) == {"(table):Layout": None}
    report = check(json.dumps(document), SCHEMA + "\nread: {sheet: data}")
    assert (report.passed, report.valid().rows()) == (True, [(1, "Ann", 30)])


def test_whatever_else_is_beside_the_list_is_named_in_changes(check):
    report = check(json.dumps({"count": 1, "next": None, "data": [ANN], "links": [{"id": 7}]}), SCHEMA)
    assert report.passed
    assert report.changes.filter(action="Skip")["details"].to_list() == [
        "beside the list data: count, links (1 record)"
    ]


def test_a_list_that_the_schema_names_is_a_cell(check):
    document = ANN | {"children": [ANN]}
    assert check(json.dumps(document), "schema: {id: {}, name: {}, children: {}}").passed
