"""A random table, written in a random dialect, reads back equal at any chunk size."""

import csv
import gzip
import random

import pytest

from dataval import ReadError
from tests.tables import as_csv, shrink_batches

PIECES = [*"abcx019,;|\t\" '\\^#", "\n", "\r\n", "\r", '""', "é", "ß", "€", "sep=;", "x^"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "utf-16-be"]
# Telling these from their neighbours takes more text than a random table has.
STATED = {"cp1252", "utf-16-be"}
TITLES = [[], ["Members"], ["Exported", "2024-01-31"], ['Stock of 12" pipe'], ["two\nlines"]]


def random_cell(chance: random.Random) -> str:
    return "".join(chance.choices(PIECES, k=chance.choice([0, 1, 2, 6])))


@pytest.mark.parametrize("seed", range(60))
def test_a_table_reads_back_equal(check, monkeypatch, seed):
    chance = random.Random(seed)
    names = [f"field {n}" for n in range(chance.randint(3, 6))]
    table = [[str(n), *(random_cell(chance) for _ in names[1:])] for n in range(chance.randint(1, 30))]
    lines, numbers = [*chance.choices(TITLES, k=chance.randint(0, 3)), names], []
    trailing = [""] * chance.choice([0, 0, 1, 2])
    for row in table:
        lines += [chance.choice([[], [""] * len(names)])] * (chance.random() < 0.1)
        lines.append(row + trailing)
        numbers.append(len(lines))

    delimiter, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n", "\r"])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = end.join(as_csv([line], delimiter=delimiter, quoting=quoting)[:-2] for line in lines)
    text = chance.choice(["", "", f"sep={delimiter}{end}"]) + text + end * chance.randint(0, 2)
    encoding = chance.choice(ENCODINGS)
    content = chance.choice([bytes, bytes, gzip.compress])(text.encode(encoding))

    read = f"encoding: {encoding}" if encoding in STATED else ""
    columns = ", ".join(f"{name}: {{trim: false, length: [99, null]}}" for name in names)
    shrink_batches(monkeypatch, chance, rows=chance.choice([1, 5, 1000]))
    report = check(content, f"{{read: {{{read}}}, schema: {{{columns}}}}}")

    assert report.data().rows() == [tuple(cell or None for cell in row) for row in table]
    assert report.rejected()["_row"].to_list() == numbers
    assert set(report.findings.filter(severity="error")["check"]) == {"Length"}


@pytest.mark.parametrize("seed", range(15))
def test_stray_quotes_and_ragged_rows_lose_nothing(check, monkeypatch, seed):
    chance = random.Random(seed)
    cells = ["Ann", '12" pipe', '"Sea Star" II', 'say "hi"', "é"]
    rows = [[str(n), *chance.choices(cells, k=chance.choice([2, 2, 2, 1, 3]))] for n in range(30)]
    text = chance.choice(["\n", "\r\n", "\r"]).join(map(",".join, [["id", "a", "b"], *rows]))
    shrink_batches(monkeypatch, chance, rows=chance.choice([1, 5, 1000]))
    report = check(text, "schema: {id: {}, a: {}, b: {}}")

    assert report.data().rows() == [(*row, None)[:3] for row in rows]
    assert report.failures()["row"].to_list() == [n for n, row in enumerate(rows, 2) if len(row) != 3]


@pytest.mark.parametrize("seed", range(20))
def test_backslash_escapes_read_back_equal(check, monkeypatch, seed):
    chance = random.Random(seed)
    table = [['a "b" c', "x"], *([f"x{random_cell(chance)}", random_cell(chance)] for _ in range(20))]
    text = as_csv([["a", "b"], *table], quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\")
    shrink_batches(monkeypatch, chance, rows=chance.choice([1, 5, 1000]))
    report = check(text, "schema: {a: {trim: false}, b: {trim: false}}")
    assert report.data().rows() == [tuple(cell or None for cell in row) for row in table]


@pytest.mark.parametrize("seed", range(6))
def test_headers_and_footers_are_found_at_any_chunk_size(check, monkeypatch, seed):
    text = (
        "k,n\n" + "a,1\n" * 80 + "k,n\n" + "b,2\n" * 80 + "n,k\n" + "3,4\n" * 80 + "k,n\nc,5\nSum,245\nEnd\n"
    )
    shrink_batches(monkeypatch, random.Random(seed), rows=[1, 5, 1000][seed % 3])
    report = check(text, "{read: {footer_from: ^End}, schema: {k: {}, n: {type: integer}}}")
    assert (report.rows, report.rejected_rows, report.valid()["n"].sum()) == (241, 80, 245)


@pytest.mark.parametrize(("first", "last"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
@pytest.mark.parametrize("rows", [40, 200_000])
def test_a_mix_of_encodings_names_the_line(check, first, last, rows):
    content = ("id,name\n" + "1,Hélène\n" * rows).encode(first) + "2,René\n".encode(last)
    with pytest.raises(ReadError, match=f"mixes two encodings.*line {rows + 2} "):
        check(content, "schema: {id: {}, name: {}}")
