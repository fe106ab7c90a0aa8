import json
import logging
import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import dataval
from dataval.api.report import result_of
from dataval.trends.changes import Changes
from dataval.trends.store import History
from dataval.workspace import Workspace
from tests.support import COMMAND, cli, written

SCHEMA = "schema: {id: {type: integer}, state: {allowed_value: [CA]}}\nextra_columns: warn"
VERSION_1 = Path(__file__).with_name("history-version-1.sqlite")


@pytest.fixture
def schema(tmp_path):
    return written(tmp_path / "rating.yaml", SCHEMA)


def test_runs_are_stored_as_counts_only(schema, tmp_path):
    first = written(tmp_path / "first.csv", "id,state,SECRET0\nSECRET1,SECRET2,x\n2,,x\n3,CA,SECRET3\n4\n")
    dataval.validate(first, schema, record=tmp_path)
    second = written(tmp_path / "second.csv", "id\nSECRET4\n")
    assert cli("validate", second, "-s", schema, "--record", "--workspace", tmp_path).status == 1
    dataval.validate(second, schema)

    assert b"SECRET" not in (tmp_path / "history.sqlite").read_bytes()
    assert dataval.history("rating", workspace=tmp_path).drop("at", "schema").rows() == [
        (1, "first.csv", False, 4, 2, 1, 1),
        (2, "second.csv", False, 1, 1, 1, 1),
    ]
    history = History(Workspace(tmp_path))
    assert history.empty_shares("rating").rows() == [(1, "id", 0), (1, "state", 1 / 3), (2, "id", 0)]
    assert (history.schemas(), history.run_before("rating", "other content")) == (["rating"], 2)
    assert Changes.between(history.problems(1), history.problems(2)) == Changes(
        new=[("state", "Existence")],
        lasting=[("id", "Cast")],
        fixed=[("(table)", "Row Shape"), ("(extra)", "Extra Column")],
        unchecked=[("state", "Allowed Values")],
    )
    assert "second.csv" in cli("history", "--workspace", tmp_path, "-s", schema).out
    assert json.loads(cli("history", "--workspace", tmp_path, "--last", 1, "--json").out)["id"] == 2


def test_reading_no_history_creates_none(tmp_path):
    assert "No runs are recorded" in cli("history", "--workspace", tmp_path).err
    assert not list(tmp_path.iterdir())


def test_writers_at_once_lose_nothing(schema, tmp_path):
    reports = [dataval.validate(pl.DataFrame({"id": [n]}), schema) for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        ids = list(
            pool.map(
                lambda report: History(Workspace(tmp_path / "new")).record(result_of(report), "a"), reports
            )
        )
    runs = dataval.history(workspace=tmp_path / "new")
    assert runs["id"].to_list() == sorted(ids) == list(range(1, 41))
    assert runs["column_mismatches"].sum() == 40


def test_an_unwritable_history_keeps_the_verdict(schema, tmp_path):
    data = written(tmp_path / "a.csv", "id,state\n1,CA\n")
    command = [*COMMAND, "validate", data, "-s", schema]
    ran = subprocess.run([*command, "--record", "--workspace", data / "x"], capture_output=True, text=True)
    assert (ran.returncode, "Passed" in ran.stdout) == (0, True)
    assert "Cannot write the history" in ran.stderr
    written(tmp_path / "history.sqlite", "not a database " * 20)
    assert dataval.validate(data, schema, record=tmp_path).passed


def test_a_name_that_is_not_unicode_keeps_the_verdict(schema, tmp_path):
    data = written(tmp_path / os.fsdecode(b"caf\xe9.csv"), "id,state\n1,CA\n")
    assert dataval.validate(data, schema, record=tmp_path).passed


def test_partial_counts_are_not_recorded(schema, tmp_path, caplog):
    dataval.validate(pl.DataFrame({"id": [1]}), schema, fail_fast=True, record=tmp_path)
    assert "not recorded" in caplog.text
    assert dataval.history(workspace=tmp_path).is_empty()


def test_a_version_1_file_opens_and_grows(schema, tmp_path):
    path, history = shutil.copy(VERSION_1, tmp_path / "history.sqlite"), History(Workspace(tmp_path))
    assert history.problems(1).looked_for(("id", "Cast"))
    assert (history.run_before("rating", "content"), path.read_bytes()) == (1, VERSION_1.read_bytes())
    dataval.validate(pl.DataFrame({"id": [1], "state": ["CA"]}), schema, record=tmp_path)
    runs = dataval.history("rating", workspace=tmp_path)
    assert runs["passed", "rows", "rejected_rows", "type_mismatches"].rows() == [
        (False, 2, 1, 1),
        (True, 1, 0, 0),
    ]
    assert History(Workspace(tmp_path)).empty_shares("rating").row(1) == (1, "state", 0.5)


def test_a_later_version_is_refused_and_left_alone(schema, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "history.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    before = path.read_bytes()
    assert dataval.validate(pl.DataFrame({"id": [1], "state": ["CA"]}), schema, record=tmp_path).passed
    ran = cli("history", "--workspace", tmp_path)
    assert (ran.status, "later dataval" in ran.err, path.read_bytes()) == (2, True, before)


def test_each_run_is_one_logging_record(schema, tmp_path, caplog):
    caplog.set_level(logging.INFO, "dataval")
    cli("validate", written(tmp_path / "a.csv", "id,state\n1,SECRET\n2,ca\n3,CA\n"), "-s", schema)
    [record] = caplog.records
    assert (record.schema, record.passed, record.rows, record.rejected_rows) == ("rating", False, 3, 2)
    assert "SECRET" not in repr(vars(record))


def test_one_run_for_each_content_and_version_and_any_can_be_deleted(schema, tmp_path):
    first, again = (written(tmp_path / name, "id,state\n1,CA\n") for name in ("a.csv", "copy.csv"))
    for source in (first, first, again, pl.DataFrame({"id": [1]}), pl.DataFrame({"id": [1]})):
        dataval.validate(source, schema, record=tmp_path)
    for text in (f"# Only a comment\n{SCHEMA}", SCHEMA.replace("CA", "NY")):
        dataval.validate(first, written(schema, text), record=tmp_path)
    runs = dataval.history(workspace=tmp_path)["id", "source", "passed"]
    assert runs.rows() == [(1, "a.csv", True), (2, "DataFrame", False), (3, "a.csv", False)]
    assert "Deleted 1 run" in cli("history", "--delete", 2, "--delete", 9, "--workspace", tmp_path).err
    assert dataval.delete_runs([1], workspace=tmp_path) == 1
    assert dataval.history(workspace=tmp_path)["id"].to_list() == [3]
