import gc
import json
import re
import shutil
import signal
import subprocess
import sys
import time
import weakref
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import typer

import dataval
from dataval.cli import commands
from dataval.report.outputs import FORMATS
from dataval.report.tables import TABLE_FORMATS
from tests.support import COMMAND, cli, written
from tests.tables import FIXTURES

ROOT = Path(__file__).parents[2]
VALIDATE = [*COMMAND, "validate", "-s", "s.yaml"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals and terminals.")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(Path("s.yaml"), "schema:\n  id: {type: integer, range: [1, 5]}\n  name: {type: string}\n")
    written(Path("faulty.yaml"), "schema:\n  id: {type: intger}\n")
    written(Path("good.csv"), "id,name\n1,=1+1\n")
    written(Path("bad.csv"), "id,name\n1,a\n9,b\n2 kg,c\n")
    written(Path("empty.csv"), "")
    Path("folder.csv").mkdir()
    written(Path("folder.csv/part.csv"), "id,name\n1,a\n")


def validate(line):
    return cli("validate", "-s", "s.yaml", *line.split())


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_verdict_findings_and_suggestions_go_to_standard_output():
    passed, failed = validate("good.csv"), validate("bad.csv")
    assert (passed.status, failed.status, passed.err, failed.err) == (0, 1, "", "")
    assert passed.out.startswith("good.csv: Passed: 1 row")
    for text in ("2 of 3 rows rejected", "1 row outside [1, 5]", 'Strip the unit "kg"', "replace:"):
        assert text in failed.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("validate absent.csv -s s.yaml", "Cannot read absent.csv"),
        ("validate empty.csv -s s.yaml", "it is empty"),
        ("validate good.csv -s absent.yaml", "cannot open it"),
        ("validate good.csv -s faulty.yaml", "line 2"),
        ("validate good.csv", "Missing option"),
        ("validate good.csv -s s.yaml --table x", "NAME=FILE"),
        ("validate good.csv -s s.yaml --table t=good.csv --table t=bad.csv", "each name once"),
        ("validate sqlite:///a.db -s s.yaml --from people --table t=sqlite:///a.db", "Say which table"),
        ("validate good.csv -s s.yaml --valid out.txt", "end its name in .csv"),
        ("validate good.csv -s s.yaml --valid good.csv/out.csv", "is a file, not a folder"),
        ("validate good.csv -s s.yaml --valid folder.csv", "it is a folder"),
        pytest.param(f"validate good.csv -s s.yaml --valid {'x' * 300}.csv", "Cannot write", id="long name"),
        ("validate good.csv -s s.yaml --valid good.csv", "one of the inputs"),
        ("validate good.csv bad.csv -s s.yaml --valid {name}.csv", "one of the inputs"),
        ("validate good.csv folder.csv -s s.yaml --report folder.csv/part.csv", "one of the inputs"),
        ("validate good.csv -s s.yaml --table t=bad.csv --valid bad.csv", "one of the inputs"),
        ("validate good.csv -s s.yaml --table t=folder.csv --data folder.csv/part.csv", "one of the inputs"),
        ("validate good.csv -s s.yaml --valid o.csv --rejected o.csv", "both name"),
        ("validate good.csv bad.csv -s s.yaml --valid o.csv", "Put {name} in its name"),
        ("lint absent.yaml", "cannot open it"),
        ("infer empty.csv", "it is empty"),
        ("infer good.csv -o s.yaml", "--force"),
        ("infer folder.csv -o folder.csv/part.csv --force", "one of the inputs"),
        ("import good.csv", "good.csv"),
        ("export faulty.yaml", "line 2"),
        ("export s.yaml -o s.yaml", "one of the inputs"),
        ("template s.yaml -o t.csv", "end its name in .xlsx"),
        ("json-schema -o folder.csv", "it is a folder"),
        ("app --port 0", "--port"),
    ],
)
def test_what_cannot_run_says_why_and_touches_nothing(line, message):
    before, finished = contents(), cli(*line.split())
    assert (finished.status, finished.out) == (2, "")
    assert message in re.sub(r"\x1b\[[0-9;]*m", "", finished.err)
    assert "Traceback" not in finished.err
    assert contents() == before


def test_the_schema_is_an_input_too():
    written(Path("s.json"), '{"schema": {"id": {}}}')
    assert "one of the inputs" in cli("validate", "good.csv", "-s", "s.json", "--report", "s.json").err


