"""The Compare page: how the open file differs from an older one."""

import io
import threading
from functools import partial

import polars as pl
import streamlit as st

from dataval.comparing.comparison import Comparison
from dataval.errors import DatavalError
from dataval.readers.layout.header import LayoutHints
from dataval.report.tables import write_table
from dataval.ui import session
from dataval.ui.data import databases
from dataval.ui.results.downloads import spreadsheet_format
from dataval.ui.state.app_state import AppState
from dataval.ui.state.upload import Upload
from dataval.ui.widgets import charts
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import code, heading, message, small, table, visible_spaces
from dataval.ui.widgets.transfer import download, uploader

_ONE_AT_A_TIME = threading.Lock()
"""While it is worked out, a comparison takes several times the memory that it keeps."""
_MOST_LISTED = 300


def sides(state: AppState) -> None:
    old, new = st.columns(2, gap="large")
    with old:
        label = (
            f"Old: {code(shown.name)}"
            if (shown := state.old_upload)
            else "Old: drop the source to compare with"
        )
        uploader(label, "old file", lambda state, files: state.take_old(Upload.of_file(*files[0])))
        databases.picker("old table", AppState.take_old)
    with new:
        label = f"New: {code(state.upload.name)}" if state.upload else "New: drop the source to check"
        uploader(label, "new file", AppState.take_files)
        databases.picker("new table", lambda state, upload: state.take([upload]))


def show(state: AppState, old: Upload, new: Upload) -> None:
    if old.is_missing or new.is_missing:
        message(
            f"The {'old' if old.is_missing else 'new'} set has no table {state.table}. Choose another table."
        )
        return
    schema = state.draft.schema if state.draft and state.compare_with_schema else None
    hints, version = (
        LayoutHints.of(schema) if schema else LayoutHints(state.read),
        schema and schema.to_yaml(),
    )

    def compared(key: tuple[str, ...], tolerance: float) -> Comparison:
        def work_out() -> Comparison:
            with st.spinner("Comparing"), _ONE_AT_A_TIME:
                return Comparison(old.source(hints), new.source(hints), schema, key, tolerance, 0)

        return new.detail(("comparison", old, version, key, tolerance), work_out, large=True)

    options, names = st.container(horizontal=True, vertical_alignment="bottom"), []
    try:
        names = new.detail(("shared", old, version), lambda: compared((), 0).columns)
        key = tuple(name for name in state.compare_key if name in names)
        _differences(state, compared(key, state.compare_tolerance), bool(key))
    except DatavalError as error:
        message(error, "bad")
    with options:
        _options(state, names)


def _options(state: AppState, names: list[str]) -> None:
    def bound(name: str, value: object) -> dict[str, object]:
        key = widget_key(name, value)
        return {
            "key": key,
            "on_change": session.action(lambda state: setattr(state, name, st.session_state[key])),
        }

    chosen = [name for name in state.compare_key if name in names]
    hint = "Columns that identify a row, to compare cell by cell"
    st.multiselect("Key", names, chosen, placeholder=hint, **bound("compare_key", chosen))  # type: ignore[call-overload]
    tolerance = state.compare_tolerance
    look = {"step": 0.01, "format": "%g", "width": 180} | bound("compare_tolerance", tolerance)
    st.number_input("Numeric tolerance", 0.0, value=tolerance, **look)  # type: ignore[call-overload]
    if state.draft:
        is_on, label = (
            state.compare_with_schema,
            f"Harmonize both with the schema {code(state.draft.name, 24)}",
        )
        st.checkbox(label, is_on, **bound("compare_with_schema", is_on))  # type: ignore[arg-type]


def _differences(state: AppState, comparison: Comparison, has_key: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if comparison.same:
            message(f"{comparison.verdict}.", "good")
        else:
            heading(comparison.verdict, 3)
        if comparison.changes.height:
            kind = spreadsheet_format(*comparison.changes.shape)
            download("Every change", partial(_written, comparison.changes, kind), f"changes.{kind}")
    if comparison.harmonized:
        small(" ".join(comparison.harmonized))
    changed = comparison.changes.filter(change="changed")
    shown = changed.select(
        Key="key", Column="variable", Old=visible_spaces(pl.col("old")), New=visible_spaces(pl.col("new"))
    )
    rows = {"Changed cells": shown, "Added rows": comparison.added(), "Removed rows": comparison.removed()}
    rows = {f"{name} ({frame.height:,})": frame for name, frame in rows.items() if has_key and frame.height}
    if comparison.same:
        return
    *tabs, last = st.tabs([*rows, "Differences by column"]) if rows else [st.container()]
    for tab, frame in zip(tabs, rows.values(), strict=True):
        with tab:
            table(frame, 8, lazy=frame.height > 1000)
    with last:
        _by_column(state, comparison)


def _by_column(state: AppState, comparison: Comparison) -> None:
    lines = {
        f"{aspect} {name}": (name, aspect, text) for name, aspect, text, _ in comparison.differences.rows()
    }
    chosen = state.difference if state.difference in lines else next(iter(lines))
    listing, picture = st.columns(2, gap="large")
    with listing:
        items = [Item(key, name, [(aspect, "plain")], text) for key, (name, aspect, text) in lines.items()]
        item_list(
            "Differences",
            items[:_MOST_LISTED],
            chosen,
            lambda state, key: setattr(state, "difference", key),
            "45vh",
        )
        if len(items) > _MOST_LISTED:
            small(f"These are the largest {_MOST_LISTED}. `dataval compare` lists all.")
    if figure := comparison.figure(lines[chosen][0]):
        with picture:
            charts.show(figure, "distributions", "The old and the new distribution, overlaid")


def _written(changes: pl.DataFrame, kind: str) -> bytes:
    file = io.BytesIO()
    write_table([changes], file, kind)
    return file.getvalue()
