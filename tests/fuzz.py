"""Damage good inputs at random for a while. Nothing but a `DatavalError` may come out.

    python -m tests.fuzz --seconds 60 [--target readers] [--seed N]

A crash is printed with its seed, and `--seed N --runs 1` repeats it.
"""

import argparse
import io
import json
import random
import sys
import time
import traceback
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import AnyStr

import polars as pl

import dataval
from tests.tables import FIXTURES, WRITERS, as_csv

SCHEMA = """\
name: Members
extra_columns: warn
read: {missing: ["-"], day_first: true}
schema:
  id: {type: integer, unique: true, range: [1, 200], aliases: [key]}
  name:
    type: string
    replace: {' +': ' '}
    regex: {value: '^[A-Z]', severity: warning, tolerance: 1%}
  joined: {type: date, date_format: ['%Y-%m-%d', excel], default: 2024-01-31}
  share: {type: decimal, map: {none: 0}, allowed_value: [0.5, 1.25]}
"""
TABLE = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "name": ["Zoë", 'Ann, "Jr"', "two\nlines"],
        "joined": [date(2024, 1, 31), None, date(1999, 12, 1)],
        "share": [0.5, 1.25, None],
    }
)
READ_OPTIONS = ["header_row: 0", "header_row: 2", "footer_rows: 1", "pad_short_rows: true", "delimiter: ' '"]
VALUES = [
    *(
        "1,234.5",
        "1.234,5",
        "(12.5)",
        "€ 5-",
        "79%",
        "1e3",
        "-0.001",
        "9007199254740993",
        "yes",
        "#N/A",
        "45292.5",
    ),
    *("2024-01-31", "31/01/24", "Jan 31, 2024 1:30 PM", "2024-01-31T13:30:05.123456789+02:00", "13:30:05"),
]
TYPES = ["string", "integer", "float", "decimal", "boolean", "date", "datetime", "time"]
DATE_FORMATS = ["excel", "%d/%m/%y", "%+", "%s", "%Y%m%d", "%b %d, %Y %I:%M %p"]
EXPRESSIONS = [
    "id * share / 2 BETWEEN 0 AND 10 OR name IS NULL",
    "joined + INTERVAL '3 days' > DATE '2024-01-31' AND EXTRACT(YEAR FROM joined) IN (1999, 2024)",
    "CASE WHEN name ILIKE 'z%' THEN ROUND(share, 1) ELSE COALESCE(id % 2, 0) END >= -1",
    "REGEXP_LIKE(SUBSTRING(name || 'x', 1, 3), '^[a-z]+$') IS DISTINCT FROM (CURRENT_DATE - joined < 9)",
    "POWER(ABS(id), SQRT(share)) <> GREATEST(LENGTH(LEFT(name, 2)), NULLIF(id, 1), 1e3)",
]
SQL_TOKENS = [
    *(" id ", " name ", " joined ", " share ", " NULL ", " NOT ", " TRUE ", "''", " -1 ", "::", " -- "),
    *("(SELECT 1)", " FROM read_csv('x') ", " OVER () ", "SUM(", "CAST(", " AS ", " IN ()", " ESCAPE 'x'"),
]
TOKENS = [
    *"\"',;\t\r\n\0 .-+:%$#&*!{}[]()<>/\\09eTZé−１",
    "\ufeff",
    "null",
    "9" * 40,
    "e999",
    "0000",
    "{}",
    "Total",
]


def mutated(data: AnyStr, tokens: Sequence[AnyStr], chance: random.Random) -> AnyStr:
    for _ in range(chance.choice([1, 1, 2, 5])):
        start, other = chance.randint(0, len(data)), chance.randint(0, len(data))
        new = chance.choice([chance.choice(tokens), chance.choice(tokens), data[other : other + 9], data[:0]])
        removed = chance.choice([0, 0, 1, len(new), len(new), len(new), 20, len(data)])
        data = data[:start] + new + data[start + removed :]
    return data