@pytest.mark.parametrize(("output", "kind"), [(o, kind) for o, kinds in FORMATS.items() for kind in kinds])
def test_each_output_is_the_one_that_python_writes(output, kind):
    finished = validate(f"bad.csv --json --{output} cli.{kind}")
    count = getattr(dataval.validate("bad.csv", "s.yaml"), f"write_{output}")(f"python.{kind}").rows
    assert finished.status == 1
    assert finished.err.startswith(f"Wrote {count} ")
    # A workbook holds the time at which it was made.
    assert kind == "xlsx" or Path(f"cli.{kind}").read_bytes() == Path(f"python.{kind}").read_bytes()


def test_guarded_cells_are_reported_and_raw_csv_turns_the_guard_off():
    assert "1 cell that a spreadsheet would run" in validate("good.csv --valid o.csv").err
    assert pl.read_csv("o.csv")["name"].item() == "'=1+1"
    assert validate("good.csv --valid o.csv --raw-csv").err == "Wrote 1 row to o.csv.\n"
    assert pl.read_csv("o.csv")["name"].item() == "=1+1"


@pytest.mark.parametrize("kind", FORMATS["report"])
def test_an_unreadable_file_does_not_stop_the_rest(kind):
    outputs = f"--report r.{kind} --failures f.parquet --valid {{name}}.parquet"
    finished = validate(f"empty.csv bad.csv good.csv --json {outputs}")
    lines = list(map(json.loads, finished.out.splitlines()))
    assert finished.status == 2
    assert [(x["source"], x["passed"], x["rows"], x["rejected_rows"], len(x["findings"])) for x in lines] == [
        ("empty.csv", False, None, None, 1),
        ("bad.csv", False, 3, 2, 2),
        ("good.csv", True, 1, 0, 0),
    ]
    assert f"Wrote {4 if kind in TABLE_FORMATS else 3} lines to r.{kind}" in finished.err
    assert pl.read_parquet("f.parquet")["source"].to_list() == ["empty.csv", "bad.csv", "bad.csv"]
    assert pl.read_parquet("bad.parquet").rows() == [(1, "a")]
    assert "Did not write empty.parquet" in finished.err
    assert not Path("empty.parquet").exists()


def test_an_output_that_fails_does_not_stop_the_rest():
    written(Path("long.csv"), f"id,name\n1,{'x' * 40_000}\n")
    finished = validate("long.csv --valid v.xlsx --data d.csv")
    assert finished.status == 2
    assert "Did not write v.xlsx. Cell B2" in finished.err
    assert (Path("v.xlsx").exists(), Path("d.csv").exists()) == (False, True)


def test_an_output_is_not_read_as_part_of_a_later_input():
    finished = validate("good.csv folder.csv --valid folder.csv/{name}.csv")
    assert finished.status == 2
    assert "the next run would read it" in finished.err


def test_only_the_best_suggestion_is_shown_and_nothing_at_length():
    allowed = ", ".join(f"value{number}" for number in range(3000))
    written(Path("s.yaml"), f"schema:\n  id: {{type: date}}\n  name: {{allowed_value: [{allowed}]}}\n")
    written(Path("odd.csv"), f"id,name\n03/04/2024,raft\n03/04/2024,{'x' * 100_000}\n")
    out = validate("odd.csv").out
    assert len(out) < 3000
    assert out.partition("applied.\n")[2].splitlines()[1::2] == [
        "      read: {day_first: true}",
        "      read: {day_first: false}",
        "      allowed_value: […, raft]",
    ]


@pytest.mark.parametrize(
    ("options", "is_terminal", "expected"),
    [
        ("", False, True),
        ("--report r.csv", False, False),
        ("--report r.csv", True, True),
        ("--report r.csv --suggest-edits", False, True),
        ("--no-suggest-edits", True, False),
    ],
)
def test_edits_are_tried_only_for_a_reader(monkeypatch, options, is_terminal, expected):
    tried = []
    monkeypatch.setattr(dataval.Report, "suggestions", lambda report: tried.append(report) or [])
    terminal = SimpleNamespace(stdout=SimpleNamespace(isatty=lambda: is_terminal))
    monkeypatch.setattr(sys.modules["dataval.cli.validate"], "sys", terminal)
    validate(f"bad.csv {options}")
    assert bool(tried) is expected


def test_suggestions_wait_for_every_output(monkeypatch):
    seen = []
    monkeypatch.setattr(dataval.Report, "suggestions", lambda _: seen.append(set(contents())) or [])
    validate("bad.csv good.csv --report r.json --valid {name}.parquet --suggest-edits")
    assert seen[0] >= {Path("r.json"), Path("bad.parquet"), Path("good.parquet")}


