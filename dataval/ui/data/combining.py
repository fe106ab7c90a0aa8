"""Several files as one table: the switch, and a grid of files against the schema's columns."""

import html
from functools import partial

import streamlit as st

from dataval.engine.result import Result
from dataval.report.members import MemberLine, Presence, member_lines
from dataval.schema import edits
from dataval.support.phrases import clipped, listed
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import Tone, shade
from dataval.ui.widgets.transfer import uploader

_LOOKS: dict[Presence, tuple[str, Tone]] = {
    "missing": ("✕ missing", "bad"),
    "renamed": ("← ", "warn"),
    "absent": ("absent", "plain"),
    "computed": ("computed", "good"),
    "respelled": ("✓ ", "good"),
    "same": ("✓", "good"),
}
"""In the order of interest."""


def switch(state: AppState) -> None:
    if state.table_set:
        return
    if state.separate:
        st.button(
            "Check them separately", icon=":material/call_split:", on_click=session.action(AppState.split)
        )
        with st.popover("Add files", icon=":material/add:"):
            uploader("More files for this table", "more files", AppState.add_to_combined, several=True)
    elif len(state.uploads) > 1:
        st.button(
            "Combine into one table",
            type="primary",
            icon=":material/stacks:",
            on_click=session.action(AppState.combine),
        )


def grid(result: Result) -> None:
    if lines := member_lines(result):
        st.html(_table(lines, f"{result.name}/"))
        _alias_form(result, lines)


def _table(lines: list[MemberLine], prefix: str) -> str:
    interest = list(_LOOKS)
    names = sorted(
        lines[0].columns, key=lambda name: min(interest.index(line.columns[name][0]) for line in lines)
    )
    head = "".join(
        f'<th scope="col">{html.escape(clipped(name, 30))}</th>'
        for name in ("File", *names, "Not in the schema")
    )
    rows = []
    for line in lines:
        paths = listed([path.removeprefix(prefix) for path in line.paths], 1)
        cells = "".join(_cell(*line.columns[name]) for name in names)
        extras = html.escape(listed(line.extras, 4))
        rows.append(f'<tr><th scope="row">{html.escape(paths)}</th>{cells}<td>{extras}</td></tr>')
    table = f'<table aria-label="Files and their columns"><tr>{head}</tr>{"".join(rows)}</table>'
    return f'<div class="member-grid" tabindex="0">{table}</div>'


def _cell(presence: Presence, header: str | None) -> str:
    text, tone = _LOOKS[presence]
    text += clipped(header or "", 30) if presence in ("renamed", "respelled") else ""
    return f'<td style="background:{shade(tone)}">{html.escape(text)}</td>'


def _alias_form(result: Result, lines: list[MemberLine]) -> None:
    """Say that two columns which no file has both of are one."""
    known = {column.position: name for name, column in result.columns.items() if column.position is not None}
    others = {p: header for p, header in enumerate(result.plan.header) if header.strip()}
    offers = {
        name: {
            header: known.get(p)
            for p, header in others.items()
            if known.get(p) != name
            and result.could_stand_in(p, name)
            and (p not in known or column.position is not None)
        }
        for name, column in result.columns.items()
        if any(line.columns[name][0] in ("missing", "absent") for line in lines)
    }
    if not (offers := {name: found for name, found in offers.items() if found}):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("A column that some files lack", list(offers), width=280)
        chosen = st.selectbox(
            "What they call it", list(offers[name]), None, placeholder="Choose a header", width=280
        )
        merged = offers[name].get(chosen or "")
        edit = (
            partial(edits.merge_column, name=name, other=merged)
            if merged
            else partial(edits.add_to_list, name=name, key="aliases", values=[chosen or ""])
        )
        st.button("Add as alias", disabled=chosen is None, on_click=session.edit_action(edit))
