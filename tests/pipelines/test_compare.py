import io
import json
import random
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import permutations

import polars as pl
import pytest

import dataval
from tests.support import cli, written

COLUMNS = {
    "id": ("integer", "bigint", [2**60 + 1, 2, 3, -4]),
    "zip": ("string", "text", ["02134", "10001", None, "10001"]),
    "version": ("string", "text", ["1.10", "1.1", "2", "NA"]),
    "rate": ("float", "double precision", [0.1 + 0.2, 1.234, None, 1e20]),
    "whole": ("float", "double precision", [1.0, 2.0, 3.0, -0.0]),
    "paid": ("decimal", "numeric(9, 2)", [Decimal("1.50"), Decimal("20.00"), None, Decimal("-0.01")]),
    "active": ("boolean", "boolean", [True, False, None, True]),
    "day": ("date", "date", [date(2024, 4, 3), None, date(9999, 12, 31), date(2024, 1, 1)]),
    "zoned": ("datetime", "timestamptz", [datetime(2024, 1, day, tzinfo=UTC) for day in range(1, 5)]),
    "seen": ("datetime", "timestamp", [datetime(2024, 1, 2, 3, 4, 5, 6), datetime(9999, 12, 31), None, None]),
    "opens": ("time", "time", [time(13, 30), time(0), None, time(1, 2, 3)]),
    "unused": ("string", "text", [None] * 4),
}
FRAME = pl.DataFrame({name: values for name, (_, _, values) in COLUMNS.items()}).cast({"unused": pl.String})
SCHEMA = json.dumps({"schema": {name: {"type": kind} for name, (kind, _, _) in COLUMNS.items()}})


def csv(text):
    return io.BytesIO(text.encode())


def aspects(comparison):
    return [
        f"{variable}:{aspect}" for variable, aspect in comparison.differences["variable", "aspect"].rows()
    ]


@pytest.mark.parametrize("with_schema", [False, True])
def test_the_same_data_in_any_format_and_order_shows_no_difference(server, tmp_path, with_schema):
    FRAME.write_csv(text := tmp_path / "a.csv")
    FRAME[[2, 0, 3, 1]].write_parquet(parquet := tmp_path / "a.parquet")
    rows = [
        [v if isinstance(v, int | float | None) else str(v) for v in row] for row in FRAME.reverse().rows()
    ]
    server.table(", ".join(f"{name} {kind}" for name, (_, kind, _) in COLUMNS.items()), rows)
    schema = ["--schema", written(tmp_path / "s.yaml", SCHEMA)] if with_schema else []
    table = [server.url, "--from", "policies"]
    for sides in ([text, parquet], [text, *table], [*table, parquet]):
        for key in ([], ["--key", "id"]):
            ran = cli("compare", *sides, *schema, *key)
            assert (ran.status, ran.out[:45]) == (0, "No difference in 4 rows and 12 shared columns")


@pytest.mark.parametrize("name", COLUMNS)
def test_one_changed_cell_is_never_missed(name):
    other = "x" if name == "unused" else next(v for v in FRAME[name][1:] if v not in (None, FRAME[name][0]))
    changed = FRAME.with_columns(FRAME[name].clone().scatter(0, other))
    swapped = FRAME.with_columns(FRAME[name].reverse()) if name != "unused" else changed
    for new in (changed, swapped):
        assert not dataval.compare(csv(FRAME.write_csv()), new).same
        assert not dataval.compare(FRAME, csv(new.write_csv()), tolerance=0.001).same
        assert not dataval.compare(csv(FRAME.write_csv()), csv(new.write_csv()), dataval.parse_schema(SCHEMA))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("007", "7"),
        ("$5", "€5"),
        ("9007199254740993", "9007199254740992"),
        ("123456789012345678901234567890", "123456789012345678901234567891"),
        ("0.12345678901234567890", "0.12345678901234567891"),
        ("1e308", "1.1e308"),
        ("2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002"),
        ("2024-01-01", "2024-01-01 00:00:01"),
        ("2024-01-01 10:00:00", "2024-01-01 10:00:00+00:00"),
        ("2024-01-01 00:00:00+02:00", "2024-01-01 00:00:00+03:00"),
        ("03/04/2024", "04/03/2024"),
        ("NA", ""),
        ("#REF!", "#N/A"),
        ("a", "A"),
    ],
)
def test_small_differences_count(old, new):
    for key in ((), "id"):
        comparison = dataval.compare(csv(f"id,a\n1,{old}\n"), csv(f"id,a\n1,{new}\n"), key=key)
        assert "a" in comparison.differences["variable"]


