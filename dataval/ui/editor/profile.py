"""What the file's column holds, beside its form, and the rules that it suggests."""

import polars as pl
import streamlit as st

from dataval.cells import spelled_series
from dataval.engine.profile import Profile, Profiler
from dataval.engine.watchers import TypedRows
from dataval.guessing import guess_type
from dataval.infer import describe_offer, observed_rules
from dataval.phrases import clipped, listed
from dataval.report import figures
from dataval.rules.column import COLUMN_RULES
from dataval.schema import edits
from dataval.schema.checks import fits
from dataval.ui import links, session
from dataval.ui.results.findings import column_values
from dataval.ui.state.work import Work
from dataval.ui.widgets import charts
from dataval.ui.widgets.text import code, heading, small, table, visible_spaces

_MOST_OFFERED = 200
_GUESSED_ROWS = 20_000
_OFFER_WORDS = {"nullable": "Require a value", "unique": "Forbid duplicates"}


def show(work: Work, name: str) -> None:
    cells = _cells(work, name)
    if cells is None or work.draft is None:
        if work.upload:
            small("The file has no such column. If it goes by another name there, add that as an alias.")
        else:
            small("With a file open, you see here what each rule does to real rows.")
            links.link("data", "Open a file")
        return
    profile, column = _profile(work, cells), work.draft.schema.columns[name]
    heading("In the file")
    distinct = (
        f"{profile.counts.height:,}"
        if profile.counts is not None
        else "over 10,000"
        if profile.filled
        else "0"
    )
    facts = [f"{profile.rows:,} rows", f"{profile.empty:,} empty", f"{distinct} distinct"]
    facts += [f"{profile.failed:,} cannot be cast"] if profile.failed else []
    if profile.low is not None:
        facts.append("from {} to {}".format(*spelled_series(pl.Series([profile.low, profile.high]))))
    small(" · ".join(facts))
    if figure := figures.histogram(cells["value"], column):
        charts.show(figure, "profile", "Histogram of the column, with its bounds")
    if profile.counts is not None:
        top = profile.counts.head(_MOST_OFFERED)
        top = top.with_columns(value=spelled_series(top["value"]))
        table(top.select(Value=visible_spaces(pl.col("value")), Rows="rows"), 4 if figure else 8)
    _offers(work, name, cells, profile)


def seen_values(work: Work, name: str, raw: bool) -> list[str]:
    """The commonest values, to pick from."""
    if (cells := _cells(work, name)) is None:
        return []
    if raw:
        failed = spelled_series(cells["raw"].filter(cells["failed"]))
        if len(failed):
            return failed.unique(maintain_order=True).head(_MOST_OFFERED).to_list()
    counts = _profile(work, cells).counts
    return [] if counts is None else spelled_series(counts["value"].head(_MOST_OFFERED).sort()).to_list()


def unused_headers(work: Work) -> list[str]:
    report = work.report
    return [h for p in report.run.extras if (h := report.run.source.header[p]).strip()] if report else []


def pattern_examples(work: Work, name: str, pattern: str) -> None:
    if (cells := _cells(work, name)) is not None:
        texts = spelled_series(cells["value"].drop_nulls().unique(maintain_order=True))
        matches = texts.str.contains(pattern)
        for words, values in (("Matches", texts.filter(matches)), ("Does not match", texts.filter(~matches))):
            more = f", ... (+{len(values) - 4:,} more)" if len(values) > 4 else ""
            small(f"{words}: {', '.join(clipped(v, 30) for v in values.head(4)) or 'nothing'}{more}")


def _offers(work: Work, name: str, cells: pl.DataFrame, profile: Profile) -> None:
    report, upload = work.report, work.upload
    if report is None or upload is None:
        return
    run = report.run.columns[name]
    column, position = run.column, run.subject.positions[0]

    def offer(label: str, key: str, value: object) -> None:
        apply = session.edit_action(lambda tree: edits.set_column_key(tree, name, key, value))
        st.button(label, key=f"offer {key}", icon=":material/add:", size="small", wrap=True, on_click=apply)

    if column.type in (None, "string"):
        source, sample = report.run.source, cells["raw"].head(_GUESSED_ROWS)
        guess = upload.detail(
            ("guess", source, position), lambda: guess_type(report.run.schema.read, source, position, sample)
        )
        has_zeros = spelled_series(sample).str.contains("^0[0-9]+$").any()
        if guess and not has_zeros:
            if guess.offenders:
                small(describe_offer(guess))
            offer(f"Make it type {guess.type}", "type", guess.type)
    is_key = column.type in ("integer", "string") and profile.filled > 1 and not profile.empty
    is_key = is_key and cells["value"].drop_nulls().n_unique() == profile.filled
    for key, value in observed_rules(column.type, profile, is_key).items():
        if getattr(column, key) is None and fits(key, column.type):
            shown = code(" to ".join(value) if key == "range" else listed(value, 4), 44)
            offer(_OFFER_WORDS.get(key, f"{COLUMN_RULES[key].label}: {shown}"), key, value)


def _cells(work: Work, name: str) -> pl.DataFrame | None:
    report = work.report
    plan = report.run.columns[name].plan if report else None
    return column_values(work.upload, report, plan.position) if work.upload and report and plan else None


def _profile(work: Work, cells: pl.DataFrame) -> Profile:
    def count() -> tuple[Profile, pl.DataFrame]:
        profiler = Profiler()
        profiler.add(TypedRows(pl.Series(), cells[["raw"]], cells[["value"]], cells["failed"]))
        return profiler.result(), cells  # Holding on to the cells keeps their id from being reused.

    return (work.upload.detail(("profile", id(cells)), count) if work.upload else count())[0]
