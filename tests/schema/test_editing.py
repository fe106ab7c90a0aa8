import difflib
import random

import pytest
import yaml

from dataval import Schema, SchemaError, load_schema, parse_schema
from dataval.schema import edits
from dataval.schema.document import read_document
from dataval.workspace import EXAMPLES

TEXT = """\
# Members of the club
name:   "Members"

schema:
    # Keys
    id:
        type: integer      # never reused
        range: [ 1, 200 ]  # so far
        aliases: ["no.", 'nr']
    country: { type: string, allowed_value: [SE, NO, "DK", 010] }

    # Money
    fee:
        type: float
        allowed_value:
        - 1.10   # students
        - 20
    note:

rules:
  - { name: cheap,  check: fee < id }
  # Checked by the treasurer
  - name: key
    unique: [id, country]
"""


def changed_lines(edit, text=TEXT):
    after = edits.edited(parse_schema(text), edit).to_yaml()
    return [line for line in difflib.ndiff(text.splitlines(), after.splitlines()) if line[0] in "+-"]


def setting(*arguments):
    return lambda tree: edits.set_column_key(tree, *arguments)


def test_an_edit_that_changes_nothing_gives_the_same_text():
    text = TEXT.replace("\n", "\r\n").rstrip()
    assert edits.edited(parse_schema(text), setting("id", "type", "integer")).to_yaml() == text


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (setting("id", "unique", "true"), ["+         unique: true"]),
        (setting("id", "aliases", None), ["""-         aliases: ["no.", 'nr']"""]),
        (setting("fee", "allowed_value", ["1.10", "20", "30"]), ["+         - 30"]),
        (setting("note", "type", "string"), ["+         type: string"]),
        (
            lambda tree: edits.add_column(tree, "on", after="id"),
            ["+     'on':", "+         type: string"],
        ),
        (
            lambda tree: edits.add_to_list(tree, "id", "aliases", ["007"]),
            ["""-         aliases: ["no.", 'nr']""", """+         aliases: ["no.", 'nr', '007']"""],
        ),
        (lambda tree: edits.set_read_option(tree, "delimiter", ";"), ["+ read:", "+     delimiter: ;"]),
        (lambda tree: edits.set_rule(tree, 0, None), ["-   - { name: cheap,  check: fee < id }"]),
        (lambda tree: edits.set_rule(tree, None, {"rows": ["1", None]}), ["+   - rows: [1, null]"]),
    ],
)
def test_only_the_edited_lines_change(edit, lines):
    assert changed_lines(edit) == lines


def test_a_comment_on_an_edited_line_stays():
    removed, added = changed_lines(setting("id", "range", ["1", None]))
    assert "200" in removed
    assert added.split() == ["+", "range:", "[", "1,", "null", "]", "#", "so", "far"]


def test_the_authors_quoting_survives_an_edit_beside_it():
    _, added = changed_lines(setting("country", "optional", "true"))
    assert added == '+     country: { type: string, allowed_value: [SE, NO, "DK", 010], optional: true }'


def test_new_values_mean_the_same_to_other_yaml_tools():
    values = ["NO", "010", "1.10", "12:30", "+44", "null", "~", "a: b", "x,y", "#1", " x", "a\nb", "[", "é"]
    schema = edits.edited(parse_schema(TEXT), setting("note", "allowed_value", values))
    assert yaml.safe_load(schema.to_yaml())["schema"]["note"]["allowed_value"] == values


def test_windows_line_ends_are_kept():
    after = edits.edited(parse_schema(TEXT.replace("\n", "\r\n")), setting("id", "unique", "true")).to_yaml()
    assert after.count("\n") == after.count("\r\n") == TEXT.count("\n") + 1


def test_a_rename_follows_into_rules():
    schema = edits.edited(parse_schema(TEXT), lambda tree: edits.rename_column(tree, "id", "member no"))
    assert schema.rules[0].check == 'fee < "member no"'
    assert schema.rules[1].unique == ("member no", "country")
    assert "    member no:\n        type: integer      # never reused\n" in schema.to_yaml()


def test_moving_a_column_leaves_section_comments_in_place():
    text = edits.edited(parse_schema(TEXT), lambda tree: edits.move_column(tree, "note", 0)).to_yaml()
    assert "    # Keys\n    note:\n    id:\n" in text
    assert sorted(text.splitlines()) == sorted(TEXT.splitlines())


