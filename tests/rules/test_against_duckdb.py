"""Random typed expressions on edge values give what DuckDB gives, apart from the documented differences.

Set EXAMPLES in the environment for a longer run.
"""

import os
import random
import re
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction

import duckdb
import polars as pl
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from dataval.rules.expressions.compiler import Program
from dataval.rules.expressions.syntax import parse

INTEGERS = [0, 1, -1, 2, 3, -7, 10, 365, 4111111111111111, 999_999_999, 2**63 - 1, -(2**63)]
DECIMALS = ["0", "1", "-1", "0.10", "0.30", "2.50", "-2.50", "-0.05", "1.15", "99999999999999.99"]
# Sums and products of these are exact in binary, so no difference is only rounding.
FLOATS = [0.0, 1.0, -1.0, 0.5, -2.5, 2.5, 0.25, 3.0, 16.0, -1024.0]
TEXTS = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "abcdef",
    " a\t",
    "\u00a0a ",
    "a%",
    "a\\b",
    "a\nb",
    "Straße",
    "ΟΔΟΣ",
    "İſ",
    "😀é",
]
DATES = [(1, 1, 1), (1969, 12, 31), (2023, 2, 28), (2024, 1, 31), (2024, 2, 29), (9999, 12, 31)]
CLOCKS = [(0, 0), (12, 30), (23, 59, 59, 999_999)]
# For each type: its columns, their types in Polars and DuckDB, and their values.
COLUMNS = {
    "integer": ("ij", pl.Int64, "HUGEINT", INTEGERS),
    "decimal": ("mn", pl.Decimal(38, 2), "DECIMAL(38, 2)", list(map(Decimal, DECIMALS))),
    "float": ("xy", pl.Float64, "DOUBLE", FLOATS),
    "string": ("su", pl.String, "VARCHAR", TEXTS),
    "boolean": ("b", pl.Boolean, "BOOLEAN", [True, False]),
    "date": ("df", pl.Date, "DATE", [date(*day) for day in DATES]),
    "datetime": ("tv", pl.Datetime("us"), "TIMESTAMP", [datetime(*d, *c) for d in DATES for c in CLOCKS]),
    "time": ("hk", pl.Time, "TIME", [time(*clock) for clock in CLOCKS]),
}
TYPES = {name: kind for kind, (names, *_) in COLUMNS.items() for name in names}
LITERALS = {
    "integer": ["0", "1", "2", "3", "(-2)", "100"],
    "decimal": ["0.1", "2.5", "(-0.05)", "1.00"],
    "float": ["0e0", "5e-1", "(-2e0)"],
    "string": ["''", "'a'", "'B'", "'ß'"],
    "boolean": ["TRUE", "FALSE"],
    "date": ["DATE '2024-02-29'"],
    "datetime": ["TIMESTAMP '2024-01-31 12:30:00'"],
    "time": ["TIME '12:30:00'"],
}
# Results as text that a Fraction reads, in the units that a term counts.
AS_PLAIN = dict.fromkeys(("integer", "decimal"), "({})::VARCHAR") | {"date": "{} - DATE '1970-01-01'"}
AS_PLAIN |= dict.fromkeys(("datetime", "time"), "epoch_us({}) || 'e-6'")
BY_ZERO = "{1} = 0 AND {0} IS NOT NULL"


def form(ours, theirs=None, fails=None):
    """A construct, with `{}` for its operands. Where `fails` holds, DuckDB is made to raise an error."""
    theirs = theirs or ours
    error = f"CAST(CASE WHEN {fails} THEN 'no' END AS INT)"
    return ours, f"CASE WHEN {error} IS NULL THEN {theirs} END" if fails else theirs


def arithmetic(kind):
    return [
        *((form(f"({{0}} {sign} {{1}})"), kind, other) for sign in "+-*" for other in (kind, "integer")),
        (form("({0} % {1})", fails=BY_ZERO), kind, kind),
        *((form(call), kind) for call in ("(- {0})", "ABS({0})", "ROUND({0})")),
        *((form(f"{name}({{0}})", "{0}" if kind == "integer" else None), kind) for name in ("FLOOR", "CEIL")),
    ]


