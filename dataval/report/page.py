"""The report as one HTML page that needs no network."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

import polars as pl
from plotly.offline import get_plotlyjs

from dataval.engine.result import Result, worst_first
from dataval.engine.sets import SetResult
from dataval.report import figures
from dataval.report.details import column_values
from dataval.report.display import html_table
from dataval.report.summary import Outcome, Unreadable, changes_frame, findings_for_people, heading
from dataval.rules.column import Range

_MOST_HISTOGRAMS = 4
_MOST_CORRECTIONS = 10_000
_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #22303a; max-width: 70rem; margin: auto; padding: 1rem }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid #dde3e7; padding: .35rem .6rem; vertical-align: top }
td { max-width: 30rem; overflow-wrap: break-word }
summary { cursor: pointer; font-weight: 600; margin: 1rem 0 }
.verdict { font-size: 1.2rem; font-weight: 600; padding: .6rem 1rem; background: #fbe4e2 }
.passed { background: #e0f3e8 }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(26rem, 1fr)); gap: 0 2rem }
</style>"""
_DRAW = """for (const chart of document.querySelectorAll("[data-figure]"))
  Plotly.newPlot(chart, {...JSON.parse(chart.dataset.figure), config: {displayModeBar: false}});"""


@dataclass(frozen=True)
class Section:
    """One source's part of the page."""

    source: str
    verdict: str
    html: str

    @classmethod
    def of(cls, result: Outcome) -> Self:
        verdict = result.error if isinstance(result, Unreadable) else result.verdict
        return cls(result.name, verdict, "\n".join(_parts(result)))


def html_page(sections: Sequence[Section]) -> str:
    title = f"Validation of {sections[0].source if len(sections) == 1 else f'{len(sections)} files'}"
    body = "\n".join(section.html for section in sections)
    if len(sections) > 1:
        lines = [(section.source, section.verdict) for section in sections]
        overview = pl.DataFrame(lines, ["File", "Verdict"], orient="row")
        body = f"<h1>{escape(title)}</h1>{html_table(overview)}{body}"
    scripts = f"<script>{get_plotlyjs()}</script><script>{_DRAW}</script>" if "data-figure=" in body else ""
    return f"{_HEAD}<title>{escape(title)}</title></head><body>{body}{scripts}</body></html>"


def _parts(result: Outcome, title: str | None = None) -> Iterator[str]:
    yield f"<h1>{escape(title or result.name)}</h1>"
    if isinstance(result, Unreadable):
        yield f'<p class="verdict">✕ {escape(result.error)}</p>'
        return
    look, sign = ("verdict passed", "✓") if result.passed else ("verdict", "✕")
    yield f'<p class="{look}">{sign} {escape(result.verdict)}</p>'
    if result.schema.name:
        yield f"<p>Checked against the schema {escape(result.schema.name)}.</p>"
    yield from _tables(result) if isinstance(result, SetResult) else _details(result)


def _tables(result: SetResult) -> Iterator[str]:
    lines = [(table, own.verdict) for table, own in result.tables.items()]
    yield html_table(pl.DataFrame(lines, ["Table", "Verdict"], orient="row"))
    if result.changes:
        yield "<details><summary>How the tables were found</summary>"
        yield f"{html_table(changes_frame(result).select('action', 'details'))}</details>"
    for table, own in result.tables.items():
        yield from _parts(own, heading(table, own))


def _details(result: Result) -> Iterator[str]:
    if result.findings:
        yield "<h2>Findings</h2>"
        yield html_table(findings_for_people(result))
    if corrections := result.corrections.height:
        first = (
            f", the first {_MOST_CORRECTIONS:,} of {corrections:,}" if corrections > _MOST_CORRECTIONS else ""
        )
        yield f"<h2>Corrections{first}</h2>{html_table(result.corrections.head(_MOST_CORRECTIONS))}"
    yield '<div class="charts">'
    for caption, figure in _figures(result):
        yield f'<div><h3>{escape(caption)}</h3><div data-figure="{escape(json.dumps(figure))}"></div></div>'
    yield "</div><details><summary>How the file was read, and what was changed</summary>"
    yield f"{html_table(changes_frame(result))}</details>"


def _figures(result: Result) -> Iterator[tuple[str, figures.Figure]]:
    if overview := figures.failures_by_column(result.findings):
        yield "Failures by column", overview
    ranges = {f.variable: f for f in worst_first(result.findings) if f.check == Range.check_name}
    names = list(ranges)[:_MOST_HISTOGRAMS]
    for name, cells in zip(names, column_values(result, names), strict=True):
        if histogram := figures.histogram(cells["value"], result.schema.columns[name]):
            yield f"{ranges[name].source_column or name} and its bounds", histogram