@cache
def good_files() -> list[bytes]:
    nested = TABLE.with_columns(home=pl.struct("id", tags=pl.concat_list("share")))
    texts = [TABLE.write_csv(separator=";"), TABLE[["name"]].write_csv(), nested.write_json()]
    return [
        *(write(TABLE) for write in WRITERS.values()),
        *(text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-16", "cp1252")),
        *(path.read_bytes() for path in sorted(FIXTURES.glob("members.*"))),
    ]


def damaged_file(chance: random.Random) -> bytes:
    content = chance.choice(good_files())
    tokens = [token.encode() for token in TOKENS] + [chance.randbytes(size) for size in (1, 2, 4) * 5]
    if not content.startswith(b"PK") or chance.random() < 0.3:
        return mutated(content, tokens, chance)
    # Damage to a zip's own bytes seldom gets past its checksums.
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, mutated(part, tokens, chance) if chance.random() < 0.2 else part)
    return file.getvalue()


def check(content: bytes, schema: str) -> None:
    report = dataval.validate(io.BytesIO(content), dataval.parse_schema(schema))
    assert report.rows == len(report.data().rows()) == len(report.valid()) + len(report.rejected())
    assert len(report.failures()) == report.findings["failed_rows"].sum()


def fuzz_readers(chance: random.Random) -> None:
    option = chance.choice(READ_OPTIONS) if chance.random() < 0.3 else "day_first: true"
    check(damaged_file(chance), SCHEMA.replace("day_first: true", option))


def fuzz_values(chance: random.Random) -> None:
    column = {"type": chance.choice(TYPES)}
    if column["type"] in ("date", "datetime") and chance.random() < 0.4:
        column["date_format"] = chance.choice(DATE_FORMATS)
    rows = [["a", mutated(chance.choice(VALUES), TOKENS, chance).replace("\0", "")] for _ in range(300)]
    check(as_csv([["k", "x"], *rows]).encode("utf-8-sig"), json.dumps({"schema": {"x": column}}))


def fuzz_schemas(chance: random.Random) -> None:
    check(TABLE.write_csv().encode(), mutated(SCHEMA, TOKENS + TYPES, chance))


def fuzz_expressions(chance: random.Random) -> None:
    words = chance.choice(EXPRESSIONS).split()
    words[chance.randrange(len(words))] = chance.choice(SQL_TOKENS + words)
    text = " ".join(words) if chance.random() < 0.5 else mutated(" ".join(words), TOKENS + SQL_TOKENS, chance)
    check(TABLE.write_csv().encode(), f"{SCHEMA}rules: {json.dumps([{'name': 'rule', 'check': text}])}")


TARGETS: dict[str, Callable[[random.Random], None]] = {
    "readers": fuzz_readers,
    "values": fuzz_values,
    "schemas": fuzz_schemas,
    "expressions": fuzz_expressions,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=30, help="in all, shared between the targets")
    parser.add_argument("--target", choices=TARGETS, action="append")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="of the first run")
    parser.add_argument("--runs", type=int, default=sys.maxsize, help="at most, for each target")
    given = parser.parse_args()

    targets, crashes = given.target or list(TARGETS), set()
    for target in targets:
        deadline, runs = time.monotonic() + given.seconds / len(targets), 0
        print(f"{target}: from seed {given.seed}", flush=True)
        while runs < given.runs and time.monotonic() < deadline:
            try:
                with suppress(dataval.DatavalError):
                    TARGETS[target](random.Random(given.seed + runs))
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # noqa: BLE001 - A panic in Rust is no `Exception`.
                place = tuple(
                    (frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)
                )
                if place not in crashes:
                    crashes.add(place)
                    print(
                        f"--target {target} --seed {given.seed + runs}",
                        traceback.format_exc(),
                        sep="\n",
                        flush=True,
                    )
            runs += 1
        print(f"{target}: {runs} runs")
    print(f"{len(crashes)} distinct crashes")
    return 1 if crashes else 0


if __name__ == "__main__":
    sys.exit(main())
