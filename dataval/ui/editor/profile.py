"""What the file's column holds, beside its form, and the rules that it suggests."""

import polars as pl
import streamlit as st

from dataval.cells import series_as_text
from dataval.drafting.guessing import guess_type
from dataval.drafting.infer import describe_offer, observed_rules
from dataval.drafting.profile import Profile, Profiler
from dataval.report import figures
from dataval.rules.column import COLUMN_RULES
from dataval.schema import edits
from dataval.schema.checks import applies_to_type
from dataval.support.phrases import clipped, counted, listed
from dataval.ui import links, session
from dataval.ui.results.remedies import column_values
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets import charts
from dataval.ui.widgets.text import code, heading, small, table, visible_spaces

_MOST_OFFERED = 200
_GUESSED_ROWS = 20_000
_OFFER_WORDS = {"nullable": "Require a value", "unique": "Forbid duplicates"}


def show(state: AppState, name: str) -> None:
    cells = _cells(state, name)
    if cells is None or state.draft is None:
        if state.upload:
            small("The file has no such column. Add the name that it has there as an alias, or compute it.")
        else:
            small("With a file open, you see here what each rule does to real rows.")
            links.link("data", "Open a file")
        return
    profile, column = _profile(state, cells), state.draft.schema.columns[name]
    heading("As computed" if column.compute else "In the file")
    distinct = (
        f"{profile.counts.height:,}"
        if profile.counts is not None
        else "over 10,000"
        if profile.filled
        else "0"
    )
    facts = [counted(profile.rows, "row", grouped=True), f"{profile.empty:,} empty", f"{distinct} distinct"]
    facts += [f"{profile.failed:,} cannot be cast"] if profile.failed else []
    if profile.low is not None:
        facts.append("from {} to {}".format(*series_as_text(pl.Series([profile.low, profile.high]))))
    small(" · ".join(facts))
    if figure := figures.histogram(cells["value"], column):
        charts.show(figure, "profile", "Histogram of the column, with its bounds")
    if profile.counts is not None:
        top = profile.counts.head(_MOST_OFFERED)
        top = top.with_columns(value=series_as_text(top["value"]))
        table(top.select(Value=visible_spaces(pl.col("value")), Rows="rows"), 4 if figure else 8)
    _offers(state, name, cells, profile)


def seen_values(state: AppState, name: str, raw: bool) -> list[str]:
    """The commonest values, to pick from."""
    if (cells := _cells(state, name)) is None:
        return []
    if raw:
        failed = series_as_text(cells["raw"].filter(cells["failed"]))
        if len(failed):
            return failed.unique(maintain_order=True).head(_MOST_OFFERED).to_list()
    counts = _profile(state, cells).counts
    return [] if counts is None else series_as_text(counts["value"].head(_MOST_OFFERED).sort()).to_list()


def unused_headers(state: AppState) -> list[str]:
    result = state.result
    return [h for p in result.extras if (h := result.plan.header[p]).strip()] if result else []


def pattern_examples(state: AppState, name: str, pattern: str) -> None:
    if (cells := _cells(state, name)) is not None:
        texts = series_as_text(cells["value"].drop_nulls().unique(maintain_order=True))
        matches = texts.str.contains(pattern)
        for words, values in (("Matches", texts.filter(matches)), ("Does not match", texts.filter(~matches))):
            more = f", ... (+{len(values) - 4:,} more)" if len(values) > 4 else ""
            small(f"{words}: {', '.join(clipped(v, 30) for v in values.head(4)) or 'nothing'}{more}")


def _offers(state: AppState, name: str, cells: pl.DataFrame, profile: Profile) -> None:
    result, upload = state.result, state.upload
    if result is None or upload is None:
        return
    column, position = result.columns[name].column, result.columns[name].position

    def offer(label: str, key: str, value: object) -> None:
        apply = session.edit_action(lambda tree: edits.set_column_key(tree, name, key, value))
        st.button(label, key=f"offer {key}", icon=":material/add:", size="small", wrap=True, on_click=apply)

    if column.type in (None, "string") and position is not None and not column.compute:
        source, sample = result.source, cells["raw"].head(_GUESSED_ROWS)
        guess = upload.detail(
            ("guess", source, position),
            lambda: guess_type(result.schema.read, source.columns[position], sample),
        )
        has_zeros = series_as_text(sample).str.contains("^0[0-9]+$").any()
        if guess and not has_zeros:
            if guess.offenders:
                small(describe_offer(guess))
            offer(f"Make it type {guess.type}", "type", guess.type)
    is_key = column.type in ("integer", "string") and profile.filled > 1 and not profile.empty
    is_key = is_key and cells["value"].drop_nulls().n_unique() == profile.filled
    for key, value in observed_rules(column.type, profile, is_key).items():
        if getattr(column, key) is None and applies_to_type(key, column.type):
            shown = code(" to ".join(value) if key == "range" else listed(value, 4), 44)
            offer(_OFFER_WORDS.get(key, f"{COLUMN_RULES[key].label}: {shown}"), key, value)


def _cells(state: AppState, name: str) -> pl.DataFrame | None:
    result = state.result
    return (
        column_values(state.upload, result, name)
        if state.upload and result and result.columns[name].is_read
        else None
    )


def _profile(state: AppState, cells: pl.DataFrame) -> Profile:
    def count() -> tuple[Profile, pl.DataFrame]:
        profiler = Profiler()
        profiler.add(cells)
        return profiler.result(), cells  # Holding on to the cells keeps their id from being reused.

    return (state.upload.detail(("profile", id(cells)), count) if state.upload else count())[0]
