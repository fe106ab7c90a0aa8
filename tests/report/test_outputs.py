"""Every output holds exactly its values, and is written whole or not at all."""

import csv
import io
import json
import pickle
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dataval
from dataval.api.report import result_of
from dataval.report import sheets
from dataval.report.outputs import FORMATS, EmptyRows, preview
from dataval.support.progress import reporting
from tests.report.workbooks import cells, markup
from tests.support import written

EVERY_OUTPUT = [(output, kind) for output, kinds in FORMATS.items() for kind in kinds]
SCHEMA = "schema: {id: {type: integer, aliases: [No], range: [1, 5]}, name: {type: string}}"
TABLE = "No,name\n1,Zoë\nx,b\n9,c\n"


def as_it_is(frame):
    """The report on a frame under a schema that names its first column, and asks nothing of it."""
    return dataval.validate(frame, dataval.parse_schema(json.dumps({"schema": {frame.columns[0]: {}}})))


def write(report, output, path):
    return getattr(report, f"write_{output}")(path)


def table_in(path):
    if path.suffix == ".csv":
        return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))
    if path.suffix == ".xlsx":
        return cells(path)
    frame = pl.read_parquet(path)
    return [frame.columns, *map(list, frame.rows())]


def cell_texts(rows):
    return [["" if cell is None else str(cell).removesuffix(".0") for cell in row] for row in rows]


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("output", ["report", "failures", "data", "valid", "rejected"])
def test_a_file_holds_what_python_gives(tmp_path, check, output, kind):
    report = check(pl.read_csv(TABLE.encode()), SCHEMA)
    frame = report.findings if output == "report" else getattr(report, output)()
    assert write(report, output, path := tmp_path / f"out.{kind}").rows == frame.height > 0
    assert cell_texts(table_in(path)) == cell_texts([frame.columns, *frame.rows()])


@pytest.mark.parametrize("cell", ["a", '""', "", " ", " a", "-", "A", "old", "a1", "#N/A"])
@pytest.mark.parametrize(
    "keys", ["", "missing: '-', case: lower, map: {old: new}, replace: {'1': ''}", "default: x"]
)
def test_valid_text_is_harmonized_as_in_the_data(check, cell, keys):
    report = check(f"n,text\n1,b\n2,{cell}\n", f"schema: {{n: {{}}, text: {{type: string, {keys}}}}}")
    assert_frame_equal(report.valid(), report.data().head(1 if cell == "#N/A" else 2))


def test_failures_and_rejected_rows_speak_of_the_senders_file(check):
    report = check(TABLE, SCHEMA)
    assert report.failures()["row", "cell", "source_column", "value"].rows() == [
        (3, "A3", "No", "x"),
        (4, "A4", "No", "9"),
    ]
    assert report.rejected().row(1, named=True) == {
        "No": "9",
        "name": "c",
        "_row": 4,
        "_reasons": "No: outside [1, 5]",
    }


@pytest.mark.parametrize(("output", "kind"), EVERY_OUTPUT)
@pytest.mark.parametrize(
    ("table", "schema"),
    [
        ("No,name\n", SCHEMA),
        ("a,b\n1,2\n", f"extra_columns: drop\n{SCHEMA}"),
        ("a,b\n1,2\n", "extra_columns: drop\nschema: {absent: {optional: true}}"),
    ],
    ids=["no rows", "required columns absent", "optional columns absent"],
)
def test_nothing_to_write_is_no_failure(tmp_path, check, table, schema, output, kind):
    report = check(table, schema)
    rows = write(report, output, path := tmp_path / f"out.{kind}").rows
    expected = {"report": report.findings.height, "rejected": report.rejected_rows, "failures": 0}
    assert rows == (expected | {"valid": report.rows - report.rejected_rows}).get(output, report.rows)
    is_blank = kind == "xlsx" and output in ("data", "valid")  # A sheet does not store rows of empty cells.
    assert kind in ("html", "json", "md", "xml") or len(table_in(path)[1:]) == (0 if is_blank else rows)


AWKWARD = pl.DataFrame(
    {
        "text": ["=1+1", " a\r\nb\x01 ", "_x000D_", "<r>&</r>", "007"],
        "*": [2**63 - 1, 10**15 + 1, -10, 0, None],
        "float": [0.1 + 0.2, 1e-300, float("inf"), 5.0, None],
        "exact": [Decimal("0.12345678901234567890"), Decimal("1.5"), None, None, None],
        "day": [date(1899, 1, 1), date(2024, 2, 29), None, None, None],
        "zoned": [datetime(2024, 1, 1, 12, tzinfo=UTC), None, None, None, None],
        "clock": [time(1, 2, 3, 4), None, None, None, None],
        "moment": [datetime(2024, 1, 1, 12, 30, 5, 250_000), None, None, None, None],
        "span": [timedelta(hours=1), None, None, None, None],
        "list": [[1], None, None, None, None],
    }
)


