"""The rows of the chosen problem, or of another view, in the grid where they are corrected."""

import json
import math
from collections import defaultdict
from typing import Any

import polars as pl
import streamlit as st

from dataval.cells import series_as_text
from dataval.correcting import actions
from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.readers.batches import EXCLUDED, FILE, INDEX, MISSHAPEN, cell_column, no_text
from dataval.readers.corrected.lines import EXCLUDE, SET
from dataval.readers.corrected.row_text import row_texts
from dataval.readers.corrected.source import Corrected, original_of
from dataval.readers.resubmitted.notes import written_names
from dataval.report import details
from dataval.report.groups import with_their_groups
from dataval.report.rows import source_names
from dataval.rules.rowset import RowSet
from dataval.support.phrases import clipped
from dataval.ui import session
from dataval.ui.results import corrections, problems, remedies
from dataval.ui.state.app_state import AppState
from dataval.ui.state.ledger import INCLUDE
from dataval.ui.state.upload import Upload
from dataval.ui.state.workbench import VIEWS, HeldRows
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.grid import GridEdit, editable_grid
from dataval.ui.widgets.text import small

_PAGE_ROWS = 100


def show(upload: Upload, result: Result, finding: Finding | None) -> None:
    bench = upload.bench
    if not (bench.is_held and bench.shown):
        has_rows = finding is not None and finding.rows is not None
        view = bench.view if has_rows or bench.view != VIEWS[0] else VIEWS[-1]
        bench.shown = HeldRows(bench.problem, finding, view, _indices(upload, result, finding, view))
    shown = bench.shown
    pages = max(math.ceil(len(shown.indices) / _PAGE_ROWS), 1)
    bench.page = min(bench.page, pages)
    first = _leading(result, shown.finding) if shown.finding and shown.view == VIEWS[0] else ()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _view_and_page(shown, bench.page, pages)
        st.space("stretch")
        corrections.column_tools(result, next(iter(first), None))
    indices = shown.indices.slice((bench.page - 1) * _PAGE_ROWS, _PAGE_ROWS)
    if indices.is_empty():
        small("There are no such rows.")
        return
    place = pl.lit(f"{upload.id} {shown.problem} {shown.view} {bench.page}")
    rows = _grid_rows(upload, result, finding, indices).with_columns(view=place, upload=pl.lit(upload.id))
    offered = {
        column.position: remedies.choices(result, name)
        for name, column in result.columns.items()
        if column.position is not None
    }
    names = source_names(result)
    editable_grid(rows, names, [position for position in first if position in names], offered, _apply)


def _leading(result: Result, finding: Finding) -> tuple[int, ...]:
    """The failing cells' columns, then the others that explain them."""
    plans = [plan for plan in result.plan.rules if finding.is_explained and plan.key == finding.key]
    read = (p for plan in plans for name, _ in plan.inputs for p in result.columns[name].subject.positions)
    return tuple(dict.fromkeys((*finding.positions, *read)))


def _indices(upload: Upload, result: Result, finding: Finding | None, view: str) -> pl.Series:
    if view == VIEWS[0] and finding and finding.rows is not None:
        if remedies.is_about_duplicates(finding):
            return upload.detail(("groups", finding.rows), lambda: actions.duplicate_groups(result, finding))[
                INDEX
            ]
        groups = upload.detail(("groups", finding.rows), lambda: with_their_groups(result, finding))
        return finding.rows.indices() if groups is None else groups[INDEX]
    if view == VIEWS[1]:
        return RowSet.union(f.rows for f in result.findings if f.rows is not None).indices()
    if view == VIEWS[2]:
        return result.source.corrections.touched.indices()
    return pl.int_range(result.rows, dtype=pl.UInt32, eager=True)


def _view_and_page(shown: HeldRows, page: int, pages: int) -> None:
    view_key, page_key = widget_key("rows view", shown.view), widget_key(f"rows page of {pages}", page)

    def choose_view(state: AppState) -> None:
        if state.upload:
            state.upload.bench.show(view=st.session_state[view_key])

    def choose_page(state: AppState) -> None:
        if state.upload:
            state.upload.bench.page = st.session_state[page_key]

    views = VIEWS if shown.finding and shown.finding.rows is not None else VIEWS[1:]
    look: dict[str, Any] = {
        "required": True,
        "label_visibility": "collapsed",
        "on_change": session.action(choose_view),
    }
    st.segmented_control("Rows", views, default=shown.view, key=view_key, **look)
    if pages > 1:
        st.pagination(
            pages, default=page, max_visible_pages=3, key=page_key, on_change=session.action(choose_page)
        )


