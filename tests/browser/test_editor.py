import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Visitor
from tests.support import cli, written

YAML = "YAML. Ctrl+Enter or a click elsewhere applies it."
BOATS = "id,hull,hp\n1,motor,90\n2,motor,\n3,sail,\n3,raft,900\n"
SCHEMA = (
    "# Boats\nschema:\n  id: {type: integer}\n  hull: {type: string}\n  hp:\n    type: integer  # total\n"
)


@pytest.fixture
def editing(visitor, saved, tmp_path):
    written(saved / "boats.yaml", SCHEMA)
    visitor.drop(written(tmp_path / "boats.csv", BOATS))
    visitor.go("Schema")
    visitor.pick("Column list", "hp")
    return visitor


def draft_of(visitor):
    return visitor.download("Download YAML").decode()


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
    visitor.click("Add rule")
    when, check = (visitor.page.locator(f".st-key-clauses-{key}") for key in ("when", "check"))
    visitor.choose("Only when", "hull", when)
    visitor.choose("Value or column", "motor", when)
    visitor.choose("Then it must hold", "hp", check)
    visitor.choose("Test", "has a value", check)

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
    expect(editing.button("Save schema")).to_have_count(0)
    editing.refresh()
    expect(editing.page.get_by_role("textbox", name="Range from")).to_have_value("ten")
    editing.type("Range from", "100")
    expect(editing.page.locator(".st-key-row-range")).to_contain_text("Rejects 1 row 0 with the saved schema")
    editing.click("Undo")
    expect(editing.status).to_contain_text("Passed")
    expect(editing.page.get_by_role("textbox", name="Range from")).to_have_value("ten")
    editing.click("Redo")
    expect(editing.page.get_by_role("textbox", name="Range from")).to_have_value("100")


def test_another_authors_save_is_merged_in_and_said(editing, saved):
    editing.type("Range to", "500")
    theirs = SCHEMA.replace("hull: {type: string}", "hull: {type: string, case: lower}")
    written(saved / "boats.yaml", theirs)
    editing.click("Save schema")
    expect(editing.main).to_contain_text("Someone else has saved boats.yaml: hull, case was set to lower")
    editing.click("Save", editing.page.get_by_role("dialog"))
    assert (saved / "boats.yaml").read_text() == theirs + "    range: [null, 500]\n"


def test_a_conflict_is_shown_to_both(editing, browser, address, saved, tmp_path):
    other = Visitor(browser, address)
    other.drop(tmp_path / "boats.csv")
    other.go("Schema")
    other.pick("Column list", "hp")
    other.type("Range to", "7")
    editing.type("Range to", "500")
    save(editing)
    other.go("Data")
    expect(other.main).to_contain_text("hp, range: yours is [null, 7]")
    editing.go("Data")
    expect(editing.main).to_contain_text("conflicts with what you saved, in hp, range.")
    other.click("Keep mine")
    other.click("Undo")
    other.click("Keep mine")
    save(other)
    editing.go("Data")
    expect(editing.main).to_contain_text("hp, range went from [null, 500] to [null, 7]")
    other.context.close()


def test_two_tabs_on_one_address_lose_nothing_of_each_others(editing, browser):
    other = Visitor(browser, editing.page.url)
    editing.type("Range to", "500")
    other.type("Range to", "7")
    expect(other.main).to_contain_text("This was changed in another tab")
    other.click_text("YAML")
    editing.click_text("No duplicates")
    other.type(YAML, SCHEMA.replace("Boats", "Ships") + "    range: [null, 500]\n")
    assert draft_of(other) == SCHEMA.replace("Boats", "Ships") + "    range: [null, 500]\n    unique: true\n"
    other.context.close()


def test_looking_changes_nothing(visitor, saved, tmp_path):
    rule = "{value: [0, 5], severity: warning, tolerance: 2, message: Ask Ann}"
    text = f"read: {{delimiter: ',', day_first: true}}\nschema:\n  hp: {{type: integer, range: {rule}}}\n"
    written(saved / "boats.yaml", text)
    visitor.drop(written(tmp_path / "boats.csv", BOATS))
    visitor.go("Schema")
    visitor.type("Range to", "6")
    for page, button, field, value in (
        ("Schema", "Warning", "Message", "Ask Ann"),
        ("Data", "Change", "Delimiter", ","),
    ):
        visitor.go(page)
        visitor.click(button)
        expect(visitor.page.get_by_role("textbox", name=field)).to_have_value(value)
        visitor.page.keyboard.press("Escape")
    visitor.go("Schema")
    assert draft_of(visitor) == text.replace("5]", "6]")


def test_one_end_of_several_ranges_leaves_the_other(editing):
    editing.type("Range from", "1")
    editing.pick("Column list", "id")
    editing.type("Range from", "2")
    editing.click("Edit several")
    dialog = editing.page.get_by_role("dialog")
    for label, option in (("Columns", "id"), ("Columns", "hp"), ("What to set", "Range")):
        editing.choose(label, option, dialog)
    editing.type("Range to", "9", dialog)
    editing.click("Done", dialog)
    assert re.findall(r"range: (\[.*\])", draft_of(editing)) == ["[2, 9]", "[1, 9]"]