def choices(kind):
    return [
        (form("CASE WHEN {0} THEN {1} ELSE {2} END"), "boolean", kind, kind),
        (form("CASE WHEN {0} THEN {1} END"), "boolean", kind),
        (form("CASE {0} WHEN {1} THEN {2} ELSE {3} END"), "string", "string", kind, kind),
        *(
            (form(f"{name}({{0}}, {{1}})"), kind, kind)
            for name in ("COALESCE", "GREATEST", "LEAST", "NULLIF")
        ),
    ]


def shifts(kind, cast):
    steps = ["1 month", "-13 months", "1 year"] + (["36 hours", "1 second"] if kind == "datetime" else [])
    shifted = [f"({{0}} {sign} INTERVAL '{step}')" for sign in "+-" for step in steps]
    return [(form(sql, f"CAST({sql} AS {cast})"), kind) for sql in shifted]


PAIRS = [
    *((kind, kind) for kind in COLUMNS),
    ("integer", "decimal"),
    ("integer", "float"),
    ("date", "datetime"),
]
SIGNS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
COMPARISONS = [(form(f"({{0}} {sign} {{1}})"), *pair) for sign in SIGNS for pair in PAIRS]
FORMS = {
    "integer": [
        *arithmetic("integer"),
        (form("LENGTH({0})"), "string"),
        (form("({0} - {1})"), "date", "date"),
        *(
            (form(f"EXTRACT({part} FROM {{0}})"), "datetime")
            for part in ("quarter", "hour", "minute", "second")
        ),
        *(
            (form(f"{name}({{0}})"), kind)
            for name in ("YEAR", "MONTH", "DAY")
            for kind in ("date", "datetime")
        ),
    ],
    "decimal": [*arithmetic("decimal"), (form("ROUND({0}, 1)"), "decimal")],
    "float": arithmetic("float"),
    "string": [
        *((form(f"{name}({{0}})"), "string") for name in ("UPPER", "LOWER", "TRIM")),
        (form("({0} || {1})"), "string", "string"),
        (form("CONCAT({0}, {1})"), "string", "string"),
        *(
            (form(f"{name}({{0}}, {{1}} % 9)", f"{name}({{0}}, CAST({{1}} % 9 AS INT))"), "string", "integer")
            for name in ("LEFT", "RIGHT", "SUBSTRING")
        ),
        (
            form(
                "SUBSTRING({0}, {1} % 9, ABS({2} % 5))", "SUBSTRING({0}, ({1} % 9)::INT, ABS({2} % 5)::INT)"
            ),
            *("string", "integer", "integer"),
        ),
    ],
    "boolean": [
        *((form(f"({{0}} {word} {{1}})"), "boolean", "boolean") for word in ("AND", "OR")),
        *((form(sql), "boolean") for sql in ("(NOT {0})", "({0} IS TRUE)", "({0} IS NOT FALSE)")),
        *((form("({0} IS NULL)"), kind) for kind in ("integer", "float", "string")),
        *((form("({0} NOT IN ({1}, {2}))"), kind, kind, kind) for kind in ("decimal", "string")),
        *((form("({0} BETWEEN {1} AND {2})"), kind, kind, kind) for kind in ("integer", "date")),
        *((form(f"({{0}} {test})"), "string") for test in ("LIKE 'a_'", "NOT LIKE '%\\%'", "ILIKE '%S%'")),
        *(
            (form(f"{name}({{0}}, {{1}})"), "string", "string")
            for name in ("STARTS_WITH", "ENDS_WITH", "CONTAINS")
        ),
        (form("({0} - {1} > INTERVAL '12 hours')"), "datetime", "datetime"),
        (form("({0} = {1} IS NULL)"), "boolean", "boolean"),
        *COMPARISONS[::7],
    ],
    "date": [
        *shifts("date", "DATE"),
        (form("CAST({0} AS DATE)"), "datetime"),
        (form("({0} + {1} % 1000)", "({0} + CAST({1} % 1000 AS INT))"), "date", "integer"),
    ],
    "datetime": [*shifts("datetime", "TIMESTAMP"), (form("({0} - INTERVAL '3 days')"), "date")],
    "time": [],
}
# These round, so they come last, where rounding cannot add up.
ROUNDING = [
    (form("ROUND({0}, 1)"), "float"),
    *((form("{0} / {1}", fails=BY_ZERO), k, k) for k in ("integer", "decimal", "float")),
    *((form("SQRT({0})", fails="{0} < 0"), kind) for kind in ("integer", "decimal", "float")),
    (form("POWER({0}, {1})", fails="NOT isfinite(POWER({0}, {1}))"), "float", "float"),
]


