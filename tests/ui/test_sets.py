import io
import sqlite3
import zipfile
from contextlib import closing
from xml.etree import ElementTree

import polars as pl
import pytest
import xlsxwriter

from dataval import Database, DatavalError
from dataval.report.outputs import write
from dataval.schema import edits
from dataval.suggest import suggest
from dataval.ui.state.app_state import AppState
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.ui.state.upload import Upload
from dataval.ui.widgets.diagram import Arrow, Box, svg
from dataval.workspace import WORKSPACE_VARIABLE, Workspace

SHOP = b"""tables:
  customers:
    schema:
      id: {type: integer}
      age: {type: integer, range: [0, 120]}  # years
  orders:
    schema:
      customer: {type: integer}
      total: {type: integer}
    rules:
      - {name: known, references: {columns: [customer], table: customers, key: [id]}}
      - {name: adult, check: customers.age >= 18}
"""
CUSTOMERS, ORDERS = (
    ("customers.csv", b"id,age\n1,30\n2,400\n"),
    ("orders.csv", b"customer,total\n1,5\n2,6\n2,7\n"),
)
FIX = ("fix.csv", b"action,row,column,old,new\nset,3,age,400,40\n")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path / "workspace"))
    workspace = Workspace.default()
    workspace.save_schema("shop", SHOP)
    workspace.save_schema("people", b"schema: {id: {}, age: {}}\n")
    return workspace


def opened(workspace, *files):
    state = AppState(workspace, saved=SavedDrafts(workspace, "token", None))
    state.take_files(files or [CUSTOMERS, ORDERS])
    return state


def rejected(state):
    return {table: result.rejected_rows for table, result in state.set_outcome.tables.items()}


