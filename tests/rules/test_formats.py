import pickle
from typing import get_args
from unittest import mock

import polars as pl
import pytest

import dataval
from dataval.readers import batches
from dataval.rules import formats
from dataval.rules.formats import FORMATS, FormatName

SAMPLES = {
    "email": (["a@example.org"], ["a@b"]),
    "url": (["https://example.org/a"], ["example.org"]),
    "uuid": (["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]),
    "phone": (
        ["+44 20 7946 0958", "+1 (415) 555-2671 x12"],
        ["020 7946 0958", "+44 20", "call +442079460958"],
    ),
    "iban": (["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"], ["DE89370400440532013001", "XX00"]),
    "bic": (["DEUTDEFF", "DEUTDEFF500"], ["DEUT1EFF", "DEUTDEFF5"]),
    "vin": (["1M8GDM9AXKP042788", "WVWZZZ1JZXW000001"], ["1M8GDM9A1KP042788", "1M8GDM9AXKP04278O"]),
    "card": (["4111 1111 1111 1111", "378282246310005"], ["4111111111111112", "0000000000000000", "18"]),
    "isbn": (["978-0-306-40615-7", "080442957X"], ["978-0-306-40615-8", "306406152"]),
    "ean": (["4006381333931", "036000291452"], ["4006381333932"]),
    "ip": (["192.0.2.1", "2001:db8::1"], ["192.0.2.256", "192.0.2"]),
    "country": (["NO", "DEU"], ["UK", "de", "Germany"]),
    "currency": (["EUR"], ["EURO", "ABC"]),
}


def failing_values(keys, values):
    report = dataval.validate(
        pl.DataFrame({"a": values}), dataval.parse_schema(f"schema: {{a: {{format: {keys}}}}}")
    )
    return report.failures()["value"].to_list()


@pytest.mark.parametrize("name", get_args(FormatName))
def test_a_format_takes_its_own_and_no_other(name):
    good, bad = SAMPLES[name]
    assert failing_values(name, [*good, None, *bad]) == bad


def test_a_region_lets_national_phone_numbers_in():
    assert failing_values("{value: phone, region: GB}", ["020 7946 0958", "+49 30 901820", "12"]) == ["12"]
    with pytest.raises(dataval.SchemaError, match="only for phone"):
        failing_values("{value: phone, region: Britain}", [])


def test_a_value_is_tested_once_in_any_number_of_batches():
    with mock.patch.object(batches, "BATCH_CELLS", 8), mock.patch.object(formats, "import_module") as library:
        assert failing_values("ean", ["4006381333931"] * 9) == []
    assert library.call_count == 1


def test_a_format_can_be_sent_to_an_executor():
    holds = pickle.loads(pickle.dumps(FORMATS["iban"].holds(pl.first())))
    assert pl.DataFrame({"a": ["DE89370400440532013000", "x"]}).select(holds).to_series().to_list() == [
        True,
        False,
    ]
