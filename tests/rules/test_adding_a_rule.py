"""The two rules that the architecture page adds work, in a copy of the project that has nothing else
changed."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dataval.rules.column import CellRule, ColumnRule, CrossRowRule
from dataval.rules.table import TableRule

ROOT = Path(__file__).parents[2]
USE = """
import polars as pl
from streamlit.testing.v1 import AppTest

import dataval
from dataval.readers import batches
from dataval.schema.load import lint
from dataval.ui import session
from dataval.ui.links import page_path

text = "schema: {n: {type: integer, multiple_of: 5, increasing: true}}"
assert lint(text) == []
for faulty in (text.replace("5", "five"), "schema: {n: {type: boolean, increasing: true}}"):
    try:
        lint(faulty)
    except dataval.SchemaError:
        print("faulty")

batches.BATCH_CELLS = 8
rows = pl.DataFrame({"n": ["5", "20", None, "10", "12", "x", "15"]})
report = dataval.validate(rows, dataval.parse_schema(text))
print(report.failures()["row", "check"].rows())

app = AppTest.from_string("from dataval.ui import shell\\nshell.run()", default_timeout=60).run()
session.store().find(app.session_state["work"])[1].open_schemas([("new.yaml", text.encode())])
app.switch_page(str(page_path("schema"))).run()
fields = (*app.text_input, *app.checkbox)
print([(w.label, w.value) for w in fields if w.label in ("Multiple of", "Increasing")])
"""


def test_they_load_lint_judge_and_show_in_the_form(tmp_path):
    for folder in ("dataval", "pages"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    classes = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL
    )
    rules = tmp_path / "dataval/rules/column.py"
    rules.write_text(
        rules.read_text("utf-8").replace("COLUMN_RULES:", "\n".join([*classes, "COLUMN_RULES:"])), "utf-8"
    )
    done = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "faulty",
        "faulty",
        "[(4, 'Order'), (5, 'Multiple'), (6, 'Cast')]",
        "[('Multiple of', '5'), ('Increasing', True)]",
    ], done.stderr


@pytest.mark.parametrize(
    ("base", "lacking"),
    [
        (ColumnRule, "CellRule or CrossRowRule"),
        (CellRule, "fails"),
        (CrossRowRule, "accumulator"),
        (TableRule, "accumulator"),
    ],
)
def test_a_rule_that_cannot_be_run_is_refused_at_import(base, lacking):
    with pytest.raises(TypeError, match=f"The rule new cannot be run: New needs {lacking}"):

        class New(base):
            key, label, check_name = "new", "New", "New"

            def sentence(self):
                return "that are new"
