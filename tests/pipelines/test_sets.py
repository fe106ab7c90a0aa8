"""A set of tables as one run."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dataval
from dataval.readers.files import File
from tests.pipelines.test_stacking import files, run, workbook, zipped
from tests.support import failing, written

SHOP = """
tables:
  customers:
    aliases: [clients]
    schema: {id: {type: integer, aliases: [nr]}, age: {type: integer, range: [0, 120]}}
  orders:
    schema: {id: {type: integer}, customer: {type: integer}, age: {type: integer, compute: customers.age}}
    rules: [{name: known, references: {columns: [customer], table: customers, key: [id]}}]
  returns:
    optional: true
    schema: {order: {type: integer}}
    rules: [{name: sold, references: {columns: [order], table: orders, key: [id]}}]
"""
CUSTOMERS, ORDERS = "nr;age\n1;30\n2;999\n", "id,customer\n10,1\n11,2\n12,3\n"


def in_sqlite(folder):
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE Clients AS SELECT 1 AS nr, 30 AS age UNION SELECT 2, 999; CREATE TABLE notes (a);"
            "CREATE TABLE orders (id, customer); INSERT INTO orders VALUES (10, 1), (11, 2), (12, 3)"
        )
    return dataval.Database(f"sqlite:///{folder / 'shop.db'}")


def in_folder(folder):
    (folder / "orders").mkdir()
    written(folder / "Clients.txt", CUSTOMERS)
    written(folder / "orders" / "1.csv", "id,customer\n10,1\n")
    written(folder / "orders" / "2.csv", "customer,id\n2,11\n3,12\n")
    written(folder / "notes.pdf", "%PDF-")
    return folder


SOURCES = {
    "folder": in_folder,
    "database": in_sqlite,
    "zip": lambda _: File(
        "a.zip", zipped(**{"x/clients.csv": CUSTOMERS, "x/orders.csv": ORDERS, "notes": ""})
    ),
    "list": lambda _: files(clients=CUSTOMERS, orders=ORDERS, notes=""),
    "dict": lambda _: dict(
        zip(["clients", "orders", "notes"], files(a=CUSTOMERS, b=ORDERS, c=""), strict=True)
    ),
    "workbook": lambda _: File(
        "shop.xlsx",
        workbook(
            notes=[],
            Orders=[["id", "customer"], [10, 1], [11, 2], [12, 3]],
            clients=[["nr", "age"], [1, 30], [2, 999]],
        ),
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_tables_are_found_harmonized_and_left_without_orphans(kind, tmp_path):
    report = run(SOURCES[kind](tmp_path), SHOP)
    assert report.verdict == "Failed: 2 of 3 tables, 3 of 5 rows rejected"
    assert report.findings["table", "check", "description", "examples"].rows()[1:] == [
        ("orders", "Reference", "1 row with a value that is not in customers (id)", "3"),
        ("orders", "Reference", "1 row with a value whose row in customers is rejected", "2"),
    ]
    assert report.tables["orders"].valid().rows() == [(10, 1, 30)]
    assert report.tables["returns"].passed
    assert "notes" in report.changes.filter(action="Skip")["details"][0]


@pytest.mark.parametrize(
    ("tables", "check"),
    [
        ({}, "Existence"),
        ({"customers": "%PDF-1"}, "Unreadable"),
        ({"customers": 'id,age\n1,"2\n' * 3}, "Unreadable"),
    ],
)
def test_what_depends_on_a_table_that_is_not_there_does_not_pass(tables, check):
    report = run(files(orders=ORDERS, **tables), SHOP)
    assert failing(report.tables["customers"]) == {f"customers:{check}": None}
    assert not report.tables["orders"].passed
    assert report.tables["orders"].valid().is_empty()


def test_two_files_for_one_table_are_not_chosen_between():
    source = [*files(orders=ORDERS, customers=CUSTOMERS), File("customers.txt", CUSTOMERS.encode())]
    assert "fit equally well" in run(source, SHOP).findings["description"][0]


def test_corrections_are_given_by_table_and_bring_the_children_back():
    line = {"action": "set", "row": 3, "column": "age", "old": "999", "new": "99"}
    report = run(
        files(customers=CUSTOMERS, orders=ORDERS), SHOP, corrections={"customers": pl.DataFrame([line])}
    )
    assert report.tables["orders"].valid().rows() == [(10, 1, 30), (11, 2, 99)]


CYCLE = """
tables:
  a:
    schema: &columns {id: {type: integer}, to: {type: integer}, ok: {type: boolean, allowed_value: [true]}}
    rules: [{references: {columns: [to], table: [a, b], key: [id]}}]
  b:
    schema: *columns
    rules: [{severity: SEVERITY, references: {columns: [to], table: a, key: [id]}}]
