"""The report on a set of tables, in Python."""

import polars as pl
import pytest

import dataval
from dataval import Database, WriteError
from dataval.readers.databases.connections import Connections
from dataval.report.places import files_by_table
from tests.pipelines.test_loading import rows_of
from tests.pipelines.test_sets import CUSTOMERS, ORDERS, SHOP, in_folder, in_sqlite
from tests.pipelines.test_stacking import files

SCHEMA = dataval.parse_schema(SHOP)


def shop(corrections=None, **tables):
    tables = {
        name: text for name, text in ({"clients": CUSTOMERS, "orders": ORDERS} | tables).items() if text
    }
    return dataval.validate(files(**tables), SCHEMA, corrections=corrections)


def test_it_is_shown_with_its_tables():
    report = shop()
    assert report.to_dict()["tables"]["orders"] == report.tables["orders"].to_dict()
    assert str(report).splitlines()[2].split()[0] == "table"
    assert ">customers</td>" in report._repr_html_()
    with pytest.raises(dataval.ValidationError, match="2 of 3 tables"):
        report.raise_for_errors()


def test_files_are_counted_together_and_replace_no_input(tmp_path):
    (folder := tmp_path / "in").mkdir()
    report = dataval.validate(in_folder(folder), SCHEMA, record=tmp_path)
    written = report.write(valid=tmp_path / "{name}.csv", rejected=tmp_path / "r.xlsx")
    assert (written["valid"].rows, written["rejected"].rows) == (2, 3)
    assert dataval.history(workspace=tmp_path)["source"].to_list() == ["in"]
    for writing in (report.write_report, report.tables["customers"].write_valid):
        with pytest.raises(WriteError, match="one of the inputs"):
            writing(folder / "orders" / "1.csv")


def test_a_tables_name_leads_to_no_other_folder(tmp_path):
    assert files_by_table(tmp_path / "{name}.csv", ["../a"])["../a"].parent == tmp_path
    with pytest.raises(WriteError, match="Two tables"):
        files_by_table(tmp_path / "{name}.csv", ["a/b", "A_b"])


def test_suggestions_apply_to_the_set():
    tables = files(clients="nr;age\n1;30 years\n2;40 years\n3;5 years\n", orders=ORDERS)
    first, *_ = dataval.validate(tables, SCHEMA).suggestions()
    assert first.table == "customers"
    assert dataval.validate(tables, first.apply(SCHEMA)).passed


def test_corrections_can_be_given_back(tmp_path):
    lines = pl.DataFrame(
        {"action": "set", "row": [3], "column": "age", "old": "999", "new": "99", "note": ""}
    )
    report = shop({"customers": lines})
    assert report.corrections["table"].to_list() == ["customers"]
    assert shop(report.corrections).rejected_rows == report.rejected_rows == 1
    assert report.suggested_corrections().columns == report.corrections.columns
    assert report.write_corrections(tmp_path / "{name}.csv").rows == 1


def test_a_database_takes_every_table_or_none(any_server):
    database, tables = Database(any_server.url), ["customers", "orders", "returns"]
    assert shop(returns="order\n10\n").write_valid(database).rows == 3
    before = [rows_of(any_server, table) for table in tables]
    failures = [
        (shop(clients=None), "replace", "lacks customers"),
        (shop(orders='id\n"'), "replace", "orders"),
        (shop(clients="nr,age\n1,5\n", returns="order\n77\n"), "replace", "no row is valid"),
        (shop(returns="order,why\n10,x\n"), "append", "returns .* no column 'why'"),
    ]
    for report, mode, words in failures:
        with pytest.raises(WriteError, match=words):
            report.write_valid(database, mode=mode)
        assert [rows_of(any_server, table) for table in tables] == before
        assert Connections(any_server.url).tables() == tables
    shop(clients="nr,age\n1,5\n").write_valid(database, mode="replace")
    assert [rows_of(any_server, table) for table in tables] == [[(1, 5)], [(10, 1, 5)], []]


def test_a_set_is_staged_beside_its_source_but_never_over_it(tmp_path):
    database = in_sqlite(tmp_path)
    report = dataval.validate(database, SCHEMA)
    with pytest.raises(WriteError, match="one of the inputs"):
        report.write_valid(database, mode="replace")
    assert report.write_valid(Database(database.url, "stg_{name}")).rows == 2
    with pytest.raises(WriteError, match="Name the table"):
        report.tables["orders"].write_valid(database)
