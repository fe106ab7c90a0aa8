"""A set of tables on the command line."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import dataval
from tests.pipelines.test_sets import CUSTOMERS, ORDERS, SHOP, in_sqlite
from tests.support import cli, written

TABLES = ["customers", "orders", "returns"]


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop").mkdir()
    written(Path("s.yaml"), SHOP)
    written(Path("shop/clients.csv"), CUSTOMERS)
    written(Path("shop/orders.csv"), ORDERS)


def validate(line):
    return cli("validate", "-s", "s.yaml", *line.split())


@pytest.mark.parametrize("given", ["shop", "shop/clients.csv shop/orders.csv", "sqlite:///shop.db"])
def test_each_table_has_a_verdict_and_the_set_has_one(given):
    in_sqlite(Path())
    finished = validate(f"{given} --record")
    assert finished.status == 1
    for verdict in ("Failed: 1 of 2 rows", "Failed: 2 of 3 rows", "returns: Passed", "Failed: 2 of 3 tables"):
        assert verdict in finished.out
    assert list(json.loads(validate(f"{given} --json").out)["tables"]) == TABLES
    assert json.loads(cli("history", "--json").out)["rows"] == 5


def test_every_output_is_written():
    finished = validate(
        "shop --report r.html --failures f.csv --valid v/{name}.csv --rejected r.xlsx --data {name}.parquet "
        "--annotated a/{name}.xlsx --suggest-corrections s/{name}.csv --save-corrections c/{name}.csv"
    )
    assert finished.status == 1, finished.err
    assert pl.read_csv("v/orders.csv").rows() == [(10, 1, 30)]
    assert pl.read_csv("f.csv")["table"].to_list() == ["customers", "orders", "orders"]
    assert all(sorted(path.stem for path in Path(folder).iterdir()) == TABLES for folder in "asc")
    assert validate("shop --corrections c/{name}.csv").status == 1


def test_valid_rows_go_to_a_database():
    assert validate("shop --valid sqlite:///out.db").status == 1
    assert validate("shop --valid sqlite:///out.db --to stg_{name}").status == 1
    assert validate("shop/orders.csv --valid sqlite:///out.db --mode replace").status == 2
    with closing(sqlite3.connect("out.db")) as database:
        assert (
            database.execute("SELECT id FROM orders UNION ALL SELECT id FROM stg_orders").fetchall()
            == [(10,)] * 2
        )


def test_corrections_and_named_tables_make_it_pass():
    written(Path("other.csv"), "id,customer\n10,2\n")
    written(Path("fix_customers.csv"), "action,row,column,old,new,note\nset,3,age,999,99,\n")
    assert validate("shop --table orders=other.csv --corrections fix_{name}.csv --fail-fast").status == 0
    assert "nothing is corrected" in validate("shop --corrections typo_{name}.csv").err


def test_suggestions_name_their_table():
    written(Path("shop/clients.csv"), "nr;age\n1;30 years\n2;40 years\n")
    assert "customers.age: " in validate("shop").out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("shop --valid v.csv", "Put {name}"),
        ("shop --annotated v.xlsx", "Put {name}"),
        ("shop --save-corrections v.xlsx", "Put {name}"),
        ("shop --corrections fixes.csv", "Put {name}"),
        ("shop --valid sqlite:///out.db --to one", "Put {name}"),
        ("shop --valid shop/{name}.csv", "one of the inputs"),
        ("shop --valid {name}.csv --failures orders.csv", "both name"),
        ("shop --table order=shop/orders.csv", "not a table of this set"),
        ("sqlite:///shop.db --from orders", "without --from"),
        ("sqlite:///shop.db shop", "whole set"),
        ("nowhere --report r.json --valid v/{name}.csv", "nowhere"),
    ],
)
def test_mistakes_write_no_rows(line, words):
    finished = validate(line)
    assert finished.status == 2
    assert words in finished.err
    assert {path.name for path in Path().iterdir()} <= {"s.yaml", "shop", "r.json"}


def test_the_other_commands_take_a_set():
    assert cli("lint", "s.yaml").status == 0
    assert cli("template", "s.yaml", "-o", "t.xlsx").status == 0
    blank = dataval.validate("t.xlsx", "s.yaml")
    assert [own.source for own in blank.tables.values()] == ["t.xlsx"] * 3
    assert set(blank.findings["check"]) <= {"Row Count"}
    assert "--table NAME" in cli("compare", "shop", "shop", "-s", "s.yaml").err
    written(Path("new.csv"), ORDERS + "13,1\n")
    for new, status in [("shop", 0), ("new.csv", 1), ("shop/clients.csv", 2)]:
        finished = cli("compare", "shop", new, "-s", "s.yaml", "--table", "orders")
        assert (finished.status, "Traceback" in finished.err) == (status, False), finished.err
