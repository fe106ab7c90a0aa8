"""Drop a file, and see how it was read and whether it passes."""

import streamlit as st

from dataval.ui import links, session
from dataval.ui.data import databases, intake, reading
from dataval.ui.results import fixes
from dataval.ui.widgets.text import heading

work = session.current_work()

if not work.upload:
    heading("Check a table against your schema", 1)
    st.caption("dataval renames columns, casts values without loss, and finds every cell that breaks a rule.")

files, schema = st.columns(2, gap="large")
with files:
    intake.drop_zone()
    with st.container(horizontal=True):
        intake.example_button()
        databases.picker("data table", lambda work, upload: work.take([upload]))
with schema:
    intake.schema_picker(work)
    with st.container(horizontal=True, vertical_alignment="center"):
        intake.schema_fit(work)
        intake.draft_button(work)
intake.referenced_tables(work)
intake.file_list(work)

if report := work.report:
    with st.container(horizontal=True, vertical_alignment="center"):
        links.link("columns", "See renames and casts")
        links.link("results", "See the results")
best_fixes = st.container()
reading.show(work)
if report:
    with best_fixes:  # Filled last, so that the rest of the page need not wait for the trials.
        fixes.best(work, report)
