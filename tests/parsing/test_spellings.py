"""Random values come back from each way of writing them."""

import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from tests.tables import as_csv

DATE_FORMS = [
    "%Y/%m/%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%d-%m-%Y",
    "%m/%d/%y",
    "%d %b %Y",
    "%B %d, %Y",
    "%d-%b-%y",
]
CLOCKS = [" %H:%M:%S", "T%H:%M:%S", " %I:%M:%S %p"]


def read(check, kind: str, cells: list[str]) -> list[object]:
    report = check(as_csv([["x"], *([cell] for cell in cells)]), f"schema: {{x: {{type: {kind}}}}}")
    assert report.passed
    return report.data()["x"].to_list()


@pytest.mark.parametrize(
    ("grouping", "mark"), [("", "."), (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", ".")]
)
@pytest.mark.parametrize(("kind", "number"), [("float", float), ("decimal", Decimal)])
def test_numbers(check, grouping, mark, kind, number):
    chance = random.Random(grouping)
    values = [
        Decimal(chance.randint(-(10**n), 10**n)).scaleb(-2) for n in chance.choices(range(1, 14), k=200)
    ]
    digits = (f"{abs(value):,}".translate({ord(","): grouping, ord("."): mark}) for value in values)
    cells = [
        chance.choice(["-{}", "({})", "{}-", "−{}", "-£{}"] if value < 0 else ["{}", "+{}", "{} £"]).format(
            text
        )
        for value, text in zip(values, digits, strict=True)
    ]
    assert read(check, kind, cells) == list(map(number, values))


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_and_times(check, form):
    chance = random.Random(form)
    moments = [
        datetime(1950, 1, 1) + timedelta(seconds=chance.randrange(36_525 * 86_400)) for _ in range(200)
    ]
    assert read(check, "date", [moment.strftime(form) for moment in moments]) == [m.date() for m in moments]
    assert (
        read(check, "datetime", [moment.strftime(form + chance.choice(CLOCKS)) for moment in moments])
        == moments
    )
