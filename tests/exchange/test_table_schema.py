import json

import polars as pl
import pytest

import dataval
from dataval.exchange.table_schema.exporting import export_table_schema
from dataval.readers.files import File
from tests.support import failing, written


def import_table_schema(text):
    found = dataval.import_schema([File("table.json", text.encode())])
    return found.schema, found.notices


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
    assert not [notice for notice in notices if notice.startswith("Left out")]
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
  - {unique: [d, s], when: d IS NOT NULL AND s IS NOT NULL}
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
    ("regex", "pattern"), [("^(a|b)$", "(a|b)"), ("^a|b$", r"[\s\S]*(?:^a|b$)[\s\S]*"), ("(?i)^a$", "(?i:a)")]
)
def test_a_searching_regex_becomes_a_whole_value_pattern(regex, pattern):
    descriptor, _ = export_table_schema(
        dataval.parse_schema(f"schema: {{s: {{type: string, regex: '{regex}'}}}}")
    )
    assert descriptor["fields"][0]["constraints"] == {"pattern": pattern}


def read_as(field, *cells):
    """The values of the cells that pass."""
    schema, _ = imported({"fields": [{"name": "x", **field}]})
    return dataval.validate(pl.DataFrame({"x": cells}), schema).valid()["x"].to_list()


DOTS = {"type": "number", "groupChar": ".", "decimalChar": ","}


@pytest.mark.parametrize(
    ("field", "cells", "valid"),
    [
        (DOTS | {"constraints": {"minimum": "1.000"}}, ["999", "1.000"], [1000]),
        (DOTS | {"constraints": {"maximum": 1.125}}, ["1,125", "2"], [1.125]),
        (DOTS | {"constraints": {"enum": ["1.000,5"]}}, ["1.000,5", "1"], [1000.5]),
        ({"type": "integer", "groupChar": ",", "constraints": {"minimum": "1,000"}}, ["9", "1,001"], [1001]),
        ({"type": "integer", "groupChar": "_"}, ["1_000", "_"], [1000]),
        (
            {"type": "number", "bareNumber": False},
            ["No.5", "$.5", "-$5", "EUR -5.5", "95%", "unknown", "n.a."],
            [5, 0.5, -5, -5.5, 95],
        ),
        ({"type": "year"}, ["2024", "24", "20245", "-2024"], [2024]),
        ({"type": "array", "constraints": {"maxLength": 2}}, ["[1, 2]"], ["[1, 2]"]),
        ({"type": "boolean", "trueValues": ["ja"], "constraints": {"enum": ["ja"]}}, ["ja", "0"], [True]),
        ({"categories": ["a", "b"], "constraints": {"enum": ["b", "c"]}}, ["a", "b", "c"], ["b"]),
        ({"constraints": {"pattern": "[a-z-[aeiou]]+"}}, ["xyz", "abc"], ["xyz"]),
        ({"constraints": {"pattern": "[a-z]-[0-9]"}}, ["a-1", "a"], ["a-1"]),
    ],
)
def test_a_field_keeps_its_meaning(field, cells, valid):
    assert read_as(field, *cells) == valid


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ({"type": "array", "constraints": {"minLength": 2}}, "Left out: x: minLength"),
        ({"type": "integer", "constraints": {"pattern": "0.*"}}, "Left out: x: pattern"),
        ({"type": "boolean", "trueValues": ["ja"]}, "whatever trueValues"),
        ({"type": "integer"}, "x: NA,"),
        ({"type": "date"}, "other spellings"),
        ({"type": "date", "format": "%d/%m/%y"}, "1950 to 2049"),
    ],
)
def test_a_field_that_cannot_keep_its_meaning_has_a_notice(field, words):
    assert words in " ".join(imported({"fields": [{"name": "x", **field}]})[1])


def test_fields_match_exactly_unless_it_says_otherwise():
    schema, notices = imported({"fields": [{"name": "a"}], "resources": [{"path": "example.csv"}]})
    assert schema.extra_columns == "error"
    assert "order of the columns" in notices[0]


@pytest.mark.parametrize(
    ("keys", "when"),
    [
        ({"uniqueKeys": [["a", "b c"]]}, '"b c" IS NOT NULL'),
        ({"uniqueKeys": [["a", "b c"]], "uniqueNulls": False}, None),
        ({"primaryKey": ["a", "b c"]}, None),
    ],
)
def test_an_imported_key_skips_missing_parts_where_nulls_are_distinct(keys, when):
    schema, _ = imported(
        {"fields": [{"name": "a", "constraints": {"required": True}}, {"name": "b c"}]} | keys
    )
    assert [rule.when for rule in schema.rules] == [when]


def test_only_a_faulty_rule_is_left_out():
    keys = [
        {"fields": names, "reference": {"resource": "t", "fields": names}} for names in (["y", "z"], ["a"])
    ]
    schema, _ = imported({"fields": [{"name": "a"}], "foreignKeys": keys})
    assert [rule.summary() for rule in schema.rules] == ["a in t (a)"]


@pytest.mark.parametrize(
    ("column", "carried", "words"),
    [
        ("type: decimal, decimal_mark: ',', range: [1.5, null]", {"constraints": {"minimum": "1,5"}}, None),
        ("type: datetime, date_format: '%F %T'", {"format": "%Y-%m-%d %H:%M:%S"}, None),
        ("type: date, date_format: '%-d.%-m.%Y'", {"format": "%d.%m.%Y"}, None),
        ("type: datetime, date_format: '%s'", {"format": None}, "date_format"),
        ("type: date, date_format: '%D', less_than: 1955-01-01", {"constraints": None}, "less_than"),
        ("type: string, regex: '(?i)^a$'", {}, "other tools"),
        ("type: string, regex: '^[[:alpha:]]$'", {}, "other tools"),
    ],
)
def test_an_exported_field_keeps_its_meaning_or_has_a_notice(column, carried, words):
    descriptor, notices = export_table_schema(dataval.parse_schema(f"schema: {{x: {{{column}}}}}"))
    assert {key: descriptor["fields"][0].get(key) for key in carried} == carried
    assert words in " ".join(notices) if words else not notices


@pytest.mark.parametrize(
    ("when", "exported", "words"),
    [
        ("", True, "no value in a, b"),
        (", when: a IS NOT NULL", True, "no value in b"),
        (", when: a = b", False, "Left out"),
    ],
)
def test_an_exported_key_says_when_its_meaning_differs(when, exported, words):
    schema = dataval.parse_schema(f"{{schema: {{a: {{}}, b: {{}}}}, rules: [{{unique: [a, b]{when}}}]}}")
    descriptor, notices = export_table_schema(schema)
    assert ("uniqueKeys" in descriptor) == exported
    assert words in notices[0]


def test_a_set_comes_back_from_its_data_package():
    schema = dataval.parse_schema("""
tables:
  people: {schema: {id: {type: integer, unique: true}}}
  pets:
    schema: {owner: {type: integer}}
    rules: [{references: {columns: [owner], table: people, key: [id]}}]
""")
    package, notices = export_table_schema(schema)
    package["resources"] += [{"name": "far", "schema": "far.json"}, {"name": "notes", "path": "notes.pdf"}]
    back, listed = imported(package)
    assert not notices
    assert [(t.columns, t.rules) for t in back.tables.values()] == [
        (t.columns, t.rules) for t in schema.tables.values()
    ]
    assert "far.json" in listed[0]
    assert "notes" in listed[1]
