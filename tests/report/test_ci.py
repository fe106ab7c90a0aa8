from xml.etree import ElementTree

from markdown_it import MarkdownIt

from tests.support import cli, written

SCHEMA = "schema: {n: {type: integer}, note: {type: string}}"
ODD = "<b>`x`|\\|[a](b)"


def report(folder, kind):
    files = {"good.csv": "n,note\n1,a\n", "bad.csv": f"n,note\n{ODD},a\n\x01z,b\n", "gone.xlsx": "PK\x03\x04"}
    inputs = [written(folder / name, text) for name, text in files.items()]
    path = folder / "new" / "folder" / f"report.{kind}"
    cli("validate", *inputs, "--schema", written(folder / "s.yaml", SCHEMA), "--report", path)
    return path.read_text("utf-8")


def test_junit_has_a_suite_for_each_source_that_fails_with_it(tmp_path):
    suites = ElementTree.fromstring(report(tmp_path, "xml"))
    counts = [[suite.get(name) for name in ("tests", "failures", "errors")] for suite in suites]
    assert counts == [["1", "0", "0"], ["2", "2", "0"], ["1", "0", "1"]]
    assert "<b>`x`|" in suites[1].find("testcase[@name='n: Cast']/failure").text


def test_markdown_keeps_values_as_text_in_their_cell(tmp_path):
    page = MarkdownIt().enable("table").render(report(tmp_path, "md"))
    assert (page.count("✅"), page.count("❌"), page.count("<td>")) == (1, 2, 5)
    assert "&lt;b&gt;`x`|" in page
    assert "[a](b)" in page
