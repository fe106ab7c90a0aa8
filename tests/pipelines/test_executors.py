"""One answer, wherever the rows are read."""

import multiprocessing
import os
import random
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import polars as pl
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import dataval
from dataval.readers import batches
from tests.engine.strategies import cases, examples
from tests.pipelines.servers import free_port
from tests.support import cli, failing, written
from tests.tables import as_csv

IDS = "schema: {id: {type: integer, unique: true, range: [1, null]}}"


@pytest.fixture(scope="module")
def pools():
    spawning = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(2, spawning) as processes:
        yield threads, processes


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
        ) as c,
        Client(c, set_as_default=False) as client,
    ):
        yield client


def assert_same(report, expected):
    for table in ("findings", "changes"):
        assert_frame_equal(getattr(report, table), getattr(expected, table))
    for rows in ("failures", "valid", "rejected"):
        assert_frame_equal(getattr(report, rows)(), getattr(expected, rows)())


@examples(0.08)
@given(cases(formats=("frame",)), st.integers(0, 99))
def test_every_schedule_gives_the_same_report(pools, tmp_path_factory, case, seed):
    chance, folder = random.Random(seed), tmp_path_factory.mktemp("parts")
    case = replace(case.repeated(25), schema=case.schema | {"read": {}})
    frame = case.source()
    frame.write_parquet(folder / "whole.parquet", row_group_size=chance.randint(10, 90))
    cuts = [0, *sorted(chance.sample(range(1, frame.height), 2)), frame.height]
    for number in range(3):
        part = frame[cuts[number] : cuts[number + 1]]
        written(folder / f"part{number}.csv", as_csv([frame.columns, *part.rows()]))
        part.write_parquet(folder / f"part{number}.parquet")
    whole, whole_text = case.validate(), replace(case, format=",").validate()

    def check(name, executor=None):
        tables = {"other": pl.DataFrame(case.other)}
        return dataval.validate(folder / name, case.parsed_schema(), tables=tables, executor=executor)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_CELLS", chance.randint(30, 90))
        for name, reference in (
            ("whole.parquet", whole),
            ("part*.parquet", whole),
            ("part*.csv", whole_text),
        ):
            local = check(name)
            assert_frame_equal(local.findings, reference.findings)
            for pool in pools:
                elsewhere = check(name, pool)
                assert_frame_equal(elsewhere.findings, local.findings)
                assert_frame_equal(elsewhere.changes, local.changes)
            assert_same(elsewhere, local)


def test_what_only_a_later_file_shows_comes_back(check, pools, tmp_path):
    written(tmp_path / "a.csv", "id,day,note\n1,03/04/2024,a\n2,03/04/2024\n")
    written(tmp_path / "b.csv", "id,day,note\n3,25/12/2024,b\n\nSource: us\n")
    schema = "schema: {id: {type: integer}, day: {type: date}}\nrules: [{name: odd, check: id <> 3}]"
    report = check(tmp_path, schema, executor=pools[1])
    assert report.findings["check"].to_list() == ["Layout", "Row Shape", "Rule"]
    assert_same(report, check(tmp_path, schema))


def test_columns_of_unusual_types_travel(check, pools, tmp_path):
    frame = pl.DataFrame({"a": ["x", "y"], "b": ["x", "y"], "c": [[1], [1]], "d": [b"x", None]})
    for name in "ab":
        frame.cast({"a": pl.Categorical, "b": pl.Enum(["x", "y"])}).write_parquet(tmp_path / name)
    schema = "schema: {a: {allowed_value: [x]}, b: {unique: true}, c: {unique: true}, d: {nullable: false}}"
    assert_same(check(tmp_path, schema, executor=pools[1]), check(tmp_path, schema))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for number in range(80):
        written(tmp_path / "data" / f"{number:02}.csv", f"id\n{number}\n{number + 79}\n")
    return tmp_path / "data"


def test_a_failure_on_the_executor_is_a_read_error(check, pools, folder):
    with ThreadPoolExecutor(1) as closed:
        pass
    with pytest.raises(dataval.ReadError, match="on the executor"):
        check(folder, IDS, executor=closed)
    with pytest.raises(dataval.ReadError, match=r"79\.csv"):
        check(folder, IDS, executor=pools[1], progress=lambda _: written(folder / "79.csv", "other\n1\n"))


def test_fail_fast_on_an_executor(check, pools, folder):
    report = check(folder, IDS, executor=pools[0], fail_fast=True)
    assert (report.rows, failing(report)) == (2, {"id:Range": 1})


def test_the_command_line_takes_a_scheduler(client, folder, tmp_path):
    command = ["validate", folder, "-s", written(tmp_path / "ids.yaml", IDS), "--json"]
    before = client.cluster.scheduler.n_tasks
    assert cli(*command, "--scheduler", client.scheduler.address).out == cli(*command).out
    assert client.cluster.scheduler.n_tasks == before + 80


def test_an_absent_scheduler_is_explained(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("dataval.cli.sources._CONNECT_SECONDS", 0.2)
    address = f"tcp://127.0.0.1:{free_port()}"
    ran = cli("validate", folder, "-s", written(tmp_path / "ids.yaml", IDS), "--scheduler", address)
    assert ran.status == 2
    assert "Cannot reach the Dask scheduler" in ran.err


def test_a_killed_dask_worker_changes_nothing(check, client, folder):
    victims = list(client.run(os.getpid).values())

    def kill_one(rows):
        if len(victims) == 2:
            os.kill(victims.pop(), signal.SIGKILL)

    report = check(folder, IDS, executor=client.get_executor(), progress=kill_one)
    assert len(victims) == 1
    assert failing(report) == {"id:Range": 1, "id:Unique": 2}
    assert_same(report, check(folder, IDS))
