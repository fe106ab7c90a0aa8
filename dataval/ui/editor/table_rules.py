"""Rules over several columns. Each field applies at once, and an unfinished rule waits in the draft."""

import copy
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import streamlit as st
from pydantic import BaseModel

from dataval.errors import DatavalError
from dataval.rules.base import Graded
from dataval.rules.scope import Scope
from dataval.rules.table import TABLE_RULES, Check, Reference, TableRule, Target
from dataval.schema import edits
from dataval.ui import session
from dataval.ui.editor import conditions, recipes
from dataval.ui.editor.column_form import failed_rows, show_effect
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import Draft, new_id
from dataval.ui.widgets.fields import Field, model_field
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import chip, escaped, small

Form = dict[str, Any]
"""A rule as its form holds it: its `kind`, its `keys`, by key the `clauses` of unfinished conditions, and
perhaps the `recipe` that is being filled in."""

_COLUMN_KEYS = ("unique", "column", "columns", "per", "order_by", "same")
_LABELS = {
    "per": "For each (optional)",
    "order_by": "In the order of (optional)",
    "same": "These columns agree",
}
_CONDITIONS = {"when": "Only when (optional)", "check": "Then it must hold that"}
_KINDS = {kind.label: key for key, kind in TABLE_RULES.items()}
_BLANK: Form = {"kind": Check.key, "keys": {}, "clauses": {}}


def pick_rule(state: AppState, draft: Draft) -> str | None:
    """The chosen rule's id."""
    findings, ids = state.result.findings if state.result else [], draft.revision.rule_ids
    waiting = {key[1]: entry for key, entry in draft.unfinished.items() if key[0] == "rule"}
    items = []
    for index, (rule_id, rule) in enumerate(zip(ids, draft.schema.rules, strict=True)):
        own = [finding for finding in findings if finding.key == index]
        is_error = any(finding.severity == "error" for finding in own)
        badges: list[Any] = [
            (f"{'✕' if is_error else '!'} {failed_rows(own) or ''}", "bad" if is_error else "warn")
        ]
        items.append(
            Item(rule_id, rule.title, badges * bool(own) + [("unfinished", "warn")] * (rule_id in waiting))
        )
    items += [Item(i, entry.label, [("unfinished", "warn")]) for i, entry in waiting.items() if i not in ids]

    st.button("Add rule", icon=":material/add:", on_click=session.action(_add))
    state.rule = state.rule or next((item.id for item in items), None)
    if items:
        item_list(
            "Rule list", items, state.rule, lambda state, chosen: setattr(state, "rule", chosen), "60vh"
        )
    return state.rule if state.rule in {item.id for item in items} else None


def _add(state: AppState) -> None:
    if draft := state.draft:
        blank = (
            key[1] for key, kept in draft.unfinished.items() if key[0] == "rule" and kept.entry == _BLANK
        )
        state.rule = next(blank, new_id())
        _store(draft, state.rule, _BLANK)


def show(state: AppState, draft: Draft, rule_id: str | None) -> None:
    if rule_id is None or (form := _form(draft, rule_id)) is None:
        small(
            "Choose a rule, or add one."
            if state.rule
            else "A table rule looks at several columns, or at all rows."
        )
        return
    kind, keys, types = TABLE_RULES[form["kind"]], form["keys"], draft.schema.types
    recipe, values = recipes.in_form(form) or (None, {})

    def changing(change: Callable[[Form, Any], None]) -> Callable[[AppState, Any], None]:
        def store(state: AppState, value: Any) -> None:
            if state.draft and (current := _form(state.draft, rule_id)):
                change(current, value)
                _store(state.draft, rule_id, current)

        return store

    def fields(model: type[BaseModel], names: Iterable[str], within: str | None = None) -> None:
        given = keys.get(within) or {} if within else keys
        for name in names:
            key = model.model_fields[name].alias or name
            store = changing(lambda form, value, key=key: _set(form, within, key, value))  # type: ignore[misc]
            field = model_field(
                model, name, ("rule field", rule_id, within or "", key), given.get(key), store
            )
            field.label = (_CONDITIONS | _LABELS).get(name, field.label)
            with st.container():
                _with_options(field, name, given, types).show()

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        _effect(state, draft, rule_id)
        delete = session.draft_action(
            lambda d: d.enter(("rule", rule_id), "", None, lambda: d.set_rule(rule_id, None))
        )
        st.button("Delete rule", key=f"delete {rule_id}", icon=":material/delete:", on_click=delete)
    label, about = (recipe.label, recipe.help) if recipe else (kind.label, kind.__doc__)
    options = [*_KINDS, *recipes.BY_LABEL]
    key = ("rule field", rule_id, "kind")
    Field(
        key, "Kind of rule", about, "choice", label, changing(_set_kind), options=options, is_required=True
    ).show()

    names = [name for name in _CONDITIONS if name in kind.model_fields]
    clauses = {
        name: conditions.clauses_of(form, name, types) for name in names if not recipe or name == "when"
    }
    too_rich = None in clauses.values()
    own = [name for name in kind.model_fields if name not in (*TableRule.model_fields, *names, "references")]
    above = st.container()
    in_sql = st.toggle("Write SQL", too_rich, key=f"sql {rule_id} {too_rich}", disabled=too_rich)
    with above:
        if recipe and not in_sql:
            recipes.show(rule_id, recipe, values, types, changing)
        if kind is Check and not in_sql:
            own = list(recipe.keys) if recipe else [name for name in own if name in keys]
        with st.grid(2, min_column_width=300) if own or kind is Reference else nullcontext():
            fields(Target, Target.model_fields if kind is Reference else (), "references")
            fields(kind, sorted(own, key=lambda name: name in ("per", "order_by")))
    if in_sql:
        fields(kind, names)
    for name in () if in_sql else clauses:
        with st.container(border=True, key=f"clauses-{name}"):
            conditions.show(state, (rule_id, name), _CONDITIONS[name], clauses[name] or [], changing)
    with st.container(horizontal=True):
        fields(kind, ["name", *Graded.model_fields])