@st.composite
def applied(draw, forms, depth):
    """One of the forms with random operands, as dataval and DuckDB spell it."""
    spellings, *kinds = draw(st.sampled_from(forms))
    operands = [draw(expressions(kind, depth - 1)) for kind in kinds]
    return tuple(spelling.format(*parts) for spelling, *parts in zip(spellings, *operands, strict=True))


def expressions(kind, depth):
    names, _, sql_type, _ = COLUMNS[kind]
    wide = [(text, f"{text}::{sql_type}" if kind == "integer" else text) for text in LITERALS[kind]]
    leaves = st.sampled_from([(name, name) for name in names] * len(wide) + wide)
    drawn = leaves | applied(FORMS[kind] * 2 + choices(kind), depth) if depth else leaves
    # DuckDB rounds when it chooses between long decimals of different scales.
    return drawn.map(lambda sql: (sql[0], f"({sql[1]})::DECIMAL(38, 10)")) if kind == "decimal" else drawn


@pytest.fixture(scope="module")
def table():
    chance = random.Random(0)
    rows = pl.DataFrame(
        pl.Series(name, chance.choices([*values, None], k=200), dtype)
        for names, dtype, _, values in COLUMNS.values()
        for name in names
    )
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("PRAGMA disable_optimizer")  # It would calculate what CASE guards.
        database.register("frame", rows.to_arrow())
        columns = ", ".join(f"{name}::{COLUMNS[kind][2]} AS {name}" for name, kind in TYPES.items())
        database.execute(f"CREATE TABLE cells AS SELECT {columns} FROM frame")
        yield rows, database


def agree(table, kind, ours, theirs):
    rows, database = table
    program = Program(parse(ours), TYPES, rows.schema)
    if not program.dtypes:
        reject()
    # TRY gives null for an error, which the list tells from a null result.
    query = f"SELECT TRY([{AS_PLAIN.get(kind, '{}').format(theirs)}]) FROM cells"
    try:
        expected = database.execute(query).fetchall()
    except (duckdb.BinderException, duckdb.OutOfRangeException):
        reject()  # More digits than a DECIMAL has.
    results = program.run(rows.to_dict()).rows()
    cells = rows.select(*program.dtypes).rows(named=True)
    for (theirs,), (value, failed), row in zip(expected, results, cells, strict=True):
        # The two run out of digits at different points, and DuckDB may calculate both sides of AND and OR.
        is_huge = any(isinstance(cell, int | Decimal) and abs(cell) > 10**8 for cell in row.values())
        if theirs is None:
            assert failed or is_huge or re.search(" (AND|OR|IN) ", ours), (ours, row)
        elif failed:
            # Beside a null, DuckDB may leave an inner remainder by zero uncalculated. PostgreSQL does not.
            has_null = None in row.values() or re.search("NULLIF|CASE", ours)
            assert is_huge or (has_null and " % " in ours and ours.count("(") > 1), (ours, row)
        elif is_huge and kind == "boolean" and re.search(r"\b[xy]\b|[0-9]e", ours):
            continue  # At this size a float's last digit is only rounding.
        elif value is None or theirs[0] is None or kind in ("string", "boolean"):
            assert value == theirs[0], (ours, row)
        elif kind == "float":
            assert value == pytest.approx(theirs[0], rel=1e-15, abs=0), (ours, row)
        else:
            assert Fraction(value, 10**program.result.scale) == Fraction(theirs[0]), (ours, row)


ROOTS = {kind: (kind, FORMS[kind] + choices(kind)) for kind in COLUMNS}
ROOTS |= {"comparison": ("boolean", COMPARISONS), "rounding": ("float", ROUNDING)}


@pytest.mark.parametrize("root", ROOTS)
@settings(
    max_examples=int(os.environ.get("EXAMPLES", "30")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_a_random_expression(table, root, data):
    kind, forms = ROOTS[root]
    agree(table, kind, *data.draw(applied(forms, depth=3)))


@pytest.mark.parametrize("root", ROOTS)
def test_each_construct_on_columns(table, root):
    kind, forms = ROOTS[root]
    for spellings, *kinds in forms:
        names = [COLUMNS[kind][0][place % len(COLUMNS[kind][0])] for place, kind in enumerate(kinds)]
        agree(table, kind, *(spelling.format(*names) for spelling in spellings))
