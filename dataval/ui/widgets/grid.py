"""Failing rows in a grid, with the bad cells marked."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st
from st_aggrid import AgGrid

from dataval.readers.batches import ROW, cell_column
from dataval.report.details import RowPage

_ROW_HEIGHT = 28


def failing_grid(page: RowPage, names: Mapping[int, str], first: Sequence[int], key: str) -> None:
    """The columns `first` come first, and say in words what is wrong."""
    rows = page.cells[ROW].to_list()
    marked = {position for _, position in page.reasons if position is not None}
    why = [next(filter(None, (page.reasons.get((row, p)) for p in (*first, None))), "") for row in rows]
    reasons = {f"why{p}": pl.Series([page.reasons.get((row, p), "") for row in rows]) for p in marked}
    # The sign marks a cell for those who cannot see its colour.
    signed = [
        pl.when(pl.col(f"why{p}") != "")
        .then("✕ " + pl.col(cell_column(p)).fill_null(""))
        .otherwise(cell_column(p))
        .alias(cell_column(p))
        for p in marked
    ]
    data = (
        page.cells.with_columns(why=pl.Series(why), **reasons)
        .with_columns(signed)
        .cast(pl.String)
        .fill_null("")
    )

    def column(position: int) -> dict[str, Any]:
        width = min(max(len(names[position]) * 8 + 36, 100), 260)
        definition = {"field": cell_column(position), "headerName": names[position], "width": width}
        if position not in marked:
            return definition
        # Rules are JavaScript, so they hold only field names that are made here.
        return definition | {
            "cellClassRules": {"failing": f"!!data.why{position}"},
            "tooltipField": f"why{position}",
        }

    others = sorted(names.keys() - set(first), key=lambda position: (position not in marked, position))
    columns = [
        {"field": ROW, "headerName": "Row", "pinned": "left", "width": 80},
        *map(column, first),
        {"field": "why", "headerName": "Why", "width": 320, "tooltipField": "why"},
        *map(column, others),
    ]
    dark = st.context.theme.type == "dark"
    colours = {
        "--ag-background-color": "#0e1117" if dark else "#fff",
        "--ag-foreground-color": "#fafafa" if dark else "#31333f",
    }
    AgGrid(
        data,
        gridOptions={
            "columnDefs": columns,
            "defaultColDef": {"sortable": False, "resizable": True, "cellDataType": False},
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _ROW_HEIGHT + 4,
            "enableCellTextSelection": True,
            "tooltipShowDelay": 200,
        },
        height=_ROW_HEIGHT * min(data.height, 12) + 56,
        custom_css={
            ".failing": {"background-color": "rgba(220, 70, 60, .22) !important", "font-weight": "600"},
            ".ag-root-wrapper": colours,
        },
        update_on=[],
        server_sync_strategy="server_wins",
        key=key,
    )
