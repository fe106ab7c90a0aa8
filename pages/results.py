"""The verdict, the findings, and the values and rows behind each."""

import streamlit as st

from dataval.ui import links, session
from dataval.ui.results import downloads, findings, fixes
from dataval.ui.widgets.text import heading

work = session.current_work()

if (report := links.report_or_next_step(work)) and (upload := work.upload):
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(upload.name, 3)
        downloads.result_buttons(work, report)
    if finding := findings.pick_finding(work, report):
        findings.finding_heading(work, report, finding)
        values, remedies = st.columns([2, 3], gap="large")
        with values:
            findings.bad_values(upload, report, finding)
        with values if finding.rows is None else remedies:
            fixes.for_finding(work, report, finding)
            findings.chart(upload, report, finding)
        findings.failing_rows(upload, report, finding)
        findings.failures_chart(report)
