"""Quality over time."""

import streamlit as st

from dataval.ui import history, links, session

state = session.current_state()

if schema := history.pick_schema(state, state.history):
    runs = history.runs(state.history, schema)
    history.trends(state.history, schema, runs)
    history.run_list(state.history, runs)
else:
    st.info(
        "No runs yet. Save a schema, and each file that you check with it is recorded here, as counts only."
    )
    links.link("data", "Go to Data")
