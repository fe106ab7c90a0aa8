from playwright.sync_api import expect

import dataval
from tests.support import written

DICTIONARY = """Our feeds

Table,Field name,Data type,Needed,Allowed values,Description
claims,claim_no,Integer,Yes,,Ours
claims,cause,Text,No,"fire, flood",
claims,<b>note</b>,Text,No,See *the* appendix,
brokers,id,Integer,Yes,,
"""
DBT = "version: 2\nmodels: [{name: orders, columns: [{name: shop, tests: [not_null]}]}]\n"


def test_a_dictionary_becomes_a_saved_schema(visitor, saved, tmp_path):
    visitor.drop(written(tmp_path / "rows.csv", "claim_no,cause\n1,fire\n,fire\n3,theft\n"))
    visitor.click("Upload a schema")
    visitor.drop(written(tmp_path / "feeds.csv", DICTIONARY), zone=1)
    dialog = visitor.page.get_by_role("dialog").filter(has_text="Import a schema")
    expect(dialog).to_contain_text('Allowed values "See *the* appendix" of <b>note</b>')
    expect(dialog).to_contain_text("the dictionary's column Needed")
    visitor.choose("Required", "Needed", dialog)
    expect(dialog).not_to_contain_text("the dictionary's column Needed")
    visitor.choose("Table to import", "claims", dialog)
    visitor.click("Make the draft", dialog)
    expect(visitor.status).to_contain_text("2 of 3 rows rejected")
    visitor.click("Save schema")
    assert list(dataval.load_schema(saved / "claims.yaml").columns) == ["claim_no", "cause", "<b>note</b>"]


def test_dbt_dropped_with_data_is_imported_and_goes_out_as_sql(visitor, tmp_path):
    models = written(tmp_path / "models.yml", DBT)
    visitor.drop(models)
    visitor.click("Cancel")
    expect(visitor.status).to_contain_text("No schema yet")
    visitor.drop(models, written(tmp_path / "rows.csv", "shop\nA\n"))
    visitor.click("Make the draft")
    expect(visitor.status).to_contain_text("Passed")
    visitor.go("Schema")
    visitor.click("More")
    visitor.click("Export…")
    dialog = visitor.page.get_by_role("dialog").filter(has_text="Export the schema")
    visitor.click_text("SQL", dialog)
    assert b"NOT NULL" in visitor.download("Download", dialog)
