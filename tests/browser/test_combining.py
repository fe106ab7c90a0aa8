import io

import polars as pl
from playwright.sync_api import expect

from tests.pipelines.test_stacking import BERLIN, BOSTON, STACKED, VENDORS
from tests.support import written


def test_uploads_become_one_parquet_file_and_the_grid_shows_what_each_lacks(visitor, saved, tmp_path):
    written(saved / "vendors.yaml", VENDORS.replace("[Betrag]", "[]"))
    visitor.drop(written(tmp_path / "berlin.csv", BERLIN), written(tmp_path / "<b>oston.csv", BOSTON))
    visitor.click("Combine into one table")
    expect(visitor.status).to_contain_text("2 of 4 rows rejected")
    lines = visitor.page.get_by_role("table", name="Files and their columns").get_by_role("row")
    expect(lines).to_have_text(
        ["FileamountdayNot in the schema", "<b>oston.csv✓✓", "berlin.csv✕ missing← DatumBetrag"]
    )
    visitor.choose("What they call it", "Betrag")
    visitor.click("Add as alias")
    expect(visitor.status).to_contain_text("Passed")
    visitor.click("Check them separately")
    expect(visitor.status).to_contain_text("Passed: all 2 files")
    visitor.click("Combine into one table")
    visitor.go("Results")
    visitor.click("More downloads")
    dialog = visitor.page.get_by_role("dialog")
    visitor.click_text("parquet", dialog)
    rows = pl.read_parquet(io.BytesIO(visitor.download("Download", dialog))).rows()
    assert rows == STACKED[2:] + STACKED[:2]
