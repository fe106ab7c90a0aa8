import polars as pl
import pytest

import dataval
from dataval.exchange import odcs
from dataval.exchange.form import Definitions
from dataval.exchange.odcs_export import export_odcs
from dataval.schema.document import read_document


def imported(text):
    document, definitions = read_document(text).tree, Definitions()
    assert odcs.recognises(document)
    odcs.read(document, definitions, "file")
    return definitions.imported("file")


def contract(objects):
    return imported(f"{{kind: DataContract, schema: [{objects}]}}")


def with_property(keys):
    return contract(f"{{name: t, properties: [{{name: x, {keys}}}]}}")


@pytest.mark.parametrize(
    ("kind", "options", "good", "bad"),
    [
        ("integer", "minimum: 1, exclusiveMinimum: true", "2", "1"),
        ("integer", "minimum: 1, format: u8", "255", "256"),
        ("number", "multipleOf: 0.1", "0.3", "0.35"),
        ("string", r"pattern: '^\d[\w-.]$'", "1-", "١a"),
        ("string", "format: ipv4", "10.0.0.1", "::1"),
        ("date", "format: dd.MM.yyyy, minimum: 02.03.2024", "02.03.2024", "01.03.2024"),
        ("date", "format: 'yyyy-MM-dd HH:mm:ss'", "2024-01-31 10:00:00", "2024-01-31"),
        ("timestamp", "format: 'yyyy-MM-ddTHH:mm:ssZ'", "2024-01-31T10:00:00Z", "soon"),
        ("date", "maximum: 2024-01-31", "2024-01-31", "2024-02-01"),
    ],
)
def test_options_keep_their_meaning(kind, options, good, bad):
    found = with_property(f"logicalType: {kind}, logicalTypeOptions: {{{options}}}")
    assert not found.notices
    assert [dataval.validate(pl.DataFrame({"x": [c]}), found.schema).valid().height for c in (good, bad)] == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("rule: nullCheck", False),
        ("metric: nullValues, mustBe: 0, severity: warning", True),
        ("metric: nullValues, mustBeLessThan: 1", False),
        ("metric: nullValues, mustBeLessThan: 2", True),
        ("metric: nullValues, mustBeLessThan: 25, unit: percent", False),
        ("metric: nullValues, mustBeLessOrEqualTo: 25, unit: percent", True),
        ("metric: missingValues, arguments: {missingValues: [null, b]}, mustBeLessThan: 2", False),
        ("metric: missingValues, arguments: {missingValues: [null, b]}, mustBe: 2", True),
        ("metric: invalidValues, arguments: {validValues: [a]}, mustBe: 0", False),
        ("metric: invalidValues, arguments: {pattern: '[ab]'}, mustBe: 0", True),
        ("metric: duplicateValues, mustBe: 0", False),
        ("metric: duplicateValues, mustBeLessOrEqualTo: 1", True),
        ("metric: rowCount, mustBeBetween: [3, 5]", True),
        ("metric: rowCount, mustBeGreaterThan: 4", False),
        ("metric: rowCount, mustNotBeBetween: [3, 5]", False),
    ],
)
def test_a_threshold_gives_the_same_verdict(rule, passes):
    found = with_property(f"logicalType: string, quality: [{{{rule}}}]")
    assert "Left out" not in str(found.notices)
    rows = pl.DataFrame({"x": ["a", "a", "b", None], "n": [1, 2, 3, 4]})
    assert dataval.validate(rows, found.schema).passed == passes


@pytest.mark.parametrize(
    ("keys", "word"),
    [
        ("quality: [{type: sql, query: SELECT 1, mustBe: 0}]", "SELECT 1"),
        ("quality: [{type: custom, engine: soda}]", "soda"),
        ("quality: [{metric: nullValues, mustBe: few}]", "few"),
        ("quality: [{rule: oddCheck}]", "oddCheck"),
        ("logicalType: array", "array"),
        ("logicalType: date, logicalTypeOptions: {format: QQ}", "QQ"),
        ("relationships: [{to: 'other.yaml#/schema/a/properties/b'}]", "other.yaml"),
    ],
)
def test_what_is_not_carried_over_is_listed(keys, word):
    (notice,) = with_property(keys).notices
    assert notice.startswith("Left out")
    assert word in notice


def test_relationships_go_by_name_or_id():
    found = contract("""
      {name: a, id: A, properties: [{name: k, id: K, primaryKey: true}, {name: l, primaryKey: true}]},
      {name: b, properties: [{name: x, relationships: [{to: schema/A/properties/K}]}, {name: y}],
       relationships: [{from: [b.x, b.y], to: [a.k, a.l]}]}""")
    summaries = [rule.summary() for table in found.schema.tables.values() for rule in table.rules]
    assert (summaries, found.notices) == (["unique k, l", "x in a (k)", "x, y in a (k, l)"], [])


TABLE = """{schema: {
  id: {type: integer, nullable: false, unique: true, range: [0, null], not_allowed_value: [13]},
  s: {type: string, length: [1, 5], allowed_value: [NO, 010, 1e3], regex: {value: '^.+$', severity: warning}},
  p: {type: decimal, greater_than: 0.10, nullable: {value: false, tolerance: 2.5%, message: Ask}},
  d: {type: date, date_format: '%d.%m.%Y', less_than: 2030-01-02}},
 rules: [{unique: [s, d]}, {rows: [2, 9]}, {references: {columns: [id], table: people, key: [nr]}}]}"""


@pytest.mark.parametrize(
    "text", [TABLE, f"tables: {{t: {TABLE}, people: {{schema: {{nr: {{type: integer}}}}}}}}"]
)
def test_an_export_comes_back_the_same(text):
    schema = dataval.parse_schema(text)
    written, notices = export_odcs(schema)
    back = imported(written).schema
    before, after = (own.tables.get("t", own) for own in (schema, back))
    assert (notices, after.columns, after.rules) == ([], before.columns, before.rules)


def test_what_an_export_cannot_carry_is_listed():
    schema = dataval.parse_schema("""{strict: true, rules: [{name: positive, check: a > 0}],
      schema: {a: {type: integer, aliases: [b], range: {value: [0, 5], severity: warning}}}}""")
    assert all(word in str(export_odcs(schema)[1]) for word in ["strict", "positive", "aliases", "range"])


@pytest.mark.parametrize(
    ("keys", "cells", "valid"),
    [
        ("physicalType: 'varchar[2]'", ["ab", "abc"], ["ab"]),
        ("logicalType: number, physicalType: serial", ["1", "1.5"], [1]),
        (
            "logicalType: integer, quality: [{rule: between, customProperties: [{property: min, value: 2}]}]",
            ["1", "2"],
            [2],
        ),
        (
            "logicalType: integer, quality: [{metric: missingValues, missingValues: [null, nil, -1]}]",
            ["nil", "-1", "2"],
            [2],
        ),
    ],
)
def test_other_spellings_of_a_constraint(keys, cells, valid):
    report = dataval.validate(pl.DataFrame({"x": cells}), with_property(keys).schema)
    assert report.valid()["x"].to_list() == valid
