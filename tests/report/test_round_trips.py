"""Rejected rows, annotated workbooks and templates come back, and mean what they meant."""

import re
from datetime import date, datetime

import polars as pl
import pytest

import dataval
from tests.report.workbooks import SOFFICE, cells, markup, resaved, workbook
from tests.support import failing, written
from tests.tables import FIXTURES

WAYS = ["rejected.csv", "rejected.xlsx", "rejected.parquet", "annotated.xlsx"]
GATE = "ok: {type: string, allowed_value: [y]}"

# Each case: the keys of the column x, its cells in a valid row and in rejected rows, and a delimiter.
# Without a delimiter the original is a workbook.
CASES = {
    "ISO text under date_format": ("type: date, date_format: '%d/%m/%Y'", "25/12/2024", ["2024-01-05"], ","),
    "thousands point": ("type: float", "2,5", ["1.299", "3"], ";"),
    "decimal point among semicolons": ("type: float", "2.5", ["1.299"], ";"),
    "no evidence among semicolons": ("type: float", "2", ["1.299"], ";"),
    "thousands comma": ("type: decimal", "2.5", ["1,299"], "|"),
    "stray decimal comma": ("type: float", "2,5", ["1.299", "1,299"], "|"),
    "percentage among numbers": ("type: float", "5", ["79%"], ","),
    "day first": ("type: date", "25/12/2024", ["03/04/2024"], ","),
    "month first": ("type: date", "12/25/2024", ["03/04/2024"], ","),
    "both orders": ("type: date", "12/25/2024", ["03/04/2024", "25/12/2024"], ","),
    "dotted month first": ("type: date", "12.25.2024", ["03.04.2024"], ","),
    "plain time among offsets": ("type: datetime", "2024-01-01T10:00:00Z", ["2024-01-01 10:00:00"], ","),
    "formulas": ("type: string", "a", ["=1+1", "'=1+1", "''@x", "-10", "007", "'t Hart", "é"], ","),
    "error cell": ("type: string", "a", ["#REF!"], ","),
    "numbers under decimal_mark": ("type: float, decimal_mark: ','", 1, [1.299, "1.299", "2,5", 1e-7], None),
    "numbers among decimal commas": ("type: float", "2,5", [1.299, "1,299"], None),
    "numbers are no evidence": ("type: float", 1, [2.5, "1,299"], None),
    "fraction in integers": ("type: integer, decimal_mark: ','", 1, [1.299], None),
    "numbers under replace": (r"type: float, replace: {'\.': ''}", 1, [1.5, "1.5", "1.500"], None),
    "dates under date_format": (
        "type: date, date_format: '%Y-%d-%m'",
        "2024-25-12",
        [date(2024, 3, 4), "2024-03-04", datetime(2024, 3, 4, 10, 30)],
        None,
    ),
}


def sent(report, folder, way):
    getattr(report, f"write_{way.partition('.')[0]}")(folder / way)
    return folder / way


def original(folder, case):
    keys, good, others, delimiter = CASES[case]
    rows = [["x", "ok"], [good, "y"], *([cell, "n"] for cell in others)]
    if delimiter:
        path = written(folder / "in.csv", "".join(delimiter.join(row) + "\n" for row in rows))
    else:
        path = workbook(folder / "in.xlsx", rows)
    return dataval.validate(path, dataval.parse_schema(f"schema: {{x: {{{keys}}}, {GATE}}}"))


def assert_means_the_same(path, before):
    after = dataval.validate(path, before.schema)
    assert failing(after) == failing(before)
    assert after.data().rows() == before.data().rows()[0 if "annotated" in path.name else 1 :]
    return after


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", CASES)
def test_uncorrected_rows_mean_and_fail_the_same_twice_over(tmp_path, case, way):
    before = original(tmp_path, case)
    after = assert_means_the_same(sent(before, tmp_path, way), before)
    after.write_rejected(tmp_path / "again.csv")
    assert_means_the_same(tmp_path / "again.csv", before)


@pytest.mark.skipif(SOFFICE is None, reason="LibreOffice is not installed.")
@pytest.mark.parametrize(("locale", "number"), [("en-US", 7125), ("de-DE", 7.125)])
def test_saving_in_libreoffice_changes_no_meaning(tmp_path, locale, number):
    # This shows that the locale is in force, and why CSV is not the format to correct rows in.
    [opened] = resaved([written(tmp_path / "Data.csv", '"7,125"\n')], tmp_path / "saved", locale)
    assert cells(opened) == [[number]]
    reports = {}
    for index, case in enumerate(CASES):
        (folder := tmp_path / str(index)).mkdir()
        report = original(folder, case)
        for way in ("rejected.xlsx", "annotated.xlsx"):
            reports[sent(report, folder, way).rename(tmp_path / f"{index}{way}")] = report
    for path, report in zip(
        resaved(list(reports), tmp_path / "saved", locale), reports.values(), strict=True
    ):
        assert_means_the_same(path, report)


def corrected(path, old, new):
    if path.suffix == ".csv":
        return written(path, path.read_text("utf-8").replace(old, new))
    if path.suffix == ".xlsx":
        return workbook(path, [[new if cell == old else cell for cell in row] for row in cells(path)])
    pl.read_parquet(path.read_bytes()).with_columns(pl.col(pl.String).replace(old, new)).write_parquet(path)
    return path


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("header_row", [0, 2])
def test_corrected_rows_pass_whatever_the_layout_of_the_original(tmp_path, way, header_row):
    schema = dataval.parse_schema(f"""
        read: {{header_row: {header_row}, footer_rows: 1, delimiter: ';', encoding: cp1252, sheet: Prices}}
        extra_columns: error
        schema: {{name: {{type: string}}, price: {{type: float}}, n: {{type: integer}}}}
    """)
    head = "Prices\nname;price;n\n" if header_row else ""
    (tmp_path / "in.csv").write_bytes(f"{head}a;2,5;1\nZoë;1.299;TBD\nend;;\n".encode("cp1252"))
    path = corrected(sent(dataval.validate(tmp_path / "in.csv", schema), tmp_path, way), "TBD", " 7")
    report = dataval.validate(path, schema)
    assert report.findings.is_empty()
    assert report.valid().rows()[-1] == ("Zoë", 1299, 7)


