import io
import zipfile

import polars as pl
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from dataval.workspace import EXAMPLES


def zipped(path, *tables):
    with zipfile.ZipFile(path, "w") as archive:
        for table in tables:
            archive.write(EXAMPLES / "marine_book" / f"{table}.csv", f"{table}.csv")
    return path


def sheets_of(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    return {
        name: dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True)) for name, rows in sheets.items()
    }


def choose_table(visitor, label):
    visitor.choose("Table", label, visitor.status)


def test_a_zip_goes_to_a_corrected_parent_and_one_workbook(visitor, tmp_path):
    visitor.drop(zipped(tmp_path / "book.zip", "brokers", "policies"))
    expect(visitor.items("Table list").last).to_contain_text("Missing")
    visitor.drop(EXAMPLES / "marine_book" / "claims.csv")
    expect(visitor.status).to_contain_text("Failed: 3 of 3 tables")
    picture = visitor.page.get_by_role("img", name="References between the tables")
    expect(picture.locator(".arrow.bad text")).to_have_text(["✕ 2", "✕ 2"])

    visitor.go("Results")
    visitor.main.get_by_placeholder("Right value").fill("NL91 ABNA 0417 1643 00")
    visitor.page.keyboard.press("Enter")
    expect(visitor.status).to_contain_text("Failed: 2 of 3 tables")
    choose_table(visitor, "✕ claims")
    [claims] = sheets_of(visitor.download("Valid rows")).values()
    assert "C04" in claims["claim"]

    visitor.click("More downloads")
    dialog = visitor.page.get_by_role("dialog")
    visitor.click_text("All tables, as one workbook", dialog)
    visitor.click("Make the workbook", dialog)
    sheets = sheets_of(visitor.download("Download", dialog))
    assert list(sheets) == ["brokers", "policies", "claims"]
    assert "P07" in sheets["policies"]["policy"]
    visitor.page.keyboard.press("Escape")
    assert set(pl.read_csv(visitor.download("Report CSV"))["table"]) == {"policies", "claims"}


def test_typing_stays_with_its_table_when_the_same_click_chooses_another(visitor):
    visitor.click("Try a set of tables")
    visitor.go("Schema")
    visitor.click_text("Settings")
    visitor.page.get_by_role("textbox", name="Description", exact=True).fill("Who sells")
    choose_table(visitor, "✕ claims")
    expect(visitor.page.get_by_role("textbox", name="Description", exact=True)).to_have_value("")
    visitor.type("Add a table", "notes")
    expect(visitor.status).to_contain_text("Failed: 4 of 4 tables")
    visitor.click("Delete this table")
    assert b"  brokers:\n    description: Who sells\n" in visitor.download("Download YAML")
