"""A draft doubts the cells that break what the rest of the table keeps."""

import random
from datetime import date, timedelta

import polars as pl
import pytest

import dataval
from dataval.drafting import profile

TOWNS = ["Ashby", "Brixham", "Carlow", "Dunmore", "Elstree", "Fenwick", "Garston", "Hexham"]


def orders(rows=200):
    chance = random.Random(1)
    shops = [chance.randrange(len(TOWNS)) for _ in range(rows)]
    placed = [date(2024, 1, 1) + timedelta(chance.randrange(300)) for _ in range(rows)]
    return {
        "order": [f"A-{1000 + n}" for n in range(rows)],
        "shop": [str(10 + shop) for shop in shops],
        "town": [TOWNS[shop] for shop in shops],
        "status": [chance.choice(["shipped", "pending"]) for _ in range(rows)],
        "weight": [str(chance.randrange(1, 90)) for _ in range(rows)],
        "placed": list(map(str, placed)),
        "sent": [str(day + timedelta(chance.randrange(1, 9))) for day in placed],
    }


def checked(cells, tmp_path):
    pl.DataFrame(cells).write_csv(path := tmp_path / "orders.csv")
    report = dataval.validate(path, dataval.infer_schema(path))
    assert (report.passed, report.rejected_rows) == (True, 0)
    return report


def test_a_sound_table_is_not_doubted(tmp_path):
    assert checked(orders(), tmp_path).findings.is_empty()


@pytest.mark.parametrize("sample_rows", [5000, 100], ids=["in the sample", "after it"])
@pytest.mark.parametrize(
    ("column", "fault", "check", "evidence"),
    [
        ("town", "York", "Consistency", "shop gives town in 99.5% of rows"),
        ("order", "A1150", "Regex", "99.5% of rows follow this pattern"),
        ("order", "A-1000", "Unique", "99% of rows have a value of their own"),
        ("status", "shiped", "Allowed Values", "a rare near miss"),
        ("status", None, "Missing Values", "99.5% of rows have a value"),
        ("weight", "1o", "Regex", "follow this pattern"),
        ("placed", "2024-02-30", "Forbidden Values", "can be read as a date"),
        ("sent", "2023-01-01", "Rule", "sent is not before placed in 99.5% of rows"),
    ],
)
def test_a_fault_is_found_with_its_evidence(
    column, fault, check, evidence, sample_rows, tmp_path, monkeypatch
):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", sample_rows)
    cells = orders()
    cells[column][150] = fault
    report = checked(cells, tmp_path)
    assert set(report.failures()["row"]) == ({2, 152} if check == "Unique" else {152})
    assert evidence in report.findings.filter(check=check)["description"].item()


def test_the_groups_value_is_suggested_for_an_odd_or_empty_cell(tmp_path):
    cells = orders()
    right, cells["town"][:2] = cells["town"][:2], ["York", None]
    assert checked(cells, tmp_path).suggested_corrections()["new"].to_list() == right


def test_a_mere_tendency_is_no_rule(tmp_path):
    cells, chance = orders(), random.Random(2)
    cells["town"] = [town if chance.random() < 0.8 else chance.choice(TOWNS) for town in cells["town"]]
    assert checked(cells, tmp_path).findings.is_empty()


@pytest.mark.parametrize(("columns", "expected"), [(2, []), (3, [("team", "Sales")])])
def test_columns_that_give_each_other_are_not_swapped(tmp_path, columns, expected):
    rows = [("C1", "Sales", "x"), ("C2", "Legal", "y"), ("C3", "Stores", "z")] * 30 + [("C1", "Legal", "x")]
    cells = dict(zip(["centre", "team", "floor"][:columns], zip(*rows, strict=True), strict=False))
    schema = {
        "schema": {name: {"type": "string"} for name in cells},
        "rules": [
            {"per": ["centre"], "same": ["team"]},
            {"per": ["team"], "same": sorted(cells.keys() - {"team"})},
        ],
    }
    report = dataval.validate(pl.DataFrame(cells), dataval.Schema.model_validate(schema))
    assert report.suggested_corrections()["column", "new"].rows() == expected


@pytest.mark.parametrize("usual", [["1", "2", "3", "4"], [*"123456789" * 5, *map(str, range(10, 14))]])
def test_only_the_word_is_doubted_among_small_numbers(tmp_path, usual):
    cells = [*usual * (200 // len(usual)), *map(str, range(20, 20 + len(usual) // 9)), "x"]
    assert checked({"count": cells}, tmp_path).failures()["row"].to_list() == [len(cells) + 1]


@pytest.mark.parametrize(("common", "rare"), [("Large", "X-Large"), ("Engineer II", "Engineer III")])
def test_another_size_or_grade_is_no_slip(tmp_path, common, rare):
    assert checked({"kind": [common, "Other"] * 50 + [rare] * 2}, tmp_path).suggested_corrections().is_empty()
