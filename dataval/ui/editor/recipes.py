"""Building a check across rows or tables by filling in a recipe's blanks."""

import re
from typing import Any

import streamlit as st

from dataval.errors import DatavalError
from dataval.rules.expressions.recipes import RECIPES, Blank, Recipe, recipe_of
from dataval.rules.scope import Scope
from dataval.schema import edits
from dataval.ui.editor.conditions import Changing
from dataval.ui.widgets.fields import Field

BY_LABEL = {recipe.label: recipe for recipe in RECIPES}


def in_form(form: dict[str, Any]) -> tuple[Recipe, dict[str, str]] | None:
    """The recipe that a rule's form follows, and what its blanks hold."""
    if waiting := form.get("recipe"):
        return BY_LABEL[waiting["label"]], waiting["values"]
    keys = form["keys"]
    return (
        recipe_of(keys.get("check") or "", edits.listed_under(keys, "order_by"))
        if form["kind"] == "check"
        else None
    )


def fill(form: dict[str, Any], recipe: Recipe, values: dict[str, str]) -> None:
    """The form keeps the values too, for as long as they make no rule that the schema takes."""
    values = {name: values.get(name, blank.default or "") for name, blank in recipe.blanks.items()}
    keys = {
        key: value
        for key, value in form["keys"].items()
        if key in recipe.keys or key not in ("per", "order_by")
    }
    edits.set_key(keys, "check", recipe.filled(values))
    if recipe.ordered_by:
        edits.set_key(keys, "order_by", values[recipe.ordered_by])
    form.update(kind="check", keys=keys, recipe={"label": recipe.label, "values": values})
    form["clauses"].pop("check", None)


def show(rule_id: str, recipe: Recipe, values: dict[str, str], types: Scope, changing: Changing) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        for name, blank in recipe.blanks.items():

            def change(
                form: dict[str, Any], value: str | None, name: str = name, blank: Blank = blank
            ) -> None:
                text = (value or "").strip() if blank.kind == "number" else value or ""
                if blank.kind == "number" and text and not re.fullmatch(blank.pattern, text):
                    raise DatavalError("Write a plain number, such as 3 or 2.5.")
                if now := in_form(form):
                    fill(form, now[0], now[1] | {name: text})

            field = Field(
                ("rule field", rule_id, "blank", name),
                blank.label,
                None,
                "text",
                values.get(name),
                changing(change),
            )
            if blank.kind != "number":
                field.widget, field.placeholder, field.is_required = "choice", "Choose", True
                field.options = _options(blank, values, types)
                field.takes_new_options = (
                    blank.kind in ("table", "other") and types.neighbourhood.tables is None
                )
            with st.container():
                field.show()


def _options(blank: Blank, values: dict[str, str], types: Scope) -> list[str]:
    around = types.neighbourhood
    tables = {name: name for name, _ in around.tables or () if name != around.name} | {
        name: need.table for name, need in around.links
    }
    if blank.kind == "table":
        return list(tables)
    if blank.kind == "other":
        return (
            list(around.types_of(tables[table], types) or ())
            if (table := values.get("table", "")) in tables
            else []
        )
    return list(blank.choices) or [
        name for name in types if blank.types is None or types[name] in blank.types
    ]
