"""Rules over several columns. A rule takes several fields, so it is tried first and applied with a click."""

from typing import Any

import streamlit as st
from pydantic import BaseModel

from dataval.errors import DatavalError
from dataval.rules.base import Graded
from dataval.rules.expressions.clauses import from_sql
from dataval.rules.table import TABLE_RULES, Check, TableRule, Target
from dataval.schema import edits
from dataval.ui import session
from dataval.ui.editor.column_form import failed_rows, show_effect
from dataval.ui.editor.conditions import condition
from dataval.ui.fields import model_field
from dataval.ui.state.draft import Draft, plain_message
from dataval.ui.state.work import Work
from dataval.ui.text import code, message, small

_COLUMN_KEYS = ("unique", "column", "columns")
_CONDITIONS = {"when": "Only when (optional)", "check": "Then it must hold that"}


def pick_rule(work: Work, draft: Draft) -> int | None:
    """The selected rule's place, or None for a new one."""
    rules, report = draft.schema.rules, work.report
    new = len(rules)

    def label(index: int) -> str:
        if index == new:
            return ":material/add: New rule"
        findings = [finding for finding in report.run.findings if finding.key == index] if report else []
        return code(rules[index].title, 30) + (
            f" :red-badge[✕ {failed_rows(findings) or ''}]" if findings else ""
        )

    work.rule = work.rule if work.rule is not None and work.rule < new else None
    labels = [label(index) for index in range(new + 1)]
    st.session_state["rule"] = new if work.rule is None else work.rule
    follow = session.action(lambda work: setattr(work, "rule", st.session_state["rule"]))
    with st.container(border=True):
        st.radio(
            "Rule",
            range(new + 1),
            format_func=labels.__getitem__,
            key="rule",
            label_visibility="collapsed",
            on_change=follow,
        )
    return work.rule


def show(work: Work, draft: Draft, index: int | None) -> None:
    outcome = st.container(horizontal=True, vertical_alignment="center")
    given = {} if index is None else draft.tree["rules"][index]
    # The fields start afresh whenever the rule that they began from changes.
    form = f"rule {index} {len(draft.schema.rules)} {hash(repr(given))}"
    if index is None:
        kind = TABLE_RULES[
            st.selectbox("Kind of rule", TABLE_RULES, format_func=lambda key: TABLE_RULES[key].label)
        ]
    else:
        kind = type(draft.schema.rules[index])
    keys: edits.Tree = st.session_state.setdefault(f"{form} {kind.key} keys", dict(given))

    own = [name for name in kind.model_fields if name not in TableRule.model_fields]
    if "references" in own:
        keys["references"] = dict(keys.get("references") or {})
        _fields(draft, Target, list(Target.model_fields), f"{form} target", keys["references"])
    else:
        _fields(draft, kind, [name for name in own if name not in _CONDITIONS], form, keys)
    if labels := {name: label for name, label in _CONDITIONS.items() if name in own}:
        _conditions(work, draft, labels, f"{form} {kind.key}", keys, given)
    with st.container(horizontal=True):
        _fields(draft, kind, ["name", *Graded.model_fields], f"{form} {kind.key}", keys)
    wanted = {key: keys[key] for key in dict.fromkeys([*given, "name", *own, *keys]) if keys.get(key)}
    st.caption(kind.__doc__)
    with outcome:  # At the top, where it can be seen however long the rule is.
        _try_and_apply(work, draft, index, wanted if kind.key in wanted else None, changed=wanted != given)


def _fields(draft: Draft, model: type[BaseModel], names: list[str], form: str, keys: edits.Tree) -> None:
    for name in names:

        def store(_: Work, value: Any, name: str = name) -> None:
            edits.set_key(keys, name, value)

        field = model_field(model, name, f"{form} {name}", keys.get(name), store)
        if name in _COLUMN_KEYS:
            field.options, field.placeholder = list(draft.schema.columns), "Choose"
            field.widget = "choice" if field.widget == "text" else field.widget
        with st.container():
            field.show()


def _conditions(
    work: Work, draft: Draft, labels: dict[str, str], form: str, keys: edits.Tree, given: edits.Tree
) -> None:
    types = draft.schema.types
    clauses = {key: from_sql(given[key], types) if key in given else [] for key in labels}
    too_rich = None in clauses.values()
    if st.toggle("Write SQL", too_rich, key=f"{form} sql", disabled=too_rich):
        _fields(draft, Check, list(labels), f"{form} text", keys)
        return
    built = {}
    for key, label in labels.items():
        with st.container(border=True, key=f"clauses-{key}"):
            built[key] = condition(work, types, label, f"{form} {key}", clauses[key] or [])
    for key, sql in built.items():
        # The author's own wording stands unless its meaning changed.
        same = key in given and sql and from_sql(sql, types) == clauses[key]
        edits.set_key(keys, key, None if None in built.values() else given[key] if same else sql)


def _try_and_apply(
    work: Work, draft: Draft, index: int | None, keys: edits.Tree | None, changed: bool
) -> None:
    place = len(draft.schema.rules) if index is None else index
    trial = None
    if keys is None:
        small("Fill in the rule to see what it would do.")
    else:
        try:
            trial = edits.edited(draft.schema, lambda tree: edits.set_rule(tree, index, keys))
        except DatavalError as error:
            message(plain_message(error), "bad")
    if trial:
        if (report := work.report_under(trial)) is None:
            small(trial.rules[place].summary())
        else:
            title = trial.rules[place].title if index is None else draft.schema.rules[index].title
            saved = work.report_under(draft.base)
            before = (
                [f for f in saved.run.findings if f.variable == title and isinstance(f.key, int)]
                if saved
                else []
            )
            show_effect([f for f in report.run.findings if f.key == place], None if index is None else before)

    def apply(work: Work, keys: edits.Tree | None) -> None:
        work.edit(lambda tree: edits.set_rule(tree, index, keys))
        work.rule = place if keys else None

    label = "Add rule" if index is None else "Apply changes"
    st.button(
        label,
        type="primary",
        disabled=not (trial and changed),
        on_click=session.action(lambda w: apply(w, keys)),
    )
    if index is not None:
        st.button("Delete rule", icon=":material/delete:", on_click=session.action(lambda w: apply(w, None)))
