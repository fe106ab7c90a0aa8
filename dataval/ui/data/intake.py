"""The Data page's ways in: files, the example, and the choice of schema."""

from functools import partial
from pathlib import Path

import streamlit as st

from dataval.names import distinct
from dataval.readers.files import File
from dataval.report.summary import Result, Summary
from dataval.rules.table import Reference
from dataval.ui import session
from dataval.ui.state.draft import Draft
from dataval.ui.state.work import Files, Work
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import code, message, small
from dataval.ui.widgets.transfer import uploader
from dataval.workspace import EXAMPLES


def drop_zone() -> None:
    label = "Drop one or more files: CSV, Excel, OpenDocument, Parquet, Arrow or JSON"
    uploader(label, "data files", Work.take_files, several=True)


def example_button() -> None:
    st.button("Try an example", icon=":material/sailing:", on_click=session.action(Work.try_example))


def schema_picker(work: Work) -> None:
    choices = dict(zip(distinct(map(_label, work.choices())), work.choices(), strict=True))
    current = next((label for label, choice in choices.items() if choice is work.draft), None)
    key = widget_key("schema choice", current)

    def chosen(work: Work) -> None:
        work.choose(choices.get(st.session_state[key]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Schema",
            list(choices),
            list(choices).index(current) if current else None,
            key=key,
            placeholder="Picked to fit your file",
            on_change=session.action(chosen),
        )
        with st.popover("Upload a schema", icon=":material/upload:"):
            uploader(
                "A dataval schema (YAML) or a Table Schema (JSON)",
                "schema file",
                lambda w, files: w.open_schema(*files[0]),
            )


def _label(choice: Draft | Path) -> str:
    path, name = (choice, choice.stem) if isinstance(choice, Path) else (choice.path, choice.name)
    return name + (" (not saved)" if path is None else " (example)" if path.parent == EXAMPLES else "")


def draft_button(work: Work) -> None:
    if work.upload:
        st.button(
            "Draft a schema from this file",
            type="secondary" if work.draft else "primary",
            icon=":material/edit_note:",
            on_click=session.action(Work.draft_from_upload),
        )


def schema_fit(work: Work) -> None:
    if report := work.report:
        found = sum(column.match.position is not None for column in report.run.columns.values())
        small(f"The file has {found} of its {len(report.run.columns)} columns.")
    elif work.equal_fits:
        message("Several schemas fit this file equally well. Which is meant?")
        for index, draft in enumerate(work.equal_fits):
            choose = session.action(partial(Work.choose, choice=draft))
            st.button(f"Use {code(_label(draft))}", key=f"equal fit {index}", type="primary", on_click=choose)
    elif work.upload and not work.draft and not work.notices:
        small("No schema fits this file's columns. Choose one, or draft one.")


def referenced_tables(work: Work) -> None:
    rules = work.draft.schema.rules if work.draft else ()
    for name in dict.fromkeys(
        r.references.table for r in rules if isinstance(r, Reference) and r.references.table
    ):
        given = work.tables.given.get(name)
        state = f"is {code(given.name)}" if isinstance(given, File) else "has not been supplied. Drop it here"

        def supply(work: Work, files: Files, name: str = name) -> None:
            work.supply_table(name, File(*files[0]))

        uploader(f"The table {code(name)}, which the schema refers to, {state}", f"table {name}", supply)


def file_list(work: Work) -> None:
    """One verdict for each file. The selected one is the one that the pages show."""
    if len(work.uploads) < 2:
        return
    items = [_file_item(str(id(upload)), upload.name, work.result(upload)) for upload in work.uploads]

    def choose(work: Work, chosen: str) -> None:
        work.upload = next((upload for upload in work.uploads if str(id(upload)) == chosen), work.upload)

    item_list("File list", items, str(id(work.upload)), choose, "30vh")


def _file_item(key: str, name: str, result: Result | None) -> Item:
    if isinstance(result, Summary):
        return Item(key, name, [(result.verdict, "good" if result.passed else "bad")])
    return (
        Item(key, name, [("Not checked", "plain")])
        if result is None
        else Item(key, name, [("Could not be read", "bad")], result.error)
    )
