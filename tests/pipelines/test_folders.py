"""Several files as one table."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import dataval
from tests.support import cli, failing, written

IDS = "schema: {id: {type: integer, unique: true}}"


@pytest.fixture(params=["here", "on an executor"])
def check_files(request, check, tmp_path, monkeypatch):
    """Write these files, and validate a folder or pattern among them."""
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(1) as pool:

        def run(files, schema, name="."):
            for path, content in files.items():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
            return check(Path(name), schema, executor=None if request.param == "here" else pool)

        yield run


def changes(report, action):
    return report.changes.filter(action=action)["variable", "details"].rows()


@pytest.mark.parametrize("name", ["", "/*", "/**/*.csv"])
def test_files_are_one_table_and_failures_name_theirs(check, tmp_path, name):
    (tmp_path / "later").mkdir()
    first = written(tmp_path / "a.csv", "id,state\n1,CA\n2,NY\n")
    second = written(tmp_path / "later" / "b.csv", "state,Number\nTX,3\nWA,1\nOR,x\n")
    written(tmp_path / "_SUCCESS", "")
    report = check(
        Path(f"{tmp_path}{name}"), "schema: {id: {type: integer, unique: true, aliases: [number]}}"
    )
    assert report.failures()["file", "row", "check"].rows() == [
        (str(first), 2, "Unique"),
        (str(second), 3, "Unique"),
        (str(second), 4, "Cast"),
    ]
    assert report.valid().rows() == [(2, "NY"), (3, "TX")]
    assert report.rejected()["_file"].to_list() == [str(first), str(second), str(second)]


def test_files_may_hold_a_column_as_different_types(check, tmp_path):
    for name, values in {"a": [1, 2], "b": [2.0, 3.5], "c": ["7"], "d": [None]}.items():
        pl.DataFrame({"id": values}).write_parquet(tmp_path / f"{name}.parquet")
    assert failing(check(tmp_path, IDS)) == {"id:Cast": 1, "id:Unique": 2}


def test_no_file_is_passed_over(check, tmp_path):
    for name in ("data", "elsewhere"):
        (tmp_path / name).mkdir()
        written(tmp_path / name / "a.csv", "id\n1\n")
    (tmp_path / "data" / "linked").symlink_to(tmp_path / "elsewhere")
    assert failing(check(tmp_path / "data", IDS)) == {"id:Unique": 2}
    (tmp_path / "data" / "b.csv").symlink_to(tmp_path / "gone.csv")
    with pytest.raises(dataval.ReadError, match=r"b\.csv"):
        check(tmp_path / "data", IDS)


def test_files_that_make_no_table_are_refused(check, tmp_path):
    with pytest.raises(dataval.ReadError, match="holds no files"):
        check(tmp_path, IDS)
    written(tmp_path / "a.csv", "id\n1\n")
    pl.DataFrame({"id": [[2]]}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(dataval.ReadError, match="types that do not go together"):
        check(tmp_path, IDS)


def test_no_output_replaces_a_file_of_the_folder(tmp_path):
    member, schema = written(tmp_path / "a.csv", "id\n1\nx\n"), written(tmp_path / "ids.yaml", IDS)
    assert cli("validate", tmp_path, "-s", schema, "--valid", member).status == 2
    assert cli("compare", tmp_path, tmp_path, "--key", "id", "--changes", member).status == 2
    report = dataval.validate(pl.DataFrame({"id": [1]}), schema, tables={"others": tmp_path})
    with pytest.raises(dataval.WriteError):
        report.write_valid(member)
    assert member.read_text() == "id\n1\nx\n"


def test_failures_name_the_file_even_in_a_folder_of_one(check, tmp_path):
    (path := tmp_path / "only.csv").write_text("id,name\nx,Ann\n")
    assert check(tmp_path, "schema: {id: {type: integer}}").failures()["file"].to_list() == [str(path)]


def test_each_spelling_of_a_header_is_a_rename(check_files):
    headers = {"a": "id,note", "b": "Note,number", "c": "number,note", "d": "ID,note"}
    files = {f"{name}.csv": f"{header}\n1,1\n" for name, header in headers.items()}
    assert changes(check_files(files, "schema: {id: {aliases: [number]}}"), "Rename") == [
        ("note", "Note -> note (the same but for case, spacing or punctuation), in b.csv"),
        ("id", "number -> id (an alias), in b.csv, c.csv"),
        ("id", "ID -> id (the same but for case, spacing or punctuation), in d.csv"),
    ]


def test_headers_that_tie_in_one_file_are_an_error(check_files):
    report = check_files({"a.csv": "ID\n3\n", "b.csv": "Id,ID\n1,2\n"}, IDS)
    assert failing(report) == {"(table):Header": None, "id:Existence": 1}
    assert "b.csv: 2 columns fit id equally well" in report.findings["description"].str.join()[0]
    assert report.valid()["id"].to_list() == [3]


def test_extra_columns_that_differ_only_in_spelling_keep_their_cells(check_files):
    report = check_files({"a.csv": "id,a b,a_b\n1,x,y\n", "b.csv": "id,a_b,a b\n2,y,x\n"}, IDS)
    assert report.valid().rows() == [(1, "x", "y"), (2, "x", "y")]


@pytest.mark.parametrize("name", ["_out", "_out/**", "_out/**/*.csv"])
def test_what_is_left_out_is_named(check_files, name):
    paths = ["_out/a.csv", "_out/_temporary/0/a.csv", "_out/.old/a.csv", "_out/sub/_b.csv"]
    report = check_files(dict.fromkeys(paths, "id\n1\n"), IDS, name)
    assert (report.passed, report.rows) == (True, 1)
    [(_, details)] = changes(report, "Skip")
    assert details.endswith(": _out/.old, _out/_temporary, _out/sub/_b.csv")


def test_a_pattern_can_ask_for_hidden_names(check_files):
    assert check_files({"x/_new/_a.csv": "id\n1\n"}, IDS, "*/_new/_*.csv").rows == 1


def test_what_reading_one_file_found_reaches_the_report(check_files):
    files = {
        "a.json": '[{"id": 1}]',
        "b.json": '{"rows": [{"id": 2}], "more": [{"id": "x"}]}',
        "c.csv": "id\n",
    }
    report = check_files(files, IDS)
    assert failing(report) == {"(table):Layout": None}
    assert changes(report, "Skip") == [("(table)", "beside the list rows: more (1 record), in b.json")]
    assert "c.csv: This file has no data rows." in report.findings["description"]


def test_a_guessed_encoding_stays_visible(check_files):
    files = {"a.csv": "id,name\n1,Zoë\n", "b.csv": "id,name\n2,Müller\n".encode("cp1252")}
    [(_, details)] = changes(check_files(files, IDS), "Read")
    assert 'a guess, which gives "Müller") in b.csv' in details