def archive(*files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as packed:
        for name, data in files:
            packed.writestr(name, data)
    return "shop.zip", content.getvalue()


def workbook(*files):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, data in files:
            pl.read_csv(data).write_excel(book, name.removesuffix(".csv"))
    return "shop.xlsx", content.getvalue()


@pytest.mark.parametrize("packed", [None, archive, workbook])
def test_a_corrected_parent_brings_its_children_back(workspace, packed):
    files = [packed(CUSTOMERS, ORDERS)] if packed else []
    state = opened(workspace, *files)
    assert (state.draft.name, rejected(state)) == ("shop", {"customers": 1, "orders": 2})
    state.take_files([FIX])
    state.choose_table("orders")
    assert state.set_outcome.passed
    assert state.result.passed
    assert len(state.history.runs("shop", 10)) == 1

    state.keep_work()
    offers = {t: len(own.bench.earlier) for t, own in opened(workspace, *files).table_uploads.items()}
    assert offers == {"customers": 1, "orders": 0}
    state.forget_results()
    assert state.set_outcome.passed
    state.undo()
    assert (state.table, rejected(state)) == ("customers", {"customers": 1, "orders": 2})


def test_a_database_is_a_set_and_only_the_schemas_tables_are_read(workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE customers AS SELECT 1 id, 400 age;CREATE TABLE orders AS SELECT 1 customer, 5 total"
        )
    url, state = f"sqlite:///{tmp_path / 'shop.db'}", AppState(workspace)
    state.take_database("shop", {name: Database(url, name) for name in ("customers", "orders", "other")})
    assert rejected(state) == {"customers": 1, "orders": 1}


def test_the_schema_and_missing_tables_can_come_later(workspace):
    state = opened(workspace, CUSTOMERS)
    assert state.draft.name == "people"
    state.take_files([("mine.yaml", SHOP)])
    assert state.table_uploads["orders"].is_missing
    assert not state.set_outcome.passed
    state.take_files([ORDERS])
    assert rejected(state) == {"customers": 1, "orders": 2}
    state.take_files([("customers.csv", b"id,age\n1,30\n2,40\n")])
    assert state.set_outcome.passed


def test_a_new_set_does_not_pass_on_the_last_ones_tables(workspace):
    state = opened(workspace)
    state.take_files([archive(ORDERS)])
    assert state.table_uploads["customers"].is_missing


def test_a_damaged_archive_or_table_fails(workspace):
    state = opened(workspace, ("s.yaml", SHOP), ("shop.zip", archive(CUSTOMERS, ORDERS)[1][:-30]))
    assert not state.set_outcome.passed
    state = opened(workspace, ("customers.parquet", b"PAR1 broken PAR1"), ORDERS)
    assert not any(result.passed for result in state.set_outcome.tables.values())


def test_a_rename_follows_into_other_tables_and_merges_with_anothers_edit(workspace):
    mine, theirs = opened(workspace), opened(workspace)
    mine.edit(lambda tree: edits.rename_column(tree, "age", "years", "age"))
    assert "customers.years >= 18" in mine.draft.text
    assert "# years" in mine.draft.text
    theirs.edit(lambda tree: edits.set_column_key(tree, "age", "range", ["0", "500"]))
    theirs.choose_table("orders")
    theirs.draft.set_rule("new", {"name": "young", "check": "customers.age < 999"})
    theirs.save("shop")
    mine.follow_disk()
    assert not mine.draft.conflicts
    assert "customers.years < 999" in mine.draft.text
    assert mine.set_outcome.passed
    assert mine.result_under(mine.draft.base).passed


def test_conflicts_name_their_table(workspace):
    mine, theirs = opened(workspace), opened(workspace)
    for state, kind in ((mine, "float"), (theirs, "decimal")):
        state.edit(lambda tree, kind=kind: edits.set_column_key(tree, "age", "type", kind))
    theirs.save("shop")
    mine.follow_disk()
    assert list(map(str, mine.draft.conflicts)) == ["customers, age, type: yours is float, theirs is decimal"]


def test_columns_move_within_a_table(workspace):
    state = opened(workspace)
    state.edit(lambda tree: edits.move_column(tree, "age", 0))
    assert "# years\n      id: {type: integer}\n" in state.draft.text


def test_unfinished_entries_and_rule_ids_are_each_tables_own_and_outlive_the_server(workspace):
    state = opened(workspace)
    state.choose_table("orders")
    draft, ids = state.draft, state.draft.revision.rule_ids
    draft.enter(("rule", "x"), "New", "typed", lambda: draft.set_rule("x", {"check": "nothing > 1"}))
    state.choose_table("customers")
    assert not draft.unfinished
    assert not draft.revision.rule_ids
    assert draft.has_unsaved_work
    state.edit(lambda tree: edits.set_top_key(tree, "optional", "true"))
    state.choose_table("orders")
    state.keep_drafts()
    [restored] = SavedDrafts(workspace, "token", None).restore()
    assert (restored.revision.rule_ids, restored.unfinished["rule", "x"].entry) == (ids, "typed")
    state.undo()
    assert state.table == "customers"
    assert not draft.is_edited


def test_tables_are_added_from_their_files_and_deleted_unless_needed(workspace):
    state = opened(workspace, CUSTOMERS, ORDERS, ("notes.csv", b"text,day\nhello,2024-01-31\n"))
    state.add_table("notes")
    assert list(state.draft.schema.columns) == ["text", "day"]
    assert state.result.passed
    with pytest.raises(DatavalError, match="orders refers to customers"):
        state.draft.edit_whole(lambda tree: edits.delete_table(tree, "customers"))
    state.draft.edit_whole(lambda tree: edits.delete_table(tree, "notes"))
    assert (state.table, state.draft.content) == ("customers", SHOP)


def test_an_old_set_is_compared_table_by_table(workspace):
    state = opened(workspace)
    state.take_old(Upload.of_file(*archive(CUSTOMERS)))
    assert state.old_upload.name == "shop.zip/customers.csv"
    state.choose_table("orders")
    assert state.old_upload.is_missing


def test_the_picture_shows_names_as_text_and_copes_with_cycles():
    names = ['<b>"a', "b&"]
    arrows = [Arrow(start, end, start) for start in names for end in names]
    picture = ElementTree.fromstring(svg("Set", [Box(name, name, "bad") for name in names], arrows, None))
    assert [box.get("data-box") for box in picture.findall("*[@data-box]")] == names


def test_rejected_rows_come_back_to_their_own_table(workspace):
    state = AppState(workspace)
    state.try_example_set()
    state.choose_table("claims")
    write([state.result], "rejected", file := io.BytesIO(), "csv")
    state.choose_table("policies")
    state.take_files([("back.csv", file.getvalue().replace(b"C04,P07", b"C04,P01"))])
    lines = {table: own.bench.ledger.lines.height for table, own in state.table_uploads.items()}
    assert (state.table, lines) == ("claims", {"brokers": 0, "policies": 0, "claims": 1})


def test_a_corrected_value_reaches_those_that_look_it_up(workspace):
    state = opened(workspace, ("customers.csv", b"id,age\n1,30\n2,40\n"), ORDERS)
    assert state.set_outcome.passed
    state.take_files([("fix.csv", b"action,row,column,old,new\nset,3,age,40,4\n")])
    assert rejected(state) == {"customers": 0, "orders": 2}


def test_a_suggestion_is_tried_beside_the_other_tables_and_edits_its_own(workspace):
    state = opened(workspace, ("customers.csv", b"id,age\n1,30\n"), ("orders.csv", b"custmer,total\n1,5\n"))
    state.choose_table("orders")
    state.edit(suggest(state.result, state.options)[0].edit)
    assert state.set_outcome.passed


def test_one_authors_new_table_merges_and_a_deleted_one_conflicts_with_an_edit(workspace):
    mine, theirs = opened(workspace), opened(workspace)
    theirs.add_table("notes")
    theirs.draft.edit_whole(lambda tree: edits.delete_table(tree, "orders"))
    theirs.save("shop")
    mine.choose_table("orders")
    mine.edit(lambda tree: edits.add_column(tree, "day"))
    mine.follow_disk()
    assert list(map(str, mine.draft.conflicts)) == ["orders: you changed it, and they removed it"]
    mine.follow_disk("mine")
    assert set(mine.draft.whole.tables) == {"customers", "orders", "notes"}
