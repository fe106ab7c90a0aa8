"""The workbench: the problems, what can be done about each, and the rows to correct."""

import streamlit as st

from dataval.ui import links, session
from dataval.ui.results import corrections, downloads, problems, remedies, rows

state = session.current_state()
if (result := links.result_or_next_step(state)) and (upload := state.upload):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        problems.progress(result)
        corrections.buttons(upload, result)
        downloads.result_buttons(state, result)
    listing, detail = st.columns([2, 7], gap="small")
    with listing:
        finding = problems.pick(state, upload.bench, result)
    with detail:
        # Its height is fixed while cells are edited, so that the grid stays under the pointer.
        has_rows = upload.bench.is_held or (finding and finding.rows is not None)
        this_file, every_file = st.container(
            height=remedies.HEIGHT if has_rows else "content", border=False
        ).columns([6, 5], gap="medium")
        with this_file:
            remedies.for_this_file(upload, result, finding)
        rows.show(upload, result, finding)
        with every_file:  # Filled last, so that the grid need not wait for the suggestions.
            remedies.for_every_file(state, upload, result, finding)
