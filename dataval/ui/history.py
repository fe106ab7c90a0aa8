"""The History page: a schema's runs, their trends, and what changed from one to the next."""

from typing import Any

import polars as pl
import streamlit as st

from dataval.report import figures
from dataval.support.phrases import counted
from dataval.trends.changes import Changes
from dataval.trends.store import History
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets import charts
from dataval.ui.widgets.text import heading, picked_row, small, table

_MOST_RUNS = 200
_MOST_LINES = 5
_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x"]


def pick_schema(state: AppState, history: History) -> str | None:
    if not (names := history.schemas()):
        return None
    current = state.draft.name if state.draft else None
    return st.selectbox("Schema", names, names.index(current) if current in names else 0, width=400)


def runs(history: History, schema: str) -> pl.DataFrame:
    return history.runs(schema, _MOST_RUNS).with_columns(when=pl.col("at").dt.to_string("%Y-%m-%d %H:%M"))


def trends(history: History, schema: str, runs: pl.DataFrame) -> None:
    rejected, mismatched, empty = st.columns(3, gap="medium")
    with rejected:
        heading("Rejected rows")
        share = (runs["rejected_rows"] / runs["rows"]).fill_nan(None)
        _chart(runs, {"rejected": share.to_list()}, "rejected", percent=True)
    with mismatched:
        heading("Columns that did not match")
        counts = {
            "by name": runs["column_mismatches"].to_list(),
            "by type": runs["type_mismatches"].to_list(),
        }
        _chart(runs, counts, "mismatched", percent=False)
        affected = ((runs["column_mismatches"] + runs["type_mismatches"]) > 0).sum()
        small(f"In {affected} of {counted(runs.height, 'run')}.")
    with empty:
        heading("Empty values")
        _empties(runs, history.empty_shares(schema, since=runs["id"][0]))


def _empties(runs: pl.DataFrame, shares: pl.DataFrame) -> None:
    share = pl.col("share")
    ranked = shares.group_by("variable").agg(swing=share.max() - share.min(), most=share.max())
    names = ranked.sort("swing", "most", "variable", descending=[True, True, False])["variable"].to_list()
    place = st.container()
    chosen = st.multiselect(
        "Columns",
        names,
        max_selections=_MOST_LINES,
        placeholder="Those that changed most",
        label_visibility="collapsed",
    )
    by_run = {
        name: dict(shares.filter(variable=name).select("run", "share").iter_rows())
        for name in chosen or names[:3]
    }
    with place:
        _chart(
            runs,
            {name: list(map(own.get, runs["id"])) for name, own in by_run.items()},
            "empty",
            percent=True,
        )


def _chart(runs: pl.DataFrame, lines: dict[str, list[Any]], key: str, percent: bool) -> None:
    # One step for each run: several can fall in one minute, and then none for a month.
    notes = [f"{figures.label(source)}<br>{when} UTC" for source, when in runs["source", "when"].iter_rows()]
    traces = [
        {"type": "scatter", "mode": "lines+markers", "name": figures.label(name), "y": values, "text": notes}
        | {"marker": {"symbol": symbol, "size": 8}, "hovertemplate": "%{y}<br>%{text}"}
        for (name, values), symbol in zip(lines.items(), _SYMBOLS, strict=False)
    ]
    ticks = list(range(0, runs.height, max(1, runs.height // 4)))
    xaxis = {"tickvals": ticks, "ticktext": [runs["when"][tick][5:10] for tick in ticks]}
    yaxis = {"rangemode": "tozero", "tickformat": ".3~p" if percent else "~g"}
    figure = figures.figure(traces, 200, xaxis=xaxis, yaxis=yaxis, showlegend=key != "rejected")
    charts.show(figure, key, f"Line chart of {key} over the runs")


def run_list(history: History, runs: pl.DataFrame) -> None:
    latest_first = runs.reverse()
    lines = latest_first.select(
        pl.col("when").alias("When (UTC)"),
        File="source",
        Verdict=pl.when("passed").then(pl.lit("✓ passed")).otherwise(pl.lit("✕ failed")),
        Rows="rows",
        Rejected="rejected_rows",
    )
    listing, detail = st.columns(2, gap="medium")
    with listing:
        heading("Runs")
        index = picked_row(lines, f"runs {latest_first['id'].to_list()}", 6)
        run = latest_first["id"][index]
        with st.popover("Delete this run", icon=":material/delete:", key=f"deleting {run}"):
            small(f"The run of {lines['File'][index]} is removed for everyone, and for good.")
            delete = session.action(lambda state: state.history.delete([run]))
            st.button("Delete it", type="primary", key=f"delete run {run}", on_click=delete)
    with detail:
        heading("Its findings")
        findings = history.findings(run)
        if index + 1 < runs.height:
            earlier = history.problems(latest_first["id"][index + 1])
            small(f"Since the run before: {Changes.between(earlier, history.problems(run))}")
        if findings.height:
            table(
                findings.select(Severity="severity", Column="variable", Check="check", Rows="failed_rows"), 5
            )
        else:
            small("None.")
