"""What can be done about the chosen problem: for this file, by corrections, or for every file, in the
schema."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from dataval.cells import EMPTY
from dataval.correcting import actions
from dataval.correcting.suggested import near_misses
from dataval.correcting.usual import usual_values
from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.report import details, figures
from dataval.rules.column import AllowedValues, Range, Unique
from dataval.rules.failures import MOST_DISTINCT
from dataval.rules.table import Reference, UniqueKey
from dataval.support.phrases import clipped, counted
from dataval.ui import links, session
from dataval.ui.results import corrections, fixes, problems
from dataval.ui.state.app_state import AppState
from dataval.ui.state.upload import Upload
from dataval.ui.widgets import charts
from dataval.ui.widgets.text import code, escaped, heading, message, small

_MOST_VALUES = 20
HEIGHT = 176


def is_about_duplicates(finding: Finding) -> bool:
    return isinstance(finding.rule, Unique | UniqueKey) and finding.rows is not None


def choices(result: Result, name: str) -> list[str]:
    """What a cell of the column can be chosen from, if its values are listed."""
    return next(
        (list(rule.value) for rule in result.columns[name].rules if isinstance(rule, AllowedValues)), []
    )


def for_this_file(upload: Upload, result: Result, finding: Finding | None) -> None:
    if finding is None:
        if upload.bench.is_held and result.findings:
            message("This problem is fixed.", "good")
            onward = session.action(lambda state: state.upload.bench.show() if state.upload else None)
            st.button("Next problem", type="primary", icon=":material/arrow_forward:", on_click=onward)
        return
    if finding.rows is None:
        small(finding.description + (f" Such as: {finding.examples}" if finding.examples else ""))
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        values = finding.values.height if finding.values is not None and finding.source_column else 0
        heading("For this file" + f": {values:,} values" * (values > 3), 5)
        rows = counted(finding.failed_rows or 0, "row", grouped=True)
        why = finding.sentence.removeprefix("that ") if finding.is_failed_cast else finding.reason
        [note] = problems.plain([f"{problems.title(finding)}: {why}"])
        exclude = _correcting(finding, f"Exclude {rows}. {note}", partial(actions.exclude_rows, note=note))
        st.button(
            f"Exclude {rows}",
            icon=":material/block:",
            size="small",
            key=f"exclude {upload.bench.problem}",
            on_click=exclude,
        )
    with st.container(height=HEIGHT - 46, border=False, gap="xsmall"):
        if is_about_duplicates(finding):
            _duplicates(upload, finding)
        elif finding.code == Code.ROW_SHAPE:
            small("Edit each row's text in the grid. Put quotes around a cell that holds the delimiter.")
        elif isinstance(finding.key, str) and not result.columns[finding.variable].computation:
            _values(upload, result, finding)
        elif finding.code == Code.ORPHAN:
            small(f"Correct the rows that these refer to, and they pass too. Such as: {finding.examples}")
            for table in filter(
                None, finding.rule.references.tables if isinstance(finding.rule, Reference) else ()
            ):
                st.button(f"Go to {code(table)}", size="small", on_click=session.ask_for_table, args=(table,))
        else:
            _usual_values(upload, result, finding)
            small(f"Edit these rows in the grid. Such as: {finding.examples}")


def for_every_file(state: AppState, upload: Upload, result: Result, finding: Finding | None) -> None:
    if finding is None:
        held = upload.bench.shown and upload.bench.shown.finding
        corrections.offers(upload, result, held.variable if held else None)
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        heading("For every file", 5)
        fixes.severity_buttons(result, finding)
        if finding.code != Code.CORRECTION and st.button("Go to the rule", type="tertiary", size="small"):
            links.go_to_rule(state, finding)
    with st.container(
        height=HEIGHT - 46 if finding.rows is not None else "content", border=False, gap="xsmall"
    ):
        corrections.offers(upload, result, finding.variable)
        fixes.for_finding(state, result, finding)
        if finding.check == Range.check_name:
            values = column_values(upload, result, finding.variable)["value"]
            if figure := figures.histogram(values, result.schema.columns[finding.variable]):
                figure["layout"]["height"] = HEIGHT - 52
                charts.show(figure, "histogram", "Histogram of the column, with its bounds")


def column_values(upload: Upload, result: Result, name: str) -> pl.DataFrame:
    """A column's `raw` cells, their `value`, and whether the cast `failed`."""
    key = ("column", result.source, result.columns[name].plan, result.columns[name].harmonizer)
    return upload.detail(key, lambda: details.column_values(result, [name])[0])


