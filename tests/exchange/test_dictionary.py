import csv
import io
import json
import time

import pytest
import xlsxwriter

import dataval
from dataval.readers.files import File
from dataval.schema.document import read_document
from tests.support import cli, written


def imported(text, name="fields.csv", **options):
    found = dataval.import_schema(File(name, text if isinstance(text, bytes) else text.encode()), **options)
    return read_document(found.schema.to_yaml()).tree, found.notices


def one_cell(kind, header, cell):
    file = io.StringIO()
    csv.writer(file).writerows([["Field", "Type", header], ["a", kind, cell]])
    tree, notices = imported(file.getvalue())
    return {key: value for key, value in tree["schema"]["a"].items() if key != "type"}, notices


@pytest.mark.parametrize(
    ("kind", "header", "cell", "keys"),
    [
        ("varchar(20)", "Default", "n/a", {"length": [None, "20"]}),
        ("text", "Default", "('LO')", {"default": "LO"}),
        ("text", "Max length", "2-8", {"length": ["2", "8"]}),
        ("int", "Mandatory (Y/N)", "Y", {"nullable": "false"}),
        ("int", "Mandatory?", "No", {"optional": "true"}),
        ("int", "IS_NULLABLE", "NO", {"nullable": "false"}),
        ("int", "Nullable", "yes", {}),
        ("int", "Optional", "N", {"nullable": "false"}),
        ("int", "Required/Optional", "O", {"optional": "true"}),
        ("int", "Key", "PK", {"nullable": "false", "unique": "true"}),
        ("int", "Range", "-5 - -1", {"range": ["-5", "-1"]}),
        ("int", "Range", "[0,)", {"range": ["0", None]}),
        ("float", "Range", "(0, 1]", {"range": [None, "1"], "greater_than": "0"}),
        ("float", "Range", ">= 0 and < 5", {"range": ["0", None], "less_than": "5"}),
        ("date", "Range", "2020-01-01 to 2021-01-01", {"range": ["2020-01-01", "2021-01-01"]}),
        ("int", "Valid values", "0-100", {"range": ["0", "100"]}),
        ("int", "Values", "1=Male; 2=Female", {"allowed_value": ["1", "2"]}),
        ("int", "Choices", "0, No | 1, Yes, twice", {"allowed_value": ["0", "1"]}),
        ("text", "Values", "Y/N", {"allowed_value": ["Y", "N"]}),
        ("text", "Values", "OR, WA, New York", {"allowed_value": ["OR", "WA", "New York"]}),
        ("text", "Values", "A - Active\nC - Closed", {"allowed_value": ["A", "C"]}),
        ("text", "Values", '["a, b; c", "d"]', {"allowed_value": ["a, b; c", "d"]}),
        ("text", "Regex", r"[A-Z]{2}\d", {"regex": r"^(?:[A-Z]{2}\d)$"}),
        ("date", "Format", "DD/MM/YYYY", {"date_format": "%d/%m/%Y"}),
    ],
)
def test_cells_that_are_clear(kind, header, cell, keys):
    assert one_cell(kind, header, cell) == (keys, [])


@pytest.mark.parametrize(
    ("kind", "header", "cell"),
    [
        ("text", "Values", "See appendix A"),
        ("text", "Values", "red, green, etc."),
        ("text", "Values", "e.g. red, green"),
        ("text", "Values", "ISO 3166, two letters"),
        ("text", "Values", "Letters, digits and dashes"),
        ("text", "Values", "A-Z, 0-9"),
        ("text", "Values", "DD/MM/YYYY"),
        ("text", "Values", "mg/dL"),
        ("int", "Values", "1,000"),
        ("int", "Values", "1,000 to 5,000"),
        ("int", "Values", "99 = unknown"),
        ("int", "Values", "1-5, 9"),
        ("int", "Values", "[1, 5]"),
        ("int", "Range", "small"),
        ("int", "Range", "[1,000, 2,000]"),
        ("int", "Min", "about 5"),
        ("int", "Length", "4"),
        ("text", "Format", "AA-999"),
        ("text", "Default", "latest version"),
        ("text", "Key", "FK"),
        ("text", "Nullable", "sometimes"),
        ("text", "Owner", "Finance"),
    ],
)
def test_what_is_unclear_is_listed_and_makes_no_rule(kind, header, cell):
    keys, notices = one_cell(kind, header, cell)
    assert keys == {}
    assert len(notices) == 1


def test_several_intervals_are_one_check(tmp_path):
    schema = dataval.import_schema(File("d.csv", b'Field,Type,Range\nmy a,float,"[-9,-9], [0,1)"\n')).schema
    report = dataval.validate(written(tmp_path / "rows.csv", "my a\n-9\n-1\n0\n1\n"), schema)
    assert report.valid()["my a"].to_list() == [-9, 0]


