"""A set of tables: the chooser, each table's verdict, and the picture of their references."""

from dataclasses import replace

import streamlit as st

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.readers.files import File
from dataval.rules.table import Reference
from dataval.schema.model import Schema
from dataval.schema.sets import needed_tables
from dataval.support.phrases import counted, listed
from dataval.ui import links, session
from dataval.ui.state.app_state import AppState, Files
from dataval.ui.widgets.diagram import Arrow, Box, diagram
from dataval.ui.widgets.fields import widget_key
from dataval.ui.widgets.item_list import Item, item_list
from dataval.ui.widgets.text import Tone, code, signed, small
from dataval.ui.widgets.transfer import uploader


def chooser(state: AppState) -> None:
    if state.draft is None or state.table is None:
        return
    whole = state.set_outcome
    results = whole.tables if isinstance(whole, SetResult) else {}
    labels = {table: signed(table, _verdict(results.get(table))[1]) for table in state.draft.whole.tables}
    tables = {label: table for table, label in labels.items()}
    key = widget_key("table choice", labels[state.table])
    st.selectbox(
        "Table",
        list(tables),
        list(labels).index(state.table),
        key=key,
        width=170,
        label_visibility="collapsed",
        on_change=lambda: session.ask_for_table(tables.get(st.session_state[key])),
    )


def overview(state: AppState) -> None:
    if not isinstance(whole := state.set_outcome, SetResult):
        return
    uploads, items, boxes = state.table_uploads, [], []
    for table, result in whole.tables.items():
        verdict, tone = _verdict(result)
        source = "" if uploads[table].is_missing else uploads[table].name.removeprefix(f"{whole.name}/")
        items.append(Item(table, table, [(verdict, tone)], source))
        boxes.append(Box(table, verdict if result.source.origin.absence else _rows(result), tone))
    items.sort(key=lambda item: whole.tables[item.id].passed)
    listing, picture = st.columns(2, gap="large")
    with listing:
        item_list("Table list", items, state.table, lambda _, table: session.ask_for_table(table), "32vh")
    with picture:
        arrows = [arrow for table, result in whole.tables.items() for arrow in _arrows(table, result)]
        diagram("References between the tables", boxes, arrows, state.table, session.ask_for_table)
    for change in whole.changes:
        small(f"{change.action}: {change.details}")


def supply(state: AppState) -> None:
    """A drop zone for the chosen table, if it is missing or cannot be read."""
    if (table := state.table) is None or not (result := state.result):
        return
    if absence := result.source.origin.absence:
        links.absence_message(absence)

        def take(state: AppState, files: Files) -> None:
            state.supply_to_set(table, File(*files[0], keeps_parts=True))

        uploader(f"Drop the table {code(table)} here, whatever its file is called", f"table {table}", take)


def _verdict(result: Result | None) -> tuple[str, Tone]:
    if result is None:
        return "Not checked", "plain"
    if absence := result.source.origin.absence:
        if result.passed:
            return "Absent", "plain"
        if absence.fault is None:
            return result.verdict, "bad"
        return "Could not be read" if absence.check == "Unreadable" else "Missing", "bad"
    return result.verdict, "good" if result.passed else "bad"


def _rows(result: Result) -> str:
    if result.rejected_rows:
        return f"{result.rejected_rows:,} of {result.rows:,} rejected"
    return counted(result.rows, "row", grouped=True)


def _arrows(table: str, result: Result) -> list[Arrow]:
    """One to each table that it reads, marked by the references to that table."""
    references = _references(table, result.schema)
    arrows = []
    for target in dict.fromkeys([*references, *needed_tables(result.schema)]):
        rules = references.get(target, {})
        columns = listed([name for rule in rules.values() for name in rule.references.columns])
        arrow = Arrow(table, target, f"{table} refers to {target}" + f" by {columns}" * bool(rules))
        if findings := [finding for finding in result.findings if finding.key in rules]:
            rows = sum(finding.failed_rows or 0 for finding in findings)
            arrow = replace(
                arrow,
                text=" ".join([f"{arrow.text}.", *(finding.description for finding in findings)]),
                tone="bad" if any(finding.severity == "error" for finding in findings) else "warn",
                count=f"{rows:,}" if rows else "",
            )
        arrows.append(arrow)
    return arrows


def _references(table: str, schema: Schema) -> dict[str, dict[int, Reference]]:
    """By the table that they refer to, and their place among the rules."""
    found: dict[str, dict[int, Reference]] = {}
    for place, rule in enumerate(schema.rules):
        if isinstance(rule, Reference):
            for target in rule.references.tables:
                found.setdefault(target or table, {})[place] = rule
    return found