def _correcting(
    finding: Finding, label: str, make: Callable[[Result, Finding], pl.DataFrame]
) -> Callable[[], None]:
    """The action on the finding as it is by then. If it is gone, there is nothing to do."""
    identity = finding.subject, finding.key, finding.code

    def lines(result: Result) -> pl.DataFrame:
        now = next((f for f in result.findings if (f.subject, f.key, f.code) == identity), None)
        return make(result, now) if now else pl.DataFrame()

    return corrections.action(label, lines)


def _duplicates(upload: Upload, finding: Finding) -> None:
    small("Rows with the same value stand together in the grid. Edit them, or exclude all but one of each:")
    with st.container(horizontal=True):
        for word in ("first", "last"):
            label = f"Keep the {word} of each duplicate in {problems.title(finding)}"
            keep = _correcting(finding, label, partial(actions.keep_one_duplicate, last=word == "last"))
            st.button(f"Keep the {word}", key=f"keep {word} {upload.bench.problem}", on_click=keep)


def _usual_values(upload: Upload, result: Result, finding: Finding) -> None:
    if cells := upload.detail(("usual", finding.rows), lambda: usual_values(result, finding)).height:
        label = f"Give {counted(cells, 'cell', grouped=True)} the group's value"
        apply = _correcting(finding, f"{label}, in {problems.title(finding)}", usual_values)
        st.button(label, size="small", key=f"usual {upload.bench.problem}", on_click=apply)


def _values(upload: Upload, result: Result, finding: Finding) -> None:
    """Each bad value with its count, and a box for the right one."""
    name, [position], header = finding.variable, finding.positions, finding.source_column
    counts = upload.detail(("values", finding.rows), lambda: details.failing_values(result, finding))
    options = choices(result, name)
    misses = upload.detail(("misses", finding.rows), lambda: near_misses(result, [name])) if options else []
    meant = {miss.old: miss.new for miss in misses}

    def replacing(old: str, new: Callable[[], str | None]) -> Callable[[], None]:
        def replace() -> None:
            if (text := new()) is not None:
                label = f'Replace "{clipped(old)}" with "{clipped(text)}" in {header}'
                _correcting(
                    finding,
                    label,
                    lambda result, now: actions.replace_values(result, position, {old: text}, now),
                )()

        return replace

    bench, failing = upload.bench, dict(counts.head(MOST_DISTINCT).iter_rows())
    kept = bench.listed_values if bench.is_held else []
    bench.listed_values = list(dict.fromkeys([*kept, *list(failing)[:_MOST_VALUES]]))
    for value in bench.listed_values:
        old, place, rows = value or "", f"{upload.id} {bench.problem} {hash(value)}", failing.get(value)
        shown = f'"{old}"' if old != old.strip() else old or EMPTY
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            if rows is None:
                st.html(f'<div style="line-height:2.5rem;opacity:.7">✓ {escaped(clipped(shown, 40))}</div>')
                continue
            st.text(f"{clipped(shown, 40)} × {rows:,}", width=150)
            key = f"right value {place}"
            typed = replacing(old, lambda key=key: st.session_state[key] or None)  # type: ignore[misc]
            label = f"Right value for {code(shown)}"
            if options:
                st.selectbox(
                    label,
                    options,
                    None,
                    key=key,
                    placeholder="Right value",
                    label_visibility="collapsed",
                    on_change=typed,
                )
            else:
                st.text_input(
                    label, key=key, placeholder="Right value", label_visibility="collapsed", on_change=typed
                )
            if old in meant:
                use = replacing(old, partial(meant.get, old))
                st.button(f"Use {code(meant[old], 14)}", key=f"use {place}", size="small", on_click=use)
            elif old:
                st.button(
                    "Empty it",
                    key=f"empty {place}",
                    size="small",
                    type="tertiary",
                    on_click=replacing(old, str),
                )
    if counts.height > _MOST_VALUES:
        small(f"And {counts.height - _MOST_VALUES:,} rarer values, which are in the grid.")
