from playwright.sync_api import expect

from tests.support import written

TERMS = "schema: {boat: {type: string}, port: {}, start: {type: date}, end: {type: date}}\n"
ROWS = """boat,port,start,end
A,Kiel,2024-01-01,2025-01-01
B,Oslo,2024-02-01,2025-02-01
A,Kiel,2024-12-01,2025-12-01
A,Keil,2025-12-01,2026-12-01
"""


def test_rules_across_rows_are_built_from_drop_downs_and_mended(visitor, saved, tmp_path):
    written(saved / "terms.yaml", TERMS)
    visitor.drop(written(tmp_path / "terms.csv", ROWS))
    visitor.go("Schema")
    visitor.click_text("Table rules")
    visitor.click("Add rule")
    for label, option in {
        "Kind of rule": "No overlaps",
        "Start": "start",
        "End": "end",
        "For each": "boat",
    }.items():
        visitor.choose(label, option)
    expect(visitor.main).to_contain_text("Rejects 1 row")
    expect(visitor.main).to_contain_text("boat A: start is 2024-12-01, the previous end is 2025-01-01")
    visitor.click("Add rule")
    for label, option in {
        "Kind of rule": "Same within a group",
        "For each": "boat",
        "These columns": "port",
    }.items():
        visitor.choose(label, option)
    expect(visitor.status).to_contain_text("2 of 4 rows rejected")
    visitor.go("Results")
    visitor.pick("Problems", "port")
    expect(visitor.grid.locator(".ag-center-cols-container .ag-row")).to_have_count(3)
    visitor.click("Give 1 cell the group's value")
    expect(visitor.status).to_contain_text("1 of 4 rows rejected")
