import polars as pl
from playwright.sync_api import expect

import dataval
from tests.test_near_rules import orders


def test_an_unknown_dirty_file_leads_to_its_faults_and_a_saved_schema(visitor, saved, tmp_path):
    cells = orders()
    cells["town"][5], cells["weight"][7], cells["order"][9] = "York", None, "A1009"
    pl.DataFrame(cells).write_csv(path := tmp_path / "unknown.csv")
    visitor.drop(path)
    visitor.click("Find likely faults")
    expect(visitor.items("Problems")).to_have_count(3)
    visitor.pick("Problems", "weight")
    visitor.click("Drop the rule")
    visitor.pick("Problems", "order")
    visitor.click("Make it an error")
    expect(visitor.status).to_contain_text("1 of 200 rows rejected")
    visitor.click("Suggested corrections")
    visitor.click("Correct 1 cell", visitor.page.get_by_role("dialog"))
    visitor.click("Save schema")
    expect(visitor.status).not_to_contain_text("Unsaved changes")
    findings = dataval.validate(path, saved / "unknown.yaml").findings
    assert findings["variable", "severity"].rows() == [("order", "error"), ("shop gives town", "warning")]
