import io
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import dataval
from tests.engine.strategies import examples
from tests.report.workbooks import cells
from tests.support import cli, failing, written
from tests.tables import WRITERS, as_xlsx

HEADER = "action,row,column,old,new,note\n"
BOATS = """
schema:
  id: {type: integer, unique: true}
  hull: {type: string, aliases: [TYP], allowed_value: [sail, motor]}
  hp: {type: integer, range: [0, 500]}
"""
FLEET = "id,TYP,hp\n1,sial,10\n2,motor,TBD\n2,motor,90\n"


def corrected(text, schema, lines):
    source = io.BytesIO(text.encode()) if isinstance(text, str) else text
    given = io.BytesIO((HEADER + lines).encode()) if isinstance(lines, str) else lines
    return dataval.validate(source, dataval.parse_schema(schema), corrections=given)


TEXTS = {
    "id": ["1", "2", "3", " 4", "x", None],
    "hull": ["sail", "motor", "Sail ", "=1+1", "'-a", 'a "b", c', "two\nlines", None],
    "hp": ["7", "2.5", "900", "$3", "n/a", None],
    "built": ["2024-01-05", "5 Jan 2024", "2024-02-30", None],
}
EVERY_KIND_OF_RULE = """
schema:
  id: {type: integer, unique: true, nullable: false}
  hull: {type: string, allowed_value: [sail, motor]}
  hp: {type: float, range: [0, 500], default: 1, replace: {'[$]': ''}}
  built: {type: date}
rules: [{check: hp > id}, {rows: [2, 4]}, {column: hp, sum: [0, 20]}]
"""
ROWS = st.fixed_dictionaries({name: st.sampled_from(texts) for name, texts in TEXTS.items()})


@examples(0.5)
@given(
    st.sampled_from(list(WRITERS)),
    st.lists(st.tuples(ROWS, ROWS, st.sets(st.sampled_from([*TEXTS, "exclude"]))), min_size=1, max_size=5),
)
def test_correcting_equals_editing_the_source(kind, rows):
    def saved(table):
        frame = pl.DataFrame(table, dict.fromkeys(TEXTS, pl.String)).with_columns(kept=pl.lit("yes"))
        return io.BytesIO(WRITERS[kind](frame))

    rows = [*rows, (rows[0][1], rows[0][1], set())]
    first, lines, edited = 2 if kind in ("CSV", "gzip", "xlsx") else 1, [], []
    for number, (old, new, changes) in enumerate(rows, first):
        lines += [("set", number, name, old[name], new[name]) for name in TEXTS if name in changes]
        lines += [("exclude", number, None, None, None)] * ("exclude" in changes)
        edited += [] if "exclude" in changes else [{n: (new if n in changes else old)[n] for n in TEXTS}]
    table = pl.DataFrame(
        lines, ["action", "row", "column", "old", "new"], orient="row", infer_schema_length=None
    )
    report = corrected(saved([old for old, _, _ in rows]), EVERY_KIND_OF_RULE, table)
    expected = dataval.validate(saved(edited), report.schema)
    assert_frame_equal(report.findings, expected.findings)
    assert_frame_equal(report.valid(), expected.valid())
    assert report.rejected().height == report.rejected_rows == len(rows) - expected.valid().height


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_what_was_typed_stays_text_and_replays(tmp_path, kind):
    typed = ["=1+1", "'=1", "@a", " b ", "007", "x\r\ny", 'say "\\"', "#N/A"]
    source = pl.DataFrame({"=a": typed[::-1]})
    lines = pl.DataFrame(
        {"action": "set", "row": range(1, 9), "column": "=a", "old": typed[::-1], "new": typed}
    )
    report = corrected(source, "schema: {=a: {type: string}}", lines)
    report.write_corrections(path := tmp_path / f"corrections.{kind}")
    again = dataval.validate(source, report.schema, corrections=path)
    assert again.valid()["=a"].to_list() == typed
    assert_frame_equal(again.corrections, report.corrections)


