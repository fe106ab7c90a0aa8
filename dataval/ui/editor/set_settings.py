"""The settings of a set, and those that a table has as part of one."""

from typing import Any

import streamlit as st

from dataval.schema import edits
from dataval.schema.model import SET_ONLY_KEYS, Schema, TableSchema
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft
from dataval.ui.state.revision import OF_SET
from dataval.ui.widgets.fields import model_field, widget_key
from dataval.ui.widgets.text import heading


def of_table(draft: Draft) -> None:
    for name in SET_ONLY_KEYS:
        key = TableSchema.model_fields[name].alias or name

        def store(state: AppState, value: Any, key: str = key) -> None:
            state.edit(lambda tree: edits.set_top_key(tree, key, value))

        model_field(TableSchema, name, ("schema", key), draft.tree.get(key), store).show()


def of_set(draft: Draft, table: str) -> None:
    heading("The set")
    for key in ("name", "description"):

        def store(state: AppState, value: Any, key: str = key) -> None:
            if state.draft:
                state.draft.edit_whole(lambda tree: edits.set_top_key(tree, key, value))

        field = model_field(Schema, key, (OF_SET, key), draft.whole_tree.get(key), store)
        field.label = f"{field.label} of the set"
        field.show()
    typed = widget_key("new table", "")

    def add(state: AppState) -> None:
        if name := st.session_state[typed].strip():
            state.add_table(name)

    hint = "The name of its file or sheet, then Enter"
    st.text_input("Add a table", key=typed, placeholder=hint, on_change=session.action(add))
    delete = session.draft_action(
        lambda draft: draft.edit_whole(lambda tree: edits.delete_table(tree, table))
    )
    st.button("Delete this table", key=f"delete table {table}", icon=":material/delete:", on_click=delete)
