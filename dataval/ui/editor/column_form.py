"""One column's form. It shows only the keys that fit the column's type."""

import re
from typing import Any

import streamlit as st

from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.rules.base import Graded
from dataval.rules.column import COLUMN_RULES
from dataval.schema import edits
from dataval.schema.checks import applies_to_type
from dataval.schema.model import Column
from dataval.support.names import loose
from dataval.support.phrases import counted
from dataval.ui import session
from dataval.ui.editor import computing, profile
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft
from dataval.ui.widgets.fields import Field, model_field
from dataval.ui.widgets.text import Tone, chip, escaped

_CLEAN_UP = ["trim", "replace", "case", "map", "missing", "default", "date_format", "decimal_mark", "round"]
_COMPUTE = ["compute", "drop"]
_TOP = ["type", "description"]


def column_field(draft: Draft, name: str, key: str) -> Field:
    def store(state: AppState, value: Any) -> None:
        state.edit(lambda tree: edits.set_column_key(tree, name, key, value))

    value = edits.setting(draft.tree["schema"][name] or {}, key)
    if kind := COLUMN_RULES.get(key):
        field = model_field(kind, "value", ("column", name, key), value, store)
        field.label, field.help = kind.label, kind.__doc__
        return field
    return model_field(Column, key, ("column", name, key), value, store)


def show(state: AppState, draft: Draft, name: str) -> None:
    column = draft.schema.columns[name]
    _name_row(state, draft, name)
    for place, key in zip(st.columns([1, 2]), _TOP, strict=True):
        with place:
            column_field(draft, name, key).show()
    _effect(state, draft, name, "type")

    rest = [key for key in Column.model_fields if key not in (*_TOP, *_CLEAN_UP, *_COMPUTE, *COLUMN_RULES)]
    groups = {
        "Rules": list(COLUMN_RULES),
        "Clean-up": _CLEAN_UP,
        "Compute": _COMPUTE,
        "Matching and severity": rest,
    }
    for tab, keys in zip(
        st.tabs(list(groups), key="column tab", on_change="rerun"), groups.values(), strict=True
    ):
        if not tab.open:
            continue
        with tab:
            if keys is _COMPUTE:
                computing.show(state, draft, name)
            # What is set comes first, in an order that stays put while the column is being edited.
            opened = st.session_state.setdefault("keys when opened", {})
            if name not in opened:
                opened.clear()
                opened[name] = column.model_fields_set
            for key in sorted(keys, key=lambda key: key not in opened[name]):
                if applies_to_type(key, column.type):
                    _key_row(state, draft, name, key)


def _name_row(state: AppState, draft: Draft, name: str) -> None:
    names = list(draft.schema.columns)
    index = names.index(name)

    def rename(state: AppState, new: str) -> None:
        result, new = state.result, new.strip()
        position = result.columns[name].position if result and name in result.columns else None
        header = result.plan.header[position] if result and position is not None else None
        found_by_name = header is not None and loose(header) == loose(name) != loose(new)
        if new != name:
            state.edit(lambda tree: edits.rename_column(tree, name, new, header if found_by_name else None))
            state.column = new

    def move(state: AppState, place: str) -> None:
        if not re.fullmatch("[0-9]{1,9}", place.strip()):
            raise DatavalError("Type a number.")
        state.edit(lambda tree: edits.move_column(tree, name, max(int(place) - 1, 0)))

    def delete(state: AppState) -> None:
        state.edit(lambda tree: edits.delete_columns(tree, [name]))

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        with st.container():
            Field(
                ("column", name, "name"),
                "Name",
                "Rules that use the column follow a new name.",
                "text",
                name,
                rename,
            ).show()
        with st.container(width=80):
            Field(("column", name, "position"), "Position", None, "text", str(index + 1), move).show()
        st.button("Delete", key=f"delete {name}", icon=":material/delete:", on_click=session.action(delete))


def _key_row(state: AppState, draft: Draft, name: str, key: str) -> None:
    field = column_field(draft, name, key)
    if field.widget == "values" and key != "date_format":
        field.options = (
            profile.unused_headers(state)
            if key == "aliases"
            else profile.seen_values(state, name, raw=key == "missing")
        )
    is_rule = any(rule.key == key for rule in draft.schema.columns[name].rules)
    with st.container(key=f"row {key}"):
        field.show()
        if is_rule:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                _grading(draft, name, key)
                _effect(state, draft, name, key)
        elif key in COLUMN_RULES:
            _effect(state, draft, name, key, only_if_changed=True)
        if is_rule and key in ("regex", "not_regex"):
            profile.pattern_examples(state, name, field.value)


def _grading(draft: Draft, name: str, key: str) -> None:
    column = draft.schema.columns[name]
    rule = getattr(column, key)
    with st.popover(column.grade.under(rule).severity.title(), key=f"grading {name} {key}", size="small"):
        for option in Graded.model_fields:

            def store(state: AppState, value: Any, option: str = option) -> None:
                state.edit(lambda tree: edits.set_rule_option(tree, name, key, option, value))

            model_field(Graded, option, ("column", name, key, option), getattr(rule, option), store).show()


def _effect(state: AppState, draft: Draft, name: str, key: str, only_if_changed: bool = False) -> None:
    result = state.result
    if result is None or not (found := result.columns[name]).is_read:
        return
    saved = state.result_under(draft.base) if draft.is_edited else result
    was_called = [
        old
        for old, other in (saved.columns if saved else {}).items()
        if other.position == found.position and (found.position is not None or old == name)
    ]
    now, before = _findings(result, [name], key), _findings(saved, was_called, key)
    if failed_rows(now) != failed_rows(before) or not (only_if_changed or (key == "type" and not now)):
        show_effect(now, before)


def _findings(result: Result | None, names: list[str], key: str) -> list[Finding]:
    findings = result.findings if result else []
    return [finding for finding in findings if finding.variable in names and finding.key == key]


def failed_rows(findings: list[Finding]) -> int:
    return sum(finding.failed_rows or 0 for finding in findings)


def show_effect(now: list[Finding], before: list[Finding] | None) -> None:
    """Such as "Rejects 14 rows", with examples and the saved schema's count."""
    rows = counted(failed_rows(now), "row", grouped=True)
    rejects = any(finding.rejects for finding in now)
    tone: Tone = "good" if not now else "bad" if any(f.severity == "error" for f in now) else "warn"
    verdict = "Every row passes" if not now else f"Rejects {rows}" if rejects else f"Warns of {rows}"
    if now and not failed_rows(now):
        verdict = now[0].description
    differs = before is not None and failed_rows(before) != failed_rows(now)
    notes = [f"{failed_rows(before or []):,} with the saved schema"] if differs else []
    notes += [finding.examples for finding in now if finding.examples]
    st.html(
        f'<div style="font-size:.9em">{chip(verdict, tone)} {escaped(" · ".join(notes))}</div>',
        width="stretch",
    )
