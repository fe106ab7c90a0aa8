"""What differs between an old source and a new one."""

import streamlit as st

from dataval.ui import comparing, session

work = session.current_work()

comparing.sides(work)
if work.is_cancelled:
    st.info("Reading was cancelled. Click **Check again** to compare.")
elif work.old and work.upload:
    comparing.show(work, work.old, work.upload)
else:
    st.info(
        "Drop both sources to see what changed: columns, types, empty values, categories and distributions."
    )
