from playwright.sync_api import expect

from tests.browser.driver import Visitor
from tests.support import written

SCHEMA = "schema:\n  id: {type: integer}\n  note: {type: string}\n"
ROW = "1," + "a" * 97 + "\n"


def test_ten_visitors_with_20_megabytes_each_get_their_own_result(browser, address, saved, tmp_path):
    written(saved / "notes.yaml", SCHEMA)
    visitors = [Visitor(browser, address) for _ in range(10)]
    for number, visitor in enumerate(visitors, 2):
        text = "id,note\n" + ROW * 200_000 + f"bad {number},a\n" * number
        visitor.page.locator("input[type=file]").first.set_input_files(
            written(tmp_path / f"{number}.csv", text)
        )
    for number, visitor in enumerate(visitors, 2):
        expect(visitor.status).to_contain_text(f"{number}.csv", timeout=120_000)
        report = visitor.download("Report CSV").decode()
        assert report.count("bad ") == report.count(f"bad {number}") > 0
        expect(visitor.status).to_contain_text(f"{200_000 + number:,}")
        visitor.context.close()


def test_a_download_waits_for_its_browser_while_others_click(visitor, browser, address):
    visitor.click("Try an example")
    other = Visitor(browser, address)
    with visitor.page.expect_download() as started:
        visitor.button("Report CSV").click()
    for page in ("Columns", "Results", "Schema"):
        other.go(page)
    other.context.close()
    assert b"runabuot" in visitor.context.request.get(started.value.url).body()