def test_tables_keys_and_values_that_go_on_below():
    text = "Table,Column,Type,PK,Values\na; b,id,int,y,\na,n,int,y,\n,total,text,,x\n,,,,y\nb,id,text,,\n"
    tree, notices = imported(text)
    assert tree["tables"]["a"]["rules"] == [{"unique": ["id", "n"]}]
    assert tree["tables"]["a"]["schema"]["total"]["allowed_value"] == ["x", "y"]
    assert notices == ['Left out: row 6 ("id"): that column is defined above.']
    assert list(imported(text, table="b")[0]["schema"]) == ["id"]


def test_each_sheet_is_a_table():
    file = io.BytesIO()
    sheets = {
        "Cover": [["Our feeds"]],
        "claims": [["Claims, version 3"], [], ["Field name", "Data type", "Max"], ["paid", "Decimal", 50.5]],
        "brokers": [["Column", "Description"], ["id", "Ours"]],
    }
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    tree, [notice] = imported(file.getvalue(), "feeds.xlsx")
    assert list(tree["tables"]) == ["claims", "brokers"]
    assert tree["tables"]["claims"]["schema"]["paid"] == {"type": "decimal", "range": [None, "50.5"]}
    assert "Cover" in notice


def test_headers_that_fit_equally_well_wait_for_a_choice(tmp_path):
    path = written(tmp_path / "d.csv", "Feld,Home field status,Car field status\nid,R,O\n")
    assert cli("import", path).status == 2
    assert "equally well" in dataval.import_schema(path, columns={"name": "feld"}).notices[0]
    chosen = ["--column", "name=Feld", "--column", "required=Home field status"]
    assert cli("import", path, *chosen, "-o", tmp_path / "s.yaml").status == 0
    assert "nullable: false" in (tmp_path / "s.yaml").read_text()
    with pytest.raises(dataval.DatavalError, match="Did you mean 'Feld'"):
        dataval.import_schema(path, columns={"name": "Felt"})
    with pytest.raises(dataval.DatavalError, match="no role 'nam'"):
        dataval.import_schema(path, columns={"nam": "Feld"})


def test_content_tells_the_format_and_files_join():
    contents = {
        "a": "-- A dump\nCREATE TABLE a (x int);",
        "b": "version: 2\nmodels: [{name: b, columns: [{name: x}]}]",
        "c": json.dumps({"fields": [{"name": "x"}]}),
        "d": json.dumps({"type": "object", "properties": {"x": {"type": "integer"}}}),
        "e": json.dumps([{"name": "x", "type": "int"}]),
        "f": "Title: ours\n\nField,Description\nx,As in CREATE TABLE old (y int)\n",
        "g": "Field,Description\nx,As in CREATE TABLE old (y int)\n",
    }
    files = [File(f"{name}.txt", text.encode()) for name, text in contents.items()]
    assert list(dataval.import_schema(files).schema.tables) == list(contents)


_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
BAD = {
    "empty": (b"", "empty"),
    "image": (b"\x89PNG\r\n\x1a\n\0\0\0", "image"),
    "data": (b"a,b\n1,2\n", "Nor is it a data dictionary"),
    "own": (b"schema:\n  a: {type: integer}\n", "already"),
    "cut": (b'{"fields": [{"name"', "not valid JSON"),
    "deep json": (b'{"a":' * 100_000, "levels"),
    "deep yaml": (b"a: " + b"[" * 100_000, "levels"),
    "aliases": (_ALIASES.encode(), "too large"),
    "many": (b"Table,Field\n" + b"t;" * 5000 + b",a\n", "more than 100 tables"),
    "long": (b"Field,Type\n" + b"a,int\n" * 500_000, "at most 20,000 rows"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_refused_quickly(case):
    started = time.process_time()
    with pytest.raises(dataval.DatavalError, match=BAD[case][1]):
        imported(BAD[case][0], "given")
    assert time.process_time() - started < 5


@pytest.mark.parametrize("to", ["table-schema", "sql", "odcs"])
def test_an_export_can_be_imported(to):
    text, _ = dataval.export_schema(dataval.parse_schema("name: t\nschema: {a: {type: date}}"), to=to)
    assert imported(text, "given")[0]["schema"]["a"]["type"] == "date"


@pytest.mark.parametrize("options", [{"to": "xml"}, {"to": "sql", "dialect": "pg"}, {"dialect": "mysql"}])
def test_an_unknown_format_or_dialect_is_refused(options):
    with pytest.raises(dataval.WriteError):
        dataval.export_schema(dataval.parse_schema("schema: {a: {type: date}}"), **options)
