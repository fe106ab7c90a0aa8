import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

import dataval
from dataval.schema import edits
from tests.support import failing, written
from tests.tables import as_xlsx


def check(text, columns, top="", **options):
    schema = dataval.parse_schema(f"{top}\nschema: {{{columns}}}")
    return dataval.validate(io.BytesIO(text.encode()) if isinstance(text, str) else text, schema, **options)


INPUTS = "t: {type: string}, n: {type: decimal}, d: {type: date}, z: {type: datetime}, h: {type: duration}"
ROW = "t,n,d,z,h\n a-b-c,-0.05,2024-02-28,2024-01-01T10:00+01:00,25:30\n"


@pytest.mark.parametrize(
    ("kind", "sql", "value"),
    [
        ("string", "SPLIT_PART(t, '-', 2)", "b"),
        ("string", "SPLIT_PART(t, '-', -1)", "c"),
        ("string", "SPLIT_PART(t, '-', 4)", None),
        ("string", "REGEXP_EXTRACT(t, '-(.)', 1)", "b"),
        ("string", "REGEXP_EXTRACT(t, '-.')", "-b"),
        ("string", "REGEXP_EXTRACT(t, 'x')", None),
        ("string", "REPLACE(t, '-', '$1')", "a$1b$1c"),
        ("string", "REGEXP_REPLACE(t, '-(.)', '$1$1')", "abbcc"),
        ("integer", "LENGTH(RAW(t))", 6),
        ("integer", "'7'", 7),
        ("decimal", "n * 3", Decimal("-0.15")),
        ("float", "n / 2", -0.025),
        ("boolean", "h > '25:00'", True),
        ("date", "d + 2", date(2024, 3, 1)),
        ("datetime", "z + h", datetime(2024, 1, 2, 10, 30, tzinfo=UTC)),
        ("duration", "h + INTERVAL '1 hour'", timedelta(hours=26.5)),
        ("time", "TIME '13:30'", time(13, 30)),
    ],
)
def test_a_formula_gives_its_value(kind, sql, value):
    report = check(ROW, f'{INPUTS}, x: {{type: {kind}, compute: "{sql}"}}')
    assert (report.findings.height, report.data()["x"].item()) == (0, value)


@pytest.mark.parametrize(
    ("kind", "cell", "sql", "value"),
    [
        ("integer", "1700000000999999990", "FLOOR(a / 1000)", None),
        ("integer", "9007199254740993", "(a + 0) / 1 + 1", None),
        ("integer", "9007199254740991", "a / 1", 9007199254740991),
        ("decimal", "12345678901234567.89", "ROUND(a / 1)", None),
        ("decimal", "1.50000000000000000000", "a / 0.5", 3),
        ("float", "19.99", "a * 100", 1999),
        ("integer", "1700000000999999990", "a DIV 1000", 1700000000999999),
        ("decimal", "12345678901234567890123.5", "a DIV 100000.25", 123456480371144751),
        ("integer", "-7", "a DIV 2 * 2 + a % 2", -7),
        ("integer", "7", "a DIV -2", -3),
        ("integer", "7", "a DIV 0", None),
    ],
)
def test_a_result_loses_no_digit_and_gains_no_noise(kind, cell, sql, value):
    report = check(f"a\n{cell}\n", f"a: {{type: {kind}}}, x: {{type: integer, compute: '{sql}'}}")
    assert (report.passed, report.data()["x"].item()) == (value is not None, value)


@pytest.mark.parametrize(
    "text", ["Title\nc,b\nx,1\n", "z,999\nc,b\nx,1\n", "c,b\nx,1\ny,2\nTotal,3\n", "c,b\nx,1\nc,b\ny,2\n"]
)
def test_strict_sets_no_row_aside(text):
    columns = "c: {type: string}, b: {type: integer, range: [0, 2]}"
    assert (check(text, columns).passed, check(text, columns, "strict: true").passed) == (True, False)


def test_it_fills_only_missing_cells_and_leads_back_to_their_source():
    columns = "a: {type: integer}, x: {type: integer, compute: 6 / a, default: 0}"
    report = check("a,x\n2,\n2,9\n2,oops\n0,NA\nNA,\nbad,\n4,\n", columns)
    assert report.data()["x"].to_list() == [3, 9, None, None, 0, None, None]
    assert report.failures().filter(variable="x")["row"].to_list() == [4, 5, 8]
    assert report.changes.filter(action="Compute")["cells"].item() == 3
    assert report.rejected().columns == ["a", "x", "_row", "_reasons"]
    failure = check("k,a\n1,0\n", columns).failures().row(0, named=True)
    assert (failure["cell"], failure["reason"][:20]) == ("B2", "cannot be calculated")