def test_corrections_are_counted_and_an_excluded_row_is_rejected_with_its_note():
    report = corrected(FLEET, BOATS, "set,2,hull,sial,sail,\nexclude,3,,,,entered twice\n")
    assert report.verdict == "Passed: 1 of 3 rows rejected, 2 corrections"
    assert report.rejected()["_row", "_reasons"].rows() == [(3, "Excluded: entered twice")]
    assert report.corrections.rows() == [
        ("set", 2, "TYP", "sial", "sail", None),
        ("exclude", 3, "id", "2", None, "entered twice"),
    ]
    counts = report.changes.filter(pl.col("action").is_in(["Correct", "Exclude"]))
    assert counts["action", "variable", "cells"].rows() == [("Correct", "hull", 1), ("Exclude", "(table)", 1)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("set,9,hp,TBD,1,", "there is no data row 9"),
        ("set,1,hp,hp,1,", "there is no data row 1"),
        ("set,x,hp,TBD,1,", "its row is not a number"),
        ("set,3,kw,TBD,1,", "there is no column kw"),
        ("set,3,hp,tbd,1,", 'hp in row 3 holds "TBD", not "tbd"'),
        ("exclude,3,id,5,,", 'id in row 3 holds "2", not "5"'),
        ("exclude,3,,2,,", "it gives an old text, but no column"),
        ("set,3,hp,TBD", "only 4 of 6 cells"),
        ("drop,3,,,,", "its action is neither set nor exclude"),
        ("set,2,TYP,sial,motor,", "an earlier line sets the same cell"),
        ('set,3,,,"2,motor",', "it has 2 cells, where a row is one line of 3 cells"),
        ('set,3,,"2,sail,1","2,motor,1",', 'row 3 is "2,motor,TBD", which is not its old text'),
        ("set,3,hp,TBD,1,5,kw", "past the last header: kw"),
    ],
)
def test_a_line_that_does_not_fit_is_named_and_not_applied(line, cause):
    report = corrected(FLEET, BOATS, f"set,2,hull,sial,sail,\n{line}\n")
    assert f"line 3: {cause}" in report.findings.filter(check="Correction")["description"].item()
    assert (report.passed, report.corrections.height) == (False, 1)


def test_a_table_without_new_texts_is_no_table_of_corrections():
    with pytest.raises(dataval.ReadError, match="one column called new"):
        corrected(FLEET, BOATS, io.BytesIO(b"action,row,column,old\nset,3,hp,TBD\n"))


@pytest.mark.parametrize(
    ("kind", "others", "new", "values"),
    [
        ("float", ["2,5", "1.299"], "4.20", [2.5, 1299, 4.2]),
        ("float", ["2,5", "1.299"], "1.299", [2.5, 1299, 1299]),
        ("float", ["€2", "€3"], "$4", [2, 3, None]),
        ("float", ["€2", "€3"], "€4", [2, 3, 4]),
        ("float", ["2%", "3%"], "4", [0.02, 0.03, None]),
        ("float", ["2", "3"], "4%", [2, 3, None]),
        (
            "date",
            ["03/04/2024", "13/04/2024"],
            "04/14/2024",
            [date(2024, 4, 3), date(2024, 4, 13), date(2024, 4, 14)],
        ),
        ("date", ["03/04/2024"], "13/04/2024", [None, date(2024, 4, 13)]),
    ],
)
def test_a_correction_is_no_evidence_about_other_cells(kind, others, new, values):
    text = "".join(f"{cell};1\n" for cell in ["a", *others, "tbd"])
    report = corrected(text, f"schema: {{a: {{type: {kind}}}}}", f'set,{len(others) + 2},a,tbd,"{new}",\n')
    assert (report.data()["a"].to_list(), report.passed) == (values, None not in values)


def test_only_a_whole_row_clears_its_shape():
    text, schema = "id,name\n1,Ann\n2,Lee, Bo\n", "schema: {id: {type: integer}, name: {}}"
    assert failing(corrected(text, schema, "set,3,name,Lee,Bo,\n")) == {"(table):Row Shape": 1}
    report = corrected(text, schema, 'set,3,,"2,Lee, Bo","2,""Lee, Bo""",\n')
    assert (report.passed, report.valid().row(1)) == (True, (2, "Lee, Bo"))


def test_a_typed_column_keeps_its_type():
    source = pl.DataFrame({"a": [1], "n": [5], "day": [date(2024, 1, 1)]})
    report = corrected(source, "schema: {a: {}}", "set,1,n,5,6,\nset,1,day,2024-01-01,2024-01-02,\n")
    assert report.valid().row(0) == (1, 6, date(2024, 1, 2))


def test_a_folders_corrections_name_their_file_and_follow_its_columns(tmp_path):
    (folder := tmp_path / "in").mkdir()
    written(folder / "a.csv", "id,TYP,hp\n1,sial,10\n")
    written(folder / "b.csv", "hp,id,hull\n5,2,sail,x\n")
    lines = 'action,row,column,old,new,file\nset,2,hull,sial,sail,old/a.csv\nset,2,,,"5,2,motor",b.csv\n'
    report = corrected(folder, BOATS, io.BytesIO(lines.encode()))
    assert report.valid().rows() == [(1, "sail", 10), (2, "motor", 5)]
    assert "which file" in str(corrected(folder, BOATS, "exclude,2,,,,\n"))


