"""Each line of the docs' table of other tools' checks passes a sound table, and fails a spoilt one."""

import re
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest

import dataval

PAGE = (Path(__file__).parents[2] / "docs" / "across-rows.md").read_text(encoding="utf-8")
CHECKS = dict(re.findall(r"(?m)^\| (.+) \| `(.+)` \|$", PAGE.partition("## Coming from another tool")[2]))
DAYS = [str(date.today() - timedelta(days)) for days in (3, 2, 1, 0)]
SOUND = {
    "g": list("aabb"),
    "n": [1, 2, 3, 4],
    "x": [0, 1, 2, 3],
    "y": [1] * 4,
    "day": DAYS,
    "land": ["NO"] * 4,
}
SPOILT = [
    {
        "g": ["a", None, None, "z"],
        "n": [90, 90, 90, 1],
        "x": [5, 0, 95, 3],
        "day": ["2020-01-01", "2020-01-05", "x", None],
        "land": ["UK"] * 4,
    },
    {"g": ["aa"] * 4, "n": [1] * 4, "x": [0, 0, 2, 3], "day": [None] * 4, "land": ["NO", "NO", "NO", "SE"]},
]
TYPES = {
    "g": "type: string",
    "n": "type: integer",
    "x": "type: integer",
    "y": "type: integer",
    "day": "type: date",
    "land": "",
}
COLUMN_OF = {"unique": "n", "range": "n", "format": "land", "type": "day"}


def passes(written, cells, rows=4):
    columns = dict(TYPES)
    if not written.startswith("{"):
        name = COLUMN_OF.get(written.partition(":")[0], "g")
        columns[name] = ", ".join(dict.fromkeys(filter(None, [columns[name], written])))
    lines = ", ".join(f"{name}: {{{keys}}}" for name, keys in columns.items())
    schema = dataval.parse_schema(
        f"schema: {{{lines}}}\nrules: [{written if written.startswith('{') else ''}]"
    )
    table = pl.DataFrame(SOUND | cells).head(rows)
    errors = dataval.validate(table, schema, tables={"other": pl.DataFrame({"id": [1, 2, 3, 4]})}).findings
    return errors.filter(
        pl.col("severity") == "error", (pl.col("check") != "Cast") | (written == "type: date")
    ).is_empty()


@pytest.mark.parametrize("name", CHECKS)
def test_a_check_passes_a_sound_table_and_fails_a_spoilt_one(name):
    written = CHECKS[name]
    assert passes(written, {})
    assert not all([*(passes(written, cells) for cells in SPOILT), passes(written, {}, rows=3)])


def test_the_table_was_found():
    assert len(CHECKS) >= 36
