import pytest

from dataval import parse_schema
from dataval.schema import edits
from dataval.schema.merging import differences, merge, merge_lines

BASE = """\
schema:
  a: {type: integer, range: [0, 5]}
  b:
  c: {type: string}
rules:
  - {name: small, check: a < 9}
  - {rows: [1, 9]}
"""


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (("[0, 5]", "[0, 6]"), ("string", "date")),
        (("[0, 5]", "[0, 6]"), ("type: integer", "type: float")),
        (("a < 9", "a < 8"), ("[1, 9]", "[2, 9]")),
        (("a < 9", "a < 8"), ("small", "tiny")),
        (("  c: {type: string}\n", ""), ("schema:", "# Boats\nschema:")),
        (("  b:\n", ""), ("  - {rows: [1, 9]}\n", "")),
        (("schema:", "read:\n  day_first: true\nschema:"), ("  b:\n", "  b:\n  d: {}  # new\n")),
    ],
)
def test_edits_to_different_keys_merge(mine, theirs):
    merged = merge(BASE, BASE.replace(*mine), BASE.replace(*theirs))
    assert (merged.text, merged.conflicts) == (BASE.replace(*mine).replace(*theirs), ())


@pytest.mark.parametrize("preferred", ["mine", "theirs"])
def test_a_conflict_is_named_and_the_rest_merges(preferred):
    mine, theirs = BASE.replace("5]", "6]"), BASE.replace("5]", "7]").replace("string", "date")
    merged = merge(BASE, mine, theirs, preferred)
    assert list(map(str, merged.conflicts)) == ["a, range: yours is [0, 6], theirs is [0, 7]"]
    assert merged.text == theirs.replace("7]", "6]" if preferred == "mine" else "7]")


def test_edits_that_are_faulty_together_conflict():
    mine, theirs = BASE.replace("  c: {type: string}\n", ""), BASE + "  - {unique: [b, c]}\n"
    merged = merge(BASE, mine, theirs)
    assert merged.text == mine
    assert "'c' is not a column" in str(merged.conflicts[0])


def test_differences_are_told_by_key():
    new = BASE.replace("5]", "6]").replace("a < 9", "a < 8").replace("  b:\n", "")
    assert differences(BASE, new) == [
        "a, range went from [0, 5] to [0, 6]",
        "b was removed",
        "rules, small, check went from a < 9 to a < 8",
    ]


def test_lines_merge_only_where_they_do_not_touch():
    assert merge_lines("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n") == "A\nb\nC\n"
    assert merge_lines("a\nb\n", "A\nb\n", "[\nb\n") is None


ORDERS = """\
schema:
  id: {type: integer}
  status: {type: string, allowed_value: [open, closed]}  # so far
  note: {type: string}
rules:
  - {name: known, check: status <> 'x'}
"""


def after(text, edit, *arguments):
    return edits.edited(parse_schema(text), lambda tree: edit(tree, *arguments)).to_yaml()


@pytest.mark.parametrize("header", [None, "Status"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_edits_and_rules_follow_a_rename(header, place, order):
    def renamed(text):
        return after(
            after(text, edits.rename_column, "status", "state", header), edits.move_column, "state", place
        )

    other = ORDERS.replace("closed", "closed, held").replace("'x'", "'y'") + "  - {unique: [id, status]}\n"
    merged = merge(ORDERS, *[renamed(ORDERS), other][::order])
    assert (merged.text, merged.conflicts) == (renamed(other), ())


@pytest.mark.parametrize(("preferred", "name"), [("mine", "state"), ("theirs", "phase")])
def test_two_renames_of_one_column_conflict(preferred, name):
    merged = merge(ORDERS, ORDERS.replace("status", "state"), ORDERS.replace("status", "phase"), preferred)
    assert list(map(str, merged.conflicts)) == ["status, name: yours is state, theirs is phase"]
    assert merged.text == ORDERS.replace("status", name)


@pytest.mark.parametrize("preferred", ["mine", "theirs"])
def test_a_rename_conflicts_with_a_removal(preferred):
    sides = {"mine": after(ORDERS, edits.delete_columns, ["note"]), "theirs": ORDERS.replace("note", "memo")}
    merged = merge(ORDERS, *sides.values(), preferred)
    assert list(map(str, merged.conflicts)) == ["memo: you removed it, and they changed it"]
    assert merged.text == sides[preferred]


def test_two_columns_renamed_to_one_name_conflict():
    [conflict] = merge(ORDERS, ORDERS.replace("note", "x"), ORDERS.replace("id:", "x:")).conflicts
    assert str(conflict) == (
        "Your changes and theirs do not fit together "
        "(There is already a column called x. Choose another name)"
    )


def test_an_unlike_column_in_the_same_place_is_no_rename():
    mine, theirs = (
        BASE.replace("c: {type: string", "c: {type: float"),
        BASE.replace("c: {type: string", "d: {type: date"),
    )
    assert list(map(str, merge(BASE, mine, theirs).conflicts)) == ["c: you changed it, and they removed it"]


def test_a_conflict_with_a_removed_key_shows_the_value():
    [conflict] = merge(BASE, BASE.replace(", range: [0, 5]", ""), BASE.replace("5]", "6]")).conflicts
    assert str(conflict) == "a, range: you removed it, and they changed it to [0, 6]"
