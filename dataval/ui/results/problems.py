"""The list of a file's problems, worst first, and the bar that shows how far its rows have come."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
import streamlit as st

from dataval.engine.findings import TABLE, Finding
from dataval.engine.result import Result, worst_first
from dataval.report import figures
from dataval.report.wording import without_schema_advice
from dataval.trends.changes import stored_variable
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.workbench import Workbench
from dataval.ui.widgets import charts
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import Tone, message, small


def progress(result: Result) -> None:
    excluded = len(result.source.corrections.excluded)
    valid, waiting = result.rows - result.rejected_rows, result.rejected_rows - excluded
    parts = {"valid": (valid, "#21a05a"), "excluded": (excluded, "#888"), "to fix": (waiting, "#dc463c")}
    words = " · ".join(f"{count:,} {word}" for word, (count, _) in parts.items() if count or word == "valid")
    bars = "".join(
        f'<div style="flex:{n} 0 4px;background:{colour}"></div>' for n, colour in parts.values() if n
    )
    look = "display:flex;gap:1px;height:8px;border-radius:4px;overflow:hidden"
    st.html(
        f'<div style="font-size:.9em">Rows: {words}<div style="{look}">{bars}</div></div>', width="stretch"
    )


def plain(sentences: Sequence[str]) -> list[str]:
    """Without advice about the schema's keys, which the suggestions stand for here."""
    return (
        pl.select(without_schema_advice(pl.lit(pl.Series(sentences, dtype=pl.String)))).to_series().to_list()
    )


def title(finding: Finding) -> str:
    return finding.source_column or (finding.check if finding.variable == TABLE else finding.variable)


def pick(state: AppState, bench: Workbench, result: Result) -> Finding | None:
    """The chosen problem. One that is fixed cell by cell stays chosen, and is then None."""
    findings, since = _by_id(worst_first(result.findings)), state.since_last_run()
    sentences, items = plain([finding.description for finding in findings.values()]), []
    for (key, finding), sentence in zip(findings.items(), sentences, strict=True):
        is_error = finding.severity == "error"
        sign = "✕" if is_error else "!"
        badges: list[tuple[str, Tone]] = (
            [("new", "plain")]
            if since and (stored_variable(finding, state.table), finding.check) in since.new
            else []
        )
        badges.append(
            (
                f"{sign} {finding.failed_rows:,}" if finding.failed_rows else sign,
                "bad" if is_error else "warn",
            )
        )
        items.append(Item(key, title(finding), badges, sentence))
    held = (
        bench.shown.finding
        if bench.is_held and bench.shown and bench.shown.problem == bench.problem
        else None
    )
    if bench.problem not in findings and held:
        items.insert(0, Item(str(bench.problem), title(held), [("✓ fixed", "good")]))
    elif bench.problem not in findings:
        bench.problem = next(iter(findings), None)
    if items:
        item_list("Problems", items, bench.problem, _choose, "calc(100vh - 245px)")
    if not findings:
        message(
            "Every row that is left keeps every rule."
            if result.rejected_rows
            else "Every row keeps every rule.",
            "good",
        )
    if figure := figures.failures_by_column(result.findings):
        popover = st.popover(
            "Failures by column", icon=":material/bar_chart:", type="tertiary", key="chart", on_change="rerun"
        )
        if popover.open:
            with popover, st.container(width=480):
                charts.show(figure, "failures by column", "Bar chart of failures by column")
    if since:
        small(f"Since this {'set' if state.table_set else 'schema'}'s last run: {since}")
    _recording(state)
    return findings.get(bench.problem or "")


def _by_id(findings: Sequence[Finding]) -> dict[str, Finding]:
    """Ids that stay the same while a problem's rows come and go."""
    seen, found = Counter[str](), {}
    for finding in findings:
        seen[name := f"{finding.variable} {finding.check} {finding.key}"] += 1
        found[f"{name} {seen[name]}"] = finding
    return found


def _choose(state: AppState, problem: str) -> None:
    if state.upload:
        state.upload.bench.show(problem)


def _recording(state: AppState) -> None:
    if not (state.draft and state.keeps_history and (run := state.run)):
        return
    recording, result = run
    is_corrected = any(upload.bench.ledger.lines.height for upload in state.uploads_in_hand)
    if not is_corrected and not recording.has(result, state.draft.name):
        noun = "set" if state.table_set else "file"
        small(f"This does not look like a whole {noun} for this schema, so the history leaves it out.")
        st.button("Record it anyway", type="tertiary", on_click=session.action(AppState.record_anyway))
    if recording.problem:
        message(recording.problem)
