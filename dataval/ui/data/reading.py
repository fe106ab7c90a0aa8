"""How the file was read, the fields that override it, and its first rows."""

from typing import Any

import polars as pl
import streamlit as st

from dataval.errors import ReadError
from dataval.readers.batches import FILE
from dataval.readers.notes import Layout
from dataval.readers.source import Source, label
from dataval.report.details import text_frame
from dataval.report.summary import Unreadable
from dataval.schema import edits
from dataval.schema.emit import text_tree
from dataval.schema.load import read_options
from dataval.schema.model import EVERY_SHEET, ReadOptions
from dataval.support.names import distinct
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.fields import Field, model_field
from dataval.ui.widgets.text import escaped, message, table

_PREVIEW_ROWS = 100
_KEYS_OF_FORMAT = {
    "CSV": ["encoding", "delimiter", "header_row", "footer_from", "footer_rows", "pad_short_rows"],
    "Workbook": ["sheet", "header_row", "footer_from", "footer_rows"],
    "JSON": ["encoding"],
}
_VALUE_KEYS = ["decimal_mark", "day_first", "missing"]


def show(state: AppState) -> None:
    if state.upload is None or state.upload.is_missing or not state.upload.is_at_hand:
        return
    source, problem = None, None
    try:
        opened = state.upload.source(state.hints)
        source, preview = opened, state.upload.detail(("preview", opened), lambda: _preview(opened))
    except ReadError as error:
        problem = str(error)
    if isinstance(outcome := state.outcome(state.upload), Unreadable):
        problem = outcome.error

    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(
            f"<b>Read as</b> {escaped(source.notes.layout)}" if source else "<b>Could not be read</b>",
            width="content",
        )
        with st.popover("Change", icon=":material/tune:"):
            st.caption("Left empty, each is detected. What you set is kept in the schema's `read`.")
            read_fields(state, source.notes.layout if source else None)
    if problem:
        message(problem, "bad")
    if source:
        table(preview, most_rows=9)


def read_fields(state: AppState, layout: Layout | None) -> None:
    given = (state.draft.tree.get("read") or {}) if state.draft else _own_options(state)
    keys = (
        [
            *(
                key
                for kind in layout.member_formats or [layout.format]
                for key in _KEYS_OF_FORMAT.get(kind, [])
            ),
            *_VALUE_KEYS,
        ]
        if layout
        else list(ReadOptions.model_fields)
    )
    with st.grid(2, min_column_width=180):
        for key in dict.fromkeys([*keys, *given]):

            def store(state: AppState, value: Any, key: str = key) -> None:
                if state.draft:
                    state.edit(lambda tree: edits.set_read_option(tree, key, value))
                else:
                    options = _own_options(state)
                    edits.set_key(options, key, value)
                    state.read = read_options(options)

            field = model_field(ReadOptions, key, ("read", key), given.get(key), store)
            with st.container():
                _with_detected(field, key, layout).show()


def _with_detected(field: Field, key: str, layout: Layout | None) -> Field:
    detected = getattr(layout, key, None)
    field.placeholder = "Detected" if detected is None else "Detected: " + str(detected).replace("\t", "tab")
    if key == "missing":
        field.placeholder = None
    if key == "sheet":
        store = field.store
        field.widget, field.options = "values", [*(layout.sheets if layout else ()), EVERY_SHEET]
        field.store = lambda state, names: store(state, names[0] if len(names) == 1 else names)
    return field


def _own_options(state: AppState) -> dict[str, Any]:
    options: dict[str, Any] = text_tree(state.read.model_dump(exclude_defaults=True))
    return options


def _preview(source: Source) -> pl.DataFrame:
    batch = next(iter(source.read()), source.empty_batch()).head(_PREVIEW_ROWS)
    positions = [position for position in range(len(source.header)) if position not in source.notes.unused]
    preview = text_frame(batch, positions)
    preview.columns = [
        "Row",
        *distinct(
            (label(source.header, p) for p in positions), taken=["File", "Row"][not source.origin.members :]
        ),
    ]
    return preview.insert_column(0, batch[FILE].alias("File")) if source.origin.members else preview
