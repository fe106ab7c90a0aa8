"""Renames, casts and clean-ups, before and after."""

from dataval.ui import columns, links, session

work = session.current_work()

if report := links.report_or_next_step(work):
    lines = columns.overview(report)
    columns.summary(lines)
    columns.detail(work, report, columns.pick(lines))