def test_reports_are_not_kept_for_every_input(monkeypatch):
    alive, counts, run = weakref.WeakSet(), [], dataval.api.validate

    def counting(*arguments, **options):
        gc.collect()
        counts.append(len(alive))
        alive.add(report := run(*arguments, **options))
        return report

    monkeypatch.setattr(dataval.api, "validate", counting)
    names = [written(Path(f"{number}.csv"), f"id,name\n{number + 6},a\n").name for number in range(20)]
    finished = validate(
        f"{' '.join(names)} --failures f.csv --report r.html --valid {{name}}.parquet --suggest-edits"
    )
    assert max(counts) <= 11
    assert pl.read_csv("f.csv")["source"].to_list() == names
    assert "No edits were tried for 10 more inputs" in finished.err


def test_a_terminal_is_not_handed_control_characters():
    written(Path("odd.csv"), "id,name\n\x1b[2J[bold]x,a\n")
    assert r"\x1b[2J[bold]x" in validate("odd.csv").out


def test_lint():
    written(Path("hint.yaml"), "schema:\n  a: {type: string, regex: abc}\n")
    assert cli("lint", "s.yaml").out == "s.yaml has no faults.\n"
    hinted, faulty = cli("lint", "hint.yaml"), cli("lint", "faulty.yaml", "s.yaml")
    assert (hinted.status, faulty.status) == (0, 1)
    assert "1 hint" in hinted.out
    assert "integer" in faulty.out
    assert "s.yaml has no faults" in faulty.out


def test_an_inferred_schema_passes_its_file():
    assert cli("infer", "good.csv", "-o", "s.yaml", "--force").status == 0
    assert cli("infer", "good.csv").out == Path("s.yaml").read_text("utf-8")
    assert validate("good.csv").status == 0


def test_a_schema_exported_and_imported_finds_the_same():
    before = validate("bad.csv --json").out
    assert cli("export", "s.yaml", "-o", "t.json").status == 0
    assert cli("import", "t.json", "-o", "s.yaml", "--force").status == 0
    assert json.loads(validate("bad.csv --json").out)["findings"] == json.loads(before)["findings"]


def test_a_template_does_not_replace_one_that_may_be_filled_in():
    assert [cli("template", "s.yaml", "-o", "t.xlsx", *more).status for more in ([], [], ["--force"])] == [
        0,
        2,
        0,
    ]


def test_json_schema_and_version():
    assert "schema" in json.loads(cli("json-schema").out)["properties"]
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"dataval {version('dataval')}\n")


@posix_only
@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_a_full_disk_leaves_no_partial_output(kind):
    import resource

    pl.select(id=1, name=pl.int_range(20_000).hash().cast(pl.String)).write_csv("big.csv")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    finished = subprocess.run(
        [*VALIDATE, "big.csv", "--valid", f"o.{kind}"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1])),
    )
    assert finished.returncode == 2
    assert f"o.{kind}" in finished.stderr
    assert "File too large" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert contents() == before


@posix_only
@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_leaves_no_partial_output(sign):
    pl.select(name=pl.int_range(500_000), id=1).write_csv("big.csv")
    before = contents()
    with subprocess.Popen(
        [*VALIDATE, "big.csv", "--valid", "o.xlsx"],
        stderr=subprocess.PIPE,
        # A shell hands background jobs an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(getattr(signal, sign), signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".*.partial")):
            time.sleep(0.01)
        process.send_signal(getattr(signal, sign))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert contents() == before


def test_importing_and_validating_load_no_heavy_library():
    code = "import sys, dataval; dataval.validate('bad.csv', 's.yaml'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"streamlit", "pandas", "plotly", "sqlalchemy", "sqlglot"} & set(loaded.split())


def test_the_reference_names_every_command_option_and_public_name():
    group = typer.main.get_command(commands)
    options = [o for command in (group, *group.commands.values()) for p in command.params for o in p.opts]
    report = dataval.validate("good.csv", "s.yaml")
    names = [
        *(f"dataval {name}" for name in group.commands),
        *(option for option in options if option.startswith("-")),
        *dataval.__all__,
        *(name for name in vars(dataval.Report) if not name.startswith("_")),
        *(name for name in vars(report) if not name.startswith("_") and name not in ("run", "reread")),
    ]
    page = (ROOT / "docs" / "python-and-cli.md").read_text("utf-8")
    assert [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", page)] == []


def test_a_file_that_aborts_its_reader_is_unreadable_and_the_rest_go_on():
    shutil.copy(FIXTURES / "damaged.parquet", ".")
    finished = validate("damaged.parquet good.csv")
    assert (finished.status, "crashed its reader" in finished.err, "good.csv: Passed" in finished.out) == (
        2,
        True,
        True,
    )
