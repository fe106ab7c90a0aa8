"""The verdict, the findings, and the values and rows behind each."""

import streamlit as st

from dataval.ui import links, results, session
from dataval.ui.text import heading

work = session.current_work()

if (report := links.report_or_next_step(work)) and (upload := work.upload):
    heading(report.verdict, 3)
    if finding := results.pick_finding(report):
        results.finding_heading(work, finding)
        values, picture = st.columns(2, gap="large")
        with values:
            results.bad_values(upload, report, finding)
        with picture:
            results.chart(upload, report, finding)
        results.failing_rows(upload, report, finding)
        results.failures_chart(report)
