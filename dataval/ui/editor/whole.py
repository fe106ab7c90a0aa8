"""The schema as a whole: its toolbar, its settings and its YAML."""

import io
import json
from functools import partial
from typing import Any

import streamlit as st

from dataval.errors import SchemaError
from dataval.report.template import write_template
from dataval.schema import edits
from dataval.schema.load import lint
from dataval.schema.model import Schema
from dataval.schema.table_schema.exporting import export_table_schema
from dataval.ui import intake, reading, saving, session
from dataval.ui.fields import model_field
from dataval.ui.lazy_download import lazy_download
from dataval.ui.state.draft import Draft
from dataval.ui.state.work import Work
from dataval.ui.text import heading, message

VIEWS = ["Columns", "Table rules", "Settings", "YAML"]


def first_steps(work: Work) -> None:
    st.info("Choose a schema to edit, or start a new one.")
    intake.schema_picker(work)
    with st.container(horizontal=True):
        intake.draft_button(work)
        _blank_button()


def toolbar(work: Work, draft: Draft) -> str:
    st.session_state["view"] = work.editor_view
    follow = session.action(lambda work: setattr(work, "editor_view", st.session_state["view"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "View", VIEWS, key="view", required=True, label_visibility="collapsed", on_change=follow
        )
        st.space("stretch")
        st.download_button(
            "Download YAML",
            draft.content,
            f"{draft.name}.yaml",
            on_click="ignore",
            icon=":material/download:",
        )
        with st.popover("More"):
            if st.button("Save as…", icon=":material/save_as:", type="tertiary"):
                saving.save_dialog()
            if st.button("Export as Table Schema", icon=":material/ios_share:", type="tertiary"):
                _export_dialog(draft.schema, draft.name)
            template = partial(_template, draft.schema)
            lazy_download(
                "Blank Excel template",
                template,
                f"{draft.name}.xlsx",
                icon=":material/table:",
                type="tertiary",
            )
            discard = session.draft_action(Draft.discard_edits)
            st.button(
                "Discard changes",
                icon=":material/history:",
                type="tertiary",
                disabled=not draft.is_edited,
                on_click=discard,
            )
            _blank_button("tertiary")
    return work.editor_view


def _template(schema: Schema) -> bytes:
    file = io.BytesIO()
    write_template(schema, file)
    return file.getvalue()


def _blank_button(kind: Any = "secondary") -> None:
    st.button(
        "Start an empty schema",
        icon=":material/note_add:",
        type=kind,
        on_click=session.action(Work.start_blank),
    )


@st.dialog("Export as Frictionless Table Schema", width="medium")
def _export_dialog(schema: Schema, name: str) -> None:
    descriptor, notices = export_table_schema(schema)
    content = json.dumps(descriptor, indent=2, ensure_ascii=False)
    st.download_button("Download JSON", content, f"{name}.json", type="primary", on_click="ignore")
    message("\n".join(notices) or "Everything carries over.", "warn" if notices else "good")


def settings(work: Work, draft: Draft) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        heading("This schema")
        for key in ("name", "description", "extra_columns"):

            def store(work: Work, value: Any, key: str = key) -> None:
                work.edit(lambda tree: edits.set_top_key(tree, key, value))

            model_field(Schema, key, f"schema {key}", draft.tree.get(key), store).show()
    with right:
        heading("How files are read")
        reading.read_fields(work, None)


def yaml_text(draft: Draft) -> None:
    def store(work: Work) -> None:
        if work.draft:
            work.draft.type_text(st.session_state["yaml"])

    st.session_state["yaml"] = (draft.text if draft.refused_text is None else draft.refused_text).replace(
        "\r\n", "\n"
    )
    left, right = st.columns([3, 2])
    left.text_area(
        "YAML. Ctrl+Enter or a click elsewhere applies it.",
        key="yaml",
        height=500,
        on_change=session.action(store),
    )
    with right:
        try:
            notes, tone = lint(st.session_state["yaml"]), "warn"
        except SchemaError as error:
            notes, tone = error.faults, "bad"
            message("This text is not in use. The last good draft stands until it is corrected.", "plain")
        lines = st.session_state["yaml"].splitlines()
        for note in notes[:20]:
            quoted = "".join(lines[note.line - 1 : note.line]).strip() if note.line else ""
            message(f"{note}\n{quoted}".strip(), "bad" if tone == "bad" else "warn")
        if not notes:
            message("No faults, and no hints.", "good")
        if draft.is_edited:
            heading("Changes since the last save")
            st.code(draft.diff(), language="diff")
