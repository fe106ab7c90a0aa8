"""Valid rows into the database tables that the server's owner has marked writable."""

from collections.abc import Mapping

import streamlit as st

from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.readers.databases.database import Database
from dataval.report.databases.modes import Mode
from dataval.support.phrases import counted
from dataval.ui.state.upload import Upload
from dataval.ui.widgets.text import message

_MODES: dict[Mode, str] = {
    "create": "Leave it, and write nothing",
    "append": "Add these rows to it",
    "replace": "Replace it with these rows",
}


def table_form(upload: Upload, result: Result, tables: Mapping[str, Database]) -> None:
    from dataval.report.databases.load import load  # SQLAlchemy is slow to import.

    name = st.selectbox("Table", tables)
    mode = st.radio("If the table exists", _MODES, format_func=_MODES.__getitem__)
    if mode == "replace":
        message("The rows that it holds now will be deleted. That cannot be undone.")
    filled: set[str] = upload.detail((result, "tables written"), set)
    rows = counted(result.rows - result.rejected_rows, "row", grouped=True)
    is_clicked = st.button(f"Write {rows}", type="primary", icon=":material/database:")
    if mode == "append" and name in filled:  # A second click must not add them twice.
        message(f"These rows have been written to {name} already.", "good")
    elif is_clicked:
        try:
            with st.spinner("Writing"):
                load(result, tables[name], mode)
                filled.add(name)
        except DatavalError as error:
            message(error, "bad")
        else:
            message(f"Wrote {rows} to {name}.", "good")
