"""The server as its owner runs it: with secrets, databases, a locked-down workspace, and restarts."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

import dataval
from tests.browser.driver import DATAVAL, Server, Visitor
from tests.browser.provider import providing
from tests.pipelines.servers import free_port
from tests.support import written
from tests.tables import FIXTURES

SCHEMA = "schema:\n  id: {type: integer}\n  fee: {type: float}\n"


def with_secrets(folder, text):
    (folder / ".streamlit").mkdir(exist_ok=True)
    written(folder / ".streamlit" / "secrets.toml", text)


def test_signing_in_and_staying_closed_while_the_secrets_are_faulty(browser, tmp_path):
    port = free_port()
    with providing() as metadata:
        login = f"""[auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "{"long " * 10}"
            client_id = "dataval"
            client_secret = "hunter2"
            server_metadata_url = "{metadata}"
        """
        with_secrets(tmp_path, login.replace('"hunter2"', '"hunter2'))
        with Server(tmp_path, port=port, NO_PROXY="*") as server:
            visitor = Visitor(browser, server.address)
            expect(visitor.main).to_contain_text("secrets.toml has a syntax error at line 5")
            expect(visitor.main).not_to_contain_text("hunter2")
            expect(visitor.status).to_have_count(0)

            with_secrets(tmp_path, login)
            visitor.page.reload()
            visitor.button("Log in").click()
            visitor.click("Try an example")
            expect(visitor.status).to_contain_text("Failed")
            stranger = Visitor(browser, visitor.page.url)
            expect(stranger.button("Log in")).to_be_visible()
            expect(stranger.status).to_have_count(0)


def test_only_named_connections_are_offered_and_none_stays_locked(browser, postgres, sqlite, tmp_path):
    postgres.table("id int, fee text", [(1, "2"), (2, "tbd")], "fees")
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300000) SELECT i, i FROM n"
    sqlite.run(f"CREATE TABLE policies AS {rows}")
    query = 'queries = {"Year 2025/26" = "SELECT * FROM fees"}'
    connections = (
        f'rates = {{url = "{postgres.url}", {query}}}\nold = {{url = "{sqlite.url}", tables = "policies"}}'
    )
    with_secrets(tmp_path, f"[connections]\n{connections}")
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server.address)

        def read(connection, table):
            visitor.click("Read a database table")
            expect(visitor.page.get_by_role("textbox")).to_have_count(0)
            visitor.choose("Connection", connection)
            visitor.choose("Table", table)
            visitor.click("Read it")
            expect(visitor.status).to_contain_text(f"File: {connection}: {table}")

        read("old", "policies")
        expect(visitor.main).to_contain_text("Read as SQLite")
        with closing(sqlite3.connect(tmp_path / "rates.db", timeout=0)) as writer:
            writer.execute("BEGIN EXCLUSIVE")

        visitor.drop(written(tmp_path / "fees.yaml", SCHEMA))
        visitor.click("Save schema")
        read("rates", "Year 2025/26")
        expect(visitor.status).to_contain_text("Failed: 1 of 2 rows")
    assert dataval.history(workspace=tmp_path / "dataval-workspace")["source"].to_list() == [
        "rates: Year 2025/26"
    ]


def test_valid_rows_go_only_to_tables_marked_writable(browser, sqlite, tmp_path):
    sqlite.table("id int", [(9,)], "private")
    connections = f'rates = {{url = "{sqlite.url}", writable = ["fees"]}}\nold = {{url = "{sqlite.url}"}}'
    with_secrets(tmp_path, f"[connections]\n{connections}")
    (schemas := tmp_path / "dataval-workspace" / "schemas").mkdir(parents=True)
    written(schemas / "fees.yaml", SCHEMA)
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server.address)
        visitor.drop(written(tmp_path / "fees.csv", "id,fee\n1,2.5\n2,x\n3,4\n"))
        visitor.go("Results")
        visitor.click("More downloads")
        dialog = visitor.page.get_by_role("dialog")
        visitor.click_text("database", dialog)
        dialog.get_by_role("combobox", name="Table").click()
        options = visitor.page.locator("[role=option]:not(.item)")
        expect(options).to_have_text(["rates: fees"])
        options.click()
        visitor.click("Write 2 rows", dialog)
        expect(dialog).to_contain_text("Wrote 2 rows to rates: fees.")
        visitor.click("Write 2 rows", dialog)
        expect(dialog).to_contain_text("it exists already")
        visitor.click_text("Add these rows to it", dialog)
        visitor.click("Write 2 rows", dialog)
        expect(dialog).to_contain_text("written to rates: fees already")
    assert sqlite.run("SELECT * FROM fees").fetchall() == [(1, 2.5), (3, 4.0)]


def test_a_read_only_workspace_still_checks_and_says_what_it_cannot_keep(browser, tmp_path):
    (schemas := tmp_path / "dataval-workspace" / "schemas").mkdir(parents=True)
    written(schemas / "fees.yaml", SCHEMA)
    for folder in (schemas, schemas.parent):
        folder.chmod(0o555)
    # Permissions do not bind root, unless it gives that right up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with Server(tmp_path, [*bound, DATAVAL]) as server:
        visitor = Visitor(browser, server.address)
        visitor.drop(written(tmp_path / "fees.csv", "id,fee\n1,x\n"))
        visitor.go("Results")
        expect(visitor.main).to_contain_text("Cannot write the history")
        visitor.click("Make it a warning")
        expect(visitor.main).to_contain_text("would not outlive a restart")
        visitor.click("Save schema")
        visitor.click("Save", visitor.page.get_by_role("dialog"))
        expect(visitor.page.get_by_role("dialog")).to_contain_text("Permission denied")
        expect(visitor.status).to_contain_text("Unsaved changes")


def test_a_file_that_aborts_its_reader_harms_only_itself(visitor):
    visitor.drop(FIXTURES / "damaged.parquet")
    expect(visitor.main).to_contain_text("it crashed its reader")
    visitor.click("Try an example")
    expect(visitor.status).to_contain_text("Failed")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rows = "".join(f"{n}x,{n}y,{'z' * 20}\n" for n in range(10_000))
    return written(tmp_path_factory.mktemp("large") / "large.csv", "id,fee,note\n" + rows * 300)


def test_cancelling_or_dropping_again_during_a_check(visitor, saved, large, tmp_path):
    written(saved / "fees.yaml", SCHEMA.replace("integer", "integer, unique: true"))
    visitor.page.locator("input[type=file]").first.set_input_files(large)
    (cancel := visitor.main.get_by_role("button", name="Cancel", exact=True)).click()
    expect(visitor.status).to_contain_text("Not checked: cancelled")
    visitor.button("Check again").click()
    cancel.wait_for()
    visitor.drop(written(tmp_path / "small.csv", "id,fee\n1,2\n"))
    expect(visitor.status).to_contain_text("Passed: 1 row")


def test_temporary_rows_are_gone_after_a_stop_or_by_the_next_start(browser, large, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with Server(tmp_path, TMPDIR=str(scratch)) as server:
        for how in (signal.SIGKILL, signal.SIGTERM):
            visitor = Visitor(browser, server.address)
            visitor.drop(written(tmp_path / "fees.yaml", SCHEMA), large)
            expect(visitor.status).to_contain_text("Failed", timeout=60_000)
            visitor.context.close()
            assert list(scratch.rglob("*.arrow"))
            server.stop(how)
            if how == signal.SIGKILL:
                server.start()
            assert not list(scratch.rglob("*.arrow"))
