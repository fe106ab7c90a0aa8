"""The searchable list of columns, and what can be done to several at once."""

from collections import Counter
from typing import Any

import streamlit as st

from dataval.engine.result import Result
from dataval.schema import edits
from dataval.schema.checks import applies_to_type
from dataval.schema.model import Column
from dataval.support.names import loose
from dataval.support.phrases import counted
from dataval.ui import session
from dataval.ui.editor.column_form import column_field
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import Tone, message, small

_MOST_LISTED = 300
_FILTERS = ["All columns", "Failing", "Changed", "Not in the file"]


def pick_column(state: AppState, draft: Draft) -> str | None:
    """None once the chosen column is gone, so that no other takes its place under the pointer."""
    result = state.result
    search = st.text_input(
        "Search", placeholder="Search", icon=":material/search:", label_visibility="collapsed", live=True
    )
    chosen_filter = st.selectbox("Show", _FILTERS, label_visibility="collapsed")
    failing, warned = _failures(result, "error"), _failures(result, "warning")
    absent = (
        {name for name, found in result.columns.items() if found.position is None and not found.computation}
        if result
        else set()
    )
    changed = {
        name for name, column in draft.schema.columns.items() if draft.base.columns.get(name) != column
    }
    wanted = [set(draft.schema.columns), {*failing, *warned}, changed, absent][_FILTERS.index(chosen_filter)]
    names = [
        name
        for name, column in draft.schema.columns.items()
        if name in wanted
        and any(loose(search) in loose(text) for text in (name, *column.aliases, column.description or ""))
    ]

    # Fixing a column must not take its form away, so only a change of filter moves the selection.
    refiltered = st.session_state.get("column filter", (search, chosen_filter)) != (search, chosen_filter)
    st.session_state["column filter"] = (search, chosen_filter)
    if state.column is None or (refiltered and names and state.column not in names):
        state.column = next(iter(names or draft.schema.columns))

    def item(name: str) -> Item:
        badges: list[tuple[str, Tone]] = [(f"✕ {failing[name]:,}", "bad")] if failing.get(name) else []
        badges += [(f"! {warned[name]:,}", "warn")] if warned.get(name) else []
        badges += [
            (word, "plain") for word, group in (("absent", absent), ("changed", changed)) if name in group
        ]
        return Item(name, name, badges)

    items = list(map(item, names[:_MOST_LISTED]))
    item_list("Column list", items, state.column, lambda state, name: setattr(state, "column", name), "52vh")
    if len(items) != len(names) or not names:
        small(f"{len(names) - len(items)} more. Search to find them." if names else "No column matches.")
    with st.container(horizontal=True):
        _add(result)
        if st.button("Edit several", disabled=not names):
            _bulk_dialog(names if len(names) < len(draft.schema.columns) else [])
    return state.column if state.column in draft.schema.columns else None


def _failures(result: Result | None, severity: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for finding in result.findings if result else ():
        if isinstance(finding.key, str) and finding.severity == severity:
            counts[finding.variable] += finding.failed_rows or 0
    return counts


def _add(result: Result | None) -> None:
    key = widget_key("new column", None)

    def add(state: AppState) -> None:
        if name := (st.session_state.get(key) or "").strip():
            after = state.column if state.draft and state.column in state.draft.schema.columns else None
            state.edit(lambda tree: edits.add_column(tree, name, after=after))
            state.column = name
            st.session_state["adding"] = False

    unused = [result.plan.header[position] for position in result.extras] if result else []
    with st.popover("Add", icon=":material/add:", key="adding", on_change="rerun"):
        st.selectbox(
            "New column",
            list(filter(str.strip, unused)),
            index=None,
            key=key,
            accept_new_options=True,
            placeholder="Type a name" + (", or pick from the file" if unused else ""),
            on_change=session.action(add),
        )


@st.dialog("Edit several columns", width="medium", on_dismiss="rerun")
def _bulk_dialog(preselected: list[str]) -> None:
    with session.drawing() as state:
        if problem := session.take_problem():
            message(problem, "bad")
        if state.draft:
            _bulk_form(state.draft, preselected)


def _bulk_form(draft: Draft, preselected: list[str]) -> None:
    columns = draft.schema.columns
    names = st.multiselect(
        "Columns", columns, [n for n in preselected if n in columns], select_all=True, key="bulk columns"
    )
    if not names:
        return
    keys = [
        key
        for key in Column.model_fields
        if key != "aliases" and all(applies_to_type(key, columns[n].type) for n in names)
    ]
    labels = {key: column_field(draft, names[0], key).label for key in keys}
    key = st.selectbox("What to set", keys, format_func=labels.__getitem__, key="bulk key")

    values = [column_field(draft, name, key).value for name in names]
    field = column_field(draft, names[0], key)
    differ = any(value != values[0] for value in values)
    shared: Any = None if differ else values[0]
    if field.widget == "bounds":
        ends = zip(*(value or (None, None) for value in values), strict=True)
        shared = [end[0] if len(set(end)) == 1 else None for end in ends]

    def store(state: AppState, value: Any) -> None:
        if field.widget == "bounds":
            typed = {end: bound for end, bound in enumerate(value or (None, None)) if bound != shared[end]}
            state.edit(lambda tree: edits.set_bounds_in_columns(tree, names, key, typed))
        else:
            state.edit(lambda tree: edits.set_in_columns(tree, names, key, value))

    field.key, field.store, field.value = ("columns", key), store, shared
    field.show()
    small(
        f"They differ now. What you set goes to all {len(names)}."
        if differ
        else f"All {len(names)} have this setting."
    )
    with st.container(horizontal=True):
        if st.button("Done", type="primary"):
            st.rerun()
        st.button(
            "Remove this setting",
            on_click=session.edit_action(lambda tree: edits.set_in_columns(tree, names, key, None)),
        )
        if st.button(f"Delete {counted(len(names), 'column')}", icon=":material/delete:"):
            session.edit_action(lambda tree: edits.delete_columns(tree, names))()
            st.rerun()
