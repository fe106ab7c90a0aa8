import pytest
from playwright.sync_api import expect

from tests.support import cli, written

BOATS = "id,hull,hp\n1,motor,90\n2,motor,\n3,sail,\n3,raft,900\n"
SCHEMA = (
    "# Boats\nschema:\n  id: {type: integer}\n  hull: {type: string}\n  hp:\n    type: integer  # total\n"
)


@pytest.fixture
def editing(visitor, saved, tmp_path):
    written(saved / "boats.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "boats.csv", BOATS))
    visitor.go("Schema")
    visitor.click_text("hp", within=visitor.page.locator(".st-key-column-list"))
    return visitor


def save(visitor, label="Save"):
    visitor.click("Save schema")
    visitor.click(label, within=visitor.page.get_by_role("dialog"))


def test_a_schema_built_in_the_form_gives_the_same_findings_on_the_command_line(visitor, saved, tmp_path):
    data = written(tmp_path / "boats.csv", BOATS)
    visitor.drop(data)
    visitor.go("Schema")
    visitor.click("Start an empty schema")
    visitor.choose("Type", "integer")
    visitor.click_text("No duplicates")
    visitor.click("Add")
    visitor.choose("New column", "hull")
    visitor.click("Paste")
    visitor.type("One value a line, or one line with commas", "motor\nsail")
    visitor.click("Add these")
    visitor.page.keyboard.press("Escape")
    visitor.click("Add")
    visitor.choose("New column", "hp")
    visitor.click("Make it type integer")
    visitor.type("Range to", "500")
    expect(visitor.main).to_contain_text("Rejects 1 row")

    visitor.click_text("Table rules")
    when, check = (visitor.page.locator(f".st-key-clauses-{key}") for key in ("when", "check"))
    visitor.choose("Only when", "hull", when)
    visitor.choose("Value or column", "motor", when)
    visitor.choose("Then it must hold", "hp", check)
    visitor.choose("Test", "has a value", check)
    visitor.click("Add rule")

    visitor.click("Save schema")
    dialog = visitor.page.get_by_role("dialog")
    visitor.type("Name in the workspace", "boats", dialog)
    visitor.click("Save", dialog)
    cli("validate", data, "--schema", saved / "boats.yaml", "--report", tmp_path / "report.csv")
    report = visitor.download("Report CSV")
    assert report == (tmp_path / "report.csv").read_bytes()
    checks = [line.split(",")[1] for line in report.decode().splitlines()[1:]]
    assert checks == ["Unique", "Allowed Values", "Range", "Rule"]


def test_an_invalid_field_is_explained_and_leaves_the_draft_alone(editing):
    editing.type("Range from", "ten")
    expect(editing.page.locator(".st-key-row-range")).to_contain_text("'ten' cannot be read as an integer")
    expect(editing.status).not_to_contain_text("Unsaved")
    editing.type("Range from", "100")
    expect(editing.page.locator(".st-key-row-range")).to_contain_text("Rejects 1 row 0 with the saved schema")
    editing.click("Undo")
    expect(editing.status).to_contain_text("Passed")
    expect(editing.page.get_by_role("textbox", name="Range from")).to_have_value("")


def test_saving_shows_the_diff_and_notices_a_change_on_disk(editing, saved):
    editing.type("Range to", "500")
    written(saved / "boats.yaml", SCHEMA + "  colour: {optional: true}\n")
    editing.click("Save schema")
    dialog = editing.page.get_by_role("dialog")
    expect(dialog).to_contain_text("has changed on disk")
    expect(dialog).to_contain_text("-  colour: {optional: true}")
    editing.click("Replace it", dialog)
    assert (saved / "boats.yaml").read_text() == SCHEMA + "    range: [null, 500]\n"


def test_the_yaml_tab_edits_the_same_draft(editing):
    label = "YAML. Ctrl+Enter or a click elsewhere applies it."
    editing.click_text("YAML")
    editing.type(label, SCHEMA + "    nulable: false\n")
    expect(editing.main).to_contain_text("line 7, hp, nulable: unknown key")
    expect(editing.status).to_contain_text("Passed")
    editing.type(label, SCHEMA + "    nullable: false\n")
    editing.click_text("Columns")
    expect(editing.page.locator(".st-key-row-nullable")).to_contain_text("Rejects 2 rows")


def test_several_columns_are_edited_at_once_and_a_rename_keeps_the_file_matched(editing, saved):
    editing.click("Edit several")
    dialog = editing.page.get_by_role("dialog")
    editing.choose("Columns", "id", dialog)
    editing.choose("Columns", "hull", dialog)
    editing.choose("What to set", "May be absent", dialog)
    editing.click_text("May be absent", dialog.get_by_test_id("stCheckbox"))
    editing.click("Done", dialog)
    editing.type("Name", "power")
    save(editing)
    expected = SCHEMA.replace("}", ", optional: true}").replace("hp:", "power:") + "    aliases: [hp]\n"
    assert (saved / "boats.yaml").read_text() == expected


def test_a_first_schema_takes_three_actions(visitor, saved, tmp_path):
    data = written(tmp_path / "boats.csv", BOATS)
    visitor.drop(data)
    visitor.click("Draft a schema from this file")
    visitor.click("Save schema")
    assert cli("validate", data, "--schema", saved / "boats.yaml").status == 0
