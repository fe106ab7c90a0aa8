"""Tables from the databases that the server's owner has named. A visitor never types a URL, a path or SQL."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from dataval.errors import DatavalError
from dataval.readers.databases.database import Database
from dataval.support.names import distinct
from dataval.ui import session
from dataval.ui.login import secrets
from dataval.ui.state.app_state import AppState
from dataval.ui.state.upload import Upload
from dataval.ui.widgets.text import message


def picker(key: str, take: Callable[[AppState, Upload], None], offers_set: bool = False) -> None:
    if not (connections := _connections()):
        return
    # A new key closes it for good. Set to False, it opens again at the next click on a list.
    opening = st.session_state.get(f"{key} openings", 0)
    popover = st.popover(
        "Read a database table", icon=":material/database:", key=f"{key} {opening}", on_change="rerun"
    )
    if not popover.open:
        return
    with popover:
        name = st.selectbox("Connection", connections, key=f"{key} connection")
        try:
            sources = _sources(connections[name])
        except DatavalError as error:
            message(error, "bad")
            return
        choice = st.selectbox("Table", sources, index=None, key=f"{key} table {name}")

        def read(state: AppState) -> None:
            st.session_state[f"{key} openings"] = opening + 1
            take(state, Upload(f"{name}: {choice}", sources[str(choice)]))

        st.button(
            "Read it",
            type="primary",
            disabled=choice is None,
            key=f"{key} read",
            on_click=session.action(read),
        )

        def read_set(state: AppState) -> None:
            st.session_state[f"{key} openings"] = opening + 1
            state.take_database(name, sources)

        if offers_set:
            st.button("Read its tables as a set", key=f"{key} set", on_click=session.action(read_set))


def writable_tables() -> dict[str, Database]:
    """By their labels. None is writable unless its connection lists it."""
    found: dict[str, Database] = {}
    for name, connection in _connections().items():
        url, tables = connection["url"], connection.get("writable", [])
        tables = [tables] if isinstance(tables, str) else tables
        if not isinstance(tables, list) or (
            tables and not all(isinstance(t, str) and t for t in (url, *tables))
        ):
            raise DatavalError("In secrets.toml, `url` has to be text, and `writable` a list of table names.")
        found |= {f"{name}: {table}": Database(url, table=table) for table in tables}
    return found


def _connections() -> dict[str, Mapping[str, Any]]:
    named = secrets().get("connections", {})
    return {name: entry for name, entry in named.items() if isinstance(entry, Mapping) and "url" in entry}


def _sources(connection: Mapping[str, Any]) -> dict[str, Database]:
    from dataval.readers.databases.connections import Connections  # SQLAlchemy is slow to import.

    url, tables, queries = connection["url"], connection.get("tables"), connection.get("queries", {})
    tables = [tables] if isinstance(tables, str) else tables
    if not (isinstance(tables, list | None) and isinstance(queries, Mapping)) or not all(
        isinstance(text, str) for text in (url, *(tables or ()), *queries.values())
    ):
        raise DatavalError(
            "In secrets.toml, `url` has to be text, `tables` a list of names, and `queries` a table of texts."
        )
    named = {
        table: Database(url, table=table)
        for table in (Connections(url).tables() if tables is None else tables)
    }
    labels = distinct(queries, taken=named)
    return named | {
        label: Database(url, query=query) for label, query in zip(labels, queries.values(), strict=True)
    }
