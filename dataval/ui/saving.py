"""Undo and Save, which every page offers once the schema has been edited."""

import streamlit as st

from dataval.errors import DatavalError
from dataval.schema.load import read_schema_bytes
from dataval.ui import session
from dataval.ui.state.draft import Draft
from dataval.ui.state.work import Work
from dataval.ui.text import code, message


def buttons(work: Work) -> None:
    draft = work.draft
    if draft and draft.can_undo:
        st.button("Undo", icon=":material/undo:", on_click=session.draft_action(Draft.undo))
    if draft and draft.is_unsaved and st.button("Save schema", type="primary", icon=":material/save:"):
        # A new schema under a free name has no differences to show, and replaces nothing.
        if (
            draft.path is None
            and draft.name != "untitled"
            and work.workspace.free_name(draft.name) == draft.name
        ):
            _save(work, draft.name, None)
        else:
            save_dialog()


@st.dialog("Save schema", width="large")
def save_dialog() -> None:
    work = session.current_work()
    if (draft := work.draft) is None:
        return
    name = st.text_input("Name in the workspace", draft.name)
    try:
        path = work.workspace.schema_path(name)
        replacing = read_schema_bytes(path) if draft.overwrites_others(path) else None
    except DatavalError as error:
        message(error, "bad")
        return
    if replacing is not None:
        what = "has changed on disk since you opened it" if path == draft.path else "already exists"
        message(f"{path.name} {what}. Saving replaces it, as shown below. To keep it, choose another name.")
    elif draft.is_example:
        st.caption("Examples are read-only, so this saves your own copy.")
    st.code(
        draft.diff(path) or "No line changes.",
        language="diff",
        height=320 if draft.diff(path).count("\n") > 14 else "content",
    )

    # Agreement covers only what was on the screen before the click.
    agreed = st.session_state.get("replacing")
    st.session_state["replacing"] = replacing
    if st.button("Save" if replacing is None else "Replace it", type="primary", key="confirm save"):
        _save(work, name, agreed)


def _save(work: Work, name: str, replacing: bytes | None) -> None:
    try:
        work.save(name, replacing)
    except DatavalError as error:
        message(error, "bad")
    else:
        st.toast(f"Saved {code(work.workspace.schema_path(name).name)} in the workspace.")
        st.rerun()