def test_other_spellings_are_no_difference():
    assert dataval.compare(csv("a\n2024-01-01T10:00:00Z\n"), csv("a\n2024-01-01 12:00:00+02:00\n"))
    assert dataval.compare(pl.DataFrame({"a": [1.0, float("inf"), float("nan")]}), csv("a\n1.0\ninf\nNaN\n"))
    assert dataval.compare(csv("a\n1.5\ninf\n"), csv("a\n1.50\ninf\n"))
    assert not dataval.compare(csv("a\n1\ninf\n"), csv("a\n1\n-inf\n"))
    filling = dataval.parse_schema("schema: {a: {default: unknown}}")
    assert dataval.compare(csv("k,a\n1,\n2,5\n"), csv("k,a\n1,unknown\n2,5\n"), filling)


def test_nanoseconds_and_declared_text_are_exact(sqlite):
    old, new = (pl.DataFrame({"a": pl.Series([n], dtype=pl.Datetime("ns"))}) for n in (1, 2))
    assert not dataval.compare(old, new)
    far = pl.DataFrame({"a": [datetime(9999, 1, 1)]})
    assert not dataval.compare(old, far)
    assert not dataval.compare(sqlite.table("a text", [("1.10",)]), sqlite.table("a text", [("1.1",)], "new"))


def test_each_kind_of_difference_is_found_and_ranked(tmp_path):
    numbers = list(range(100))
    shared = {"id": numbers, "premium": numbers, "state": ["CA", "NY"] * 50, "age": numbers, "code": numbers}
    old = pl.DataFrame(shared | {"lost": numbers})
    new = pl.DataFrame(shared | {"gained": numbers}).with_columns(
        pl.col("premium") + 50,
        pl.col("state").replace("NY", "TX"),
        pl.col("code").cast(pl.String),
        age=pl.when(pl.col("id") > 9).then("age"),
    )
    old.write_parquet(tmp_path / "old.parquet")
    new.head(98).write_parquet(tmp_path / "new.parquet")
    ran = cli("compare", tmp_path / "old.parquet", tmp_path / "new.parquet", "--json")
    found = {f"{d['variable']}:{d['aspect']}": d["size"] for d in json.loads(ran.out)["differences"]}
    assert ran.status == 1
    assert list(found)[:3] == ["lost:Column Lost", "gained:Column Gained", "code:Type"]
    assert {"premium:Extreme", "premium:Mean", "state:New Values", "state:Vanished Values"} <= found.keys()
    assert found["premium:Distribution"] > found["age:Empty"] > found["(table):Row Count"]
    assert "from 100 to 98" in cli("compare", tmp_path / "old.parquet", tmp_path / "new.parquet").out
    assert aspects(dataval.compare(old, new, min_size=0.95)) == list(found)[:2]


def test_a_key_gives_rows_and_cells_within_a_tolerance(tmp_path):
    old = written(tmp_path / "old.csv", "id,term,rate\n1,a,1.00\n1,b,2.00\n2,a,3.00\n3,a,4\n")
    new = written(tmp_path / "new.csv", "ID,term,rate\n4,a,5\n2,a,\n1,b,2.02\n1,a,1.01\n")
    options = ["--key", "id", "--key", "term", "--tolerance", "0.01", "--changes", tmp_path / "changes.csv"]
    assert cli("compare", old, new, *options).status == 1
    assert pl.read_csv(tmp_path / "changes.csv", infer_schema=False).rows() == [
        ("removed", "3 | a", None, None, None),
        ("added", "4 | a", None, None, None),
        ("changed", "1 | b", "rate", "2", "2.02"),
        ("changed", "2 | a", "rate", "3", None),
    ]
    for key, cause in (("id", "more than once"), ("nothing", "not a column")):
        ran = cli("compare", old, new, "--key", key)
        assert (ran.status, cause in ran.err) == (2, True)


