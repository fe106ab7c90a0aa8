"""Suggestions about how a file is read."""

import io

import pytest

import dataval

SALES = "schema: {shop: {type: string}, n: {type: integer, nullable: false}, note: {type: string}}"
START = "shop,n,note\nNorth,1,x\nSouth,2,x\n"


def validated(content, schema):
    return dataval.validate(io.BytesIO(content.encode() if isinstance(content, str) else content), schema)


def accepted(content, words, schema=SALES):
    """The schema after the one suggestion whose action has these words."""
    schema = dataval.parse_schema(schema)
    [suggestion] = [s for s in validated(content, schema).suggestions() if words in s.action]
    return suggestion.apply(schema)


@pytest.mark.parametrize(
    ("footer", "next_footer"),
    [
        ("Average,1.5,\nPrinted on Monday\n", "Average,7.5,\n"),
        ("Printed on Monday 3 June\nTotal,3,\n", "Printed on Friday 12 July\n"),
        ("Exported by: Ann (sales)\n", "Exported by: Bo\n"),
        ("2 rows\n", "1400 rows\n"),
        ("*****\n", "*****\n"),
    ],
)
def test_a_footer_is_skipped_by_its_label_and_a_later_file_loses_no_row(footer, next_footer):
    schema = accepted(START + footer, "footer")
    for closing in (footer, next_footer):
        report = validated(START + closing, schema)
        assert (report.passed, report.rows) == (True, 2)
    assert validated(START + "East,oops,x\n", schema).failures()["row"].to_list() == [4]


@pytest.mark.parametrize(
    "last_rows", ["East,oops,x\n", "East,,\n", "Total Media,oops,x\n", "Printed today\nEast,oops,x\n"]
)
def test_rows_that_could_be_data_are_no_footer(last_rows):
    suggestions = validated(START + last_rows, dataval.parse_schema(SALES)).suggestions()
    assert [s.action for s in suggestions if "footer" in s.action] == []


def test_short_rows_can_be_padded():
    content = START + "East,3\nWest,4,x\n"
    assert validated(content, accepted(content, "short rows")).passed


def test_either_header_can_be_chosen():
    content = "shop,n\nNorth,x\nshop,n,note\nSouth,2,x\n"
    assert validated(content, accepted(content, "skip the rows above")).passed
    first = validated(content, accepted(content, "row 1 as the header"))
    assert first.failures().filter(check="Cast")["value"].to_list() == ["x"]


@pytest.mark.parametrize(("word", "encoding"), [("O’Neill", "cp1252"), ("Köln", "cp850"), ("Łódź", "cp1250")])
def test_a_weak_guess_at_the_encoding_is_settled_by_a_word(word, encoding):
    content = f"{START}{word},3,x\n".encode(encoding)
    report = validated(content, accepted(content, word))
    assert (report.passed, report.data()["shop"][-1]) == (True, word)
