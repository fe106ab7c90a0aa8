"""Renames, casts and clean-ups, before and after."""

from dataval.ui import columns, links, session

state = session.current_state()

if result := links.result_or_next_step(state):
    lines = columns.overview(result)
    columns.summary(lines)
    columns.detail(state, result, columns.pick(lines))
