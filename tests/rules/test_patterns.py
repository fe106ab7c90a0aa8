import json
import re

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dataval
from dataval.rules.patterns import for_polars, pattern_fault, rust_only_syntax
from dataval.schema.load import lint

TEXTS = ["", "a", "b", "aa", "aaaa", "<a>", "a b", "-", ",", "&", ";", "~", "[", "]", "#", " ", "^"]
PIECES = [
    *"ab[]^-&~+*? #,",
    "[",
    "]",
    "&&",
    "--",
    "~~",
    r"\<",
    r"\>",
    r"\w",
    r"\-",
    r"\Z",
    "{2}",
    "{,2}",
    "$",
]


def found(pattern, texts):
    return pl.Series(texts).str.contains(for_polars(pattern)).to_list()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(["{}", "^[{}]$", "^[^{}]$", "^a{}$", "(?x)^[{}]$"]),
    st.lists(st.sampled_from(PIECES), max_size=5),
)
def test_a_pattern_that_python_can_read_means_the_same(frame, pieces):
    pattern = frame.format("".join(pieces))
    try:
        expected = [re.search(pattern, text) is not None for text in TEXTS]
    except re.error:
        return
    possessive = re.search(r"[*+?}]\+.", pattern.removesuffix("$"))
    assume(not (rust_only_syntax(pattern) or pattern_fault(pattern) or possessive))
    assert found(pattern, TEXTS) == expected, pattern
    assert for_polars(for_polars(pattern)) == for_polars(pattern)


@pytest.mark.parametrize(
    ("pattern", "matching", "other", "reading"),
    [
        (r"\<\w+\>", "<b>", "b", "Python"),
        ("[;&&|]", "&", "a", "Python"),
        ("[a~~b]", "~", "c", "Python"),
        ("[+--]", ",", "a", "Python"),
        (r"^\d{2}+$", "12", "1234", "Python"),
        (r"^a\Z", "a", "a\nb", None),
        ("[[(]", "[", "a", None),
        ("[a--b]", "a", "b", "Rust"),
        ("^[[:alpha:]]$", "b", ":", "Rust"),
        ("[a-z&&[^aeiou]]", "b", "a", "Rust"),
        (r"[\p{L}--\p{Lu}]", "é", "É", "Rust"),
        (r"^[\pL&~-]+\[$", "é&[", "1[", None),
    ],
)
def test_every_key_reads_a_pattern_alike_and_lint_says_how(pattern, matching, other, reading):
    columns = {"a": {"regex": pattern}, "b": {"not_regex": pattern}, "c": {"replace": {pattern: "!"}}}
    rules = [{"name": "like", "check": f"REGEXP_LIKE(a, '{pattern}')"}]
    schema = dataval.parse_schema(json.dumps({"schema": columns, "rules": rules}))
    report = dataval.validate(pl.DataFrame(dict.fromkeys("abc", (matching, other))), schema)
    assert sorted(report.failures().select("row", "check").rows()) == [
        (1, "Forbidden Pattern"),
        (2, "Regex"),
        (2, "Rule"),
    ]
    assert report.data()["c"].to_list() == ["!", other]

    text = json.dumps({"read": {"footer_from": pattern}, "schema": columns, "rules": rules})
    assert dataval.parse_schema(text).read.footer_from == for_polars(pattern)
    hints = [hint.message for hint in lint(text) if "Python and Rust" in hint.message]
    assert [f"read as in {reading}" in hint for hint in hints] == ([True] * 5 if reading else [])