def test_parquet_is_exact(tmp_path):
    as_it_is(AWKWARD).write_data(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == AWKWARD.rows()


def test_a_workbook_holds_as_text_what_its_own_types_would_change(tmp_path):
    as_it_is(AWKWARD).write_data(path := tmp_path / "out.xlsx")
    columns = {name: values for name, *values in zip(*cells(path), strict=True)}
    assert columns["text"] == AWKWARD["text"].to_list()
    assert columns["*"] == [str(2**63 - 1), str(10**15 + 1), -10, 0, None]
    assert columns["float"] == [0.1 + 0.2, 1e-300, "inf", 5, None]
    assert columns["exact"][:2] == ["0.12345678901234567890", 1.5]
    assert columns["day"][:2] == ["1899-01-01", date(2024, 2, 29)]
    assert (columns["zoned"][0], columns["clock"][0]) == ("2024-01-01 12:00:00+00:00", "01:02:03.000004")
    assert columns["moment"][0] == AWKWARD["moment"][0]
    assert "<f>" not in markup(path)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ms")])
def test_an_endless_date_is_written_as_text(tmp_path, check, dtype, kind):
    frame = pl.DataFrame({"day": pl.Series([2**31 - 1]).cast(pl.Date).cast(dtype)})
    check(frame, "schema: {day: {type: date}}").write_rejected(path := tmp_path / f"out.{kind}")
    assert "outside the years" in table_in(path)[1][0]


def test_csv_guards_formulas_and_counts_them(tmp_path):
    risky = ["=1+1", "@SUM(A1)", "+cmd|x", "-1+A1", " =1", "\tx", "＝1", "'=1"]
    harmless = ["-10", "+44 20 7946 0000", "-1.5e3", "a=b", "'t Hart", "é", "<script>", "**x**"]
    report = as_it_is(pl.DataFrame({"=head": risky + harmless, "n": -1}))
    assert report.write_data(path := tmp_path / "out.csv").guarded_cells == len(risky) + 1
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert table_in(path) == [["'=head", "n"], *([t, "-1"] for t in ["'" + r for r in risky] + harmless)]
    assert preview(result_of(report), "data", None)[0].guarded_cells == len(risky) + 1
    assert report.write_data(path, raw_csv=True).guarded_cells == 0
    assert [row[0] for row in table_in(path)] == ["=head", *risky, *harmless]
    assert path.read_bytes().startswith(b"=head")


def test_a_one_column_csv_keeps_its_empty_rows(tmp_path):
    as_it_is(pl.DataFrame({"a": [1, None]})).write_data(path := tmp_path / "out.csv")
    assert table_in(path) == [["a"], ["1"], [""]]


@pytest.mark.parametrize(("how", "columns", "dropped"), [("any", (), 2), ("all", (), 1), ("any", ("a",), 1)])
def test_empty_rows_that_are_dropped_are_counted(how, columns, dropped):
    report = as_it_is(pl.DataFrame({"a": [1, 2, None], "b": ["x", " ", None]}))
    kept, gone = preview(result_of(report), "data", EmptyRows(how, columns))
    assert (kept.rows, gone) == (3 - dropped, dropped)


def test_markup_and_formulas_stay_text(tmp_path, check):
    bad = "<script>alert(1)</script>"
    schema = f"name: {bad}\nschema: {{'{bad}': {{type: integer, range: [1, 2]}}}}"
    report = check(pl.DataFrame({bad: ["=1+1", bad, "**x**", "7"]}), schema)
    report.write_report(tmp_path / "out.html")
    for page in ((tmp_path / "out.html").read_text("utf-8"), report._repr_html_()):
        assert bad not in page
        assert "=1+1, &lt;script&gt;alert(1)&lt;/script&gt;, **x**" in page
    assert f"=1+1, {bad}, **x**" in str(report)
    for output in ("report", "failures", "rejected", "annotated"):
        write(report, output, path := tmp_path / f"{output}.xlsx")
        assert "=1+1" in markup(path)
        assert "<f>" not in markup(path)
    report.write_failures(tmp_path / "out.csv")
    assert table_in(tmp_path / "out.csv")[1][3] == "'=1+1"


def test_the_json_report(tmp_path, check):
    report = check(TABLE, SCHEMA)
    report.write_report(tmp_path / "out.json")
    content = json.loads((tmp_path / "out.json").read_bytes())
    assert (content["passed"], content["rows"], content["rejected_rows"]) == (False, 3, 2)
    assert content["findings"] == report.findings.to_dicts()


def test_the_annotated_workbook_explains_each_failing_cell(tmp_path, check):
    report = check(written(tmp_path / "in.csv", TABLE), SCHEMA)
    report.write_annotated(path := tmp_path / "out.xlsx")
    assert [row[0] for row in cells(path, "Summary")[:2]] == ["in.csv", report.verdict]
    assert [row[-1] for row in cells(path, "Summary")[-2:]] == ["A3", "A4"]
    assert [bool(row[-1]) for row in cells(path)[1:]] == [False, True, True]
    assert [f'<comment ref="A{row}"' in markup(path) for row in (2, 3, 4)] == [False, True, True]


@pytest.mark.parametrize("output", ["data", "valid", "annotated"])
def test_a_run_that_stopped_early_gives_no_partial_table(tmp_path, check, output):
    with pytest.raises(dataval.DatavalError, match="stopped early"):
        write(check(TABLE, SCHEMA, fail_fast=True), output, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["data", "rejected", "failures", "annotated"])
def test_too_many_rows_for_a_sheet_are_refused_before_any_is_read(tmp_path, check, output):
    report = check(pl.select(id=pl.repeat(9, sheets.MOST_ROWS), name=pl.lit("a")), SCHEMA)
    with reporting(pytest.fail), pytest.raises(dataval.WriteError, match="1,048,576 rows"):
        write(report, output, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_cell_too_long_for_excel_is_named(tmp_path):
    report = as_it_is(pl.DataFrame({"a": [1, 2], "b": ["x" * 32_767, "x" * 32_768]}))
    with pytest.raises(dataval.WriteError, match="Cell B3 would hold 32,768 characters"):
        report.write_data(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_an_interrupt_leaves_the_earlier_file(tmp_path, kind):
    def interrupt(rows):
        raise KeyboardInterrupt

    path = written(tmp_path / f"out.{kind}", "earlier")
    report = as_it_is(pl.select(a=pl.int_range(3000)))
    with reporting(interrupt), pytest.raises(KeyboardInterrupt):
        report.write_data(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("output", "kind"), [pair for pair in EVERY_OUTPUT if pair[0] != "report"])
def test_a_source_that_changed_after_the_check_is_not_exported(tmp_path, check, output, kind):
    report = check(source := written(tmp_path / "in.csv", TABLE), SCHEMA)
    written(source, TABLE.replace("1,", "100,"))
    with pytest.raises(dataval.ReadError, match="changed after checking"):
        write(report, output, tmp_path / f"out.{kind}")
    assert list(tmp_path.iterdir()) == [source]


def test_no_output_replaces_an_input(tmp_path, check):
    (folder := tmp_path / "in").mkdir()
    source = written(folder / "a.csv", TABLE)
    (link := tmp_path / "link.csv").symlink_to(source)
    with source.open("rb") as file:
        reports = [check(given, SCHEMA) for given in (source, folder, file)]
    reports.append(check(TABLE, SCHEMA, tables={"other": folder}))
    for report in reports:
        for path in (source, link):
            with pytest.raises(dataval.WriteError, match="one of the inputs"):
                report.write_valid(path)
    assert source.read_text("utf-8") == TABLE


def test_printing_cuts_nothing(check):
    schema = "schema:\n" + "".join(f"  column_{n}: {{}}\n" for n in range(40))
    report = check(TABLE, schema)
    lines = str(report).splitlines()
    assert lines[0] == report.verdict
    assert all(text in line for text, line in zip(report.findings["description"], lines[4:], strict=True))
    assert report._repr_html_().count("<tr>") == 41
    assert not report


def test_errors_survive_pickling(tmp_path, check):
    report = check(pl.read_csv(TABLE.encode()).lazy(), SCHEMA)
    for act in (
        lambda: dataval.parse_schema("schema: {a: {type: intger}}"),
        lambda: check(tmp_path / "absent.csv", SCHEMA),
        lambda: report.write_data(tmp_path / "out.txt"),
        report.raise_for_errors,
    ):
        with pytest.raises(dataval.DatavalError) as raised:
            act()
        copy = pickle.loads(pickle.dumps(raised.value))
        assert (type(copy), str(copy)) == (raised.type, str(raised.value))
    assert raised.value.report is report
    assert_frame_equal(copy.findings, report.findings)