def test_look_alikes_are_told_apart_and_a_double_click_acts_once(visitor, saved, tmp_path):
    first, second, third = ("a name so long that a list might clip it " + end for end in "123")
    rules = "".join(f"  - {{name: {name}, rows: [1, 9]}}\n" for name in (first, second, third))
    text = f"schema:\n  {first}: {{}}\n  {second}: {{}}\n  {third}: {{}}\nrules:\n{rules}"
    visitor.drop(written(tmp_path / "long.yaml", text))
    visitor.go("Schema")
    for view, items, button in (
        ("Columns", "Column list", "Delete"),
        ("Table rules", "Rule list", "Delete rule"),
    ):
        visitor.click_text(view)
        visitor.pick(items, second)
        visitor.button(button).dblclick(delay=200)
        visitor.settle()
    visitor.button("Add rule").dblclick(delay=200)
    expect(visitor.items("Rule list")).to_have_count(3)
    assert draft_of(visitor) == "".join(line for line in text.splitlines(True) if second not in line)


def test_a_table_rule_applies_as_it_is_built_and_waits_while_it_is_unfinished(editing):
    editing.click_text("Table rules")
    editing.click("Add rule")
    when, check = (editing.page.locator(f".st-key-clauses-{key}") for key in ("when", "check"))
    editing.choose("Only when", "hull", when)
    editing.choose("Value or column", "motor", when)
    editing.choose("Then it must hold", "hp", check)
    editing.refresh()
    editing.click_text("Write SQL")
    expect(editing.page.get_by_role("textbox", name="Only when")).to_have_value("hull = 'motor'")
    editing.click_text("Write SQL")
    expect(editing.status).to_contain_text("Unsaved changes")
    editing.choose("Test", "has a value", check)
    expect(editing.main).to_contain_text("Rejects 1 row")
    editing.choose("Only when", "(none)", when)
    assert draft_of(editing) == SCHEMA + "rules:\n  - check: hp IS NOT NULL\n"


def test_the_yaml_tab_edits_the_same_draft(editing):
    editing.click_text("YAML")
    editing.type(YAML, SCHEMA + "    nulable: false\n")
    expect(editing.main).to_contain_text("line 7, hp, nulable: unknown key")
    expect(editing.status).to_contain_text("Passed")
    editing.type(YAML, SCHEMA + "    nullable: false\n")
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


def test_a_computed_column_is_built_from_drop_downs_with_a_preview(visitor, saved, tmp_path):
    written(saved / "names.yaml", "schema:\n  last: {type: string, optional: true}\n  name: {type: string}\n")
    visitor.drop(written(tmp_path / "names.csv", 'name\n"Lee, Ann"\n'))
    visitor.go("Schema")
    visitor.click_text("Compute")
    visitor.choose("Build it", "Split a column")
    visitor.choose("Split", "name")
    expect(visitor.main.locator("td").get_by_text("Lee", exact=True)).to_be_attached()
    visitor.click("Use this")
    expect(visitor.main.get_by_role("textbox", name="Compute (SQL)")).to_have_value(
        "TRIM(SPLIT_PART(RAW(name), ',', 1))"
    )


def test_each_way_to_compute_shows_its_inputs_beside_its_result(visitor, saved, tmp_path):
    columns = "x: {type: string, optional: true}, town: {}, n: {type: integer}, up: {compute: UPPER(town)}"
    written(saved / "towns.yaml", f"schema: {{{columns}}}")
    visitor.drop(written(tmp_path / "may.csv", "town,n\nOld Mill 7,6\n"))
    visitor.go("Schema")
    visitor.click_text("Compute")
    ways = {
        "Split a column": (
            [("Split", "up"), ("At", "space"), ("Take part", "second")],
            ["Old Mill 7", "MILL"],
        ),
        "Join columns": ([("Join", "n"), ("Join", "up"), ("With", "+")], ["Old Mill 7", "6", "6+OLD MILL 7"]),
        "Extract from a column": ([("Extract from", "town")], ["Old Mill 7", "7"]),
        "The file's name": ([], ["may.csv", "may"]),
        "Arithmetic": ([("Column", "n"), ("Column or number", "1.5")], ["6", "7.5"]),
    }
    cells = visitor.main.get_by_test_id("stDataFrame").first.locator("td")
    for way, (choices, row) in ways.items():
        visitor.choose("Build it", way)
        for label, option in choices:
            visitor.choose(label, option)
        expect(cells).to_have_text(row)
    visitor.choose("Build it", "A constant")
    visitor.type("Always", "it's")
    expect(cells).to_have_text(["it's"])


def test_computed_rounded_and_dropped_columns_show_and_lead_back(visitor, saved, tmp_path):
    columns = "a: {type: float, round: 1}, b: {type: integer, drop: true}, q: {type: float, compute: a / b}"
    written(saved / "shares.yaml", f"schema: {{{columns}, c: {{compute: _file}}}}")
    visitor.drop(written(tmp_path / "shares.csv", "a,b\n1.25,0\n4,2\n"))
    visitor.go("Columns")
    expect(visitor.main.get_by_text("2 of 2 columns found, 2 computed")).to_be_visible()
    for words in ("Compute 2", "Round 1", "Dropped", "✕ #INCALCULABLE"):
        expect(visitor.main.locator("td").get_by_text(words, exact=True).first).to_be_attached()
    visitor.go("Results")
    expect(visitor.grid.locator(".failing")).to_have_text(["✕ 1.25", "✕ 0"])
    visitor.go("Schema")
    visitor.click_text("c")
    expect(visitor.main.get_by_text("with the saved schema")).to_have_count(0)
