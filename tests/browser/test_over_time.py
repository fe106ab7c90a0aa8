from playwright.sync_api import expect

from tests.report.workbooks import cells
from tests.support import cli, written

SCHEMA = "schema:\n  id: {type: integer, unique: true}\n  fee: {type: float, range: [0, 9]}\n"


def test_each_file_is_recorded_once_and_results_say_what_changed(visitor, saved, tmp_path):
    written(saved / "fees.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "january.csv", "id,fee\n1,2\n1,30\n"))
    visitor.drop(written(tmp_path / "february.csv", "id,fee\n1,x\n2,30\n"))
    visitor.go("Results")
    expect(visitor.main).to_contain_text("1 new, 1 lasting, 1 fixed: id (Unique).")
    visitor.click("Make it a warning")
    visitor.go("History")
    expect(visitor.main).to_contain_text("In 1 of 2 runs.")
    assert cli("history", "--json", "--workspace", saved.parent).out.count("\n") == 2
    visitor.click("Delete this run")
    visitor.click("Delete it")
    expect(visitor.main).to_contain_text("In 0 of 1 run.")


def test_two_files_are_compared_by_key(visitor, tmp_path):
    visitor.go("Compare")
    visitor.drop(written(tmp_path / "old.csv", "id,fee\n1,2.5\n2,3\n"))
    visitor.drop(written(tmp_path / "new.csv", "ID;Fee\n2;3\n1;2,5\n"), zone=1)
    expect(visitor.main).to_contain_text("No difference in 2 rows")
    visitor.drop(written(tmp_path / "new.csv", "id,fee\n2,3\n1,2.75\n"), zone=1)
    visitor.choose("Key", "id")
    expect(visitor.page.get_by_role("tab", selected=True)).to_have_text("Changed cells (1)")
    (path := tmp_path / "changes.xlsx").write_bytes(visitor.download("Every change"))
    assert cells(path)[1] == ["changed", "1", "fee", "2.5", "2.75"]


def test_compare_names_its_schema_and_can_do_without(visitor, saved, tmp_path):
    written(saved / "names.yaml", "schema: {name: {type: string, case: upper}}")
    visitor.go("Compare")
    visitor.drop(written(tmp_path / "old.csv", "name\nann\n"))
    visitor.drop(written(tmp_path / "new.csv", "name\nANN\n"), zone=1)
    expect(visitor.main).to_contain_text("In the old source, 1 cell cleaned up")
    visitor.main.get_by_text("Harmonize both with the schema names").click()
    expect(visitor.main).to_contain_text("1 value appeared")
