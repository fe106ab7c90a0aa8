"""Undo, Redo and Save, which every page offers once something has been edited, and conflicts with others."""

from contextlib import suppress

import streamlit as st

from dataval.errors import DatavalError, SchemaError
from dataval.schema.load import read_schema_bytes
from dataval.schema.merging import Side, merge, place_names
from dataval.support.phrases import listed
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft
from dataval.ui.widgets.text import code, message


def buttons(state: AppState) -> None:
    if (draft := state.draft) is None:
        return
    if state.to_undo or state.to_redo:
        for name, do, target in (
            ("Undo", AppState.undo, state.to_undo),
            ("Redo", AppState.redo, state.to_redo),
        ):
            st.button(
                name,
                name.lower(),
                disabled=not target,
                on_click=session.action(do),
                icon=f":material/{name.lower()}:",
            )
    if draft.needs_saving and st.button("Save schema", type="primary", icon=":material/save:"):
        # A new schema under a free name has no differences to show, and replaces nothing.
        is_new = draft.path is None and state.workspace.free_name(draft.name) == draft.name != "untitled"
        if is_new and not draft.revision.unfinished:
            _save(state, draft.name, None)
        else:
            save_dialog()


def conflicts(state: AppState, place: str) -> None:
    """Both authors see a conflict. The one who has yet to save settles it."""
    if (draft := state.draft) is None or draft.path is None:
        return
    if draft.conflicts:
        lines = [
            f"Someone else has saved {draft.path.name}, and you both changed:",
            *map(str, draft.conflicts[:8]),
        ]
        message("\n".join([*lines, "All other changes of both are kept either way."]), "bad")
        choices: dict[Side, str] = {"mine": "Keep mine", "theirs": "Take theirs"}
        with st.container(horizontal=True):
            for side, label in choices.items():
                settle = session.action(lambda state, side=side: state.follow_disk(side))  # type: ignore[misc]
                st.button(label, key=f"{place} {side}", on_click=settle)
    elif draft.saved_content == draft.base_content:
        _others_conflicts(state, draft)


def _others_conflicts(state: AppState, draft: Draft) -> None:
    """It names the keys only, because a draft's text is for its own author to see."""
    others = (
        other.draft
        for other in session.store().others(state)
        if other.draft and other.draft.path == draft.path
    )
    found = (
        c
        for other in others
        for c in merge(other.whole_base.to_yaml(), draft.whole_base.to_yaml(), other.text).conflicts
    )
    if places := list(
        dict.fromkeys(", ".join(place_names(conflict.path)) or "the schema" for conflict in found)
    ):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            message(f"Someone else's unsaved draft conflicts with what you saved, in {listed(places, 3)}.")
            dismiss = session.draft_action(lambda draft: setattr(draft, "saved_content", None))
            st.button("Dismiss", key="dismiss conflict", type="tertiary", on_click=dismiss)


@st.dialog("Save schema", width="large", on_dismiss="rerun")
def save_dialog() -> None:
    with session.drawing() as state:
        if state.draft:
            _save_form(state, state.draft)


def _save_form(state: AppState, draft: Draft) -> None:
    name = st.text_input("Name in the workspace", draft.name)
    with suppress(SchemaError):  # A faulty file on disk can only be replaced.
        state.follow_disk()
    try:
        path = state.workspace.schema_path(name)
        replacing = read_schema_bytes(path) if draft.overwrites_others(path) else None
    except DatavalError as error:
        message(error, "bad")
        return
    if draft.conflicts and path == draft.path:
        conflicts(state, "dialog")
        return
    if replacing is not None:
        what = "has changed on disk since you opened it" if path == draft.path else "already exists"
        message(f"{path.name} {what}. Saving replaces it, as shown below. To keep it, choose another name.")
    elif draft.is_example:
        st.caption("Examples are read-only, so this saves your own copy.")
    if draft.revision.unfinished:
        labels = listed([entry.label for entry in draft.revision.unfinished.values()])
        message(f"Unfinished, so not saved: {labels}. It stays in your draft.")
    diff = draft.diff(path)
    st.code(diff or "No line changes.", language="diff", height=320 if diff.count("\n") > 14 else "content")

    # Agreement covers only what was on the screen before the click.
    agreed = st.session_state.get("replacing")
    st.session_state["replacing"] = replacing
    if st.button("Save" if replacing is None else "Replace it", type="primary", key="confirm save"):
        _save(state, name, agreed)


def _save(state: AppState, name: str, replacing: bytes | None) -> None:
    try:
        state.save(name, replacing)
    except DatavalError as error:
        message(error, "bad")
    else:
        st.toast(f"Saved {code(state.workspace.schema_path(name).name)} in the workspace.")
        st.rerun()
