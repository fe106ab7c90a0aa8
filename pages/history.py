"""Quality over time."""

import streamlit as st

from dataval.ui import history, links, session

work = session.current_work()

if schema := history.pick_schema(work, work.history):
    runs = history.runs(work.history, schema)
    history.trends(work.history, schema, runs)
    history.run_list(work.history, runs)
else:
    st.info(
        "No runs yet. Save a schema, and each file that you check with it is recorded here, as counts only."
    )
    links.link("data", "Go to Data")
