"""Files and sheets that are not written alike, as one table."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import dataval
from dataval.readers.files import File
from dataval.readers.stacking import stack
from tests.support import cli, failing, written

VENDORS = """
schema:
  day: {type: date, aliases: [Datum]}
  amount: {type: float, aliases: [Betrag]}
"""
BERLIN = "Datum;Betrag\n25/12/2024;2,5\n03/04/2024;1.299\n"
BOSTON = "amount,day\n1.299,12/25/2024\n7.5,03/04/2024\n"
STACKED = [
    (date(2024, 12, 25), 2.5),
    (date(2024, 4, 3), 1299),
    (date(2024, 12, 25), 1.299),
    (date(2024, 3, 4), 7.5),
]


def files(**texts):
    return [File(f"{name}.csv", text.encode()) for name, text in texts.items()]


def run(source, schema, **options):
    return dataval.validate(source, dataval.parse_schema(schema), **options)


def zipped(**parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def workbook(hidden=(), **sheets):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def test_each_file_is_read_by_its_own_conventions(tmp_path):
    written(tmp_path / "berlin.csv", BERLIN)
    written(tmp_path / "boston.csv", BOSTON)
    with ThreadPoolExecutor(2) as pool:
        reports = [run(tmp_path, VENDORS, executor=executor) for executor in (None, pool)]
    assert [report.valid().rows() for report in reports] == [STACKED, STACKED]
    assert reports[0].changes.equals(reports[1].changes)
    details = reports[0].changes.filter(action="Cast", variable="day")["details"].item()
    assert f"day first, as the column shows, in {tmp_path / 'berlin.csv'}; month first" in details


@pytest.mark.parametrize(
    ("others", "day"),
    [
        ({"b": "day,n\n25/12/2024,1\n"}, date(2024, 4, 3)),
        ({"b": "day,n\n12/25/2024,1\n"}, date(2024, 3, 4)),
        ({"b": "day,n\n25/12/2024,1\n", "c": "day,n\n12/25/2024,1\n"}, None),
        ({"b": "n,day\n1,25/12/2024\n"}, None),
        ({"b": "day;n\n25/12/2024;1\n"}, None),
    ],
)
def test_a_file_without_evidence_follows_only_files_like_it_that_agree(others, day):
    report = run(files(a="day,n\n03/04/2024,1\n", **others), "schema: {day: {type: date}}")
    assert report.data()["day"][0] == day
    assert failing(report) == ({} if day else {"day:Ambiguous": 1})


def test_evidence_that_the_fast_cast_passes_over_still_counts():
    source = files(a="n,k\n2.5,x\n1.299,x\n", b='n,k\n"2,5",x\n"1,299",x\n', c='n,k\n"1,299",x\n')
    assert run(source, "schema: {n: {type: float}}").data()["n"].to_list() == [2.5, 1.299, 2.5, 1.299, None]


CELLS = st.tuples(
    st.sampled_from(["03/04/2024", "25/12/2024", "12/25/2024", "2024-01-02", "05.06.2024", "x", ""]),
    st.sampled_from(["1.299", "1,299", "2,5", "2.5", "7", " 8 ", "1.234,5", "x", ""]),
)


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(",;\t"), st.lists(CELLS, min_size=1, max_size=4)), min_size=2, max_size=4
    )
)
def test_files_with_their_own_headers_read_as_they_do_alone(tables):
    schema = "schema: {day: {type: date, nullable: false}, amount: {type: float, range: [0, 100]}}"
    texts = {
        f"f{n}": pl.DataFrame(
            [(*row, "k") for row in rows], ["day", "amount", f"own{n}"], orient="row"
        ).write_csv(separator=mark)
        for n, (mark, rows) in enumerate(tables)
    }
    together, alone = run(files(**texts), schema), [run(file, schema) for file in files(**texts)]
    assert together.data()["day", "amount"].equals(pl.concat(r.data()["day", "amount"] for r in alone))
    failures = ["row", "variable", "check", "value", "reason"]
    assert together.failures()[failures].equals(pl.concat(r.failures()[failures] for r in alone))


def test_formats_mix(tmp_path):
    written(tmp_path / "a.csv", BERLIN)
    (tmp_path / "b.xlsx").write_bytes(workbook(Data=[["amount", "day"], [1.299, "2024-01-01"]]))
    written(tmp_path / "c.json", '[{"day": "2024-01-02", "amount": 1.299}]')
    pl.DataFrame({"day": [date(2024, 1, 3)] * 2, "amount": [1.299, float("nan")]}).write_parquet(
        tmp_path / "d"
    )
    report = run(tmp_path, VENDORS)
    assert report.passed
    assert report.valid()["amount"].to_list() == [2.5, 1299, 1.299, 1.299, 1.299, None]


def test_a_file_that_lacks_a_required_column_loses_only_its_own_rows():
    schema = "schema: {id: {type: integer}, n: {type: integer, nullable: false, default: 0}}"
    source = files(a="id,n\n1,1\n", b="id,x\n2,2\nz,3\n", c="n,id\n,4\n")
    report = run(source, schema)
    assert failing(report) == {"id:Cast": 1, "n:Existence": 2}
    assert "2 rows from b.csv, which has no column n" in report.findings["description"][1]
    assert report.valid()["id", "n"].rows() == [(1, 1), (4, 0)]
    assert "b.csv" in dataval.check_columns(source, report.schema).findings["description"].str.join().item()


def test_an_optional_column_is_not_judged_where_it_is_absent():
    schema = "schema: {n: {type: integer, optional: true, nullable: false}, k: {optional: true, default: z}}"
    report = run(files(a="id,n,k\n1,,y\n", b="id,x\n2,2\n"), schema)
    assert report.failures()["file", "check"].rows() == [("a.csv", "Missing Values")]
    assert report.data()["k"].to_list() == ["y", "z"]


def test_a_second_candidate_in_one_file_does_not_take_the_column():
    report = run(
        files(a="ID,k\n1,x\n", b="id,number\n2,9\n"), "schema: {id: {type: integer, aliases: [number]}}"
    )
    assert report.valid()["id"].to_list() == [1, 2]


def test_an_alias_is_suggested_only_from_files_that_lack_the_column():
    source = files(a="id,amount,amounts\n1,5,6\n", b="id,amount_eur\n2,7\n")
    [suggestion] = run(source, "schema: {id: {}, amount: {type: integer}}").suggestions()
    assert ('"amount_eur"' in suggestion.action, suggestion.fixed) == (True, 1)


def test_a_correction_is_no_evidence_about_its_file():
    source = files(a='n,k\n"1,299",x\nbad,x\n', b='k,n\nx,"2,5"\n')
    lines = pl.DataFrame(
        {"action": ["set"], "file": ["a.csv"], "row": [3], "column": ["n"], "old": ["bad"], "new": ["2,5"]}
    )
    schema = "schema: {n: {type: float}}"
    before, after = run(source, schema), run(source, schema, corrections=lines)
    assert after.data()["n"].to_list() == [before.data()["n"][0], 2.5, 2.5]


def test_rejected_rows_of_unlike_files_are_not_misread_when_they_come_back(tmp_path):
    schema = VENDORS.replace("[Betrag]", "[Betrag], range: [0, 3]").replace(
        "[Datum]", "[Datum], range: [2024-12-01, null]"
    )
    report = run(files(berlin=BERLIN, boston=BOSTON), schema)
    report.write_rejected(path := tmp_path / "rejected.csv")
    assert run(path, VENDORS).data()["day", "amount"].rows() == [(None, None), (None, 7.5)]
    written(path, path.read_text().replace("1.299", "2").replace("03/04/2024", "2024-12-02"))
    corrected = run(files(berlin=BERLIN, boston=BOSTON), schema, corrections=path)
    assert corrected.valid()["amount"].to_list() == [2.5, 2, 1.299]


def test_names_in_an_archive_are_only_labels(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    parts = {"../berlin.csv": BERLIN, "/x/boston.csv": BOSTON, "__MACOSX/._a": "\0", "notes.md": "#"}
    Path("both.zip").write_bytes(zipped(**parts))
    report = run("both.zip", VENDORS + "  vendor: {type: string, compute: _file}")
    assert report.valid()["day", "amount"].rows() == STACKED
    assert report.valid()["vendor"].to_list() == ["berlin.csv"] * 2 + ["boston.csv"] * 2
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "both.zip"]
    with pytest.raises(dataval.WriteError):
        report.write_valid("both.zip")


MONTHS = {
    "Notes": [["Read me first"]],
    "Jan": [["id", "name"], [1, "Ann"]],
    "Feb": [["name", "id"], ["Bo", 2]],
    "Mar": [["id", "nom"], [3, "Cy"]],
    "Old": [["id", "name"], [4, "Di"]],
}


@pytest.mark.parametrize("held", [2**20, 0])
@pytest.mark.parametrize(
    ("sheet", "valid", "checks"),
    [
        ("'*'", [("Jan", 1), ("Feb", 2)], ["Layout", "Existence"]),
        ("[Old, Feb]", [("Old", 4), ("Feb", 2)], []),
    ],
)
def test_sheets_are_stacked(sheet, valid, checks, held, monkeypatch):
    monkeypatch.setattr(stack, "MOST_HELD_BYTES", held)
    columns = "schema: {month: {type: string, compute: _sheet}, id: {type: integer}, name: {}}"
    schema = f"read: {{sheet: {sheet}}}\n{columns}"
    report = run(File("year.xlsx", workbook(["Old"], **MONTHS)), schema)
    assert report.valid()["month", "id"].rows() == valid
    assert report.findings["check"].to_list() == checks
    assert "year.xlsx/Notes" in report.changes.filter(action="Skip")["details"].item()


def test_a_listed_sheet_has_to_be_there():
    with pytest.raises(dataval.ReadError, match="no sheet 'Fbe'"):
        run(File("year.xlsx", workbook(**MONTHS)), "{read: {sheet: [Jan, Fbe]}, schema: {id: {}}}")


def test_a_draft_passes_the_files_that_it_came_from():
    source = files(
        berlin=BERLIN.replace("Datum;Betrag", "day;amount"), boston=BOSTON, lima="day,n\n2024-01-01,4\n"
    )
    draft = dataval.infer_schema(source)
    columns = [(name, column.type, column.optional) for name, column in draft.columns.items()]
    assert columns == [("day", "date", False), ("amount", "float", True), ("n", "integer", True)]
    assert dataval.validate(source, draft).valid()["day", "amount"].rows()[:4] == STACKED


def test_the_command_combines_files_into_a_new_folder(tmp_path):
    paths = [written(tmp_path / "berlin.csv", BERLIN), written(tmp_path / "boston.csv", BOSTON)]
    arguments = ["validate", *paths, "--combine", "-s", written(tmp_path / "s.yaml", VENDORS), "--valid"]
    assert cli(*arguments, tmp_path / "out" / "{name}.parquet").status == 0
    assert pl.read_parquet(tmp_path / "out" / "combined.parquet").rows() == STACKED
    assert cli(*arguments, paths[1]).status == 2


@pytest.mark.parametrize(
    ("header", "severity"), [(["id", "Date", "Amt"], "error"), (["a", "b", "c"], "warning")]
)
def test_a_sheet_that_looks_like_the_others_is_not_left_out_in_silence(header, severity):
    content = workbook(Jan=[["id", "day", "n"], [1, 2, 3]], Feb=[header, [1, 2, 3]])
    report = run(File("year.xlsx", content), "{read: {sheet: '*'}, schema: {id: {}, day: {}, n: {}}}")
    assert report.findings["severity", "check"].rows() == [(severity, "Layout")]


def test_a_workbook_and_json_with_one_header_stack():
    source = [File("a.json", b'[{"id": 1}]'), File("b.xlsx", workbook(Data=[["id"], [2]]))]
    assert run(source, "schema: {id: {type: integer}}").valid()["id"].to_list() == [1, 2]


def test_a_draft_covers_every_month():
    source = File("year.xlsx", workbook(Jan=MONTHS["Jan"], Feb=MONTHS["Feb"], Notes=MONTHS["Notes"]))
    assert dataval.validate(source, dataval.infer_schema(source)).rows == 2


@pytest.mark.parametrize(
    ("name", "output"), [("in", "in/sub/v.csv"), ("in/*.csv", "in/v.csv"), ("**/*.csv", "v.csv")]
)
def test_an_output_that_the_next_run_would_read_is_refused(name, output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    written(Path("in/a.csv"), BERLIN)
    arguments = ["validate", name, "-s", written(Path("s.yaml"), VENDORS), "--valid"]
    assert "the next run would read it" in cli(*arguments, output).err
    assert cli(*arguments, "in/_v.csv").status == 0


def test_returned_rows_fit_a_folder_that_has_moved(tmp_path):
    (tmp_path / "in").mkdir()
    written(tmp_path / "in" / "a.csv", "id,k\nx,y\n")
    run(tmp_path / "in", schema := "schema: {id: {type: integer}}").write_rejected(path := tmp_path / "r.csv")
    written(path, path.read_text().replace("x,y", "1,y"))
    assert run((tmp_path / "in").rename(tmp_path / "moved"), schema, corrections=path).passed