def test_no_default_stands_in_for_what_a_failed_cast_left_unknown():
    columns = (
        "a: {type: integer}, x: {type: integer, compute: a + 1, default: 0},"
        " y: {type: string, compute: \"CASE WHEN x > 0 THEN 'some' END\", default: none}"
    )
    report = check("a,x\n1,\nNA,\nbad,\nbad,NA\nbad,5\n", columns)
    unknown = (None, None, None)
    assert report.data().rows() == [(1, 2, "some"), (None, 0, "none"), unknown, unknown, (None, 5, "some")]
    assert failing(report) == {"a:Cast": 3}
    changes = report.changes.filter(pl.col("action").is_in(["Default", "Missing"]))
    assert changes["variable", "action", "cells"].rows() == [
        ("a", "Missing", 1),
        ("x", "Missing", 1),
        ("x", "Default", 1),
        ("y", "Default", 1),
    ]


def test_inputs_are_read_as_their_whole_column_shows_however_late():
    text = "a;k\n" + "1.250;1\n" * 9000 + "2,5;1\n"
    columns = (
        "c: {type: decimal, compute: b + 1}, b: {type: decimal, compute: a * 2, drop: true},"
        " a: {type: decimal}"
    )
    for fail_fast in (False, True):
        report = check(text, columns, fail_fast=fail_fast)
        assert report.valid()[[0, -1]].drop("k").rows() == [(2501, 1250), (6, Decimal("2.5"))]


def test_repeating_inputs_give_what_each_row_gives_alone():
    cells = ["1-a", "", " 2-b", "#N/A", "x-c", "0-d"]
    columns = (
        "a: {type: string}, n: {type: integer, compute: \"SPLIT_PART(a, '-', 1)\"},"
        " q: {type: float, compute: 1 / n}, c: {type: date, compute: \"'2024-01-31'\"}"
    )
    few, many = (check("a,k\n" + "".join(f"{c},1\n" for c in cells) * n, columns) for n in (1, 1000))
    assert many.data().equals(pl.concat([few.data()] * 1000))
    assert failing(many) == {key: rows * 1000 for key, rows in failing(few).items()}
    counts = [report.changes.filter(action="Compute")["cells"] for report in (few, many)]
    assert counts[1].equals(counts[0] * 1000)


def test_long_files_each_give_their_own_name(tmp_path):
    for name in "ab":
        written(tmp_path / f"{name}.csv", "n,empty\n" + "1,\n" * 3000)
    columns = "n: {}, empty: {}, f: {compute: _file}, e: {compute: \"COALESCE(empty, '-')\"}"
    assert check(tmp_path, columns).valid()["f", "e"].rows()[2999:3001] == [("a.csv", "-"), ("b.csv", "-")]
    assert check(tmp_path / "a.csv", columns).valid()["f", "e"].unique().rows() == [("a.csv", "-")]


def test_a_correction_and_a_rule_reach_a_computed_column():
    lines = pl.DataFrame({"action": ["set"], "row": 2, "column": "a", "old": "x", "new": "2"})
    report = check(
        "a\nx\n2\n", "a: {type: integer}, b: {type: integer, compute: a + 1, unique: true}", corrections=lines
    )
    assert failing(report) == {"b:Unique": 2}


def test_the_origin_is_known_for_a_file_and_not_for_its_rejected_rows(tmp_path):
    columns = "n: {type: integer}, f: {compute: _file}, s: {compute: _sheet}"
    (path := tmp_path / "may.xlsx").write_bytes(as_xlsx([["n"], ["x"]], "May"))
    report = check(path, columns)
    assert report.data().row(0) == (None, "may.xlsx", "May")
    report.write_rejected(back := tmp_path / "back.csv")
    assert failing(check(written(back, back.read_text().replace("x,", "1,")), columns)) == {
        "f:Cast": 1,
        "s:Cast": 1,
    }


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("a: {compute: b}, b: {compute: a}", "cycle: a needs b needs a"),
        ("a: {compute: RAW(nope)}", "'nope' is not a column"),
        ("a: {}, b: {compute: \"REGEXP_EXTRACT(a, 'x', 1)\"}", "has no group 1"),
        ("a: {type: integer, round: 1}", "does not fit type integer"),
        ("a: {type: float}, b: {compute: a DIV 2}", "DIV is exact, and a is a float"),
        ("a: {type: integer}, b: {compute: UPPER(a DIV 2)}", "a DIV 2 .an integer. stands"),
        ("a: {drop: true}", "every column"),
    ],
)
def test_faults_are_named(columns, words):
    with pytest.raises(dataval.SchemaError, match=words):
        check("a\n", columns)


