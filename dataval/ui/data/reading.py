"""How the file was read, the fields that override it, and its first rows."""

from typing import Any

import polars as pl
import streamlit as st

from dataval.errors import ReadError
from dataval.names import distinct
from dataval.readers.source import Layout, Source
from dataval.report.details import as_text
from dataval.report.summary import Unreadable
from dataval.schema import edits
from dataval.schema.emit import as_text as as_tree
from dataval.schema.load import read_options
from dataval.schema.model import ReadOptions
from dataval.ui.state.work import Work
from dataval.ui.widgets.fields import Field, model_field
from dataval.ui.widgets.text import escaped, message, table

_PREVIEW_ROWS = 100
_KEYS_OF_FORMAT = {
    "CSV": ["encoding", "delimiter", "header_row", "footer_from", "footer_rows", "pad_short_rows"],
    "Workbook": ["sheet", "header_row", "footer_from", "footer_rows"],
    "JSON": ["encoding"],
}
_VALUE_KEYS = ["decimal_mark", "day_first", "missing"]


def show(work: Work) -> None:
    if work.upload is None or not work.upload.is_at_hand:
        return
    source, problem = None, None
    try:
        opened = work.upload.source(work.expected)
        source, preview = opened, work.upload.detail(("preview", opened), lambda: _preview(opened))
    except ReadError as error:
        problem = str(error)
    if isinstance(result := work.result(work.upload), Unreadable):
        problem = result.error

    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(
            f"<b>Read as</b> {escaped(source.layout)}" if source else "<b>Could not be read</b>",
            width="content",
        )
        with st.popover("Change", icon=":material/tune:"):
            st.caption("Left empty, each is detected. What you set is kept in the schema's `read`.")
            read_fields(work, source.layout if source else None)
    if problem:
        message(problem, "bad")
    if source:
        table(preview, most_rows=9)


def read_fields(work: Work, layout: Layout | None) -> None:
    given = (work.draft.tree.get("read") or {}) if work.draft else _own_options(work)
    keys = (
        [*_KEYS_OF_FORMAT.get(layout.format, []), *_VALUE_KEYS] if layout else list(ReadOptions.model_fields)
    )
    with st.grid(2, min_column_width=180):
        for key in dict.fromkeys([*keys, *given]):

            def store(work: Work, value: Any, key: str = key) -> None:
                if work.draft:
                    work.edit(lambda tree: edits.set_read_option(tree, key, value))
                else:
                    options = _own_options(work)
                    edits.set_key(options, key, value)
                    work.read = read_options(options)

            field = model_field(ReadOptions, key, ("read", key), given.get(key), store)
            with st.container():
                _with_detected(field, key, layout).show()


def _with_detected(field: Field, key: str, layout: Layout | None) -> Field:
    detected = getattr(layout, key, None)
    field.placeholder = "Detected" if detected is None else "Detected: " + str(detected).replace("\t", "tab")
    if key == "missing":
        field.placeholder = None
    if key == "sheet" and layout:
        field.widget, field.options = "choice", layout.sheets
    return field


def _own_options(work: Work) -> dict[str, Any]:
    options: dict[str, Any] = as_tree(work.read.model_dump(exclude_defaults=True))
    return options


def _preview(source: Source) -> pl.DataFrame:
    batch = next(iter(source.all_batches()), source.empty_batch()).head(_PREVIEW_ROWS)
    positions = [position for position in range(len(source.header)) if position not in source.unused]
    preview = as_text(batch, positions)
    preview.columns = ["Row", *distinct(map(source.label, positions), taken=["Row"])]
    return preview