"""
ROWS = st.lists(
    st.tuples(st.integers(0, 5), st.none() | st.integers(0, 5), st.sampled_from([True] * 4 + [False])),
    min_size=1,
    max_size=8,
)


@settings(max_examples=60, deadline=None)
@given(ROWS, ROWS, st.sampled_from(["error", "warning"]))
def test_valid_rows_are_the_most_that_hold_no_orphans(a, b, severity):
    columns = {"id": pl.Int64, "to": pl.Int64, "ok": pl.Boolean}
    tables = {name: pl.DataFrame(rows, columns, orient="row") for name, rows in (("a", a), ("b", b))}
    report = run(tables, CYCLE.replace("SEVERITY", severity))
    for _ in range(len(a) + len(b) + 1):
        a, b = (
            [row for row in a if row[2] and row[1] in (None, *(other[0] for other in a + b))],
            [
                row
                for row in b
                if row[2] and (severity == "warning" or row[1] in (None, *(other[0] for other in a)))
            ],
        )
    assert [report.tables[name].valid().rows() for name in "ab"] == [a, b]


def test_a_long_chain_falls_with_its_first_link():
    rows = pl.DataFrame({"id": range(3000), "to": [None, *range(2999)], "ok": [False] + [True] * 2999})
    report = run({"a": rows, "b": rows.tail(1)}, CYCLE.replace("SEVERITY", "error"))
    assert report.rejected_rows == 3001


@pytest.mark.parametrize(
    ("old", "new", "words", "line"),
    [
        ("table: orders", "table: order", "not a table of this set. Did you mean 'orders'", 12),
        ("orders, key: [id]", "orders, key: [nr]", "in orders, 'nr' is not a column", 12),
        ("order: {type: integer}", "order: {type: date}", "differ in type", 12),
        ("compute: customers.age", "compute: customers.ago", "customers has no column 'ago'", 7),
        ("range: [0, 120]", "compute: MAX(orders.age)", "cycle of look-ups", 5),
        ("aliases: [clients]", "aliases: [orders]", "another table's name", 4),
        ("optional: true", "optinal: true", "Did you mean 'optional'", 10),
        ("tables:", "strict: true\ntables:", "belongs to one table", 2),
    ],
)
def test_faults_of_a_set_have_their_line(old, new, words, line):
    with pytest.raises(dataval.SchemaError, match=words) as raised:
        dataval.parse_schema(SHOP.replace(old, new))
    assert [fault.line for fault in raised.value.faults] == [line]


def test_rows_are_asked_of_one_table():
    with pytest.raises(dataval.DatavalError, match=r"report\.tables\['customers'\]"):
        run(files(customers=CUSTOMERS, orders=ORDERS), SHOP).valid()


@pytest.mark.parametrize(
    ("name", "words"), [("Customers", "fit equally well"), ("retruns", "If retruns.csv is meant")]
)
def test_a_table_that_may_be_meant_is_not_passed_over(name, words):
    report = run(files(clients="nr,age\n1,30\n", orders="id,customer\n1,1\n", **{name: "x\n"}), SHOP)
    assert words in report.findings["description"][0]


def test_an_optional_table_may_be_empty():
    assert run(files(clients="nr,age\n1,30\n", orders="id,customer\n1,1\n", returns="order\n"), SHOP).passed


def test_a_row_is_not_held_against_all_rows_that_refer_to_any():
    with pytest.raises(dataval.SchemaError, match=r"columns: \[id\], table: orders, key: \[customer\]"):
        dataval.parse_schema(
            SHOP.replace("    aliases: [clients]", "    rules: [{check: age > COUNT(orders.id)}]")
        )
