"""The app's entry point: `dataval app`, or `streamlit run app.py`."""

import streamlit as st

from dataval.ui import shell

# Unlike a plain script, an App also runs when the first visit is to a page's own address.
app = st.App(shell.run, lifespan=shell.lifespan)
