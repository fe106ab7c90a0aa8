from urllib.parse import urlsplit

from playwright.sync_api import expect

from dataval.workspace import EXAMPLES
from tests.support import cli, written

SAMPLE, SCHEMA = EXAMPLES / "boat_rating_sample.csv", EXAMPLES / "boat_rating.yaml"
PARTS = "schema:\n  id: {type: integer}\n  size: {type: float, range: [0, 9]}\n"


def test_a_dropped_file_gives_the_same_report_as_the_command_line(visitor, tmp_path):
    visitor.drop(SAMPLE)
    expect(visitor.status).to_contain_text("Schema: boat_rating")
    cli("validate", SAMPLE, "--schema", SCHEMA, "--report", tmp_path / "report.csv")
    assert visitor.download("Report CSV") == (tmp_path / "report.csv").read_bytes()


def test_the_example_shows_renames_casts_and_marked_cells_without_leaving_this_machine(visitor, address):
    visitor.click("Try an example")
    expect(visitor.main).to_contain_text("Read as CSV, UTF-8, comma-separated, header in row 1")
    visitor.go("Columns")
    expect(visitor.main).to_contain_text("16 renamed, 3 with failed casts")
    visitor.pick_row(1)
    expect(visitor.main).to_contain_text("ENG_HP → horsepower")
    expect(visitor.main.locator("td").get_by_text("150 hp", exact=True)).to_be_attached()
    visitor.go("Results")
    expect(visitor.grid.locator(".failing").first).to_have_text("✕ runabuot")
    visitor.click("Failures by column")
    expect(visitor.page.locator(".js-plotly-plot").last).to_contain_text("ENG_HP")
    visitor.page.keyboard.press("Escape")
    visitor.go("Schema")
    expect(visitor.main).to_contain_text("Rejects 2 rows")
    hosts = {urlsplit(url).netloc for url in visitor.requests if not url.startswith(("data:", "blob:"))}
    assert hosts == {urlsplit(address).netloc}


def test_work_survives_page_switches_and_a_refresh(visitor):
    visitor.click("Try an example")
    visitor.go("Schema")
    visitor.click_text("No duplicates")
    visitor.go("Results")
    before = visitor.status.inner_text()
    visitor.page.reload()
    expect(visitor.status).to_have_text(before, use_inner_text=True)
    assert "Unsaved changes" in before


def test_every_empty_page_says_what_to_do(visitor, address):
    advice = {"columns": "Drop a file", "results": "Drop a file", "schema": "Choose a schema"}
    for page, words in (advice | {"compare": "Drop both sources", "history": "Save a schema"}).items():
        visitor.page.goto(f"{address}/{page}")
        expect(visitor.main).to_contain_text(words)


def test_bad_input_gets_a_message_and_the_draft_stays(visitor, tmp_path):
    visitor.click("Try an example")
    visitor.drop(written(tmp_path / "faulty.yaml", "schema:\n  id: {tpye: integer}\n"))
    expect(visitor.main).to_contain_text("line 2, id, tpye: unknown key. Did you mean 'type'?")
    expect(visitor.status).to_contain_text("Schema: boat_rating")
    visitor.drop(written(tmp_path / "scan.csv", "%PDF-1.7"))
    expect(visitor.main).to_contain_text("it is a PDF document")


def test_a_reading_override_is_saved_with_the_schema(visitor, saved, tmp_path):
    schema = written(saved / "parts.yaml", PARTS)
    visitor.drop(written(tmp_path / "parts.csv", "id;size\n1;1.500\nend;\n"))
    expect(visitor.status).to_contain_text("Failed: 2 of 2 rows")
    visitor.click("Change")
    visitor.type("Footer rows", "1")
    visitor.choose("Decimal mark", ".")
    expect(visitor.status).to_contain_text("Passed: 1 row")
    visitor.page.keyboard.press("Escape")
    visitor.click("Save schema")
    visitor.click("Save", within=visitor.page.get_by_role("dialog"))
    assert schema.read_text() == "read:\n  footer_rows: 1\n  decimal_mark: .\n" + PARTS


def test_users_text_stays_text_on_every_page(visitor, saved, tmp_path):
    name, value = "**x** <i>y</i> ![z](/z.png)", "<img src=/z.png> **b** :red[c] =1+1"
    written(saved / "odd.yaml", f"schema:\n  '{name}': {{type: string, allowed_value: ['{value}!']}}\n")
    visitor.drop(written(tmp_path / "odd.csv", f"{name}\n{value}\n"))
    for page in ["Data", "Columns", "Results", "Schema"]:
        visitor.go(page)
        expect(visitor.main).to_contain_text(name[:20])
        expect(
            visitor.main.locator("img, em, i, strong").filter(has_text="x").filter(has_not_text="*")
        ).to_have_count(0)
    assert not [url for url in visitor.requests if "z.png" in url]
