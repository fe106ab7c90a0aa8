"""The Data page's ways in: files, the example, and the choice of schema."""

from functools import partial
from pathlib import Path

import streamlit as st

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.readers.files import File
from dataval.report.summary import Outcome
from dataval.schema.sets import needed_tables
from dataval.support.names import distinct
from dataval.support.phrases import counted
from dataval.ui import links, session
from dataval.ui.state.app_state import AppState, Files
from dataval.ui.state.draft import Draft
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import code, message, small
from dataval.ui.widgets.transfer import uploader
from dataval.workspace import EXAMPLES


def drop_zone() -> None:
    label = "Drop one or more files: CSV, Excel, OpenDocument, Parquet, Arrow, JSON or zip"
    uploader(label, "data files", AppState.take_files, several=True)


def example_button() -> None:
    st.button("Try an example", icon=":material/sailing:", on_click=session.action(AppState.try_example))
    st.button("Try a set of tables", icon=":material/lan:", on_click=session.action(AppState.try_example_set))


def schema_picker(state: AppState) -> None:
    choices = dict(zip(distinct(map(_label, state.choices())), state.choices(), strict=True))
    current = next((label for label, choice in choices.items() if choice is state.draft), None)
    key = widget_key("schema choice", current)

    def chosen(state: AppState) -> None:
        state.choose(choices.get(st.session_state[key]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Schema",
            list(choices),
            list(choices).index(current) if current else None,
            key=key,
            placeholder="Picked to fit your file",
            on_change=session.action(chosen),
        )
        # A new key closes it, or it would lie over the import's dialog.
        closing = widget_key("upload schema", bool(state.pending_import))
        with st.popover("Upload a schema", icon=":material/upload:", key=closing):
            label = "A dataval schema, a data dictionary, SQL, dbt, ODCS, JSON Schema or Frictionless"
            uploader(label, "schema file", AppState.open_schemas, several=True)


def _label(choice: Draft | Path) -> str:
    path, name = (choice, choice.stem) if isinstance(choice, Path) else (choice.path, choice.name)
    return name + (" (not saved)" if path is None else " (example)" if path.parent == EXAMPLES else "")


def draft_button(state: AppState) -> None:
    if state.upload and not state.table_set:
        st.button(
            f"Draft a schema from {'these files' if state.separate else 'this file'}",
            icon=":material/edit_note:",
            on_click=session.action(AppState.draft_from_upload),
        )


def faults_button(state: AppState) -> None:
    """For a file that no schema fits: draft one, and go to what it doubts."""
    if state.upload and not (state.draft or state.table_set or state.equal_fits):

        def find(state: AppState) -> None:
            state.draft_from_upload()
            st.session_state["wants faults"] = True

        st.button(
            "Find likely faults", type="primary", icon=":material/search:", on_click=session.action(find)
        )
    if st.session_state.pop("wants faults", False):
        links.go("results")


def schema_fit(state: AppState) -> None:
    if state.table_set and state.draft:
        present = state.table_set.present(state.draft.whole)
        small(f"Found {len(present)} of its {counted(len(state.draft.whole.tables), 'table')}.")
    elif result := state.result:
        found = sum(column.match.position is not None for column in result.columns.values())
        noun = "table" if result.source.origin.members else "file"
        small(f"The {noun} has {found} of its {len(result.columns)} columns.")
    elif state.equal_fits:
        message("Several schemas fit this file equally well. Which is meant?")
        for index, draft in enumerate(state.equal_fits):
            choose = session.action(partial(AppState.choose, choice=draft))
            st.button(f"Use {code(_label(draft))}", key=f"equal fit {index}", type="primary", on_click=choose)
    elif state.upload and not state.draft and not state.notices:
        small("No schema fits this file's columns. Choose one, or draft one.")


def referenced_tables(state: AppState) -> None:
    for name in needed_tables(state.draft.schema) if state.draft and state.table is None else ():
        given = state.tables.sources.get(name)
        status = (
            f"is {code(given.name)}" if isinstance(given, File) else "has not been supplied. Drop it here"
        )

        def supply(state: AppState, files: Files, name: str = name) -> None:
            state.supply_table(name, File(*files[0]))

        uploader(f"The table {code(name)}, which the schema refers to, {status}", f"table {name}", supply)


def file_list(state: AppState) -> None:
    """One verdict for each file. The selected one is the one that the pages show."""
    if len(state.uploads) < 2 or state.table_set:
        return
    items = [_file_item(str(id(upload)), upload.name, state.outcome(upload)) for upload in state.uploads]

    def choose(state: AppState, chosen: str) -> None:
        state.chosen_upload = next(
            (upload for upload in state.uploads if str(id(upload)) == chosen), state.upload
        )

    item_list("File list", items, str(id(state.upload)), choose, "30vh")


def _file_item(key: str, name: str, outcome: Outcome | None) -> Item:
    if isinstance(outcome, Result | SetResult):
        return Item(key, name, [(outcome.verdict, "good" if outcome.passed else "bad")])
    return (
        Item(key, name, [("Not checked", "plain")])
        if outcome is None
        else Item(key, name, [("Could not be read", "bad")], outcome.error)
    )
