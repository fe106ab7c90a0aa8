import re
import shlex
import shutil
from pathlib import Path

import pytest

import dataval
from dataval.rules.column import COLUMN_RULES
from dataval.rules.table import TABLE_RULES
from dataval.workspace import EXAMPLES
from tests import reference
from tests.support import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def test_the_reference_is_up_to_date():
    assert reference.current_page() == reference.PAGE.read_text(encoding="utf-8")


@pytest.mark.parametrize("key", [*COLUMN_RULES, *TABLE_RULES])
def test_every_rule_has_a_reference_entry_and_cases(key):
    cases = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests" / "cases").glob("*.yaml"))
    assert f"| `{key}` |" in reference.PAGE.read_text(encoding="utf-8")
    assert re.search(rf"[{{,] ?{key}: ", cases)


@pytest.mark.parametrize("page", ["README.md", "docs/schema.md", "docs/across-rows.md"])
def test_example_schemas_load(page):
    assert [dataval.parse_schema(text) for text in blocks(page, "yaml")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_to_a_heading_find_it(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8")):
        headings = re.findall(
            r"(?m)^#+ (.*)", (page.parent / (file or page.name)).read_text(encoding="utf-8")
        )
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readmes_examples_run(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "schemas")
    monkeypatch.chdir(tmp_path)
    [command] = [
        line for block in blocks("README.md", "sh") for line in block.splitlines() if " validate " in line
    ]
    assert cli(*shlex.split(command)[3:]).status == 1
    exec(blocks("README.md", "python")[0], {})
    assert (tmp_path / "rejected.xlsx").exists()
