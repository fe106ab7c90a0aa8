"""Building a condition from drop-downs."""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any

import streamlit as st

from dataval.errors import DatavalError
from dataval.parsing import MOMENTS, NUMBERS
from dataval.rules.expressions.clauses import COMPARISONS, LISTS, PRESENCE, TESTS, Clause, as_sql, from_sql
from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.scope import Types
from dataval.schema import edits
from dataval.ui.editor import profile
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.fields import Field, Setter, Widget

Changing = Callable[[Callable[[dict[str, Any], Any], None]], Setter]
"""Makes a field's `store` out of a change to the rule's form."""

_OTHER_COLUMN = "the column "


def clauses_of(form: dict[str, Any], key: str, types: Types) -> list[Clause] | None:
    """None if the form's SQL under this key says more than clauses can."""
    if key in form["clauses"]:
        held = form["clauses"][key]
        return [
            Clause(name, test, tuple(values), other) for name, test, values, other in held if name in types
        ]
    try:
        return from_sql(form["keys"][key], types) if form["keys"].get(key) else []
    except (ExpressionError, DatavalError):
        return None


def show(
    state: AppState, place: tuple[str, str], label: str, clauses: list[Clause], changing: Changing
) -> None:
    """`place` is the rule's id and the key that holds the condition."""
    types = state.draft.schema.types if state.draft else {}
    for index, clause in enumerate([*clauses, None]):

        def field(
            title: str,
            widget: Widget,
            value: Any,
            new: Callable[[Clause, Any], Clause | None],
            index: int = index,
        ) -> Field:
            store = changing(
                lambda form, given: _change(form, place[1], types, index, lambda old: new(old, given))
            )
            return Field(("rule field", *place, str(index), title), title, None, widget, value, store)

        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            name = field("and" if index else label, "choice", clause and clause.column, _with_column)
            name.options, name.placeholder = list(types), "(optional)" if index else "Choose a column"
            with st.container(width=260):
                name.show()
            if clause is None:
                continue
            is_ordered = types[clause.column] in (*NUMBERS, *MOMENTS, "duration")
            test = field("Test", "choice", clause.test, _with_test)
            test.options = list(TESTS) if is_ordered else ["is", "is not", *LISTS, *PRESENCE]
            test.is_required = True
            with st.container(width=160):
                test.show()
            if clause.test not in PRESENCE:
                with st.container():
                    _operand(state, types, clause, field).show()


def _operand(state: AppState, types: Types, clause: Clause, field: Callable[..., Field]) -> Field:
    values, column = profile.seen_values(state, clause.column, raw=False), clause.column
    if clause.test not in COMPARISONS:
        operand = field("Values", "values", clause.values, lambda old, new: replace(old, values=tuple(new)))
        operand.options = values
        return operand
    family = next((kinds for kinds in (NUMBERS, MOMENTS[:2]) if types[column] in kinds), (types[column],))
    others = {_OTHER_COLUMN + name: name for name in types if name != column and types[name] in family}

    def with_operand(old: Clause, new: str | None) -> Clause:
        return Clause(
            old.column, old.test, (new,) if new and new not in others else (), others.get(new or "")
        )

    current = _OTHER_COLUMN + clause.other_column if clause.other_column else next(iter(clause.values), None)
    operand = field("Value or column", "choice", current, with_operand)
    operand.options = [*others, *values] if types[column] in MOMENTS else [*values, *others]
    operand.placeholder, operand.takes_new_options = "Type or choose", True
    return operand


def _with_column(_: Clause, column: str | None) -> Clause | None:
    return Clause(column, "is") if column else None


def _with_test(old: Clause, test: str) -> Clause:
    if test in COMPARISONS:
        return replace(old, test=test, values=old.values[:1])
    return Clause(old.column, test, old.values if test in LISTS else ())


def _change(
    form: dict[str, Any], key: str, types: Types, index: int, new: Callable[[Clause], Clause | None]
) -> None:
    clauses = clauses_of(form, key, types) or []
    changed = new(clauses[index] if index < len(clauses) else Clause("", "is"))
    clauses[index : index + 1] = [changed] if changed and changed.column else []
    whole = [clause for clause in clauses if clause.test in PRESENCE or clause.values or clause.other_column]
    edits.set_key(form["keys"], key, as_sql(whole, types))
    edits.set_key(form["clauses"], key, list(map(astuple, clauses)) if whole != clauses else None)