COMMENTED = """\
schema:
  # Never reused
  id: &whole {type: integer, range: [0, 9]}
  count: *whole
  more: {<<: *whole, optional: true}
  # Set by the treasurer
  fee: {type: float,       # in euros
        range: [0,  # free
                99],
        nullable: false}
  note: {}
"""


def test_a_columns_comment_goes_where_it_goes():
    moved = edits.edited(parse_schema(COMMENTED), lambda tree: edits.move_column(tree, "fee", 4)).to_yaml()
    assert "  note: {}\n  # Set by the treasurer\n  fee:" in moved
    assert "-   # Set by the treasurer" in changed_lines(
        lambda t: edits.delete_columns(t, ["fee"]), COMMENTED
    )


@pytest.mark.parametrize(
    ("edit", "added"),
    [
        (setting("fee", "range", ["0", "50"]), ["                50],"]),
        (setting("fee", "unique", "true"), ["        nullable: false, unique: true}"]),
        (setting("fee", "range", None), []),
        (setting("fee", "type", "integer"), ["  fee: {type: integer,       # in euros"]),
        (
            setting("id", "range", ["1", "9"]),
            ["  id: {type: integer, range: [1, 9]}", "  count: &whole {type: integer, range: [0, 9]}"],
        ),
    ],
)
def test_wrapped_brackets_and_anchors_keep_their_other_lines(edit, added):
    assert [line[2:] for line in changed_lines(edit, COMMENTED) if line[0] == "+"] == added


def test_a_new_type_drops_the_rules_that_do_not_fit_it():
    schema = edits.edited(
        parse_schema("schema: {a: {type: integer, range: [1, 2]}}"), setting("a", "type", "string")
    )
    assert schema.columns["a"].rules == ()


def test_the_long_form_comes_and_goes():
    def option(value):
        return lambda tree: edits.set_rule_option(tree, "id", "range", "severity", value)

    long = edits.edited(
        edits.edited(parse_schema(TEXT), option("warning")), setting("id", "range", ["0", "5"])
    )
    assert (long.columns["id"].range.severity, long.columns["id"].range.value) == ("warning", ("0", "5"))
    assert "range: [0, 5]" in edits.edited(long, option(None)).to_yaml()


@pytest.mark.parametrize("edited", ["a", "b", "c"])
def test_columns_that_share_an_anchor_are_edited_one_at_a_time(edited):
    text = "schema:\n  a: &same\n    type: integer\n  b: *same\n  c:\n    <<: *same\n    optional: true\n"
    schema = edits.edited(parse_schema(text), setting(edited, "type", "float"))
    assert schema.types == {"a": "integer", "b": "integer", "c": "integer", edited: "float"}


@pytest.mark.parametrize(
    ("edit", "word"),
    [
        (setting("id", "range", ["9", "1"]), "backwards"),
        (lambda tree: edits.delete_columns(tree, ["fee"]), "cheap"),
        (lambda tree: edits.rename_column(tree, "id", "fee"), "already"),
    ],
)
def test_a_faulty_edit_is_refused(edit, word):
    with pytest.raises(SchemaError, match=word):
        edits.edited(parse_schema(TEXT), edit)


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_give_the_tree_they_ask_for_and_lose_no_comment_line(seed):
    rng = random.Random(seed)
    schema = load_schema(EXAMPLES / "boat_rating.yaml") if seed else parse_schema(TEXT)
    comments = [line for line in schema.to_yaml().splitlines() if line.lstrip().startswith("#")]
    for step in range(12):
        name, place, new = rng.choice(list(schema.columns)), rng.randrange(len(schema.columns)), f"c {step}"
        edit = rng.choice(
            [
                setting(name, "description", rng.choice(["a: b", "x # y", "", "two\nlines"])),
                setting(name, "map", {"NO": "yes", "": "1.10"}),
                lambda tree, name=name, place=place: edits.move_column(tree, name, place),
                lambda tree, name=name, new=new: edits.rename_column(tree, name, new),
                lambda tree, name=name, new=new: edits.add_column(tree, new, after=name),
            ]
        )
        wanted = read_document(schema.to_yaml()).tree
        edit(wanted)
        schema = edits.edited(schema, edit)
        assert schema.model_dump() == Schema.model_validate(wanted).model_dump()
        assert list(schema.columns) == list(wanted["schema"])
    assert set(comments) <= set(schema.to_yaml().splitlines())
