"""Run the cases in `tests/cases/*.yaml`.

A case gives a `schema` and one input:

- `text`: a string, or pairs of a string and how often it repeats. With `encoding` and `file_name`.
- `sheets`: rows by sheet name. Text that starts with # is an error cell.
- `frame`: columns by name. With `lazy`.
- `file`: a name in `tests/cases/files`.

`call`, `options` and `tables` say how to run it. Then what must come out:

- `errors`: every error finding, as "variable:check" mapped to its rows, their count, or null.
- `warnings`: every warning, as "variable:check".
- `examples` and `says` (words in the description), by "variable:check".
- `changes`: "variable:action" mapped to its cells, to words in its details, or to null.
- `rows`, `rejected` and `columns` (the names in `data()`).
- `data`, `valid_data`, `rejected_data`: whole columns. `cells`: [index, column, value].
- `raises`, with the words that the message `mentions`.
"""

import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl
import pytest
import xlsxwriter
import yaml

import dataval

FOLDER = Path(__file__).parent / "cases"
KEYS = {
    *("name", "schema", "text", "encoding", "file_name", "sheets", "frame", "lazy", "file"),
    *("call", "options", "tables", "errors", "warnings", "examples", "says", "changes"),
    *("rows", "rejected", "columns", "data", "valid_data", "rejected_data", "cells", "raises", "mentions"),
}
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(FOLDER.glob("*.yaml"))
    for case in yaml.safe_load(path.read_text(encoding="utf-8"))
]
Case = dict[str, Any]


@pytest.mark.parametrize("case", CASES)
def test_case(case: Case, tmp_path: Path) -> None:
    assert set(case) <= KEYS, "a misspelt expectation would check nothing"
    if "raises" in case:
        with pytest.raises(getattr(dataval, case["raises"])) as raised:
            run(case, tmp_path)
        for words in case.get("mentions", []):
            assert words in str(raised.value).replace(str(tmp_path), "")
        return
    report = run(case, tmp_path)
    assert_findings(case, report)
    assert_changes(case, report)
    if case.get("call") != "check_columns":
        assert_rows(case, report)


def run(case: Case, folder: Path) -> dataval.Report:
    options = dict(case.get("options", {}))
    if "tables" in case:
        options["tables"] = {name: pl.DataFrame(table) for name, table in case["tables"].items()}
    schema = folder / "schema.yaml"
    schema.write_text(case["schema"], encoding="utf-8")
    return getattr(dataval, case.get("call", "validate"))(source_of(case, folder), schema, **options)


def source_of(case: Case, folder: Path) -> Any:
    if "file" in case:
        return FOLDER / "files" / case["file"]
    if "frame" in case:
        frame = pl.DataFrame(case["frame"])
        return frame.lazy() if case.get("lazy") else frame
    path = folder / case.get("file_name", "input.xlsx" if "sheets" in case else "input.csv")
    if "sheets" in case:
        write_workbook(case["sheets"], path)
    else:
        parts = case["text"] if isinstance(case["text"], list) else [[case["text"], 1]]
        path.write_bytes("".join(part * times for part, times in parts).encode(case.get("encoding", "utf-8")))
    return path


def write_workbook(sheets: dict[str, list[list[Any]]], path: Path) -> None:
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, value in enumerate(cells):
                    if isinstance(value, str) and value.startswith("#"):
                        sheet.write_formula(row, column, "=1/0", None, value)
                    elif value is not None:
                        sheet.write(row, column, value)


def assert_findings(case: Case, report: dataval.Report) -> None:
    errors, warnings = (keys_of(report.findings.filter(severity=level)) for level in ("error", "warning"))
    assert errors == set(case.get("errors", {}))
    assert warnings - {"(table):Not Checked"} == set(case.get("warnings", []))
    assert report.passed is (not errors)
    for key, expected in case.get("errors", {}).items():
        if expected is not None:
            rows = about(report.failures(), key).filter(severity="error")["row"].sort().to_list()
            assert (rows if isinstance(expected, list) else len(rows)) == expected, key
            assert about(report.findings, key).filter(severity="error")["failed_rows"].sum() == len(rows), key
    for key, expected in case.get("examples", {}).items():
        assert about(report.findings, key)["examples"][0] == expected
    for key, words in case.get("says", {}).items():
        assert words in " ".join(about(report.findings, key)["description"])


def assert_changes(case: Case, report: dataval.Report) -> None:
    for key, expected in case.get("changes", {}).items():
        changes = about(report.changes, key, "action")
        assert changes.height, key
        if isinstance(expected, str):
            assert expected in " ".join(changes["details"])
        elif expected is not None:
            assert changes["cells"].sum() == expected, key


def assert_rows(case: Case, report: dataval.Report) -> None:
    data, valid, rejected = report.data(), report.valid(), report.rejected()
    assert report.rows == len(data) == len(valid) + len(rejected) == case.get("rows", report.rows)
    assert report.rejected_rows == len(rejected) == case.get("rejected", report.rejected_rows)
    assert data.columns == case.get("columns", data.columns)
    for key, table in (("data", data), ("valid_data", valid), ("rejected_data", rejected)):
        for column, expected in case.get(key, {}).items():
            values = table.get_column(column).to_list()
            assert len(values) == len(expected), f"{key}: {column} is {values}"
            assert all(map(same, values, expected)), f"{key}: {column} is {values}"
    for index, column, expected in case.get("cells", []):
        assert same(data.get_column(column)[index], expected)


def keys_of(findings: pl.DataFrame) -> set[str]:
    return {f"{variable}:{check}" for variable, check in findings.select("variable", "check").rows()}


def about(table: pl.DataFrame, key: str, kind: str = "check") -> pl.DataFrame:
    return table.filter(pl.col("variable") + ":" + pl.col(kind) == key)


def same(value: Any, expected: Any) -> bool:
    """Equal, and of the same type. Text also stands for the values that YAML cannot write."""
    if expected is None or isinstance(expected, bool):
        return value is expected
    if isinstance(value, Decimal):
        return value == Decimal(str(expected))
    if isinstance(expected, float):
        return isinstance(value, int | float) and math.isclose(value, expected, rel_tol=1e-13)
    if isinstance(expected, str):
        return value is not None and not isinstance(value, int | float) and str(value) == expected
    return type(value) is type(expected) and value == expected
