"""The verdict, the findings, and the values and rows behind each."""

import streamlit as st

from dataval.ui import downloads, fixes, links, results, session
from dataval.ui.text import heading

work = session.current_work()

if (report := links.report_or_next_step(work)) and (upload := work.upload):
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(report.verdict, 3)
        downloads.result_buttons(work, report)
    if finding := results.pick_finding(work, report):
        results.finding_heading(work, report, finding)
        values, remedies = st.columns([2, 3], gap="large")
        with values:
            results.bad_values(upload, report, finding)
        with values if finding.rows is None else remedies:
            fixes.for_finding(work, report, finding)
            results.chart(upload, report, finding)
        results.failing_rows(upload, report, finding)
        results.failures_chart(report)
