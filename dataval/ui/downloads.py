"""Download buttons. Each file is built when it is clicked."""

import io
from collections.abc import Sequence
from pathlib import PurePath

import streamlit as st

from dataval.report.outputs import Output, Result, write
from dataval.ui.state.work import Work


def report_button(work: Work) -> None:
    results = [result for upload in work.uploads if (result := work.result(upload)) is not None]
    _button("Report CSV", results, "report", "csv")


def _button(label: str, results: Sequence[Result], output: Output, kind: str) -> None:
    def content() -> bytes:
        file = io.BytesIO()
        write(results, output, file, kind)
        return file.getvalue()

    stem = PurePath(results[0].source).stem if len(results) == 1 else "combined"
    st.download_button(
        label, content, f"{stem}_{output}.{kind}", on_click="ignore", icon=":material/download:"
    )
