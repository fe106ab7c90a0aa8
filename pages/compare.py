"""What differs between an old source and a new one."""

import streamlit as st

from dataval.ui import comparing, session

state = session.current_state()

comparing.sides(state)
if state.is_cancelled:
    st.info("Reading was cancelled. Click **Check again** to compare.")
elif (old := state.old_upload) and (new := state.upload):
    comparing.show(state, old, new)
else:
    st.info(
        "Drop both sources to see what changed: columns, types, empty values, categories and distributions."
    )