def _set_kind(form: Form, label: str) -> None:
    before = recipes.in_form(form)
    if label in recipes.BY_LABEL:
        recipes.fill(
            form,
            recipes.BY_LABEL[label],
            {name: value for name, value in before[1].items() if name in ("column", "table", "other")}
            if before
            else {},
        )
        return
    if before:
        form["keys"] = {
            key: value for key, value in form["keys"].items() if key not in ("check", "order_by", "per")
        }
    form.pop("recipe", None)
    form["kind"] = _KINDS[label]


def _with_options(field: Field, name: str, given: Form, types: Scope) -> Field:
    around = types.neighbourhood
    if name in _COLUMN_KEYS:
        field.options, field.placeholder = list(types), "Choose"
        field.widget = "choice" if field.widget == "text" else field.widget
    elif name == "table" and (around.tables or isinstance(field.value, list)):
        field.options, field.placeholder = list(dict(around.tables or ())), "This table"
        field.widget = "values" if isinstance(field.value, list) else "choice"
    elif name == "key":
        field.options = list(
            around.types_of(next(iter(edits.listed_under(given, "table")), None), types) or ()
        )
    return field


def _form(draft: Draft, rule_id: str) -> Form | None:
    """A copy of what the rule's form shows. None if there is no such rule."""
    if waiting := draft.unfinished.get(("rule", rule_id)):
        return copy.deepcopy(dict(waiting.entry))
    if (keys := draft.rule_keys(rule_id)) is None:
        return None
    return {
        "kind": next(kind for kind in TABLE_RULES if kind in keys),
        "keys": copy.deepcopy(keys),
        "clauses": {},
    }


def _set(form: Form, within: str | None, name: str, value: Any) -> None:
    edits.set_key(form["keys"].setdefault(within, {}) if within else form["keys"], name, value)
    form["clauses"].pop(name, None)
    if name == "check":
        form.pop("recipe", None)


def _store(draft: Draft, rule_id: str, form: Form) -> None:
    kind = TABLE_RULES[form["kind"]]
    keys = {key: value for key, value in form["keys"].items() if key in kind.model_fields and value}

    def apply() -> None:
        if kind.key not in keys or form["clauses"].keys() & kind.model_fields.keys():
            raise DatavalError("Fill in the rest to see what it does.")
        draft.set_rule(rule_id, keys)

    draft.enter(("rule", rule_id), keys.get("name") or "New rule", form, apply)


def _effect(state: AppState, draft: Draft, rule_id: str) -> None:
    ids = draft.revision.rule_ids
    if waiting := draft.unfinished.get(("rule", rule_id)):
        status = "Unfinished: its last version is in use" if rule_id in ids else "Unfinished: not in use yet"
        st.html(f"{chip(status, 'warn')} {escaped(waiting.problem)}", width="stretch")
        return
    rule = draft.schema.rules[place := ids.index(rule_id)]
    if (result := state.result) is None:
        small(rule.summary())
        return
    saved = (
        state.result_under(draft.base)
        if any(other.title == rule.title for other in draft.base.rules)
        else None
    )
    earlier = saved.findings if saved else []
    before = [f for f in earlier if f.variable == rule.title and isinstance(f.key, int)] if saved else None
    show_effect([finding for finding in result.findings if finding.key == place], before)