@pytest.mark.parametrize("way", WAYS)
def test_a_misshapen_row_fails_until_it_is_corrected(tmp_path, check, way):
    schema = "schema: {name: {}, city: {}}"
    path = sent(check("name,city\nAnn,Rome\nSmith,John,London\nBob\n", schema), tmp_path, way)
    assert failing(check(path, schema)) == {"(table):Row Shape": 2}
    assert "London" in check(path, schema).rejected()["_reasons"][0]
    assert failing(check(corrected(path, "John", "London"), schema)) == {"(table):Row Shape": 1}


def test_clearing_its_reasons_accepts_a_short_row(tmp_path, check):
    schema = "schema: {name: {}, city: {}}"
    path = sent(check("name,city\nAnn,Rome\nBob\n", schema), tmp_path, "rejected.xlsx")
    assert check(corrected(path, cells(path)[1][-1], None), schema).valid().rows() == [("Bob", None)]


@pytest.mark.parametrize("way", WAYS)
def test_a_repeated_header_is_still_an_error(tmp_path, check, way):
    schema = "schema: {a: {type: integer}, b: {}}"
    assert failing(check(sent(check("a,a,b\n1,2,3\n", schema), tmp_path, way), schema)) == {"a:Header": None}


def test_guards_go_when_a_csv_comes_back_as_a_workbook(tmp_path, check):
    path = workbook(tmp_path / "saved.xlsx", [["'=a", "_row", "_reasons"], ["'=1+1", 2, "a: no value"]])
    assert check(path, "schema: {'=a': {type: string}}").valid().to_dicts() == [{"=a": "=1+1"}]


def test_raw_csv_keeps_an_apostrophe_of_its_own(tmp_path):
    report = original(tmp_path, "formulas")
    report.write_rejected(tmp_path / "raw.csv", raw_csv=True)
    assert_means_the_same(tmp_path / "raw.csv", report)


@pytest.mark.parametrize("way", WAYS)
def test_typed_values_are_not_read_by_text_conventions(tmp_path, check, way):
    frame = pl.DataFrame({"x": [1.0, 1.299], "y": [1.0, 1.5], "d": [date(2024, 3, 4)] * 2, "ok": ["y", "n"]})
    columns = (
        r"x: {type: float}, y: {type: float, replace: {'\.': ''}}, d: {type: date, date_format: '%Y-%d-%m'}"
    )
    report = check(frame, f"read: {{decimal_mark: ','}}\nschema: {{{columns}, {GATE}}}")
    assert_means_the_same(sent(report, tmp_path, way), report)


def test_a_folder_refuses_rows_with_conventions_of_their_own(tmp_path):
    report = original(tmp_path, "thousands point")
    (folder := tmp_path / "back").mkdir()
    sent(report, folder, "rejected.csv")
    with pytest.raises(dataval.ReadError, match="Check it by itself"):
        dataval.validate(folder, report.schema)


@pytest.mark.parametrize("read", ["{}", "{sheet: Other, header_row: 3, footer_rows: 1, decimal_mark: ','}"])
def test_a_filled_in_template_validates(tmp_path, read):
    schema = dataval.parse_schema(f"""
        read: {read}
        extra_columns: error
        schema:
          zip: {{type: string, description: =1+1, allowed_value: ['02134', 'a,b']}}
          price: {{type: decimal, range: [0.5, null]}}
          day: {{type: date, date_format: '%d.%m.%Y', range: [2020-01-01, 2030-01-01]}}
          sold: {{type: boolean}}
    """)
    dataval.write_template(schema, path := tmp_path / "template.xlsx")
    assert failing(dataval.validate(path, schema)) == {"(table):Row Count": None}
    assert cells(path, "Lists") == [["02134", "yes"], ["a,b", "no"]]
    assert cells(path, "Guide")[1][:2] == ["zip", "=1+1"]
    report = dataval.validate(
        workbook(path, [*cells(path), ["02134", 1.25, date(2024, 3, 4), "yes"]]), schema
    )
    assert report.findings.is_empty()
    assert report.valid().rows() == [("02134", 1.25, date(2024, 3, 4), True)]


def test_the_sender_sees_no_notes_and_no_advice_about_the_schema(tmp_path, check):
    schema = "schema: {Menge: {type: float}, n: {type: integer}, Preis: {}}"
    path = sent(check("Menge;n\n2,5;1\n1.299;x\n", schema), tmp_path, "annotated.xlsx")
    visible = [*cells(path, "Summary"), *(row[:-1] for row in cells(path))]
    assert not re.search(r"[`{\[]\w|\[The", " ".join(str(cell) for row in visible for cell in row))
    assert "No column is called Preis. Add the column." in str(visible)
    assert 'hidden="1"' in markup(path)


@pytest.mark.parametrize("name", ["rejected-version-1.csv", "annotated-version-1.xlsx"])
def test_files_of_the_first_format_come_back(check, name):
    report = check(FIXTURES / name, "schema: {price: {type: float}, n: {type: integer}}")
    assert (report.data().row(-1), failing(report)) == ((1299, None), {"n:Cast": 1})
