"""Rows in an editable grid, with failing cells marked and corrected cells beside their original."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import streamlit as st
from st_aggrid import AgGrid, JsCode

from dataval.readers.batches import cell_column
from dataval.ui import session
from dataval.ui.state.app_state import AppState

GridEdit = Mapping[str, Any]
"""The `field`, its `old` and `new` value, and the `row`, `file` and `upload` that it is in."""

_KEY = "rows grid"
_ROW_HEIGHT = 28
_CODE_MARK = "::JSCODE::"
"""The grid runs any option that has this in it."""
_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
_CELL_OPTIONS = (
    "cellRenderer",
    "cellClassRules",
    "tooltipValueGetter",
    "equals",
    "editable",
    "cellEditorSelector",
)
_STYLES = {
    ".failing": {"background-color": "rgba(220, 70, 60, .22) !important", "font-weight": "600"},
    ".warned": {"background-color": "rgba(225, 150, 20, .22) !important"},
    ".corrected": {"background-color": "rgba(33, 160, 90, .2) !important"},
    ".ag-cell s": {"opacity": ".65", "margin-left": ".6em", "font-weight": "400"},
    ".excluded .ag-center-cols-container, .excluded .ag-cell:not([col-id=excluded])": {"opacity": ".5"},
    ".ag-cell-wrap-text": {"line-height": "18px !important", "padding-block": "4px", "word-break": "normal"},
}


def editable_grid(
    rows: pl.DataFrame,
    names: Mapping[int, str],
    first: Sequence[int],
    choices: Mapping[int, Sequence[str]],
    apply: Callable[[AppState, GridEdit], None],
) -> None:
    """The columns `first` come first, and those with `choices` have a drop-down."""

    def column(position: int) -> dict[str, Any]:
        name = names[position].replace(_CODE_MARK, _CODE_MARK.replace("J", "\N{ZERO WIDTH SPACE}J"))
        offered = [choice for choice in choices.get(position, ()) if _CODE_MARK not in choice]
        width = min(max(len(name) * 8 + 36, 190 if position in first else 110), 260)
        look = {"field": cell_column(position), "headerName": name, "width": width, "type": "cell"}
        return look | ({"context": {"choices": offered}} if offered else {})

    def received(state: AppState) -> None:
        sent = st.session_state[_KEY]
        grid, done = st.session_state.get("grid edits", (None, 0))
        st.session_state["grid edits"] = sent["grid"], len(sent["edits"])
        for edit in sent["edits"][done if grid == sent["grid"] else 0 :]:
            apply(state, edit)

    has_files, has_whole = (rows["file"] != "").any(), (rows["whole"] != "").any()
    columns = [
        {
            "field": "row",
            "headerName": "Row",
            "pinned": "left",
            "width": 60 + 6 * len(str(rows["row"].max())),
        },
        {
            "field": "excluded",
            "headerName": "Exclude",
            "pinned": "left",
            "width": 82,
            "editable": True,
            "cellDataType": "boolean",
        },
        *([{"field": "file", "headerName": "File"}] if has_files else []),
        *([{"field": "whole", "headerName": "Whole row", "width": 460, "type": "cell"}] if has_whole else []),
        *map(column, first),
        {"field": "why", "headerName": "Why", "width": 340, "wrapText": True, "autoHeight": True},
        *(column(position) for position in names if position not in first),
    ]
    dark = st.context.theme.type == "dark"
    colours = {
        "--ag-background-color": "#0e1117" if dark else "#fff",
        "--ag-foreground-color": "#fafafa" if dark else "#31333f",
    }
    callback = session.action(received)
    AgGrid(
        # The count of edits makes the grid take these rows, even if the last edit changed nothing.
        rows.with_columns(edits=st.session_state.get("grid edits", (None, 0))[1]),
        gridOptions={
            "columnDefs": columns,
            "columnTypes": {"cell": {option: _script(option) for option in _CELL_OPTIONS}},
            "defaultColDef": {
                "sortable": False,
                "resizable": True,
                "cellDataType": False,
                "suppressMovable": True,
                "suppressKeyboardEvent": _script("suppressKeyboardEvent"),
            },
            "rowClassRules": {"excluded": "data.excluded"},
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _ROW_HEIGHT + 4,
            "tooltipShowDelay": 300,
            "ensureDomOrder": True,
            # An edit is only a request, so the grid goes on taking the server's rows without closing its
            # editor.
            "readOnlyEdit": True,
            "enterNavigatesVerticallyAfterEdit": True,
            "stopEditingWhenCellsLoseFocus": True,
            **{
                event: _script(event)
                for event in ("onRowDataUpdated", "onCellEditingStarted", "onCellEditingStopped")
            },
        },
        height=_ROW_HEIGHT * 9 + 50,
        custom_css=_STYLES | {".ag-root-wrapper": colours},
        update_on=["cellEditRequest"],
        data_return_mode="CUSTOM",
        custom_jscode_for_grid_return=_script("edits"),
        callback=lambda _: callback(),
        key=_KEY,
    )


def _script(name: str) -> JsCode:
    """One member of the script. `JsCode` would mangle it, so it travels as the text of a function's body."""
    code, body = JsCode(""), json.dumps(f"return (0,\n{_SCRIPT})")
    code.js_code = f"{_CODE_MARK}(window.script ??= new Function({body})()).{name}{_CODE_MARK}"
    return code
