"""Random tables and schemas get the answer of a plain loop, whatever the format or batch size."""

import io
import json
import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.tables import WRITERS, as_csv, as_xlsx, shrink_batches

VALUES: dict[str, Callable[[random.Random], Any]] = {
    "string": lambda chance: chance.choice(["NA", "a", "Ab", "007", "é, è", "1.10", "ABC", "x y"]),
    "integer": lambda chance: chance.randint(-9, 30),
    "float": lambda chance: chance.randint(-20, 40) / 4,
    "decimal": lambda chance: Decimal(chance.randint(-20, 40)) / 20,
    "boolean": lambda chance: chance.random() < 0.5,
    "date": lambda chance: date(2024, 1, 20) + timedelta(chance.randint(0, 30)),
    "datetime": lambda chance: datetime(2024, 1, 31) + timedelta(hours=chance.randint(0, 30)),
}
UNREADABLE = object()


@dataclass
class Column:
    type: str
    rules: dict[str, Any]
    values: list[Any]


def random_column(chance: random.Random, rows: int) -> Column:
    kind = chance.choice(list(VALUES))
    some = [VALUES[kind](chance) for _ in range(12)]
    rules = {"nullable": False, "unique": True, "allowed_value": some, "not_allowed_value": some[:1]}
    if kind == "string":
        rules |= {"regex": "^[A-Z]", "not_regex": "[0-9]", "length": [2, 3]}
    elif kind != "boolean":
        rules |= {"range": sorted(some[:2]), "less_than": max(some)}
    odd = [None] if kind == "string" else [None, UNREADABLE]
    share = chance.choice([0, 0.01, 0.2])
    values = [chance.choice(odd) if chance.random() < share else VALUES[kind](chance) for _ in range(rows)]
    return Column(kind, dict(chance.sample(sorted(rules.items()), chance.randint(0, 3))), values)


def random_table(chance: random.Random, rows: int) -> dict[str, Column]:
    columns = {f"c{n}": random_column(chance, rows) for n in range(chance.randint(1, 4))}
    return {"id": Column("integer", {"unique": True}, list(range(rows))), **columns}


def schema_of(table: dict[str, Column]) -> str:
    columns = {name: {"type": column.type, **column.rules} for name, column in table.items()}
    return json.dumps({"schema": columns}, default=str, ensure_ascii=False)


def typed_in(value: Any, kind: str, chance: random.Random) -> str:
    """The value as someone might type it."""
    if value is None:
        return chance.choice(["", " "] if kind == "string" else ["", "NA", "null"])
    if value is UNREADABLE:
        return chance.choice(["lots", "#REF!", "1.2.3"])
    spellings = [str(value), str(value), f" {value}\u00a0"]
    if kind in ("integer", "float", "decimal"):
        spellings.append(f"({-value})" if value < 0 else f"€{value}")
    elif kind == "date":
        spellings += [f"{value:%d %b %Y}", f"{value:%d.%m.%Y}"]
    return chance.choice(spellings)


def text_rows(table: dict[str, Column], chance: random.Random) -> list[Any]:
    columns = [[typed_in(value, column.type, chance) for value in column.values] for column in table.values()]
    return [list(table), *zip(*columns, strict=True)]


def broken_rules(value: Any, rules: dict[str, Any], counts: Counter[Any]) -> list[str]:
    if value is UNREADABLE:
        return ["Cast"]
    if value is None:
        return ["Missing Values"] if "nullable" in rules else []
    tests = {
        "nullable": ("Missing Values", lambda _: True),
        "unique": ("Unique", lambda _: counts[value] == 1),
        "allowed_value": ("Allowed Values", lambda allowed: value in allowed),
        "not_allowed_value": ("Forbidden Values", lambda forbidden: value not in forbidden),
        "range": ("Range", lambda bounds: bounds[0] <= value <= bounds[1]),
        "less_than": ("Range", lambda bound: value < bound),
        "regex": ("Regex", lambda pattern: re.search(pattern, value)),
        "not_regex": ("Forbidden Pattern", lambda pattern: not re.search(pattern, value)),
        "length": ("Length", lambda bounds: bounds[0] <= len(value) <= bounds[1]),
    }
    return [tests[key][0] for key, setting in rules.items() if not tests[key][1](setting)]


def expected_failures(table: dict[str, Column], first_row: int) -> list[tuple[int, str, str]]:
    failures = []
    for name, column in table.items():
        counts = Counter(column.values)
        for row, value in enumerate(column.values, first_row):
            failures += [(row, name, check) for check in broken_rules(value, column.rules, counts)]
    return sorted(failures)


def assert_judged_right(report, table: dict[str, Column], first_row: int) -> None:
    expected = expected_failures(table, first_row)
    assert sorted(report.failures().select("row", "variable", "check").rows()) == expected
    assert report.findings["failed_rows"].sum() == len(expected)
    assert report.passed is (not expected)
    assert report.rejected_rows == len({row for row, _, _ in expected})
    assert report.data().to_dict(as_series=False) == {
        name: [None if value is UNREADABLE else value for value in column.values]
        for name, column in table.items()
    }


@pytest.mark.parametrize("seed", range(24))
def test_findings_are_those_of_a_plain_loop(check, monkeypatch, seed):
    chance = random.Random(seed)
    rows = 6000 if seed % 7 == 0 else chance.randint(1, 40)
    table = random_table(chance, rows)
    if seed % 2:
        shrink_batches(monkeypatch, chance, rows // 2 + 1)
    assert_judged_right(check(as_csv(text_rows(table, chance)), schema_of(table)), table, first_row=2)


@pytest.mark.parametrize("seed", range(8))
def test_formats_agree(check, seed):
    chance = random.Random(seed)
    table = random_table(chance, 20)
    cells = [["lots" if v is UNREADABLE else v for v in column.values] for column in table.values()]
    rows = [list(table), *zip(*cells, strict=True)]
    for content in (as_csv(rows), as_xlsx(rows)):
        assert_judged_right(check(content, schema_of(table)), table, first_row=2)

    # A typed column can hold an unreadable cell only as text.
    frame = pl.DataFrame(
        pl.Series(name, [v if v is None or "lots" not in values else str(v) for v in values])
        for name, values in zip(table, cells, strict=True)
    )
    for kind in ("Parquet", "JSON Lines"):
        assert_judged_right(check(WRITERS[kind](frame), schema_of(table)), table, first_row=1)


@pytest.mark.parametrize("seed", range(8))
def test_valid_rows_pass_again_unchanged(check, tmp_path, seed):
    chance = random.Random(seed)
    table = random_table(chance, 60)
    report = check(as_csv(text_rows(table, chance)), schema_of(table))
    report.write_valid(tmp_path / "valid.parquet")
    again = check(tmp_path / "valid.parquet", schema_of(table), convert=False)
    assert again.findings["check"].to_list() == ([] if again.rows else ["Row Count"])
    assert_frame_equal(again.data(), report.valid())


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


@pytest.mark.parametrize("seed", range(10))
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
