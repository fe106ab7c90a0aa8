"""The verdict, the findings, and the values and rows behind each."""

import streamlit as st

from dataval.ui import links, session
from dataval.ui.results import downloads, findings, fixes
from dataval.ui.widgets.text import heading

state = session.current_state()

if (result := links.result_or_next_step(state)) and (upload := state.upload):
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(upload.name, 3)
        downloads.result_buttons(state, result)
    if finding := findings.pick_finding(state, result):
        findings.finding_heading(state, result, finding)
        values, remedies = st.columns([2, 3], gap="large")
        with values:
            findings.bad_values(upload, result, finding)
        with values if finding.rows is None else remedies:
            fixes.for_finding(state, result, finding)
            findings.chart(upload, result, finding)
        findings.failing_rows(upload, result, finding)
        findings.failures_chart(result)
