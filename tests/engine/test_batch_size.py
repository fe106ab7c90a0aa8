"""Conventions and sums come out the same wherever the batches end."""

import io
import json
import random
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from dataval.rules.sums import exact_sum
from tests.tables import WRITERS, as_csv, shrink_batches

# Cells whose reading depends on the rest of their column: first the common ones, then the rare.
NUMBERS = (
    ["7", "1.234", "1,234", "0", "", "2.000"],
    ["2,5", "1.5", "0.1250", "1,234.5", "5%", "$5", "€5", "x", " 7", "NA"],
)
MOMENTS = (
    ["03/04/2024", "2024-01-05", "05/05/2024", "03.04.2024", "2024-01-05 00:00:00", ""],
    [
        "25/12/2024",
        "12/25/2024",
        "12.25.2024",
        "1/2/03",
        "2024-01-05 10:00Z",
        "2024-01-05 00:00:00.123456789",
        "x",
    ],
)
DOUBTFUL = {"integer": NUMBERS, "float": NUMBERS, "decimal": NUMBERS, "date": MOMENTS, "datetime": MOMENTS}
SETTINGS = [
    {},
    {},
    {"nullable": False},
    {"unique": True},
    {"map": {"x": ""}},
    {"regex": "5$"},
    {"missing": "7"},
]


def doubtful_cells(kind: str, rows: int, chance: random.Random) -> list[str]:
    common, rare = DOUBTFUL[kind]
    cells = chance.choices(chance.sample(common, 3), k=rows)
    for cell in chance.sample(rare, chance.randint(0, 3)):
        cells[chance.choice([0, rows // 2, rows - 1, chance.randrange(rows)])] = cell
    return cells


@pytest.mark.parametrize("seed", range(6))
def test_one_answer_at_any_batch_size(check, monkeypatch, seed):
    chance = random.Random(seed)
    rows = 30 if seed % 2 else 9000
    columns = {kind: doubtful_cells(kind, rows, chance) for kind in DOUBTFUL}
    schema = json.dumps({"schema": {kind: {"type": kind, **chance.choice(SETTINGS)} for kind in DOUBTFUL}})
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    content = as_csv(lines, delimiter=chance.choice(",;")).encode()
    content = WRITERS["Parquet"](pl.DataFrame(columns)) if seed % 3 == 0 else content

    def answer() -> list[pl.DataFrame]:
        report = check(io.BytesIO(content), schema)
        return [report.findings, report.changes, report.failures(), report.data()]

    whole = answer()
    shrink_batches(monkeypatch, chance, rows // 2)
    for in_parts, at_once in zip(answer(), whole, strict=True):
        assert_frame_equal(in_parts, at_once, check_exact=True)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.none()))
def test_a_sum_of_floats_is_exact(values):
    exact = [Fraction(value) for value in values if value is not None]
    assert exact_sum(pl.Series(values, dtype=pl.Float64)) == (sum(exact), sum(map(abs, exact)))
