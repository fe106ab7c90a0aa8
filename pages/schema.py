"""Edit the schema, and see what each edit does to the file."""

import streamlit as st

from dataval.ui import session
from dataval.ui.editor import column_form, column_list, profile, table_rules, whole

state = session.current_state()

if (draft := state.draft) is None:
    whole.first_steps(state)
elif (view := whole.toolbar(state, draft)) == "Columns":
    names, form, file = st.columns([5, 9, 6], gap="medium")
    with names:
        name = column_list.pick_column(state, draft)
    if name is None:
        form.caption("Choose a column.")
    else:
        with form:
            column_form.show(state, draft, name)
        with file:
            profile.show(state, name)
elif view == "Table rules":
    names, form = st.columns([1, 3], gap="medium")
    with names:
        rule_id = table_rules.pick_rule(state, draft)
    with form:
        table_rules.show(state, draft, rule_id)
elif view == "Settings":
    whole.settings(state, draft)
else:
    whole.yaml_text(draft)
