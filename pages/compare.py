"""What differs between an old source and a new one."""

import streamlit as st

from dataval.ui import comparing, session

work = session.current_work()

comparing.sides(work)
if work.old and work.upload:
    comparing.differences(comparing.compared(work, work.old, work.upload))
else:
    st.info(
        "Drop both sources to see what changed: columns, types, empty values, categories and distributions."
    )
