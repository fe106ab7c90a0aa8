import pytest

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
