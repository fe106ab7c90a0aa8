import json

import pytest

import dataval
from dataval.schema.table_schema.exporting import export_table_schema
from dataval.schema.table_schema.importing import import_table_schema
from tests.support import failing, written


def imported(descriptor):
    return import_table_schema(json.dumps(descriptor))


def test_an_import_keeps_the_meaning(tmp_path):
    schema, notices = imported(
        {
            "fields": [
                {"name": "id", "type": "integer"},
                {"name": "code", "constraints": {"pattern": "a|b", "required": True}},
                {"name": "x", "type": "number", "decimalChar": ",", "constraints": {"exclusiveMinimum": 0}},
                {"name": "y", "type": "number", "bareNumber": False},
                {"name": "d", "type": "date", "format": "%d/%m/%Y", "constraints": {"minimum": "02/03/2024"}},
                {"name": "ok", "type": "boolean", "trueValues": ["ja"], "falseValues": ["nein"]},
            ],
            "primaryKey": "id",
            "missingValues": ["", "-"],
        }
    )
    text = "id;code;x;y;d;ok\n1;a;1.500;1.500 kg;02/03/2024;ja\n1;ab;0;-;01/03/2024;nein\n;-;-;-;-;-\n"
    report = dataval.validate(written(tmp_path / "rows.csv", text), schema)
    assert notices == []
    assert report.data().row(0)[2:4] == (1500.0, 1.5)
    assert report.data()["ok"].to_list() == [True, False, None]
    once = ["id:Missing Values", "code:Missing Values", "code:Regex", "x:Range", "d:Range"]
    assert failing(report) == {"id:Unique": 2, **dict.fromkeys(once, 1)}


def test_what_an_import_cannot_carry_is_listed():
    schema, notices = imported(
        {
            "fields": [
                {"name": "where", "type": "geopoint", "rdfType": "place"},
                {"name": "code", "constraints": {"pattern": "(?=a)b", "jsonSchema": {"type": "object"}}},
            ],
            "licenses": ["CC0"],
        }
    )
    assert schema.types == {"where": "string", "code": "string"}
    for word in ["geopoint", "rdfType", "(?=a)b", "jsonSchema", "licenses"]:
        assert sum(word in notice for notice in notices) == 1


@pytest.mark.parametrize(
    "text", ["{", "[]", "{}", '{"fields": [1]}', '{"fields": [{"name": "a"}, {"name": "a"}]}']
)
def test_what_is_no_table_schema_is_refused(text):
    with pytest.raises(dataval.SchemaError):
        import_table_schema(text)


def test_an_export_comes_back_the_same():
    schema = dataval.parse_schema("""
schema:
  id: {type: integer, nullable: false, unique: true, range: [1, null]}
  d: {type: date, date_format: '%d.%m.%Y', less_than: 2030-01-01}
  s: {type: string, length: [1, 5], allowed_value: [NO, 010], format: email}
rules:
  - unique: [d, s]
  - references: {columns: [id], table: people, key: [nr]}
""")
    descriptor, notices = export_table_schema(schema)
    back, _ = imported(descriptor)
    assert (notices, back.columns, back.rules) == ([], schema.columns, schema.rules)


def test_what_an_export_cannot_carry_is_listed():
    descriptor, notices = export_table_schema(
        dataval.parse_schema("""
read: {sheet: Data}
schema:
  a: {type: integer, aliases: [b], not_allowed_value: [0], range: {value: [0, 5], severity: warning}}
rules: [{name: positive, check: a > 0}]
""")
    )
    assert descriptor["fields"] == [{"name": "a", "type": "integer"}]
    for word in ["aliases", "not_allowed_value", "range", "positive", "read.sheet"]:
        assert word in " ".join(notices)


@pytest.mark.parametrize(
    ("regex", "pattern"), [("^(a|b)$", "(a|b)"), ("^a|b$", ".*(?:^a|b$).*"), ("a", ".*(?:a).*")]
)
def test_a_searching_regex_becomes_a_whole_value_pattern(regex, pattern):
    descriptor, _ = export_table_schema(
        dataval.parse_schema(f"schema: {{s: {{type: string, regex: '{regex}'}}}}")
    )
    assert descriptor["fields"][0]["constraints"] == {"pattern": pattern}
