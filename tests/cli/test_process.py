"""The command among pipes, full disks, odd file names and crashes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import typer.core

import dataval
from dataval.report.outputs import FORMATS
from tests.support import COMMAND, cli, written

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full and names of any bytes.")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(Path("s.yaml"), "schema:\n  id: {type: integer, range: [1, 5]}\n")
    written(Path("good.csv"), "id\n1\n")
    written(Path("bad.csv"), "id\n9\n2 kg\n")


def run(line, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*COMMAND, *line.split()], text=True, **streams)


@linux_only
@pytest.mark.parametrize(("second", "status"), [("good.csv", 0), ("bad.csv", 1)])
def test_a_reader_that_leaves_changes_neither_outputs_nor_status(second, status):
    reading, writing = os.pipe()
    os.close(reading)
    finished = run(f"validate good.csv {second} -s s.yaml --report r.json", stdout=writing, stderr=writing)
    os.close(writing)
    assert finished.returncode == status
    assert len(json.loads(Path("r.json").read_text())) == 2


@linux_only
@pytest.mark.parametrize("line", ["validate good.csv -s s.yaml --report r.csv", "infer good.csv", "--help"])
def test_a_full_standard_output_is_an_output_that_was_not_written(line):
    with Path("/dev/full").open("w") as full:
        finished = run(line, stdout=full)
    assert finished.returncode == 2
    assert finished.stderr.endswith("Cannot write to standard output: No space left on device.\n")
    assert "Traceback" not in finished.stderr
    assert Path("r.csv").exists() == ("r.csv" in line)


@linux_only
def test_a_full_standard_error_and_closed_streams_leave_the_status_alone():
    line = "validate good.csv -s s.yaml --valid v.csv"
    with Path("/dev/full").open("w") as full:
        assert run(line, stderr=full).returncode == 0
    assert run(line, preexec_fn=lambda: os.closerange(1, 3)).returncode == 0
    assert pl.read_csv("v.csv").rows() == [(1,)]


@linux_only
@pytest.mark.parametrize(("output", "kind"), [(o, kind) for o, kinds in FORMATS.items() for kind in kinds])
def test_names_that_are_not_utf8_reach_every_output(output, kind):
    name = Path("bad.csv").rename(os.fsdecode(b"caf\xe9.csv"))
    target = f"all.{kind}" if output in ("report", "failures") else f"{{name}}-out.{kind}"
    finished = cli("validate", name, "good.csv", "-s", "s.yaml", f"--{output}", target)
    assert finished.status == 1, finished.err
    assert finished.out.startswith(r"caf\xe9.csv: Failed")
    assert Path(target.format(name=name.stem)).exists()


@linux_only
def test_names_that_are_not_utf8_reach_the_history_and_json():
    name, schema = (Path(old).rename(os.fsdecode(b"\xe9" + old.encode())) for old in ("good.csv", "s.yaml"))
    finished = cli("validate", name, os.fsdecode(b"absent\xe9"), "-s", schema, "--record", "--json")
    assert [json.loads(line)["source"] for line in finished.out.splitlines()] == [
        r"\xe9good.csv",
        r"absent\xe9",
    ]
    run = json.loads(cli("history", "-s", schema, "--json").out)
    assert (run["schema"], run["source"]) == (r"\xe9s", r"\xe9good.csv")


@pytest.mark.parametrize(
    "crash", [pl.exceptions.PanicException, EOFError(), BrokenPipeError(32, ""), KeyError]
)
def test_no_crash_looks_like_errors_in_the_data(monkeypatch, crash):
    def crashing(*_, **__):
        raise crash

    monkeypatch.setattr(dataval.api, "validate", crashing)
    assert cli("validate", "good.csv", "-s", "s.yaml").status == 2


def test_arguments_are_taken_as_they_are_on_windows(monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(typer.core, "os", Windows())
    finished = cli("validate", "*.csv", "-s", "s.yaml", "--json")
    assert [json.loads(line)["rows"] for line in finished.out.splitlines()] == [3]
