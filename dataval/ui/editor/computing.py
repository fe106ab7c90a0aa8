"""A column's `compute`, built from drop-downs, with a preview of what it gives."""

from collections.abc import Callable

import polars as pl
import streamlit as st

from dataval.cells import series_as_text
from dataval.errors import DatavalError
from dataval.parsing import NUMBERS
from dataval.rules.base import Types
from dataval.rules.expressions.syntax import name_in_sql, text_in_sql
from dataval.schema import edits
from dataval.schema.edits import Tree
from dataval.support.names import distinct
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft, plain_message
from dataval.ui.widgets.text import message, small, table

_PREVIEW_ROWS = 50
_OPERATORS = {"+": "+", "−": "-", "×": "*", "÷": "/"}


def show(state: AppState, draft: Draft, name: str) -> None:
    others = {other: kind for other, kind in draft.schema.types.items() if other != name}
    way = st.selectbox("Build it", _WAYS, None, placeholder="Choose a way", key=f"compute way {name}")
    with st.container(horizontal=True, wrap=False):
        sql = _WAYS[way](draft.schema.types, others) if way else None

    def edit(tree: Tree) -> None:
        edits.set_column_key(tree, name, "compute", sql)

    try:
        schema = edits.edited(draft.schema, edit) if sql else draft.schema
    except DatavalError as error:
        message(plain_message(error), "bad")
        return
    if sql:
        is_in_use = sql == draft.schema.columns[name].compute
        st.button(
            "In use" if is_in_use else "Use this",
            type="primary",
            disabled=is_in_use,
            key=f"use {hash(sql)}",
            on_click=session.edit_action(edit),
        )
    if (
        schema.columns[name].compute
        and (result := state.result_under(schema))
        and result.columns[name].is_read
    ):
        positions = result.columns[name].subject.positions
        batch = next(result.batches(positions)).well_shaped()
        batch = batch.gather(pl.int_range(min(batch.height, _PREVIEW_ROWS), eager=True))
        values = batch.values(name)
        gives = pl.select(
            pl.when(values["failed"])
            .then("✕ " + series_as_text(values["raw"]))
            .otherwise(series_as_text(values["value"]))
        )
        cells = [*(series_as_text(batch.source_cells(position)) for position in positions), gives.to_series()]
        table(
            pl.DataFrame(
                dict(zip(distinct([*map(result.label, positions), f"→ {name}"]), cells, strict=True))
            ),
            4,
        )
    elif not state.upload:
        small("With a file open, you see here what it gives.")


def _text_of(label: str, types: Types) -> str | None:
    """A cell's text as it came, which every column has, whatever its type."""
    chosen = st.selectbox(label, types, None, key=f"compute {label}")
    return chosen and f"RAW({name_in_sql(chosen)})"


def _split(types: Types, _: Types) -> str | None:
    text, mark = _text_of("Split", types), st.text_input("At", ",", live=True)
    part = st.number_input("Take part", 1, 99, help="Counted from the left.")
    return f"TRIM(SPLIT_PART({text}, {text_in_sql(mark)}, {part}))" if text and mark else None


def _join(_: Types, others: Types) -> str | None:
    names, mark = st.multiselect("Join", others), st.text_input("With", " ", live=True)
    parts = [
        name_in_sql(name) if others[name] in (None, "string") else f"RAW({name_in_sql(name)})"
        for name in names
    ]
    return f"CONCAT({f', {text_in_sql(mark)}, '.join(parts)})" if len(parts) > 1 else None


def _extract(types: Types, _: Types) -> str | None:
    return _matched(_text_of("Extract from", types), "[0-9]+")


def _file_name(*_: Types) -> str | None:
    return _matched("_file", "^[^.]*")


def _matched(text: str | None, usual: str) -> str | None:
    pattern = st.text_input(
        "The part that matches", usual, help="A pattern. With brackets, what they match.", live=True
    )
    group = int("(" in pattern.replace(r"\(", "").replace("(?", ""))
    return f"REGEXP_EXTRACT({text}, {text_in_sql(pattern)}, {group})" if text and pattern else None


def _constant(*_: Types) -> str | None:
    return (text := st.text_input("Always", live=True)) and text_in_sql(text)


def _arithmetic(_: Types, others: Types) -> str | None:
    numbers = [name for name, kind in others.items() if kind in NUMBERS]
    left, sign = st.selectbox("Column", numbers, None), st.selectbox("Operator", _OPERATORS, width=90)
    right = st.selectbox("Column or number", numbers, None, accept_new_options=True)
    return (
        left
        and right
        and f"{name_in_sql(left)} {_OPERATORS[sign]} {name_in_sql(right) if right in numbers else right}"
    )


_WAYS: dict[str, Callable[[Types, Types], str | None]] = {
    "Split a column": _split,
    "Join columns": _join,
    "Extract from a column": _extract,
    "A constant": _constant,
    "The file's name": _file_name,
    "Arithmetic": _arithmetic,
}
