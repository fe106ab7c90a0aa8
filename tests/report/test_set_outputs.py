"""What is written and recorded of a set of tables."""

import io
import json
from xml.etree import ElementTree

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import dataval
from dataval.errors import WriteError
from dataval.report import outputs
from dataval.report.sheets import sheet_names
from dataval.report.summary import Unreadable
from dataval.schema.load import parse_schema
from dataval.trends.changes import Changes
from dataval.trends.store import History
from dataval.workspace import Workspace
from tests.pipelines.test_sets import CUSTOMERS, ORDERS, SHOP, in_folder
from tests.pipelines.test_stacking import files


def shop(**tables):
    return dataval.validate(files(**tables or {"clients": CUSTOMERS, "orders": ORDERS}), parse_schema(SHOP))


def content(report, output, kind, *others):
    file = io.BytesIO()
    outputs.write([*others, report._set], output, file, kind)
    return file.getvalue()


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


@pytest.mark.parametrize("output", ["report", "failures"])
@pytest.mark.parametrize("others", [(), (Unreadable("other", "Damaged."),)])
def test_lines_name_their_table(tmp_path, output, others):
    report = dataval.validate(in_folder(tmp_path), parse_schema(SHOP))  # Only its orders are a stack.
    lines = pl.read_parquet(content(report, output, "parquet", *others))
    assert lines["table"].drop_nulls().unique(maintain_order=True).to_list() == ["customers", "orders"]
    assert pl.read_csv(content(report, output, "csv", *others)).shape == lines.shape
    assert sheets(content(report, output, "xlsx", *others))["Data"][0] == lines.columns
    assert not others or not lines["source"].has_nulls()


def test_documents_have_one_verdict_and_a_part_for_each_table():
    report = shop()
    whole = json.loads(content(report, "report", "json"))
    assert whole["passed"] is False
    assert whole["findings"][0]["table"] == "customers"
    assert [own["passed"] for own in whole["tables"].values()] == [False, False, True]
    suites = ElementTree.fromstring(content(report, "report", "xml"))
    assert [suite.get("failures") for suite in suites] == ["1", "2", "3", "0"]
    for kind, heading in {"md": "### ❌ ` orders `", "html": "<h1>orders (orders.csv)</h1>"}.items():
        text = content(report, "report", kind).decode()
        assert text.count(report.verdict) == 1
        assert heading in text


def test_rows_go_to_a_sheet_for_each_table():
    assert sheets(content(shop(), "valid", "xlsx")) == {
        "customers": [["id", "age"], [1, 30]],
        "orders": [["id", "customer", "age"], [10, 1, 30]],
        "returns": [["order"]],
    }
    for output in ("rejected", "data"):
        assert len(sheets(content(shop(orders=ORDERS), output, "xlsx"))["customers"]) == 1
    for output, kind in [("valid", "csv"), ("annotated", "xlsx")]:
        with pytest.raises(WriteError, match="each table"):
            content(shop(), output, kind)


def test_any_table_gets_a_sheet_name():
    names = ["a/b", "A_B", "'q'", "history", "x" * 40, "x" * 41]
    assert sheet_names(names) == ["a_b", "A_B (2)", "q", "history (2)", "x" * 31, "x" * 25 + " (2)"]


def test_a_set_is_one_run_in_the_history(tmp_path):
    history = History(Workspace(tmp_path))
    first = history.record(shop()._set, "shop")
    assert history.record(shop()._set, "shop") == first
    assert history.runs().select("rows", "rejected_rows").rows() == [(5, 3)]
    assert history.findings(first)["variable"].to_list() == ["customers.age", *["orders.known"] * 2]
    assert "orders.id" in history.empty_shares("shop")["variable"]
    second = history.record(shop(orders=ORDERS)._set, "shop")
    changes = Changes.between(history.problems(first), history.problems(second))
    assert ("customers", "Existence") in changes.new
    assert not changes.fixed
    assert ("customers", "Existence") in Changes.between(*map(history.problems, (second, first))).fixed
