"""Showing users' text as text. Most of Streamlit's elements would take it for Markdown."""

import html
import re
from collections.abc import Mapping
from typing import Any, Literal

import polars as pl
import streamlit as st

from dataval.support.markup import code_span
from dataval.support.phrases import clipped

Tone = Literal["good", "bad", "warn", "plain"]

_TONES: dict[Tone, tuple[str, str]] = {
    "good": ("✓", "33, 160, 90"),
    "bad": ("✕", "220, 70, 60"),
    "warn": ("!", "225, 150, 20"),
    "plain": ("", "128, 128, 128"),
}


def code(text: object, most: int = 60) -> str:
    """Markdown that shows the text as it is. Backslashes would not stop links and emoji."""
    shown = clipped(re.sub(r"[\r\n]", " ", str(text)), most) or " "
    # Streamlit rewrites this prefix even inside a code span.
    return code_span(shown.replace(":material/", ":\N{ZERO WIDTH SPACE}material/"))


def escaped(text: object) -> str:
    """HTML, with the `option` names of dataval's own sentences set as code."""
    return re.sub("`([a-z_.: 0-9]+)`", r"<code>\1</code>", html.escape(str(text)))


def shade(tone: Tone) -> str:
    """A background that suits the light theme and the dark one."""
    return f"rgba({_TONES[tone][1]},.16)"


def colour(tone: Tone) -> str:
    return f"rgb({_TONES[tone][1]})"


def signed(text: str, tone: Tone) -> str:
    """For where colour cannot tell the tone, or must not be alone in telling it."""
    return f"{_TONES[tone][0]} {text}" if _TONES[tone][0] else text


def chip(text: str, tone: Tone = "plain") -> str:
    style = f"background:{shade(tone)};padding:.2em .6em;border-radius:.4em;display:inline-block"
    return f'<span style="{style}"><b>{_TONES[tone][0]}</b> {html.escape(text)}</span>'


def message(text: object, tone: Tone = "warn") -> None:
    style = (
        f"background:rgba({_TONES[tone][1]},.12);border-left:4px solid {colour(tone)};border-radius:.3em;"
        "padding:.5em .9em;white-space:pre-wrap;overflow-wrap:anywhere"
    )
    st.html(f'<div role="status" style="{style}">{escaped(text)}</div>')


def small(text: object) -> None:
    st.html(f'<div style="font-size:.87em;opacity:.8;overflow-wrap:anywhere">{escaped(text)}</div>')


def heading(text: object, level: int = 4) -> None:
    st.html(
        f'<h{level} style="margin:0;padding:0;overflow-wrap:anywhere">{html.escape(str(text))}</h{level}>'
    )


def visible_spaces(text: pl.Expr) -> pl.Expr:
    """Padding cannot be seen in a table, and it is often the whole point."""
    return pl.when(text != text.str.strip_chars()).then('"' + text + '"').otherwise(text)


def table(
    frame: pl.DataFrame, most_rows: int = 8, widths: Mapping[str, int] | None = None, **options: Any
) -> Any:
    config = {name: st.column_config.Column(width=width) for name, width in (widths or {}).items()}
    # Half a row at the bottom shows that there are more.
    height = 33 * (min(max(frame.height, 1), most_rows) + 1) + (20 if frame.height > most_rows else 3)
    return st.dataframe(
        frame, hide_index=True, height=height, row_height=33, placeholder="", column_config=config, **options
    )


def picked_row(
    frame: pl.DataFrame, key: str, most_rows: int, widths: Mapping[str, int] | None = None, first: int = 0
) -> int:
    """A table in which a click anywhere on a row selects it."""

    def follow_cell() -> None:
        if cells := st.session_state[key]["selection"]["cells"]:
            st.session_state[key] = {"selection": {"rows": [cells[0][0]], "cells": []}}

    modes = ["single-row-required", "single-cell"]
    options = {"selection_mode": modes, "selection_default": {"selection": {"rows": [first]}}}
    rows = table(frame, most_rows, widths, key=key, on_select=follow_cell, **options).selection.rows
    return min(int(rows[0]), frame.height - 1) if rows else first
