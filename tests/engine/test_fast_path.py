"""A cell that the fast path clears gets the same value from the full one, which has nothing to add."""

import sys
import unicodedata
from datetime import UTC, date, datetime
from functools import reduce
from operator import or_
from unittest import mock

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.harmonizing.trimming import needs_no_trimming, trimmed
from dataval.parsing import Evidence, Parser
from dataval.parsing.evidence import NO_EVIDENCE, Clue, Digits
from dataval.readers.source import SourceColumn
from dataval.schema.model import Column, ReadOptions
from tests.engine.strategies import ANY_COLUMN, CELLS, columns_of, examples

PLAIN = {
    "integer": ["7", "-12", "+007", "9223372036854775807"],
    "float": ["1.5", "1,5", "-0.0", "1e5", "1.234", ".5", "5.", "9007199254740991", "1e-400", "inf", "nan"],
    "decimal": ["1.50", "1,5", "-0.1", "12", "1.", "9" * 37],
    "boolean": ["true", "N", "1"],
    "date": ["2024-01-05", "1000-01-01", "2024-02-29"],
    "datetime": ["2024-01-05 10:00:00", "2024-01-05T23:59:59.123456Z", "2262-12-31 00:00:00"],
    "time": ["13:30:00", "23:59:59"],
    "duration": ["37:30", "-0:00:01.5"],
}
STRAYS = '0169 .,-+eE:TZ%#="\t\x00\x7f\u00a0\u200b\u200d\u0301\u0663\uff11\u212a'
EVIDENCE = [
    *map(
        Evidence,
        [Clue.POINT, Clue.COMMA, Clue.LONE_COMMA, Clue.PERCENT, Clue.BARE, Clue.ZONED, Clue.NANOSECONDS],
    ),
    Evidence(scales=frozenset([Digits(2)])),
    Evidence(currencies=frozenset("€")),
]
TYPED = [
    pl.Series([0, -1, 2**53 + 1, 2**63 - 1, None]),
    pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
    pl.Series([0.1, -0.0, 1.0, 2.0**53, 2.0**63, 1e300, 5e-324, float("nan"), float("inf")]),
    pl.Series([0.1, 3.0, 2.0**30], dtype=pl.Float32),
    pl.Series(["1.50", "2.00"]).cast(pl.Decimal(9, 2)),
    pl.Series([True, False]),
    pl.Series([date(2024, 1, 5), date(1000, 1, 1), date(9999, 12, 31)]),
    pl.Series([datetime(2024, 1, 5), datetime(2024, 1, 5, 0, 0, 0, 1)]),
    pl.Series([datetime(2024, 1, 5, tzinfo=UTC), datetime(2024, 1, 4, 23, tzinfo=UTC)]).dt.convert_time_zone(
        "CET"
    ),
]


def near_misses(cell, stray):
    """The cell with the character put in, or put in place of another, at each place."""
    return [cell[:at] + stray + cell[at + gap :] for at in range(len(cell) + 1) for gap in (0, 1)]


def harmonizer_of(keys, raw, typed):
    source = (SourceColumn.typed if typed else SourceColumn)("raw", raw.dtype)
    return Harmonizer.of(Column.model_validate(keys), ReadOptions(), source)


def without_fast_cast(parser, cells):
    filled = cells.with_row_index().drop_nulls("text")
    if filled.is_empty():
        return cells.select(
            value=pl.lit(None, parser.dtype),
            problem=pl.lit(None, pl.String),
            evidence=NO_EVIDENCE,
        )
    read = parser.full_parse(filled.drop("index")).with_columns(filled["index"])
    return (
        cells.with_row_index()
        .select("index")
        .join(read, "index", "left", maintain_order="left")
        .drop("index")
    )


def assert_same_both_ways(harmonizer, raw, evidence):
    evidence = reduce(or_, evidence, Evidence())
    used = harmonizer.with_evidence(evidence)
    fast = used.fast_values(raw)
    raw, fast = raw.filter(fast.is_not_null()), fast.drop_nulls()
    if raw.is_empty():
        return
    with mock.patch.object(Parser, "parse", without_fast_cast):
        # Cleared cells give no evidence, so theirs must not change how any cell is read.
        shown = harmonizer.with_evidence(evidence | Evidence.of_cells(used.full_parse(raw)["evidence"]))
        full = shown.full_parse(raw)
    assert list(zip(raw, fast, strict=True)) == list(zip(raw, full["value"], strict=True))
    assert not full["steps"].sum()
    assert shown.apply(raw)["value"].to_list() == fast.to_list()


@examples(2)
@given(st.sampled_from(list(CELLS)), st.booleans(), st.sets(st.sampled_from(EVIDENCE), max_size=3), st.data())
def test_text_is_read_alike(kind, typed, evidence, data):
    keys = data.draw(columns_of("a", kind) | st.just({"type": kind}))
    seeds = PLAIN.get(kind, ["ab", "é", '="1"', "#N/A"])
    odd = [miss for cell in seeds for stray in STRAYS for miss in near_misses(cell, stray)]
    raw = pl.Series([*seeds, *CELLS[kind], *ANY_COLUMN, *odd])
    assert_same_both_ways(harmonizer_of(keys, raw, typed), raw, evidence)


@examples(2)
@given(st.sampled_from([kind for kind in CELLS if kind]), st.sampled_from(TYPED), st.data())
def test_typed_cells_are_read_alike(kind, raw, data):
    keys = data.draw(columns_of("a", kind) | st.just({"type": kind}))
    assert_same_both_ways(harmonizer_of(keys, raw, True), raw, ())


def test_no_character_slips_past_the_test_for_trimming():
    letters = [
        chr(n) for n in range(sys.maxunicode) if unicodedata.category(chr(n)) not in ("Cs", "Co", "Cn")
    ]
    texts = pl.Series(
        "text", [form.format(letter) for letter in letters for form in ("{}a", "a{}", "\u1100{}a")]
    )
    text = pl.col("text")
    full = text.str.normalize("NFC")
    cells = texts.to_frame().with_columns(trimmed=trimmed(text), clear=needs_no_trimming(text))
    assert cells.filter(pl.col("clear") & ((pl.col("trimmed") != text) | (full != text))).is_empty()
    assert cells.filter(pl.col("trimmed") != pl.col("trimmed").str.normalize("NFC")).is_empty()