def _grid_rows(upload: Upload, result: Result, chosen: Finding | None, indices: pl.Series) -> pl.DataFrame:
    source, original = result.source, original_of(result.source)
    before = upload.detail(("page", original, tuple(indices)), lambda: details.rows_at(original, indices))
    after = source.applied_to(before, indices) if isinstance(source, Corrected) else before
    cells = {name: series_as_text(after[name]).fill_null("") for name in map(cell_column, result.positions)}
    marks: list[dict[str, dict[str, Any]]] = [defaultdict(dict) for _ in indices]
    why = _mark_failures(JudgedBatch(result, after, 0, indices), chosen, marks)
    for name in (cell_column(p) for p in result.positions if source.columns[p].version):
        was = series_as_text(before[name]).fill_null("")
        for at in (was != cells[name]).arg_true():
            marks[at][name]["was"] = was[at]

    whole, was_misshapen = pl.repeat("", len(indices), eager=True), before[MISSHAPEN].is_not_null()
    if was_misshapen.any():
        whole.scatter(was_misshapen.arg_true(), row_texts(original, after.filter(was_misshapen)))
    notes = after.get_column(EXCLUDED, default=no_text(len(indices)))
    return pl.DataFrame(cells).with_columns(
        row=after["row"],
        file=after.get_column(FILE, default=no_text(len(indices))).fill_null(""),
        excluded=notes.is_not_null(),
        misshapen=after[MISSHAPEN].is_not_null(),
        whole=whole,
        why=("Excluded: " + notes).str.strip_suffix(": ").fill_null(pl.Series(why)),
        marks=pl.Series(map(json.dumps, marks)),
    )


def _mark_failures(
    batch: JudgedBatch, chosen: Finding | None, marks: list[dict[str, dict[str, Any]]]
) -> list[str]:
    """Say in `marks` why each failing cell fails. Gives each row's reasons, the chosen problem's first."""
    found = [
        (f, fails) for f in batch.result.findings if f.rows is not None and (fails := batch.fails(f)).any()
    ]
    general = problems.plain(
        [f.sentence.removeprefix("that ") if f.is_failed_cast else f.reason for f, _ in found]
    )
    reasons: list[list[str]] = [[] for _ in marks]
    for (finding, fails), sentence in sorted(
        zip(found, general, strict=True), key=lambda pair: pair[0][0] is not chosen
    ):
        is_shape = finding.code == Code.ROW_SHAPE
        # Working out each cell's own cause takes time, which is spent on the chosen problem only.
        is_exact = is_shape or finding.is_explained or (finding is chosen and finding.is_failed_cast)
        own = (
            problems.plain(batch.failures(finding)["reason"].to_list())
            if is_exact
            else [sentence] * int(fails.sum())
        )
        for at, reason in zip(fails.arg_true(), own, strict=True):
            reasons[at].append(reason if finding is chosen else f"{problems.title(finding)}: {reason}")
            for name in ["whole"] if is_shape else map(cell_column, finding.positions):
                mark = marks[at][name]
                mark["warns"] = mark.get("warns", True) and not finding.rejects
                mark["why"] = f"{mark['why']}; {reason}" if "why" in mark else reason
    return [
        clipped(own[0], 160) + f" (+{len(own) - 1} more)" * (len(own) > 1) if own else "" for own in reasons
    ]


def _apply(state: AppState, edit: GridEdit) -> None:
    if (upload := state.upload) is None or upload.id != edit["upload"]:
        return
    field, line = edit["field"], {"row": edit["row"], "file": edit["file"]}
    if field == "excluded":
        label = f"{'Exclude' if edit['new'] else 'Include'} row {edit['row']}"
        line["action"] = EXCLUDE if edit["new"] else INCLUDE
    else:
        names = {cell_column(p): name for p, name in enumerate(written_names(upload.header(state.hints)))}
        line |= {"action": SET, "column": names.get(field), "old": edit["old"], "new": edit["new"]}
        change = f'"{clipped(edit["old"])}" to "{clipped(edit["new"])}"'
        label = f"Row {edit['row']}, {names.get(field, 'as a whole')}: {change}"
    upload.bench.correct(
        f"{edit['file']}: {label}" if edit["file"] else label, pl.DataFrame([line]), holds=True
    )
