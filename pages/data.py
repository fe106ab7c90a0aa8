"""Drop a file, and see how it was read and whether it passes."""

import streamlit as st

from dataval.ui import links, session, tables
from dataval.ui.data import combining, databases, intake, reading
from dataval.ui.results import fixes
from dataval.ui.widgets.text import heading

state = session.current_state()

if not state.upload:
    heading("Check a table against your schema", 1)
    st.caption("dataval renames columns, casts values without loss, and finds every cell that breaks a rule.")

files, schema = st.columns(2, gap="large")
with files:
    intake.drop_zone()
    with st.container(horizontal=True):
        combining.switch(state)
        intake.example_button()
        databases.picker("data table", lambda state, upload: state.take([upload]), offers_set=True)
with schema:
    intake.schema_picker(state)
    with st.container(horizontal=True, vertical_alignment="center"):
        intake.schema_fit(state)
        intake.faults_button(state)
        intake.draft_button(state)
intake.referenced_tables(state)
intake.file_list(state)
tables.overview(state)
tables.supply(state)

if result := state.result:
    combining.grid(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        links.link("columns", "See renames and casts")
        links.link("results", "See the results")
best_fixes = st.container()
reading.show(state)
if result:
    with best_fixes:  # Filled last, so that the rest of the page need not wait for the suggestions.
        fixes.best(state, result)
