"""A column's `compute`, built from drop-downs, with a preview of what it gives."""

from collections.abc import Callable, Mapping

import polars as pl
import streamlit as st

from dataval.cells import series_as_text
from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.parsing import NUMBERS
from dataval.rules.expressions.syntax import name_in_sql, text_in_sql
from dataval.schema import edits
from dataval.schema.edits import Tree
from dataval.schema.model import Column
from dataval.support.names import distinct
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft, plain_message
from dataval.ui.widgets.text import message, small, table

_PREVIEW_ROWS = 50
_OPERATORS = {"+": "+", "−": "-", "×": "*", "÷": "/"}
_MARKS = {"comma": ",", "space": " ", "hyphen": "-", "slash": "/", "semicolon": ";", "underscore": "_"}
_PARTS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1, "last but one": -2}

Others = Mapping[str, Column]
"""The columns that a formula can read."""


def show(state: AppState, draft: Draft, name: str) -> None:
    others = {other: column for other, column in draft.schema.columns.items() if other != name}
    top = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
    way = top.selectbox("Build it", _WAYS, None, placeholder="Choose a way", key=f"compute way {name}")
    sql = None
    if way:
        with st.container(horizontal=True, wrap=False):
            sql = _WAYS[way](others)

    def edit(tree: Tree) -> None:
        edits.set_column_key(tree, name, "compute", sql)

    try:
        whole = draft.tried(edit) if sql else draft.whole
    except DatavalError as error:
        message(plain_message(error), "bad")
        return
    if sql:
        is_in_use = sql == draft.schema.columns[name].compute
        top.button(
            "In use" if is_in_use else "Use this",
            type="primary",
            disabled=is_in_use,
            key=f"use {hash(sql)}",
            on_click=session.edit_action(edit),
        )
    if draft.part_of(whole).columns[name].compute and (result := state.result_under(whole)):
        if result.columns[name].is_read:
            rows, problem = preview(result, name)
            # Above the table, this line also keeps its toolbar off the drop-downs.
            small(f"✕ {problem.partition(' (')[0]}" if problem else "In the first rows, it gives:")
            table(rows, 3)
    elif not state.upload:
        small("With a file open, you see here what it gives.")


def preview(result: Result, name: str) -> tuple[pl.DataFrame, str | None]:
    """The first rows' inputs beside their results, and why the first of them that fails does."""
    column = result.columns[name]
    assert column.computation
    assert column.harmonizer
    batch = next(result.batches(column.subject.positions)).well_shaped()
    batch = batch.gather(pl.int_range(min(batch.height, _PREVIEW_ROWS), eager=True))
    raw = batch.cells(name)
    read = column.harmonizer.apply(raw, batch.members)
    gives = ("✕ " + series_as_text(raw)).zip_with(
        read["problem"].is_not_null(), series_as_text(read["value"])
    )
    shown = [
        *column.computation.origins_in(batch.raw).items(),
        *((result.label(p), series_as_text(batch.source_cells(p))) for p in column.subject.positions),
        (f"→ {name}", gives),
    ]
    headers = distinct([header for header, _ in shown])
    rows = pl.DataFrame([cells.alias(header) for header, (_, cells) in zip(headers, shown, strict=True)])
    return rows, next(iter(read["problem"].drop_nulls()), None)


def _texts(others: Others, as_it_came: bool) -> dict[str, str]:
    """The SQL for the text of each column that has any. A computed one did not come with the file."""
    texts = {}
    for name, column in others.items():
        if column.type in (None, "string") and (column.compute or not as_it_came):
            texts[name] = name_in_sql(name)
        elif not column.compute:
            texts[name] = f"RAW({name_in_sql(name)})"
    return texts


def _text_of(label: str, others: Others) -> str | None:
    texts = _texts(others, as_it_came=True)
    chosen = st.selectbox(label, texts, None, placeholder="A column", key=f"compute {label}")
    return chosen and texts[chosen]


def _mark(label: str, marks: Mapping[str, str], usual: str) -> str:
    """By name, because a space would not show in a text field."""
    chosen = st.selectbox(label, marks, list(marks).index(usual), accept_new_options=True, width=130)
    return text_in_sql(marks.get(chosen, chosen))


def _split(others: Others) -> str | None:
    text, mark = _text_of("Split", others), _mark("At", _MARKS, "comma")
    part = st.selectbox("Take part", _PARTS, width=130)
    return text and f"TRIM(SPLIT_PART({text}, {mark}, {_PARTS[part]}))"


def _join(others: Others) -> str | None:
    texts = _texts(others, as_it_came=False)
    names, mark = st.multiselect("Join", texts), _mark("With", _MARKS | {"nothing": ""}, "space")
    return f"CONCAT({f', {mark}, '.join(texts[name] for name in names)})" if len(names) > 1 else None


def _extract(others: Others) -> str | None:
    return _matched(_text_of("Extract from", others), "[0-9]+")


def _file_name(_: Others) -> str | None:
    return _matched("_file", "^[^.]*")


def _matched(text: str | None, usual: str) -> str | None:
    pattern = st.text_input(
        "The part that matches", usual, help="A pattern. With brackets, what they match.", live=True
    )
    group = int("(" in pattern.replace(r"\(", "").replace("(?", ""))
    return f"REGEXP_EXTRACT({text}, {text_in_sql(pattern)}, {group})" if text and pattern else None


def _constant(_: Others) -> str | None:
    return (text := st.text_input("Always", live=True)) and text_in_sql(text)


def _arithmetic(others: Others) -> str | None:
    numbers = [name for name, column in others.items() if column.type in NUMBERS]
    left, sign = st.selectbox("Column", numbers, None), st.selectbox("Operator", _OPERATORS, width=90)
    right = st.selectbox("Column or number", numbers, None, accept_new_options=True)
    return (
        left
        and right
        and f"{name_in_sql(left)} {_OPERATORS[sign]} {name_in_sql(right) if right in numbers else right}"
    )


_WAYS: dict[str, Callable[[Others], str | None]] = {
    "Split a column": _split,
    "Join columns": _join,
    "Extract from a column": _extract,
    "A constant": _constant,
    "The file's name": _file_name,
    "The sheet's name": lambda _: "_sheet",
    "Arithmetic": _arithmetic,
}
