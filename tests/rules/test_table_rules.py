from decimal import Decimal

import polars as pl
import pytest

import dataval
from dataval.rules.table import Mean, Sum
from dataval.schema import edits


def test_a_key_compares_the_rows_that_when_chooses_or_cannot_calculate():
    schema = dataval.parse_schema(
        "{schema: {a: {}, z: {type: integer}}, rules: [{unique: [a], when: 1 / z > 0}]}"
    )
    report = dataval.validate(pl.DataFrame({"a": [1] * 4, "z": [2, -2, 0, None]}), schema)
    assert report.failures()["row"].to_list() == [1, 3]


def test_a_keys_when_is_checked_and_follows_a_rename():
    text = "{schema: {a: {}, z: {type: integer}}, rules: [{unique: [a], when: z > 0}]}"
    schema = edits.edited(dataval.parse_schema(text), lambda tree: edits.rename_column(tree, "z", "if"))
    assert schema.rules[0].summary() == 'unique a when "if" > 0'
    assert schema.rules[0].columns(schema.types) == ("a", "if")
    with pytest.raises(dataval.SchemaError, match="'y' is not a column"):
        dataval.parse_schema(text.replace("z > 0", "y > 0"))


def test_a_total_is_compared_exactly():
    limit = 10**35
    assert Sum(column="a", sum=[None, limit]).breach(Decimal(limit), 2) is None
    assert f"is {limit + 1}," in Sum(column="a", sum=[None, limit]).breach(Decimal(limit + 1), 2)
    assert Mean(column="a", mean=[None, limit]).breach(Decimal(3 * limit + 1), 3)


@pytest.mark.parametrize(("total", "passes"), [("3e-17", True), ("-3e-17", True), ("2e-15", False)])
def test_a_total_within_its_noise_passes(total, passes):
    for rule in Sum(column="a", sum=[0, 0]), Mean(column="a", mean=[0, 0]):
        assert (rule.breach(Decimal(total), 3, Decimal("1e-15")) is None) == passes
