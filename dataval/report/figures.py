"""Charts, as the plain dictionaries that Plotly draws."""

import html
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from dataval.engine.findings import Finding
from dataval.parsing import parse_literals
from dataval.rules.column import Range
from dataval.schema.model import Column
from dataval.support.phrases import clipped

Figure = dict[str, Any]

ACCENT, ERROR, WARNING = "#2F97A6", "#D9534F", "#E1A030"
_MOST_BARS = 12
_BINS = 30


def figure(traces: list[dict[str, Any]], height: int = 180, **layout: Any) -> Figure:
    margin = {"l": 10, "r": 10, "t": 24, "b": 10}
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    axes = {name: {"automargin": True} | layout.pop(name, {}) for name in ("xaxis", "yaxis")}
    return {
        "data": traces,
        "layout": {"height": height, "margin": margin, "legend": legend, **axes, **layout},
    }


def label(text: object) -> str:
    """Plotly reads some HTML in labels."""
    return html.escape(clipped(str(text), 32), quote=False)


def failures_by_column(findings: Sequence[Finding]) -> Figure | None:
    totals: dict[str, dict[str, int]] = {}
    for finding in findings:
        if finding.failed_rows:
            counts = totals.setdefault(finding.source_column or finding.variable, {"error": 0, "warning": 0})
            counts[finding.severity] += finding.failed_rows
    worst = sorted(totals, key=lambda name: (-totals[name]["error"], -totals[name]["warning"]))[:_MOST_BARS]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": f"{severity}s",
            "x": [totals[name][severity] or None for name in worst],
            "texttemplate": "%{x:,}",
            "textangle": 0,
            "marker": {
                "color": colour,
                "pattern": {"shape": pattern, "fillmode": "overlay", "fgopacity": 0.25},
            },
            "hoverinfo": "x+name",
        }
        for severity, colour, pattern in (("error", ERROR, ""), ("warning", WARNING, "/"))
        if any(totals[name][severity] for name in worst)
    ]
    names = {
        "tickvals": list(range(len(worst))),
        "ticktext": list(map(label, worst)),
        "autorange": "reversed",
    }
    failures = {
        "title": {"text": "Failures" + (f", worst {_MOST_BARS} columns" if len(totals) > _MOST_BARS else "")},
        "dtick": 1 if all(sum(counts.values()) < 8 for counts in totals.values()) else None,
    }
    return (
        figure(traces, 100 + 24 * len(worst), barmode="stack", xaxis=failures, yaxis=names) if worst else None
    )


def histogram(values: pl.Series, column: Column) -> Figure | None:
    """The column's values, with the bounds of its rules drawn in."""
    values = values.drop_nulls()
    if (
        values.is_empty()
        or column.type is None
        or not (values.dtype.is_numeric() or values.dtype.is_temporal())
    ):
        return None
    texts = tuple(
        text for rule in column.rules if rule.check_name == Range.check_name for text in rule.literals()
    )
    bounds = on_axis(pl.Series(parse_literals(column.type, texts))).tolist() if texts else []
    numbers, is_cut = _without_far_tails(on_axis(values), bounds)
    counts, edges = np.histogram(numbers, bin_edges(numbers, whole=column.type == "integer"))
    lines = [
        {
            "type": "line",
            "x0": at,
            "x1": at,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": {"color": ERROR, "dash": "dash"},
        }
        for at in bounds
    ]
    notes = [
        {"x": at, "y": 1, "yref": "paper", "yanchor": "bottom", "text": label(text), "showarrow": False}
        for at, text in zip(bounds, texts, strict=True)
    ]
    trace = bars(edges, counts.tolist(), ACCENT) | {"hovertemplate": "%{y:,} rows near %{x}<extra></extra>"}
    # On a straight scale, the few rows past a bound would be too short to see.
    rows = {"type": "log", "dtick": 1, "rangemode": "tozero"} if counts.max() > 200 else {}
    return figure(
        [trace],
        xaxis=axis_of(values.dtype)
        | ({"title": {"text": "The end bars take in values beyond them"}} if is_cut else {}),
        yaxis=rows | {"title": {"text": "Rows"}},
        shapes=lines,
        annotations=notes,
    )


def _without_far_tails(numbers: Any, bounds: list[float]) -> tuple[Any, bool]:
    """One 9999 would squeeze everything else into a single bar."""
    marks = [*np.quantile(numbers, [0.02, 0.98]), *bounds]
    margin = max(marks) / 4 - min(marks) / 4
    low, high = min(marks) - margin, max(marks) + margin
    is_cut = bool(margin > 0 and (numbers.min() < low - margin or numbers.max() > high + margin))
    return numbers.clip(low, high) if is_cut else numbers, is_cut


def on_axis(values: pl.Series) -> Any:
    """Numbers as floats. Dates and times as milliseconds, which a date axis shows as what they are."""
    if values.dtype == pl.Duration:
        return values.dt.total_hours(fractional=True).to_numpy()
    if values.dtype == pl.Time:
        values = pl.select(pl.lit(datetime(1970, 1, 1)).dt.combine(pl.lit(values))).to_series()
    return (values.dt.epoch("ms") if values.dtype.is_temporal() else values).cast(pl.Float64).to_numpy()


def axis_of(dtype: pl.DataType) -> dict[str, Any]:
    if dtype == pl.Duration:
        return {"type": "linear", "ticksuffix": " h"}
    if dtype == pl.Time:
        return {"type": "date", "tickformat": "%H:%M"}
    return {"type": "date" if dtype.is_temporal() else "linear"}


def bin_edges(numbers: Any, whole: bool) -> Any:
    low, high = float(numbers.min()), float(numbers.max())
    if whole and high - low < 2 * _BINS and abs(high) < 1e15:
        return np.arange(low - 0.5, high + 1)
    margin = max(abs(low) * 1e-9, 0.5 if low == high else 0)
    return np.linspace(low / 2 - margin, high / 2 + margin, _BINS + 1) * 2


def bars(edges: Any, heights: Sequence[float], colour: str) -> dict[str, Any]:
    centres, widths = edges[:-1] / 2 + edges[1:] / 2, np.diff(edges) * 0.94
    return {
        "type": "bar",
        "x": centres.tolist(),
        "y": heights,
        "width": widths.tolist(),
        "marker": {"color": colour},
    }
