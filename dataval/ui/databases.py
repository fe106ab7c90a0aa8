"""Tables from the databases that the server's owner has named. A visitor never types a URL, a path or SQL."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from dataval.errors import DatavalError
from dataval.readers import open_source
from dataval.readers.database import Database
from dataval.readers.header import Expected
from dataval.schema.model import ReadOptions
from dataval.ui import session
from dataval.ui.login import secret_section
from dataval.ui.state.upload import Upload
from dataval.ui.state.work import Work
from dataval.ui.text import message


def picker(key: str, take: Callable[[Work, Upload], None]) -> None:
    if not (connections := _connections()):
        return
    popover = st.popover("Read a database table", icon=":material/database:", key=key, on_change="rerun")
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

        def read(work: Work) -> None:
            source = open_source(sources[str(choice)], Expected(ReadOptions()))
            source.name = f"{name}: {choice}"
            st.session_state[key] = False
            take(work, Upload(source.name, source, 0))

        st.button(
            "Read it",
            type="primary",
            disabled=choice is None,
            key=f"{key} read",
            on_click=session.action(read),
        )


def _connections() -> dict[str, Mapping[str, Any]]:
    named = secret_section("connections")
    return {name: entry for name, entry in named.items() if isinstance(entry, Mapping) and "url" in entry}


def _sources(connection: Mapping[str, Any]) -> dict[str, Database]:
    from dataval.readers.connections import Connections  # SQLAlchemy is slow to import.

    url = connection["url"]
    tables = connection["tables"] if "tables" in connection else Connections(url).tables()
    queries = {name: Database(url, query=query) for name, query in connection.get("queries", {}).items()}
    return {table: Database(url, table=table) for table in tables} | queries
