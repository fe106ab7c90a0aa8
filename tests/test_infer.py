import datetime as dt
import io
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter

import dataval
from dataval.workspace import EXAMPLES
from tests.support import written


def drafted(tmp_path, values):
    path = written(tmp_path / "rows.csv", "k\tv\n" + "".join(f"a\t{value}\n" for value in values))
    schema = dataval.infer_schema(path)
    assert dataval.validate(path, schema).passed
    return schema


@pytest.mark.parametrize(
    ("values", "column_type"),
    [
        (["1", "NA", "1,200"], "integer"),
        (["0", "1"], "integer"),
        (["12.00", "3.00"], "float"),
        (["$5", "$7.50"], "float"),
        (["12345678901234567.89"], "decimal"),
        (["Y", "n"], "boolean"),
        (["F", "F"], "string"),
        (["25/12/2024", "03/04/2024"], "date"),
        (["2024-01-31", "2024-01-31 13:30"], "datetime"),
        (["13:30", "9:05 PM"], "time"),
        (["02134", "90210"], "string"),
        (["+442079460000"], "string"),
        (["4111111111111111"], "string"),
        (["12E3", "45E1"], "string"),
        (["NA", "None"], "string"),
        (["", ""], "string"),
        (["1"] * 6000 + ["1.5"], "float"),
        (["1"] * 6000 + ["007"], "string"),
        (["1"] * 6000 + ["tbd"], "string"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_the_type_fits_every_row(tmp_path, values, column_type):
    assert drafted(tmp_path, values).types["v"] == column_type


@pytest.mark.parametrize("rows", [99, 9999])
def test_a_column_of_nearly_all_numbers_is_offered_as_one(tmp_path, rows):
    text = drafted(tmp_path, [*range(rows), "tbd"]).to_yaml()
    assert "# Could be type integer: 99" in text
    assert "The others: tbd" in text


def test_dates_with_two_readings_stay_text_with_an_offer(tmp_path):
    schema = drafted(tmp_path, ["03/04/2024", "05/06/2024"])
    assert schema.types["v"] == "string"
    assert "Could be type date, once the schema says how to read: 03/04/2024" in schema.to_yaml()


def test_what_is_merely_observed_only_warns():
    first = pl.DataFrame({"id": range(40), "size": [1, 2] * 20, "kind": ["a", "b"] * 20})
    report = dataval.validate(
        pl.DataFrame({"id": [7, 7], "size": [9, None], "kind": ["c", "a"]}), dataval.infer_schema(first)
    )
    assert report.passed
    assert report.findings["check"].to_list() == ["Unique", "Missing Values", "Range", "Allowed Values"]


def test_a_typed_source_keeps_its_types():
    frame = pl.DataFrame(
        {"s": ["1"], "m": [Decimal("1.5")], "d": [dt.date(2024, 1, 1)], "l": [[1]], "x": [float("inf")]}
    )
    schema = dataval.infer_schema(frame)
    assert schema.types == {"s": "string", "m": "decimal", "d": "date", "l": None, "x": None}
    assert dataval.validate(frame, schema).passed


def test_a_workbook_with_titles_and_twin_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "months.xlsx") as book:
        for name in ("Jan", "Feb"):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(
                [["Back to contents", "Prices"], ["Key", "P1"], ["zip", "n"], ["02134", 1.5]]
            ):
                sheet.write_row(number, 0, row)
    schema = dataval.infer_schema(path)
    assert (schema.types, schema.read.sheet) == ({"zip": "string", "n": "float"}, "*")


def test_the_example_passes_its_own_draft_which_doubts_few_of_its_cells():
    sample = EXAMPLES / "boat_rating_sample.csv"
    report = dataval.validate(sample, dataval.infer_schema(sample))
    assert (report.passed, report.rejected_rows) == (True, 0)
    assert 0 < report.failures().height < 0.01 * report.rows * len(report.schema.columns)


@pytest.mark.parametrize(
    "rows",
    [
        "Rex,dog,2019-01-01,\n" + "Tib,cat,2020-05-01\n" * 9,
        "Rex,dog,2019-01-01,900,5\n" * 9,
        "(in full),(species),(about),(in grams)\nRex,dog,2019-01-01,900\nTib,cat,2020-05-01,400\n",
        "text,n/a,YYYY-MM-DD,kg\nRex,dog,2019-01-01,900\nTib,cat,2020-05-01,400\n",
    ],
    ids=["short rows", "long rows", "units in brackets", "units"],
)
def test_the_header_is_found_above_odd_rows(rows):
    draft = dataval.infer_schema(io.BytesIO(f"name,kind,born,weight\n{rows}".encode()))
    assert list(draft.columns) == ["name", "kind", "born", "weight"]
