"""The Data page's ways in: files, the example, and the choice of schema."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
import streamlit as st

from dataval.readers.files import File
from dataval.report.summary import Summary
from dataval.rules.table import Reference
from dataval.ui import session
from dataval.ui.state.draft import Draft
from dataval.ui.state.work import Work
from dataval.ui.text import code, message, picked_row, small
from dataval.workspace import EXAMPLES

Files = Sequence[tuple[str, bytes]]


def uploader(label: str, key: str, take: Callable[[Work, Files], None], several: bool = False) -> None:
    """It empties itself once the work has the files, so the same name can be dropped again."""
    rounds = st.session_state.setdefault("upload rounds", {})
    widget = f"{key} {rounds.get(key, 0)}"

    def received(work: Work) -> None:
        given = st.session_state[widget]
        rounds[key] = rounds.get(key, 0) + 1
        files = given if several else [given] if given else []
        session.release_uploads(files)
        if files:
            take(work, [(file.name, file.getvalue()) for file in files])

    st.file_uploader(label, accept_multiple_files=several, key=widget, on_change=session.action(received))


def drop_zone() -> None:
    label = "Drop one or more files: CSV, Excel, OpenDocument, Parquet, Arrow or JSON"
    uploader(label, "data files", Work.take_files, several=True)


def example_button() -> None:
    st.button("Try an example", icon=":material/sailing:", on_click=session.action(Work.try_example))


def schema_picker(work: Work) -> None:
    choices = {_label(choice): choice for choice in reversed(work.choices())}
    labels = list(reversed(choices))
    st.session_state["schema choice"] = _label(work.draft) if work.draft else None

    def chosen(work: Work) -> None:
        label = st.session_state["schema choice"]
        work.choose(next((choice for choice in work.choices() if _label(choice) == label), None))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Schema",
            labels,
            index=None,
            key="schema choice",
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
    elif work.upload and not work.draft:
        small("No schema fits this file's columns. Choose one, or draft one.")


def import_notices(work: Work) -> None:
    if work.notices:
        message("\n".join(["Not everything in the Table Schema could be carried over:", *work.notices]))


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
    results = [work.result(upload) for upload in work.uploads]
    verdicts = [
        r.verdict if isinstance(r, Summary) else "Not checked" if r is None else r.error for r in results
    ]
    files = pl.DataFrame({"File": [upload.name for upload in work.uploads], "Verdict": verdicts})
    current = work.uploads.index(work.upload) if work.upload else 0
    picked = picked_row(files, f"files {[id(upload) for upload in work.uploads]}", 6, first=current)
    if picked != current:
        work.upload = work.uploads[picked]
        st.rerun()
