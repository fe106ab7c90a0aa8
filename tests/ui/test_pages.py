from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from dataval import DatavalError
from dataval.parsing import PARSERS
from dataval.rules.column import COLUMN_RULES
from dataval.rules.table import TABLE_RULES
from dataval.schema.checks import applies_to_type
from dataval.schema.model import Column, ReadOptions
from dataval.ui import links, session
from dataval.ui.links import PAGES, page_path
from dataval.ui.widgets.fields import split_list
from dataval.workspace import WORKSPACE_VARIABLE
from tests.support import written


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path))
    return AppTest.from_file(
        written(tmp_path / "app.py", "from dataval.ui import shell\nshell.run()"), default_timeout=60
    )


def begun(app, schema, data):
    state = session.store().find(app.run().session_state["work"])[1]
    state.take_files([("schema.yaml", schema.encode()), ("rows.csv", data.encode())])
    return state


def shown(app, page):
    app.switch_page(str(page_path(page))).run()
    assert not app.exception
    assert "page-error" not in repr([getattr(node, "key", None) for node in app.main])
    return app


def test_a_page_that_shows_a_handled_error_fails_these_tests(app, monkeypatch):
    begun(app, "schema: {a: {}}", "a\n1\n")
    monkeypatch.setattr(links, "result_or_next_step", Mock(side_effect=DatavalError("handled")))
    with pytest.raises(AssertionError, match="page-error"):
        shown(app, "columns")


def field_keys(app):
    kinds = (app.text_input, app.checkbox, app.selectbox, app.multiselect)
    return " ".join(f"{widget.key} " for widgets in kinds for widget in widgets)


@pytest.mark.parametrize("column_type", ["string", "integer", "date"])
def test_the_form_has_exactly_the_keys_that_fit_the_type(app, column_type):
    begun(app, f"schema: {{a: {{type: {column_type}}}}}", "a\n1\n")
    keys = ""
    for tab in ("Rules", "Clean-up", "Compute", "Matching and severity"):
        app.session_state["column tab"] = tab
        keys += field_keys(shown(app, "schema"))
    in_form = {key for key in Column.model_fields if f"column a {key} " in keys}
    assert in_form == {key for key in Column.model_fields if applies_to_type(key, column_type)}


def test_every_column_rule_fits_one_of_those_types():
    assert all({"string", "integer", "date"} & set(kind.types) for kind in COLUMN_RULES.values())


@pytest.mark.parametrize("key", TABLE_RULES)
def test_every_table_rule_has_a_form(app, key):
    begun(app, "schema: {a: {type: integer}}", "a\n1\n").editor_view = "Table rules"
    next(button for button in shown(app, "schema").button if button.label == "Add rule").click().run()
    app.selectbox[0].select(TABLE_RULES[key].label).run()
    assert f" {'references key' if key == 'references' else key} 0 " in field_keys(shown(app, "schema"))


def test_every_reading_option_has_a_field(app):
    begun(app, "schema: {a: {}}", "a\n1\n").editor_view = "Settings"
    keys = field_keys(shown(app, "schema"))
    assert [key for key in ReadOptions.model_fields if f"read {key} " not in keys] == []


@pytest.mark.parametrize(
    "rows",
    ["", ",\n", "x,x\n1\n,\n2024-01-31,1\n13:30,2\n1e308,3\n-1e308,4\n"],
    ids=["none", "blank", "mixed"],
)
@pytest.mark.parametrize("column_type", PARSERS)
def test_every_page_draws_awkward_data(app, column_type, rows):
    state = begun(app, f"schema: {{a: {{type: {column_type}, unique: true}}, b: {{}}}}", "a,b\n" + rows)
    state.old = state.upload
    for page in PAGES:
        assert shown(app, page).get("html")


def test_with_a_login_set_up_nothing_is_shown_without_one(app):
    app.secrets["auth"] = {"client_id": "dataval"}
    assert [button.label for button in app.run().button] == ["Log in"]
    assert "work" not in app.session_state


@pytest.mark.parametrize("secrets", [{"auth": "on"}, {"Auth": {"cookie_secret": "x", "client_id": "y"}}])
def test_a_login_that_is_set_up_wrongly_keeps_the_app_closed(app, secrets):
    app.secrets.update(secrets)
    assert (list(app.run().button), "work" in app.session_state) == ([], False)


@pytest.mark.parametrize(
    ("text", "values"), [("a, b,", ["a", "b"]), ("a, b\r\nc\n", ["a, b", "c"]), ("a\tb", ["a", "b"])]
)
def test_a_pasted_list_is_split(text, values):
    assert split_list(text) == values
