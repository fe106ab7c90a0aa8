"""What spares work in a large table changes no result: like columns as one, and texts known to be good."""

import polars as pl
import pytest

from dataval.readers import batches
from dataval.readers.text import file as text
from tests.tables import as_csv

ROWS = 3000


@pytest.fixture(autouse=True)
def several_large_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 1200)
    monkeypatch.setattr(text, "CHUNK_BYTES", 8000)


def sources(columns):
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return [as_csv([frame.columns, *frame.fill_null("").rows()]), frame, frame.lazy()]


def failing_cells(report):
    first = 1 if report.failures()["cell"].null_count() else 2
    return sorted(report.failures().select(pl.col("row") - first, "variable", "check", "value").rows())


def test_a_text_that_is_good_in_one_column_is_judged_in_the_next(check):
    columns = {name: ["2024-01-05", "2024-02-05"] * (ROWS // 2) for name in "abc"}
    columns["a"][2500], columns["b"][0], columns["b"][2999], columns["c"][7] = "2023-12-31", "x", None, None
    schema = """schema:
      a: {type: date, range: [2024-01-01, 2024-12-31], nullable: false}
      b: {type: date, range: [2024-01-01, 2024-12-31], nullable: false}
      c: {type: date, range: [2024-01-01, 2024-01-31]}"""
    late = [(row, "c", "Range", "2024-02-05") for row in range(1, ROWS, 2) if row != 7]
    others = [(2500, "a", "Range", "2023-12-31"), (0, "b", "Cast", "x"), (2999, "b", "Missing Values", None)]
    for source in sources(columns):
        assert failing_cells(check(source, schema)) == sorted(late + others)


def test_a_column_that_moves_on_to_new_values(check):
    amounts = ["1.5"] * (ROWS // 2) + [f"{number}.25" for number in range(ROWS // 2)]
    expected = [(row, "a", "Range", cell) for row, cell in enumerate(amounts) if float(cell) > 1400]
    for source in sources({"a": amounts, "b": ["x"] * ROWS}):
        report = check(source, "schema: {a: {type: float, range: [0, 1400]}, b: {}}")
        assert failing_cells(report) == expected
        assert report.valid()["a"].to_list() == [value for value in map(float, amounts) if value <= 1400]


def test_failing_rows_of_batches_that_were_kept_in_memory_and_on_disk(check, monkeypatch):
    monkeypatch.setattr("dataval.support.shelf.BYTES_IN_MEMORY", 20_000)
    numbers = [str(-row if row % 100 == 1 else row) for row in range(ROWS)]
    query = sources({"a": numbers, "b": ["x"] * ROWS})[2]
    report = check(query, "schema: {a: {type: integer, range: [0, 3000]}, b: {}}")
    assert report.failures()["value"].to_list() == numbers[1::100]
    assert report.rejected()["a"].to_list() == numbers[1::100]
