import io

import polars as pl
import python_calamine
from playwright.sync_api import expect

from tests.report.workbooks import cells
from tests.support import cli, written
from tests.tables import as_xlsx

SCHEMA = """\
schema:
  id: {type: integer}
  latitude: {type: float, range: [-90, 90]}
  kind: {type: string, allowed_value: [sail, motor]}
  weight: {type: float}
  sold: {type: date}
"""
JANUARY = (
    "id,Lat,kind,weight,sold\n1,51.5,Sail,12 kg,03/04/2024\n2,48.1,motor,tbd,05/06/2024\n3,9.9,raft,7 kg,\n"
)
FEBRUARY = "id,Lat,kind,weight,sold\n4,3.5,Sail,9 kg,01/02/2024\n5,8.1,raft,tbd,\n"


def test_suggestions_alone_take_a_messy_file_to_a_pass_that_holds_next_month(visitor, saved, tmp_path):
    schema = written(saved / "boats.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "january.csv", JANUARY))
    visitor.go("Results")
    for _ in range(6):
        expect(visitor.status).to_contain_text("Failed")
        visitor.click("Accept")
    expect(visitor.status).to_contain_text("Passed: 3 rows")
    visitor.click("Save schema")
    visitor.click("Save", within=visitor.page.get_by_role("dialog"))
    out = tmp_path / "valid.parquet"
    assert (
        cli("validate", written(tmp_path / "february.csv", FEBRUARY), "-s", schema, "--valid", out).status
        == 0
    )
    assert str(pl.read_parquet(out).row(0)) == "(4, 3.5, 'sail', 9.0, datetime.date(2024, 2, 1))"


def test_a_renamed_column_is_fixed_for_good_in_four_actions(visitor, saved, tmp_path):
    schema = written(saved / "boats.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "boats.csv", "id,Lat,kind,weight,sold\n1,51.5,sail,1,\n"))
    visitor.click("Accept as alias")
    visitor.click("Save schema")
    visitor.click("Save", within=visitor.page.get_by_role("dialog"))
    assert schema.read_text() == SCHEMA.replace("90]}", "90], aliases: [Lat]}")


def test_a_finding_leads_to_its_rule_and_can_become_a_warning(visitor, saved, tmp_path):
    written(saved / "boats.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "boats.csv", "id,latitude,kind,weight,sold\n1,99,sail,1,\n"))
    visitor.go("Results")
    visitor.click("Make it a warning")
    expect(visitor.status).to_contain_text("Passed")
    visitor.click("Go to the rule")
    expect(visitor.page.locator(".st-key-row-range")).to_contain_text("Warns of 1 row")


def test_several_files_get_a_verdict_each_and_one_report(visitor, saved, tmp_path):
    schema = written(saved / "boats.yaml", SCHEMA)
    texts = {"scan.csv": "%PDF-1.7", "january.csv": JANUARY, "february.csv": FEBRUARY}
    texts = {"good.csv": "id,latitude,kind,weight,sold\n1,9,sail,1,\n"} | texts
    visitor.drop(*(written(tmp_path / name, text) for name, text in texts.items()))
    expect(visitor.status).to_contain_text("Failed: 3 of 4 files")
    visitor.pick("File list", "february.csv")
    expect(visitor.status).to_contain_text("february.csv (4 of 4)")
    expect(visitor.status).to_contain_text(f"Schema: {schema.stem}")
    report = pl.read_csv(visitor.download("Report CSV"))
    assert report["source"].unique(maintain_order=True).to_list() == list(texts)


def test_downloads_can_drop_empty_rows_and_be_workbooks(visitor, saved, tmp_path):
    written(saved / "pairs.yaml", "schema: {a: {type: integer}, b: {type: string}}")
    visitor.drop(written(tmp_path / "pairs.csv", "a,b\n1,=1+1\n2,\nx,y\n"))
    visitor.go("Results")
    visitor.click("More downloads")
    dialog = visitor.page.get_by_role("dialog")
    visitor.choose("Rows with empty cells", "Drop if any of these is empty", dialog)
    expect(dialog).to_contain_text("1 row, after 1 with empty cells were dropped")
    visitor.click_text("csv", dialog)
    assert visitor.download("Download", dialog).decode("utf-8-sig") == "a,b\n1,'=1+1\n"
    visitor.click_text("xlsx", dialog)
    visitor.click("Make the workbook", dialog)
    sheet = python_calamine.load_workbook(
        io.BytesIO(visitor.download("Download", dialog))
    ).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [["a", "b"], [1, "=1+1"]]


def test_one_click_gives_workbooks_and_rejected_rows_come_back_as_corrections(visitor, saved, tmp_path):
    written(saved / "pairs.yaml", "schema: {a: {type: integer}, b: {type: string}}")
    visitor.drop(written(tmp_path / "pairs.csv", "a;b\n1;=1+1\nx;7,125\n"))
    visitor.go("Results")
    for name, row in (("Valid rows", [1, "=1+1"]), ("Rejected rows", ["x", "7,125"])):
        (path := tmp_path / "rows.xlsx").write_bytes(visitor.download(name))
        assert cells(path)[1][:2] == row
    visitor.go("Data")
    path.write_bytes(as_xlsx([cells(path)[0], [2, *cells(path)[1][1:]]]))
    visitor.drop(path)
    expect(visitor.status).to_contain_text("Passed: 2 rows")


def test_data_offers_the_fix_that_does_most(visitor, saved, tmp_path):
    columns = "".join(f"  {name}: {{type: string, allowed_value: [sail]}}\n" for name in "abcd")
    written(saved / "boats.yaml", "schema:\n" + columns)
    rows = "".join(
        f"{f'{n}x{n}' if n > 1 else 'Sail'}," * 3 + f"{'Sail' if n < 30 else 'sail'}\n" for n in range(60)
    )
    visitor.drop(written(tmp_path / "boats.csv", "a,b,c,d\n" + rows))
    expect(visitor.main).to_contain_text("fixes 30 of 30")
