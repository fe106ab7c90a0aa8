"""Building a condition from drop-downs."""

from itertools import count

import streamlit as st

from dataval.parsing import MOMENTS, NUMBERS
from dataval.rules.expressions.clauses import COMPARISONS, LISTS, PRESENCE, TESTS, Clause, as_sql
from dataval.rules.table import Types
from dataval.ui.editor import profile
from dataval.ui.state.work import Work

_OTHER_COLUMN = "the column "


def condition(work: Work, types: Types, label: str, key: str, given: list[Clause]) -> str | None:
    """The SQL for the clauses on the screen: empty if there are none, None while one is unfinished."""
    clauses = []
    for index in count():
        before = given[index] if index < len(given) else None
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            names = list(types)
            column = st.selectbox(
                label if not index else "and",
                names,
                names.index(before.column) if before else None,
                key=f"{key} {index} column",
                placeholder="Choose a column" if not index else "and… (optional)",
                label_visibility="collapsed"
                if index and not before and not st.session_state.get(f"{key} {index} column")
                else "visible",
                width=260,
            )
            clause = column is not None and _rest(work, types, column, f"{key} {index} {column}", before)
        if column is not None:
            clauses.append(clause)
        elif index >= len(given):
            break
    finished = [clause for clause in clauses if clause]
    return as_sql(finished, types) if len(finished) == len(clauses) else None


def _rest(work: Work, types: Types, column: str, key: str, before: Clause | None) -> Clause | None:
    before = before if before and before.column == column else Clause(column, "is")
    tests = list(TESTS) if types[column] in (*NUMBERS, *MOMENTS) else ["is", "is not", *LISTS, *PRESENCE]
    tests = list(dict.fromkeys([*tests, before.test]))
    test = st.selectbox("Test", tests, tests.index(before.test), key=f"{key} test", width=160)
    if test in PRESENCE:
        return Clause(column, test)
    values = list(dict.fromkeys([*before.values, *profile.seen_values(work, column, raw=False)]))
    if test not in COMPARISONS:
        chosen = st.multiselect("Values", values, before.values, key=f"{key} values", accept_new_options=True)
        return Clause(column, test, tuple(chosen)) if chosen else None

    family = next((kinds for kinds in (NUMBERS, MOMENTS[:2]) if types[column] in kinds), (types[column],))
    others = {_OTHER_COLUMN + name: name for name in types if name != column and types[name] in family}
    options = [*others, *values] if types[column] in MOMENTS else [*values, *others]
    current = _OTHER_COLUMN + before.other_column if before.other_column else next(iter(before.values), None)
    index = options.index(current) if current in options else None
    operand = st.selectbox(
        "Value or column",
        options,
        index,
        key=f"{key} value",
        accept_new_options=True,
        placeholder="Type or choose",
    )
    if operand is None:
        return None
    return (
        Clause(column, test, other_column=others[operand])
        if operand in others
        else Clause(column, test, (operand,))
    )