def test_a_tolerance_without_a_key_still_ties_numbers_to_their_rows():
    old = pl.DataFrame({"id": [1, 2], "rate": [1.0, 2.0]})
    assert dataval.compare(old, old.with_columns(rate=pl.Series([1.01, 1.99])), tolerance=0.01)
    swapped = old.with_columns(rate=pl.Series([2.0, 1.0]))
    assert aspects(dataval.compare(old, swapped, tolerance=0.01)) == ["rate:Rows"]


def test_a_schema_harmonizes_and_hides_no_unreadable_cell():
    schema = dataval.parse_schema("schema: {n: {type: float, aliases: [amount]}, s: {map: {Calif.: CA}}}")
    assert dataval.compare(csv("n,s\n1.5,CA\n"), csv("s;amount\nCalif.;1,5\n"), schema)
    assert "n:Cast" in aspects(dataval.compare(csv("n,s\ntbd,CA\n"), csv("n,s\nlots,CA\n"), schema))
    assert "n:Currency" in aspects(dataval.compare(csv("n,s\n$5,CA\n"), csv("n,s\n€5,CA\n"), schema))
    assert "(table):Row Shape" in aspects(
        dataval.compare(csv("n,s\n1,CA\n2\n"), csv("n,s\n1,CA\n3\n"), schema)
    )


def test_empty_and_nested_tables():
    assert aspects(dataval.compare(FRAME, FRAME.clear())) == ["(table):Row Count"]
    assert dataval.compare(FRAME.clear(), FRAME.clear(), key="id")
    old, new = (pl.DataFrame({"id": [1], "tags": [[n]], "none": [None]}) for n in (1, 2))
    assert dataval.compare(old, old)
    assert dataval.compare(old, new, key="id").changes["variable"].to_list() == ["tags"]


def test_every_column_with_values_has_an_overlaid_chart():
    comparison = dataval.compare(FRAME, FRAME.head(2))
    for name in COLUMNS.keys() - {"unused"}:
        assert [trace["name"] for trace in comparison.figure(name)["data"]] == ["old", "new"]
    assert comparison.figure("unused") is None


def test_values_that_swapped_rows_are_found():
    old = pl.DataFrame({"a": [1, 2], "b": [3, 4]})
    assert dataval.compare(old, old.reverse()).same
    assert (
        dataval.compare(old, old.with_columns(b=pl.col("b").reverse())).differences["aspect"].item() == "Rows"
    )


def test_numbers_that_trade_places_differ_under_a_tolerance():
    old = pl.DataFrame({"a": [1.0, 2.0], "b": [10.0, 20.0]})
    assert dataval.compare(old, old.reverse() + 0.05, tolerance=0.1)
    swapped = dataval.compare(old, old.with_columns(pl.col("b").reverse()), tolerance=0.1)
    assert swapped.differences["variable", "aspect"].rows() == [("(table)", "Rows")]


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Int64, pl.Decimal(30, 2)])
def test_rows_pair_up_within_a_tolerance_whenever_some_order_allows_it(dtype):
    chance, offset = random.Random(1), 0 if dtype == pl.Float64 else 2**60

    def is_near(one, other):
        return one[0] == other[0] and all(
            a == b or (None not in (a, b) and abs(a - b) <= 1)
            for a, b in zip(one[1:], other[1:], strict=True)
        )

    for _ in range(40):
        groups = chance.choices("aaab", k=6)
        columns = [chance.choices([None, *[offset + n for n in range(4)] * 4], k=6) for _ in range(2)]
        old = list(zip(groups, *columns, strict=True))
        new = list(zip(groups, columns[0], chance.sample(columns[1], 6), strict=True))
        frames = (
            pl.DataFrame(rows, {"g": pl.String, "a": pl.Int64, "b": pl.Int64}, orient="row").cast(
                {"a": dtype, "b": dtype}
            )
            for rows in (old, new)
        )
        expected = any(all(map(is_near, old, order)) for order in permutations(new))
        assert dataval.compare(*frames, tolerance=1).same == expected


