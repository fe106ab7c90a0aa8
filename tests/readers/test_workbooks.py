"""A workbook means what it shows, in each of the formats."""

import io
import re
import subprocess
import zipfile
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from dataval import ReadError, infer_schema, parse_schema, validate, write_template
from dataval.readers import open_source
from dataval.readers.layout.header import LayoutHints
from dataval.readers.workbook import markup, merges, ods, table
from tests.report.workbooks import SOFFICE, assert_well_formed

PLAIN = "schema: {id: {type: integer}, name: {type: string}}"
SHEET = "xl/worksheets/sheet1.xml"


def book(rows, merged=(), more=None, hidden=False, **options):
    """A cell is a value, a formula, or a number with its format code."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet("Data")
        sheet.merge = [list(xlsx_range) for xlsx_range in merged]
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                value, code = cell if isinstance(cell, tuple) else (cell, None)
                sheet.write(row, column, value, code and workbook.add_format({"num_format": code}))
        for address, value in (more or {}).items():
            sheet.write(address, value)
        if hidden:
            cover = workbook.add_worksheet("Cover")
            cover.write_column(0, 0, hidden[1:])
            cover.activate()
            sheet.hide()
    return file.getvalue()


def rewritten(content, change, part=SHEET):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == part else old.read(name))
    return file.getvalue()


def opendocument(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    header = f"<table:table-row>{text_cell('id')}{text_cell('name')}</table:table-row>"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        sheet = f'<table:table table:name="Data">{header}{rows}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{sheet}</office:document-content>"
        )
    return file.getvalue()


def text_cell(text, more=""):
    return f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'


def failures(report):
    return report.failures().select("variable", "check", "row").rows()


def changes(report, action):
    counts = report.changes.filter(action=action).group_by("variable").agg(pl.sum("cells"))
    return dict(counts.rows())


SHOWN = [
    (1001, "00000", "01001"),
    (1234567, "00000", "1234567"),
    (1.25, "000", "001.25"),
    (10011234, "00000-0000", "01001-1234"),
    (1001, "[<=99999]00000;00000-0000", "01001"),
    (10011234, "[<=99999]00000;00000-0000", "01001-1234"),
    (9.6, "0", "9.6"),
    (1234.5678, "#,##0.00", "1234.5678"),
    (12, "0.00E+00", "12"),
    (0.07125, "0%", "7.125%"),
    (5, '0"%"', "5"),
    (5, '0 "days"', "5"),
    (-12.125, "#,##0.00 [$€-407]", "-€12.125"),
    (3, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$3"),
    (3, "[$CHF] 0.00", "3 CHF"),
    (3, '0 "kr"', "3 kr"),
    (1234567890123456, "0", "1234567890123456"),
    (4e16, "General", "40000000000000000"),
    (434.99999999999994, "General", "435"),
    (-5325, "yyyy-mm-dd", "1885-06-01"),
    (45000.5, "[$-409]d-mmm-yy", "2023-03-15 12:00:00"),
    (0.5625, "h:mm AM/PM", "13:30:00"),
    (1.5625, "[h]:mm", "37:30:00"),
    (-0.25, "[h]:mm", "-06:00:00"),
]
FORMATTED = book([["id", "name"], *([n, (value, code)] for n, (value, code, _) in enumerate(SHOWN))])
MERGED = book(
    [
        ["Orders"],
        [],
        ["id", "name", "size"],
        [None, None, "width", "height"],
        [1, "Ann", 2, 3],
        [2, "hid", 4, 5],
    ],
    merged=[(0, 0, 1, 3), (2, 0, 3, 0), (2, 1, 3, 1), (2, 2, 2, 3), (4, 1, 5, 1)],
)
FROM_1904 = book([["shown", "serial"], [(43890, "yyyy-mm-dd"), 43890]], date_1904=True)
# Without a stand-in for the result, LibreOffice calculates.
CALCULATED = rewritten(
    book([["id", "name"], ["=1-1", '=IF(1,"","x")'], ["=2-2", '=IF(1,"","x")']]),
    lambda xml: xml.replace("</f><v>0</v>", "</f>"),
)
SAMPLES = {"formatted": FORMATTED, "merged": MERGED, "1904": FROM_1904, "calculated": CALCULATED}


@pytest.fixture(scope="module", params=["xlsx", "ods", "xls"])
def saved(request, tmp_path_factory):
    """The samples as LibreOffice saves them."""
    if not SOFFICE:
        pytest.skip("needs LibreOffice")
    folder = tmp_path_factory.mktemp(request.param)
    for name, content in SAMPLES.items():
        (folder / f"{name}.xlsx").write_bytes(content)
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'profile').as_uri()}"
    command = [SOFFICE, profile, "--headless", "--convert-to", request.param, "--outdir", folder / "saved"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True)
    return {path.stem: path for path in (folder / "saved").iterdir()}


def test_formats_add_to_a_number_and_never_round_it(check):
    assert check(FORMATTED, PLAIN).data()["name"].to_list() == [shown for _, _, shown in SHOWN]


def test_formats_as_libreoffice_saves_them(check, saved):
    expected = [shown for _, _, shown in SHOWN]
    if saved["formatted"].suffix == ".xlsx":  # There it stores 15 digits.
        expected[expected.index("1234567890123456")] = "1234567890123460"
    assert check(saved["formatted"], PLAIN).data()["name"].to_list() == expected


def test_merged_cells_fill_down_and_a_merged_title_stays_a_title(check, saved):
    report = check(saved["merged"], "schema: {id: {}, name: {}, width: {}, height: {}}")
    assert report.findings.is_empty()
    assert report.data().rows() == [(1, "Ann", 2, 3), (2, "Ann", 4, 5)]
    assert changes(report, "Merge") == {"name": 1}


def test_the_date_system(check, saved):
    report = check(saved["1904"], "schema: {shown: {type: date}, serial: {type: date, date_format: excel}}")
    assert report.data().row(0) == (date(2024, 3, 1), date(2024, 3, 1))


def test_calculated_zeros_and_empty_texts_pass(check, saved):
    report = check(saved["calculated"], PLAIN)
    assert report.findings.is_empty()
    assert report.data().rows() == [(0, None), (0, None)]


AMOUNTS = book(
    [
        ["zip", "code", "rate", "price", "id"],
        [
            (1001, "00000"),
            (10011234, "00000-0000"),
            (0.07125, "0%"),
            (-1.234, "0 [$лв.-402]"),
            "x",
        ],
        [(73301, "00000"), (12, "00000-0000"), (1, "0%"), (3, "0 [$лв.-402]"), "y"],
    ]
)
TYPED = (
    "schema: {zip: {type: string}, code: {type: integer}, rate: {type: float}, price: {type: decimal}, "
    "id: {type: integer}}"
)


def test_formatted_numbers_keep_their_values_and_are_counted(check):
    report = check(AMOUNTS, TYPED)
    assert report.data().row(0)[:4] == ("01001", 10011234, 0.07125, Decimal("-1.234"))
    assert changes(report, "Format") == {"zip": 1, "code": 2, "rate": 2, "price": 2}


def test_formatted_columns_without_a_type(check):
    data = check(AMOUNTS, "schema: {id: {}}").data()
    assert data.select("zip", "code", "rate", "price").row(0) == ("01001", "01001-1234", 0.07125, -1.234)


def test_a_large_number_is_a_float(check):
    report = check(book([["x"], [1.234567890123457e17]]), "schema: {x: {type: float}}")
    assert report.data().item() == 1.234567890123457e17


def test_a_draft_of_formatted_cells(check):
    draft = infer_schema(io.BytesIO(AMOUNTS))
    types = [draft.columns[name].type for name in ("zip", "code", "rate", "price")]
    assert types == ["string", "string", "float", "float"]
    for content in (AMOUNTS, FORMATTED, MERGED, FROM_1904):
        assert validate(io.BytesIO(content), infer_schema(io.BytesIO(content))).passed


@pytest.mark.parametrize("output", ["rejected", "annotated"])
def test_formats_survive_a_workbook_that_comes_back(check, tmp_path, output):
    for content, schema in ((AMOUNTS, TYPED), (FORMATTED, PLAIN.replace("integer", "date"))):
        report, path = check(content, schema), tmp_path / "back.xlsx"
        getattr(report, f"write_{output}")(path)
        assert_frame_equal(check(path, schema).data(), report.data(), check_exact=True, check_dtypes=False)


@pytest.mark.parametrize(
    ("cells", "ambiguous"),
    [
        ([(0.5, "0%"), 50], [2]),
        ([(0.5, "0%"), "50"], [2]),
        ([(0.5, "0%"), "7%", 0], []),
        ([(5, "[$€]0"), (5, "$0"), 5], [2, 3]),
        ([(5, "[$€]0"), "£5"], [2, 3]),
        ([(5, "[$€]0"), "5 €", 5], []),
    ],
)
def test_units_have_to_agree(check, cells, ambiguous):
    report = check(book([["x"], *([cell] for cell in cells)]), "schema: {x: {type: float}}")
    assert failures(report) == [("x", "Ambiguous", row) for row in ambiguous]


@pytest.mark.parametrize(
    "cell",
    [
        '<c r="A3"><f>A2+1</f><v>0</v></c>',
        '<c r="A3"><f>A2+1</f><v></v></c>',
        '<c r="A3"><f>A2+1</f><v /></c>',
        '<c r="A3"><f t="shared" si="0"/></c>',
        "<c><f>A2+1</f></c>",
    ],
)
def test_a_formula_without_a_result(check, cell):
    content = book([["id", "name"], [1, "Ann"], [2, "Bo"]])
    content = rewritten(content, lambda xml: re.sub('<c r="A3">.*?</c>', cell, xml))
    report = check(content, PLAIN)
    assert failures(report) == [("id", "Cast", 3)]
    assert "formula" in report.findings["description"].item()
    unnamed = check(content, "schema: {name: {}}")
    assert unnamed.passed
    assert unnamed.data()["id"].to_list() == [1, None]


def test_an_opendocument_formula_without_a_result(check):
    content = opendocument('<table:table-row><table:table-cell table:formula="of:=1+1"/></table:table-row>')
    assert failures(check(content, PLAIN)) == [("id", "Cast", 2)]


def prefixed(xml):
    return re.sub(r"<(/?)(?=[a-zA-Z])", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


MARKUPS = {
    "as written": str,
    "prefixed": prefixed,
    "indented": lambda xml: re.sub("><(?!/t)", ">\n  <", xml),
    "single quotes": lambda xml: re.sub(r' (\w+)="([^"]*)"', r" \1='\2'", xml),
    "no positions": lambda xml: re.sub(r' r="\w+"', "", xml),
    "a comment": lambda xml: re.sub("(?=<row |<si>)", '<!-- <c r="A2"><v>9</v></c><si> -->', xml),
    "character references": lambda xml: xml.replace("&lt;", "&#60;").replace("ë", "&#xEB;"),
    "UTF-16": lambda xml: xml.replace("UTF-8", "UTF-16").encode("utf-16"),
    "rich text": lambda xml: xml.replace("<t>Zoë</t>", "<r><t>Z</t></r><r><t>oë</t></r><rPh><t>zo</t></rPh>"),
}


@pytest.mark.parametrize("respell", MARKUPS.values(), ids=MARKUPS)
@pytest.mark.parametrize("inline", [False, True], ids=["shared strings", "inline strings"])
def test_any_spelling_of_the_xml(check, monkeypatch, respell, inline):
    monkeypatch.setattr(markup, "BLOCK_BYTES", 700)
    names = ["Zoë", "a <c > &amp; b", "bell\a _x0041_", "two\nlines"] * 9
    content = book([["id", "name"], *map(list, enumerate(names))], constant_memory=inline)
    content = rewritten(rewritten(content, respell), respell, "xl/sharedStrings.xml")
    assert check(content, PLAIN).data().rows() == list(enumerate(names))


def test_a_sheet_that_is_cut_short(check):
    content = rewritten(
        book([["id", "name"], [1, "Ann"], [2, "Bo"]]), lambda xml: xml.partition('<row r="3"')[0]
    )
    with pytest.raises(ReadError, match="truncated"):
        check(content, PLAIN)


def test_parts_outside_the_usual_folder_with_uneven_stamps(check):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(book([["id", "name"], [1, "Ann"]]))) as old,
        zipfile.ZipFile(file, "w") as new,
    ):
        for name in old.namelist():
            member = zipfile.ZipInfo(name.removeprefix("xl/"))
            member.extra = b"UT\x05\x00\x03\x00\x00\x00\x00"
            new.writestr(member, old.read(name).replace(b"xl/", b""))
    assert check(file, PLAIN).data().rows() == [(1, "Ann")]


def test_a_table_on_a_hidden_sheet(check):
    rows = [["id", "name"], [1, "Ann"]]
    content = book(rows, hidden=[None, "Cover"])
    (notice,) = open_source(io.BytesIO(content), LayoutHints.of(parse_schema(PLAIN))).notes.notices
    assert (notice.severity, "Data is hidden" in notice.text) == ("error", True)
    assert [(choice.key, choice.value) for choice in notice.choices] == [("sheet", "Data")]
    with pytest.raises(ReadError, match="Data is hidden"):
        check(book(rows, hidden=[None]), PLAIN)


def test_a_record_merged_in_every_column_is_one_row(check):
    content = book([["id", "name"], [1, "Ann"], [], [2, "Bo"]], merged=[(1, 0, 2, 0), (1, 1, 2, 1)])
    assert check(content, PLAIN).data().rows() == [(1, "Ann"), (2, "Bo")]


def test_merges_fill_across_only_in_a_header(check):
    wide = book([["name", None, "id"], ["Ann", None, 1]], merged=[(0, 0, 0, 1), (1, 0, 1, 1)])
    assert check(wide, PLAIN).data().rows() == [(1, "Ann")]
    assert check(book([["id", "name"], [1]], merged=[(1, 0, 1, 1)]), PLAIN).data().rows() == [(1, None)]
    two_under_one = book([["id", "name"], [1, "Ann", "Lee"]], merged=[(0, 1, 0, 2)])
    assert check(two_under_one, PLAIN).findings["check"].to_list() == ["Header"]


@pytest.mark.parametrize(("stray", "expected"), [(" ", []), ("x", [("(table)", "Row Shape", 1_048_576)])])
def test_a_stray_cell_in_the_far_corner(check, stray, expected):
    assert failures(check(book([["id", "name"], [1, "Ann"]], more={"XFD1048576": stray}), PLAIN)) == expected


def test_a_merge_to_the_end_of_the_sheet(check):
    content = book([["id", "name"], [1, "Ann"], [2]], merged=[(1, 1, 1_048_575, 16_383)])
    assert check(content, PLAIN).data().rows() == [(1, "Ann"), (2, "Ann")]


def test_opendocument_repeats(check):
    def repeated(rows, cell):
        return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'

    twice, empty = (
        ' table:number-columns-repeated="2"',
        '<table:table-cell table:number-columns-repeated="16384"/>',
    )
    content = opendocument(repeated(2, text_cell("7", twice)) + repeated(1_048_000, empty))
    assert check(content, PLAIN).data().rows() == [(7, "7"), (7, "7")]
    with pytest.raises(ReadError, match=f"repeats more than {ods.MOST_REPEATED:,}"):
        check(opendocument(repeated(1_048_000, text_cell("7", twice.replace("2", "16384")))), PLAIN)


@pytest.mark.parametrize("quote", ['"', "'"])
def test_opendocument_text_is_what_the_cell_shows(check, quote):
    note = "<office:annotation><text:p>note</text:p></office:annotation>"
    text = 'a<text:s text:c="2"/>&amp;<text:span>b</text:span></text:p><text:p>c<text:tab/>d'
    cell = text_cell(text).replace("<text:p>", f"{note}<text:p>", 1).replace('"', quote)
    content = opendocument(f"<table:table-row>{text_cell('1')}{cell}</table:table-row>")
    assert check(content, PLAIN).data().rows() == [(1, "a  &b\nc\td")]


def test_limits_on_empty_and_merged_cells(check, monkeypatch):
    monkeypatch.setattr(table, "MOST_SPARSE_CELLS", 1000)
    monkeypatch.setattr(merges, "MOST_MERGED_CELLS", 1)
    diagonal = [[f"c{n}" for n in range(60)], *([*[None] * n, 1] for n in range(60))]
    with pytest.raises(ReadError, match="nearly all of them empty"):
        check(book(diagonal), PLAIN)
    with pytest.raises(ReadError, match="merges fill more than"):
        check(MERGED, PLAIN)


def test_control_characters_in_templates_and_notes(check, tmp_path):
    schema = 'schema: {"a\\x01b": {description: "bell\\a \\uFFFF", regex: "^[^\\0-\\x1f]+$"}, "<r>c</r>": {}}'
    write_template(parse_schema(schema), tmp_path / "template.xlsx")
    check("a\x01b,<r>c</r>\nx\x02y,1\n", schema).write_annotated(tmp_path / "annotated.xlsx")
    for name, checks in (("template", ["Row Count"]), ("annotated", ["Regex"])):
        assert_well_formed(tmp_path / f"{name}.xlsx")
        assert check(tmp_path / f"{name}.xlsx", schema).findings["check"].to_list() == checks


def test_the_sheets_that_dataval_adds_are_no_rivals(check, tmp_path):
    schema = "schema: {column: {description: check}, check: {type: integer}, severity: {optional: true}}"
    write_template(parse_schema(schema), tmp_path / "template.xlsx")
    check("column,check\na,b\n", schema).write_annotated(tmp_path / "annotated.xlsx")
    for name, checks in (("template", ["Row Count"]), ("annotated", ["Cast"])):
        assert check(tmp_path / f"{name}.xlsx", schema).findings["check"].to_list() == checks


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (1001, "0####", "01001"),
        (3012, '"0"0', "03012"),
    ],
)
def test_every_way_of_showing_a_leading_zero(check, number, code, shown):
    assert check(book([["a"], [(number, code)]]), "schema: {a: {type: string}}").data().item() == shown


@pytest.mark.parametrize("code", ["$#,##0.00", '0.00 "CHF"', "0%", "00000"])
def test_a_format_hides_no_number_from_missing_or_map(check, code):
    schema = "schema: {a: {type: integer, missing: ['-999'], map: {'99': '0'}}}"
    assert check(book([["a"], [(-999, code)], [(99, code)]]), schema).data()["a"].to_list() == [None, 0]


def test_a_currency_of_one_letter_is_one(check):
    rows = [["a"], [(1, '0.00 "€"')], [(2, '"R" 0.00')]]
    assert check(book(rows), "schema: {a: {type: float}}").findings["check"].to_list() == ["Ambiguous"]


def test_a_formatted_one_is_true(check):
    assert check(book([["a"], [(1, "00")]]), "schema: {a: {type: boolean}}").data().item() is True
