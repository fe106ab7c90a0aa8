"""Edit the schema, and see what each edit does to the file."""

import streamlit as st

from dataval.ui import intake, session
from dataval.ui.editor import column_form, column_list, profile, table_rules, whole

work = session.current_work()

if (draft := work.draft) is None:
    whole.first_steps(work)
elif (view := whole.toolbar(work, draft)) == "Columns":
    intake.import_notices(work)
    names, form, file = st.columns([5, 9, 6], gap="medium")
    with names:
        name = column_list.pick_column(work, draft)
    with form:
        column_form.show(work, draft, name)
    with file:
        profile.show(work, name)
elif view == "Table rules":
    names, form = st.columns([1, 3], gap="medium")
    with names:
        index = table_rules.pick_rule(work, draft)
    with form:
        table_rules.show(work, draft, index)
elif view == "Settings":
    whole.settings(work, draft)
else:
    whole.yaml_text(draft)