def test_a_lost_optional_column_is_a_difference():
    schema = dataval.parse_schema("schema: {id: {}, note: {optional: true}}")
    old = pl.DataFrame({"id": [1], "note": ["x"]})
    assert dataval.compare(old, old.drop("note"), schema).differences["aspect"].to_list() == ["Column Lost"]


def test_what_harmonizing_hid_is_said(tmp_path):
    old, new = (
        written(tmp_path / "a.csv", "No,name\n1,ann\n"),
        written(tmp_path / "b.csv", "id,name\n1,ANN\n"),
    )
    schema = dataval.parse_schema("schema: {id: {aliases: [No]}, name: {case: upper}}")
    assert str(dataval.compare(old, new, schema)).splitlines() == [
        "No difference in 1 row and 2 shared columns, once harmonized",
        "In the old source, 1 column renamed: No as id.",
        "In the old source, 1 cell cleaned up, in name.",
    ]


def test_the_same_padding_is_no_difference_between_formats(tmp_path):
    assert dataval.compare(written(tmp_path / "a.csv", 'name\n"Ann "\n'), pl.DataFrame({"name": ["Ann "]}))


def test_a_share_of_rows_counts_the_empty_ones():
    old, new = (pl.DataFrame({"a": [value, None, None, None]}) for value in "xy")
    assert "1 value appeared (25% of rows)" in str(dataval.compare(old, new))


def test_a_key_gives_whole_rows_and_no_statistics_of_its_own():
    comparison = dataval.compare(
        *(pl.DataFrame({"id": ids, "a": "x"}) for ids in ([1, 2], [2, 90])), key="id"
    )
    assert (comparison.added().rows(), comparison.removed().rows()) == ([("90", "x")], [("1", "x")])
    assert comparison.differences["aspect"].to_list() == ["Rows Removed", "Rows Added"]


@pytest.mark.parametrize("seed", range(40))
def test_columns_taken_in_turns_from_disk_give_the_rows_that_counting_does(seed, monkeypatch):
    chance = random.Random(seed)
    cells = [
        ["1", "2", "x", "y", ""],
        ["a", "b", ""],
        [*map(str, range(chance.choice([2, 30])))],
        ["1.5", "?"],
    ]
    old = [tuple(map(chance.choice, cells)) for _ in range(chance.randint(1, 60))]
    new = [row if chance.random() < 0.95 else tuple(map(chance.choice, cells)) for row in old]
    chance.shuffle(new)
    schema = dataval.parse_schema("schema: {a: {type: integer}, b: {}, c: {type: integer}, d: {type: float}}")

    def compared(**options):
        texts = ("a,b,c,d\n" + "".join(",".join(row) + "\n" for row in rows) for rows in (old, new))
        return dataval.compare(*map(csv, texts), schema, **options).differences.rows()

    at_once = compared(), compared(tolerance=0.1)
    monkeypatch.setattr("dataval.comparing.loading.CELLS_AT_ONCE", 1)
    monkeypatch.setattr("dataval.support.shelf.BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("dataval.readers.text.file.CHUNK_BYTES", 100)
    assert (compared(), compared(tolerance=0.1)) == at_once
    gone = (Counter(old) - Counter(new)).total()
    texts = [text for _, aspect, text, _ in at_once[0] if aspect == "Rows"]
    assert [text.split(" rows")[0] for text in texts] == [f"{gone} old and {gone} new"] * bool(gone)
    changed = {
        name for at, name in enumerate("abcd") if Counter(r[at] for r in old) != Counter(r[at] for r in new)
    }
    assert {variable for variable, *_ in at_once[0]} - {"(table)"} == changed
