"""Suggested fixes. Accepting one edits the draft, so it shows in the diff and can be undone."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.suggest import Suggestion, as_error, as_warning, best_of_each, suggest, without_rule
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import escaped, heading

_MOST_BEST = 3


def suggestions(state: AppState, result: Result) -> list[Suggestion]:
    return (
        state.upload.detail(("suggestions", result), lambda: suggest(result, state.options))
        if state.upload
        else []
    )


def for_finding(state: AppState, result: Result, finding: Finding) -> None:
    if upload := state.upload:
        key = ("suggestions", result, id(finding))
        _show(upload.detail(key, lambda: suggest(result, state.options, only=finding)), "finding")


def for_column(state: AppState, result: Result, name: str) -> None:
    about = [s for s in suggestions(state, result) if s.variable == name]
    _show(
        [s for s in about if s.finding.is_failed_cast or s.finding.code == Code.MISSING_COLUMN][:_MOST_BEST],
        "column",
    )


def best(state: AppState, result: Result) -> None:
    """The best suggestion for each finding, those that fix the most first."""
    groups = defaultdict(list)
    for suggestion in best_of_each(suggestions(state, result)):
        groups[id(suggestion.finding)].append(suggestion)
    by_action = {(group[0].variable, group[0].action): group for group in groups.values()}
    ranked = sorted(by_action.values(), key=lambda g: (g[0].finding.rows is not None, -g[0].fixed))
    if ranked:
        heading("Suggested fixes" + (f" ({_MOST_BEST} of {len(ranked)})" if len(ranked) > _MOST_BEST else ""))
        _show([suggestion for group in ranked[:_MOST_BEST] for suggestion in group], "best", named=True)
    aliases = [first for first, *_ in ranked if first.finding.code == Code.MISSING_COLUMN]
    if len(aliases) > _MOST_BEST:
        with st.expander(f"All {len(aliases)} suggested aliases"):
            for suggestion in aliases:
                st.text(str(suggestion))
            edits = [suggestion.edit for suggestion in aliases]
            accept_all = session.edit_action(lambda tree: [edit(tree) for edit in edits])
            st.button("Accept all of them", icon=":material/done_all:", on_click=accept_all)


def severity_buttons(result: Result, finding: Finding) -> None:
    if stricter := as_error(finding):
        for label, change in {"Make it an error": stricter, "Drop the rule": without_rule(finding)}.items():
            # The key names the rule, so a double click cannot drop the one that takes its place.
            key = f"{label} {finding.variable} {finding.key}"
            st.button(label, type="tertiary", size="small", key=key, on_click=session.edit_action(change))
    if edit := as_warning(result.schema, finding):
        label = "Make the column optional" if finding.code == Code.MISSING_COLUMN else "Make it a warning"
        st.button(
            label,
            type="tertiary",
            size="small",
            key=f"warn {finding.variable} {finding.key} {finding.code}",
            on_click=session.edit_action(edit),
        )


def _show(shown: Sequence[Suggestion], place: str, named: bool = False) -> None:
    for suggestion in shown:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            # The key names the suggestion, so a double click cannot accept the one that takes its place.
            key = f"accept {place} {hash((suggestion.variable, suggestion.finding.check, suggestion.action))}"
            label = "Accept as alias" if suggestion.finding.code == Code.MISSING_COLUMN else "Accept"
            st.button(label, key=key, size="small", on_click=session.edit_action(suggestion.edit))
            subject = f"<b>{escaped(suggestion.variable)}</b>: " if named else ""
            effect = f'<span style="opacity:.75">{escaped(suggestion.effect)}</span>'
            st.html(f"{subject}{escaped(suggestion.action)} · {effect}", width="stretch")
