import polars as pl
import pytest
import yaml
from jsonschema import Draft202012Validator

import dataval
from dataval.schema.json_schema import json_schema
from dataval.schema.load import lint
from dataval.workspace import EXAMPLES, schemas_in


def faults(text):
    with pytest.raises(dataval.SchemaError) as raised:
        dataval.parse_schema(text)
    return [str(fault) for fault in raised.value.faults]


def test_every_fault_is_listed_at_once_with_its_line():
    text = """\
extra_columns: refuse
schema:
  a:
    type: int
    range: [1, 2]
  b:
    type: integer
    rnage: [1, 2]
    allowed_value: [1, x]
    aliases: [a]
  c: {type: date, range: [2025-01-01, 2024-01-01], regex: '('}
  c: {}
"""
    starts = [
        "line 1, extra_columns: 'refuse' is not known.",
        "line 4, a, type: 'int' is not known. Did you mean 'integer'?",
        "line 8, b, rnage: unknown key. Did you mean 'range'?",
        "line 9, b, allowed_value: 'x' cannot be read as an integer.",
        "line 10, b, aliases: 'a' is another column's name.",
        "line 11, c, range: runs backwards",
        "line 11, c, regex: '(' is not a pattern that can run",
        "line 12, c: is given twice, first on line 11.",
    ]
    assert [fault[: len(start)] for fault, start in zip(faults(text), starts, strict=True)] == starts


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("{allowed_value: }", "is empty"),
        ("{allowed_value: []}", "is empty"),
        ("{allowed_value: [a, null]}", "'null' in quotes"),
        ("{nullable: {severity: warning}}", "needs the key `value`"),
        ("{nullable: maybe}", "true or false"),
        ("{type: integer, range: [1]}", "two bounds"),
        ("{type: integer, range: [null, null]}", "no bound"),
        ("{type: integer, range: {value: [1, 2], severty: warning}}", "Did you mean 'severity'?"),
        ("{range: [1, 2]}", "without a type"),
        ("{type: integer, length: [1, 2]}", "does not fit type integer"),
        ("{type: integer, default: none}", "cannot be read as an integer"),
        ("{type: date, date_format: DD/MM/YYYY}", "strftime pattern"),
        ("{type: date, date_format: '%d/%m'}", "strftime pattern"),
        ("{tolerance: 0.5}", "such as 1%"),
        ("{replace: {'(': ''}}", "not a pattern"),
        ("integer", "{type: integer}"),
    ],
)
def test_a_faulty_column(column, words):
    [fault] = faults(f"schema:\n  a: {column}")
    assert fault.startswith("line 2, a")
    assert words in fault


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("{chek: a > 0}", "Did you mean 'check'?"),
        ("{name: empty}", "needs one of these keys"),
        ("{check: a > 0, when: }", "is empty"),
        ("{unique: [a, bb]}", "'bb' is not a column"),
        ("{references: {columns: [a], key: [b]}}", "differ in type"),
        ("{references: {columns: [a], tabel: t, key: [b]}}", "Did you mean 'table'?"),
        ("{column: b, mean: [0, 1]}", "b is not a number"),
        ("{mean: [0, 1]}", "needs the key `column`"),
        ("{rows: [1, 5], tolerance: 1}", "Widen its bounds"),
    ],
)
def test_a_faulty_rule(rule, words):
    [fault] = faults(f"schema: {{a: {{type: integer}}, b: {{}}}}\nrules:\n  - {rule}")
    assert fault.startswith("line 3, rules")
    assert words in fault


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("schema:\n\ta: {}", "spaces, not tabs"),
        ('schema:\n  a: {regex: "^\\d+$"}', "'single quotes'"),
        ("id,name\n1,Ann", "starts with `schema:`"),
        ("a: &a [*a]", "too large"),
        ("a: " + "[" * 100_000, "too large"),
        ("#" * 2_000_001, "too large"),
        (
            "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(12)),
            "too large",
        ),
    ],
    ids=["tab", "escape", "csv", "cycle", "deep", "long", "alias bomb"],
)
def test_text_that_is_no_schema(text, words):
    assert words in faults(text)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_schema_saved_by_any_editor_loads(encoding, tmp_path):
    path = tmp_path / "schema.yaml"
    path.write_bytes(
        "schema:\r\n  société: {allowed_value: [Hôtel de la Forêt, Crédit à Besançon]}".encode(encoding)
    )
    assert dataval.load_schema(path).columns["société"].rules[0].value[0] == "Hôtel de la Forêt"


def test_hints_do_not_block():
    hints = lint("schema:\n  a: {regex: '[A-Z]'}\n  n: {type: integer, range: [1, 5], default: 0}")
    assert [(hint.line, hint.path[-1]) for hint in hints] == [(2, "regex"), (3, "default")]


@pytest.mark.parametrize("path", schemas_in(EXAMPLES), ids=lambda path: path.name)
def test_the_examples_have_no_hints_and_fit_the_json_schema(path):
    text = path.read_text(encoding="utf-8")
    assert lint(text) == []
    as_an_editor_reads_it = yaml.load(text, _WithoutDates)
    Draft202012Validator(json_schema()).validate(as_an_editor_reads_it)


@pytest.mark.parametrize("column", [{"tpye": "integer"}, {"type": "int"}, {"range": {"severity": "warning"}}])
def test_the_json_schema_finds_mistakes(column):
    assert not Draft202012Validator(json_schema()).is_valid({"schema": {"a": column}})


class _WithoutDates(yaml.SafeLoader):
    pass


_WithoutDates.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_scalar)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("enum: [a]", "'allowed_value'"),
        ("accepted_values: [a]", "'allowed_value'"),
        ("min: 0", "`range: [low, high]`"),
        ("max: 0", "`range: [low, high]`"),
        ("maxLength: 3", "`length: [min, max]`"),
        ("required: true", "`nullable: false`"),
        ("pattern: a", "'regex'"),
        ("type: number", "'float'"),
        ("type: timestamp", "'datetime'"),
        ("type: integer, range: {min: 0}", "[low, high]"),
    ],
)
def test_another_tools_word_is_answered_by_its_meaning(keys, advice):
    with pytest.raises(dataval.SchemaError) as raised:
        dataval.parse_schema(f"schema: {{a: {{{keys}}}}}")
    assert advice in str(raised.value)


def test_a_changed_copy_applies_its_new_rules_and_writes_them():
    text = "{schema: {a: {type: integer, map: {x: 1}, range: [0, %d]}}, rules: [{check: a > 0}]}"
    schema, narrower = dataval.parse_schema(text % 9), dataval.parse_schema(text % 3)
    rows = pl.DataFrame({"a": [5]})
    assert dataval.validate(rows, schema).passed
    column = schema.columns["a"].model_copy(update={"range": narrower.columns["a"].range})
    copy = schema.model_copy(update={"columns": {"a": column}})
    assert not dataval.validate(rows, copy).passed
    assert dataval.parse_schema(copy.to_yaml()).model_dump() == narrower.model_dump()
