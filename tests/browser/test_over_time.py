import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.browser.driver import Visitor, serving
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


def test_two_files_are_compared_by_key(visitor, tmp_path):
    visitor.go("Compare")
    visitor.drop(written(tmp_path / "old.csv", "id,fee\n1,2.5\n2,3\n"))
    visitor.drop(written(tmp_path / "new.csv", "ID;Fee\n2;3\n1;2,5\n"), zone=1)
    expect(visitor.main).to_contain_text("No difference in 2 rows")
    visitor.drop(written(tmp_path / "new.csv", "id,fee\n2,3\n1,2.75\n"), zone=1)
    visitor.choose("Key", "id")
    assert visitor.download("Every change").decode().endswith("changed,1,fee,2.5,2.75\n")


def test_only_named_connections_are_offered(browser, tmp_path):
    with closing(sqlite3.connect(tmp_path / "rates.db")) as database:
        database.executescript("CREATE TABLE fees (id, fee); INSERT INTO fees VALUES (1, 2), (2, 'tbd');")
    (tmp_path / ".streamlit").mkdir()
    written(tmp_path / ".streamlit" / "secrets.toml", '[connections.rates]\nurl = "sqlite:///rates.db"\n')
    with serving(tmp_path) as address:
        visitor = Visitor(browser, address)
        visitor.drop(written(tmp_path / "fees.yaml", SCHEMA))
        visitor.click("Read a database table")
        expect(visitor.page.get_by_role("textbox")).to_have_count(0)
        visitor.choose("Table", "fees")
        visitor.click("Read it")
        expect(visitor.status).to_contain_text("File: rates: fees")
        expect(visitor.status).to_contain_text("Failed: 1 of 2 rows")
        visitor.context.close()
