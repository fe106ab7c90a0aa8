import re

from playwright.sync_api import expect

from dataval.workspace import EXAMPLES
from tests.browser.driver import Server, Visitor
from tests.report.workbooks import cells
from tests.support import cli, written

SAMPLE, SCHEMA = EXAMPLES / "boat_rating_sample.csv", EXAMPLES / "boat_rating.yaml"
PAIRS = "schema: {n: {type: integer, range: [0, 99]}, name: {type: string}}"


def type_down(visitor, texts):
    for text in texts:
        visitor.page.keyboard.type(text, delay=30)
        visitor.page.keyboard.press("Enter", delay=30)
    visitor.settle()


def test_the_example_gets_to_a_clean_file_that_the_command_line_writes_too(visitor, tmp_path):
    visitor.click("Try an example")
    visitor.go("Results")
    expect(visitor.status).to_contain_text("27 of 200 rows rejected")
    dialog = visitor.page.get_by_role("dialog")
    visitor.click("Suggested corrections")
    visitor.click(re.compile(r"Correct \d+ cells"), dialog)
    for problem, texts in {
        "ENG_HP": ["150", "305", "235", "90"],
        "OPER_AGE": ["42", "30", "99"],
        "territory": ["MD-01", "MI-02", "MI-01"],
        "EFF_DT": ["2025-02-28"],
    }.items():
        visitor.pick("Problems", problem)
        visitor.grid.locator(".failing").first.click()
        type_down(visitor, texts)
        expect(visitor.items("Problems").first).to_contain_text("fixed")
    visitor.pick("Problems", "HULL_AMT")
    visitor.main.get_by_placeholder("Right value").fill("25000")
    visitor.page.keyboard.press("Enter")
    visitor.pick("Problems", "POL_NO")
    visitor.click("Keep the first")
    for problem in ("motor boats have power", "ends after it starts", "WRT_PREM"):
        visitor.pick("Problems", problem)
        visitor.click("Exclude")
    expect(visitor.status).to_contain_text("Passed: 8 of 200 rows rejected")

    (clean := tmp_path / "clean.xlsx").write_bytes(visitor.download("Clean file"))
    visitor.click("Corrections (")
    (lines := tmp_path / "corrections.csv").write_bytes(visitor.download("Download corrections", dialog))
    assert (
        cli("validate", SAMPLE, "-s", SCHEMA, "--corrections", lines, "--valid", tmp_path / "v.xlsx").status
        == 0
    )
    assert cells(clean) == cells(tmp_path / "v.xlsx")


def test_typing_down_a_column_loses_nothing_and_keeps_the_grids_place(visitor, saved, tmp_path):
    written(saved / "pairs.yaml", PAIRS)
    visitor.drop(written(tmp_path / "pairs.csv", "n,name\n" + "".join(f"x{n},a\n" for n in range(30))))
    visitor.go("Results")
    visitor.grid.locator(".failing").first.click()
    type_down(visitor, map(str, range(25)))
    expect(visitor.status).to_contain_text("5 of 30 rows rejected")
    expect(visitor.grid.locator(".ag-cell-focus")).to_have_text("✕ x25")
    (path := tmp_path / "valid.xlsx").write_bytes(visitor.download("Valid rows"))
    assert [row[0] for row in cells(path)[1:]] == list(range(25))


def test_a_row_is_repaired_and_another_excluded_and_both_outlive_a_restart(browser, tmp_path):
    mark = "::JSCODE::document.body.remove()::JSCODE::"
    files = (
        written(tmp_path / "s.yaml", PAIRS),
        written(tmp_path / "pairs.csv", f"n,name,{mark}\n1,Lee, Bo,z\nx,<b>a</b>,z\n2,b,z\n"),
    )
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server.address)
        visitor.drop(*files)
        visitor.go("Results")
        visitor.grid.locator(".failing").first.click()
        type_down(visitor, ['1,"Lee, Bo",z'])
        visitor.click("Next problem")
        expect(visitor.grid.get_by_text("<b>a</b>")).to_be_visible()
        visitor.grid.locator(".ag-row [col-id=excluded] input").first.click()
        expect(visitor.status).to_contain_text("Passed: 1 of 3 rows rejected")
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server.address)
        visitor.drop(*files)
        visitor.click("Resume")
        expect(visitor.status).to_contain_text("Passed: 1 of 3 rows rejected")


def test_no_key_or_click_is_lost_around_an_edit(visitor, saved, tmp_path):
    written(saved / "pairs.yaml", PAIRS.replace("string", "string, allowed_value: [sail, motor]"))
    visitor.drop(
        written(tmp_path / "pairs.csv", "n,name\n" + "".join(f"x{n},sail\n" for n in range(5)) + "1,raft\n")
    )
    visitor.go("Results")
    keys = visitor.page.keyboard
    for index in range(2):
        visitor.main.get_by_role("textbox", name=f"x{index}").click()
        keys.type(f"1{index}", delay=400)
    keys.press("Enter")
    expect(visitor.status).to_contain_text("2 corrections")
    visitor.pick("Problems", "name")
    visitor.grid.locator(".failing").first.click()
    type_down(visitor, ["mo"])
    visitor.pick("Problems", "n")
    visitor.grid.locator(".failing").first.click()
    for key in ("6", "ArrowDown", "7", "Enter", "9", "Enter"):
        keys.press(key, delay=60)
    expect(visitor.status).to_contain_text("Passed")
    visitor.settle()
    keys.press("Control+z")
    expect(visitor.status).to_contain_text("Failed")
    keys.type("8", delay=100)
    (path := tmp_path / "valid.xlsx").write_bytes(visitor.download("Valid rows"))
    assert cells(path)[1:] == [*([n, "sail"] for n in (10, 11, 6, 7, 8)), [1, "motor"]]