@pytest.mark.parametrize("output", ["rejected", "annotated"])
def test_rows_that_come_back_become_corrections_and_their_numbers_keep_their_value(tmp_path, output):
    path = written(tmp_path / "in.csv", "id;price;day\n1;2,5;13.01.2024\n2;frei;bald\n3;1.299;14.01.2024;x\n")
    schema = dataval.parse_schema(
        "schema: {id: {type: integer}, price: {type: float}, day: {type: date, date_format: '%d.%m.%Y'}}"
    )
    dataval.validate(path, schema).write(**{output: (sent := tmp_path / "sent.xlsx")})
    assert dataval.validate(path, schema, corrections=sent).corrections.is_empty()
    rows = cells(sent)
    rows[-2][:3], rows[-1][2] = [2, 1.299, date(2024, 2, 3)], "15.01.2024"
    report = dataval.validate(path, schema, corrections=io.BytesIO(as_xlsx(rows)))
    assert report.valid().rows()[1:] == [(2, 1.299, date(2024, 2, 3)), (3, 1299, date(2024, 1, 15))]
    assert report.corrections["new"].to_list() == ["1,299", "03.02.2024", "3;1.299;15.01.2024"]


def test_another_files_rejected_rows_change_nothing():
    other = dataval.validate(io.BytesIO(b"id,TYP,hp\n7,raft,1\n"), dataval.parse_schema(BOATS))
    report = corrected(FLEET, BOATS, other.rejected())
    assert (report.corrections.height, "another file" in str(report)) == (0, True)


def test_suggested_corrections_are_near_misses_and_nothing_doubtful():
    towns = ["Bremen"] * 30 + ["Bremne", "bremen", "Zone 1", "Bonn"] + ["Zone 2"] * 30
    hulls = ["sail"] * 61 + ["sial", "raft", "Motor"]
    source = pl.DataFrame({"town": towns, "hull": hulls})
    schema = "schema: {town: {type: string}, hull: {type: string, allowed_value: [sail, motor]}}"
    lines = dataval.validate(source, dataval.parse_schema(schema)).suggested_corrections()
    assert lines["row", "new"].rows() == [(31, "Bremen"), (32, "Bremen"), (62, "sail"), (64, "motor")]
    assert failing(corrected(source, schema, lines)) == {"hull:Allowed Values": 1}


def test_the_command_suggests_applies_and_saves_and_overwrites_no_corrections(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = [
        "validate",
        written(Path("in.csv"), "id,TYP,hp\n1,sial,10\n"),
        "-s",
        written(Path("s.yaml"), BOATS),
    ]
    assert cli(*run, "--suggest-corrections", "c.csv").status == 1
    assert (
        cli(*run, "--corrections", "c.csv", "--save-corrections", "d.csv", "--report", "r.html").status == 0
    )
    assert Path("c.csv").read_bytes() == Path("d.csv").read_bytes()
    assert "close to an allowed value" in Path("r.html").read_text("utf-8")
    assert cli(*run, "--corrections", "c.csv", "--valid", "c.csv").status == 2


def test_a_number_in_a_table_of_corrections_keeps_its_value():
    lines = pl.DataFrame({"action": ["set"], "row": 3, "column": "n", "old": "x", "new": 1.125})
    assert corrected("id;n\n1;1.234,5\n2;x\n", "schema: {n: {type: float}}", lines).valid()["n"][1] == 1.125


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_typed_rows_that_come_back_untouched_correct_nothing(tmp_path, kind):
    source = pl.DataFrame(
        {"x": [1.0000000000000002, 2.0], "third": 1 / 3, "ok": True, "at": datetime(2024, 1, 1)}
    )
    schema = "schema: {x: {type: float, range: [0, 1]}, at: {type: string}}"
    dataval.validate(source, dataval.parse_schema(schema)).write_rejected(path := tmp_path / f"r.{kind}")
    report = corrected(source, schema, path)
    assert (report.corrections.height, failing(report)) == (0, {"x:Range": 2})


def test_rows_that_come_back_without_a_column_lose_no_cell():
    text, schema = "id,t,u,n\n1,a,keep,1,9\n2,b,c,x\n", "schema: {n: {type: integer}}"
    rejected = dataval.validate(io.BytesIO(text.encode()), dataval.parse_schema(schema)).rejected()
    assert "(table):Row Shape" in failing(corrected(text, schema, rejected.drop("u")))
    with pytest.raises(dataval.ReadError, match="has no column v"):
        corrected(text, schema, rejected.rename({"u": "v"}))
    assert "another file" in str(corrected(text.replace("2,b,c,x", "9,b,c,5"), schema, rejected))