def test_a_formula_follows_a_rename_and_holds_back_a_deletion():
    schema = dataval.parse_schema("schema: {a: {}, b: {compute: RAW(a) || a || _file}}")
    renamed = edits.edited(schema, lambda tree: edits.rename_column(tree, "a", "c"))
    assert renamed.columns["b"].compute == "RAW(c) || c || _file"
    with pytest.raises(dataval.SchemaError, match="b is computed from a"):
        edits.edited(schema, lambda tree: edits.delete_columns(tree, ["a"]))


@pytest.mark.parametrize("kind", ["float", "decimal"])
def test_halves_round_away_from_zero_as_they_are_written(kind):
    numbers = [2.675, -2.675, 0.004, -0.005, 9.995, 1e-9, 1.5]
    for source in ("a\n" + "\n".join(map(str, numbers)), pl.DataFrame({"a": numbers})):
        report = check(source, f"a: {{type: {kind}, round: 2}}")
        assert list(map(float, report.data()["a"])) == [2.68, -2.68, 0, -0.01, 10, 0, 1.5]
        assert report.changes.filter(action="Round")["cells"].item() == 6


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_durations_are_read_and_come_back_from_every_output(tmp_path, kind):
    report = check(
        "a\n37:30\n-0:00:01.5\nP1W1DT1M\n2 days 03:00:00\nP1M\nPT\n5:61\n90\n", "a: {type: duration}"
    )
    values = [timedelta(hours=37.5), timedelta(seconds=-1.5), timedelta(8, 60), timedelta(hours=51)]
    assert report.data()["a"].to_list() == [*values, *[None] * 4]
    report.write_valid(path := tmp_path / f"v.{kind}")
    assert dataval.validate(path, report.schema).valid()["a"].to_list() == values


@pytest.mark.parametrize(
    ("cell", "outcome"),
    [
        ("PT1.5H", timedelta(minutes=90)),
        ("-P1DT0,25M", -timedelta(1, 15)),
        ("P0.5W", timedelta(3.5)),
        ("PT0.0000001H", timedelta(microseconds=360)),
        ("-1 days +23:00:00", timedelta(hours=-1)),
        ("-1 day, 23:00:00", timedelta(hours=-1)),
        ("-1 days +23:59:59.500000000", timedelta(seconds=-0.5)),
        ("-1 days -01:00:00", timedelta(hours=-25)),
        ("-2 days", timedelta(-2)),
        ("0:00:01.1234560", timedelta(0, 1, 123456)),
        *((cell, "finer than") for cell in ["0:00:01.1234567", "PT1.1234567S", "1 day 0:00:00.000000001"]),
        (f"PT0.{'3' * 40}H", "finer than"),
        *(
            (cell, "not a length")
            for cell in ["PT1.5H30M", "-1 days 23:00:00", "1:30.5", "1 day +-1:00", "1 day,", "x.1234567"]
        ),
    ],
)
def test_a_duration_is_exact_or_says_why_not(cell, outcome):
    report = check(f'a,k\n"{cell}",1\n', "a: {type: duration}")
    if isinstance(outcome, str):
        assert report.failures()["reason"].item().startswith(outcome)
    else:
        assert report.valid()["a"].to_list() == [outcome]


@pytest.mark.parametrize(
    ("keys", "plain", "others"),
    [
        ("type: integer", "-7", [" 7", "7.0", "1,000", "NA", '="7"']),
        ("type: float", "1.234", ["$1", "5%", "(1)", "1,5", ".5"]),
        ("type: float, decimal_mark: ',', trim: true", " 1,5", ["1.234,5"]),
        ("type: date", "2024-01-31", ["31.01.2024", "20240131", "2024-1-31"]),
        ("type: date, date_format: '%Y%m%d'", "20240131", ["2024-01-31"]),
        ("type: boolean", "true", ["yes"]),
    ],
)
def test_strict_takes_only_what_the_schema_spells_out(keys, plain, others):
    text = pl.DataFrame({"a": [plain, *others], "k": 1}).write_csv()
    assert check(text, f"a: {{{keys}}}", "strict: true").failures()["row"].to_list() == list(
        range(3, 3 + len(others))
    )
