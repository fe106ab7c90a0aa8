import random

import pytest

from dataval import parse_schema
from dataval.schema import edits
from dataval.schema.document import read_document

NET = """\
  net: &money
    type: float  # euros
    range: &lim [0, 1000]  # agreed
"""
GROSS = "  gross:\n    <<: *money\n    nullable: false\n"
TAX = "  tax: {type: float, range: *lim}\n"
BLOCK = f"schema:\n{NET}{GROSS}{TAX}"
FLOW = f"schema:\n  net: &money {{type: float, range: &lim [0, 1000]}}\n  gross: {{<<: *money}}\n{TAX}"
ONE_LINE = "schema: {net: &money {type: &kind float, range: [0, 9]}, gross: *money, tax: {type: *kind}}\n"
AWKWARD = """\
schema:
  net: &money
    type: &kind float
    description: &words |
      Für #1, or
      more
    range:
    - 0
    -
    missing: &none
    - a, b  # two
    - '#'
  gross: *money
  tax: {type: *kind, description: *words, missing: *none}
"""


def after(text, edit, *arguments):
    return edits.edited(parse_schema(text), lambda tree: edit(tree, *arguments)).to_yaml()


@pytest.mark.parametrize("text", [BLOCK, FLOW, ONE_LINE])
def test_a_rename_leaves_the_anchors(text):
    assert after(text, edits.rename_column, "net", "sum") == text.replace("net", "sum")


def test_the_alias_that_a_rename_adds_stays_outside_the_anchor():
    assert after(BLOCK, edits.rename_column, "net", "sum", "Net") == (
        "schema:\n  sum:\n    <<: &money\n      type: float  # euros\n      range: &lim [0, 1000]  # agreed\n"
        f"    aliases: [Net]\n{GROSS}{TAX}"
    )
    assert after(FLOW, edits.rename_column, "net", "sum", "Net") == (
        FLOW.replace("net:", "sum: {<<:").replace("1000]}", "1000]}, aliases: [Net]}")
    )


@pytest.mark.parametrize(("name", "alias"), [("tax", "*lim"), ("gross", "*money")])
def test_a_key_is_added_beside_an_alias(name, alias):
    text = after(FLOW, edits.set_column_key, name, "description", "Due")
    assert text == FLOW.replace(alias, f"{alias}, description: Due")


def test_a_changed_value_leaves_the_others_linked():
    assert after(FLOW, edits.set_column_key, "net", "range", ["0", "5"]) == (
        "schema:\n  net: {type: float, range: [0, 5]}\n"
        f"  gross: {{<<: &money {{type: float, range: &lim [0, 1000]}}}}\n{TAX}"
    )


def test_the_first_place_gets_the_anchor():
    gross = GROSS.replace("*money", "&money {type: float, range: &lim [0, 1000]}")
    assert after(BLOCK, edits.move_column, "net", 2) == (
        f"schema:\n{gross}{TAX}  # euros\n  net: *money  # agreed\n"
    )
    assert after(BLOCK, edits.move_column, "tax", 0) == (
        f"schema:\n{TAX.replace('*lim', '&lim [0, 1000]')}{NET.replace('&lim [0, 1000]', '*lim')}{GROSS}"
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("text", [BLOCK, BLOCK.replace("\n", "\r\n"), FLOW, ONE_LINE, AWKWARD])
def test_random_edits_reach_no_other_column(text, seed):
    rng = random.Random(seed)
    for step in range(10):
        wanted = read_document(text).tree
        name = rng.choice(list(wanted["schema"]))
        edit, *arguments = rng.choice(
            [
                (edits.move_column, name, rng.randrange(3)),
                (edits.rename_column, name, f"c{step}", rng.choice([None, f"h{step}"])),
                (edits.set_column_key, name, "description", rng.choice(["a, b", None])),
                (edits.set_column_key, name, "range", rng.choice([["0", str(step)], None])),
            ]
        )
        edit(wanted, *arguments)
        text = after(text, edit, *arguments)
        assert list(read_document(text).tree["schema"].items()) == list(wanted["schema"].items())
