"""The schema as a whole: its toolbar, its settings and its YAML."""

import io
from functools import partial
from typing import Any

import streamlit as st

from dataval.errors import DatavalError, SchemaError
from dataval.exchange.exporting import Format, export
from dataval.report.template import write_template
from dataval.schema import edits
from dataval.schema.load import lint
from dataval.schema.model import Schema
from dataval.ui import saving, session
from dataval.ui.data import intake, reading
from dataval.ui.editor import set_settings
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import YAML, Draft
from dataval.ui.state.revision import split_key
from dataval.ui.widgets.fields import model_field, widget_key
from dataval.ui.widgets.text import Tone, heading, message, small
from dataval.ui.widgets.transfer import download

VIEWS = ["Columns", "Table rules", "Settings", "YAML"]
_EXPORTS: dict[str, tuple[Format, str]] = {
    "Table Schema": ("table-schema", "json"),
    "SQL": ("sql", "sql"),
    "ODCS": ("odcs", "odcs.yaml"),
}


def first_steps(state: AppState) -> None:
    st.info("Choose a schema to edit, or start a new one.")
    intake.schema_picker(state)
    with st.container(horizontal=True):
        intake.draft_button(state)
        _blank_button()


def toolbar(state: AppState, draft: Draft) -> str:
    key = widget_key("view", state.editor_view)
    follow = session.action(lambda state: setattr(state, "editor_view", st.session_state[key]))
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"required": True, "label_visibility": "collapsed", "on_change": follow}
        st.segmented_control("View", VIEWS, default=state.editor_view, key=key, **look)
        _unfinished(draft)
        st.space("stretch")
        st.download_button(
            "Download YAML",
            draft.content,
            f"{draft.name}.yaml",
            on_click="ignore",
            icon=":material/download:",
        )
        # A new key closes it, or it would lie over the export's dialog.
        exports = st.session_state.get("exports", 0) + bool(st.session_state.get("export"))
        st.session_state["exports"] = exports
        with st.popover("More", key=f"more {exports}"):
            if st.button("Save as…", icon=":material/save_as:", type="tertiary"):
                saving.save_dialog()
            if st.button("Export…", "export", icon=":material/ios_share:", type="tertiary"):
                _export_dialog(draft.whole, draft.name)
            template = partial(_template, draft.schema)
            download(
                "Blank Excel template",
                template,
                f"{draft.table or draft.name}.xlsx",
                icon=":material/table:",
                type="tertiary",
            )
            discard = session.draft_action(Draft.discard_edits)
            st.button(
                "Discard changes",
                icon=":material/history:",
                type="tertiary",
                disabled=not (draft.is_edited or draft.revision.unfinished),
                on_click=discard,
            )
            _blank_button("tertiary")
    return state.editor_view


def _unfinished(draft: Draft) -> None:
    """What has been entered but is not in use, wherever its field is."""
    if not (entries := draft.revision.unfinished):
        return
    with st.popover(f"Unfinished: {len(entries)}", icon=":material/pending:", key="unfinished"):
        for key, waiting in entries.items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                table, own = split_key(key)
                place = filter(None, [table, own[1] if own[0] == "column" else None, waiting.label])
                small(f"{', '.join(place)}: {waiting.problem}")
                discard = session.draft_action(partial(Draft.discard, key=key))
                st.button("Discard", key=f"discard {key}", on_click=discard)


def _template(schema: Schema) -> bytes:
    file = io.BytesIO()
    write_template(schema, file)
    return file.getvalue()


def _blank_button(kind: Any = "secondary") -> None:
    st.button(
        "Start an empty schema",
        icon=":material/note_add:",
        type=kind,
        on_click=session.action(AppState.start_blank),
    )


@st.dialog("Export the schema", width="medium")
def _export_dialog(schema: Schema, name: str) -> None:
    from dataval.exchange.sql_export import DIALECTS  # sqlglot is slow to import.

    to, extension = _EXPORTS[st.radio("Format", list(_EXPORTS), horizontal=True)]
    dialect = st.selectbox("Dialect", list(DIALECTS)) if to == "sql" else None
    try:
        text, notices = export(schema, to, dialect)
    except DatavalError as error:
        message(error, "bad")
        return
    download("Download", text.encode, f"{name}.{extension}", type="primary")
    with st.container(height=300 if len(notices) > 8 else "content", border=False):
        message("\n".join(notices) or "Everything carries over.", "warn" if notices else "good")


def settings(state: AppState, draft: Draft) -> None:
    left, right, *more = st.columns(2 if draft.table is None else [3, 4, 3], gap="large")
    with left:
        heading("This schema" if draft.table is None else f"The table {draft.table}")
        for key in ("name", "description", "extra_columns", "strict"):

            def store(state: AppState, value: Any, key: str = key) -> None:
                state.edit(lambda tree: edits.set_top_key(tree, key, value))

            model_field(Schema, key, ("schema", key), draft.tree.get(key), store).show()
    with right:
        heading("How files are read")
        reading.read_fields(state, None)
    if draft.table is not None:
        with left:
            set_settings.of_table(draft)
        with more[0]:
            set_settings.of_set(draft, draft.table)


def yaml_text(draft: Draft) -> None:
    waiting = draft.unfinished.get(YAML)
    text, over = waiting.entry if waiting else (draft.text.replace("\r\n", "\n"), draft.text)
    key = widget_key("yaml text", text)
    left, right = st.columns([3, 2])
    with left.container(key="yaml"):
        store = session.draft_action(lambda draft: draft.type_text(st.session_state[key], over))
        st.text_area("YAML. Ctrl+Enter or a click elsewhere applies it.", text, 500, key=key, on_change=store)
    with right:
        tone: Tone
        try:
            notes, tone = lint(text), "warn"
        except SchemaError as error:
            notes, tone = error.faults, "bad"
        if waiting:
            merging = " Edits made since will be merged in." * (over != draft.text)
            cause = "It is not in use until it is corrected." if tone == "bad" else waiting.problem
            message(f"This text is kept. {cause}{merging}", "plain")
        lines = text.splitlines()
        for note in notes[:20]:
            quoted = "".join(lines[note.line - 1 : note.line]).strip() if note.line else ""
            message(f"{note}\n{quoted}".strip(), tone)
        if not notes and not waiting:
            message("No faults, and no hints.", "good")
        if draft.is_edited:
            heading("Changes since the last save")
            st.code(draft.diff(), language="diff")
