"""The Compare page: how the open file differs from an older one."""

import io
from functools import partial

import polars as pl
import streamlit as st

from dataval.comparing.comparison import Comparison
from dataval.report.tables import write_table
from dataval.ui import charts, databases, intake
from dataval.ui.lazy_download import lazy_download
from dataval.ui.state.upload import Upload
from dataval.ui.state.work import Work
from dataval.ui.text import code, heading, message, picked_row, small, table

_MOST_CHANGES = 1000
_CHANGE_OF_ASPECT = {"Rows Added": "added", "Rows Removed": "removed"}


def sides(work: Work) -> None:
    old, new = st.columns(2, gap="large")
    with old:
        label = f"Old: {code(work.old.name)}" if work.old else "Old: drop the source to compare with"
        intake.uploader(label, "old file", lambda work, files: _take_old(work, Upload.of_file(*files[0])))
        databases.picker("old table", _take_old)
    with new:
        label = f"New: {code(work.upload.name)}" if work.upload else "New: drop the source to check"
        intake.uploader(label, "new file", Work.take_files)
        databases.picker("new table", lambda work, upload: work.take([upload]))


def _take_old(work: Work, upload: Upload) -> None:
    work.old = upload


def compared(work: Work, old: Upload, new: Upload) -> Comparison:
    schema = work.draft.schema if work.draft else None

    def comparison(key: tuple[str, ...], tolerance: float) -> Comparison:
        def work_out() -> Comparison:
            return Comparison(old.source(work.expected), new.source(work.expected), schema, key, tolerance, 0)

        with st.spinner("Comparing"):
            return new.detail(
                ("comparison", old, schema and schema.to_yaml(), key, tolerance), work_out, large=True
            )

    names = new.detail(("shared", old, schema and schema.to_yaml()), lambda: comparison((), 0).columns)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Key",
            names,
            [name for name in work.compare_key if name in names],
            placeholder="Columns that identify a row, to compare cell by cell",
        )
        tolerance = st.number_input(
            "Numeric tolerance", 0.0, value=work.compare_tolerance, step=0.01, format="%g", width=180
        )
    if (tuple(chosen), tolerance) != (work.compare_key, work.compare_tolerance):
        work.compare_key, work.compare_tolerance = tuple(chosen), tolerance
        st.rerun()
    return comparison(work.compare_key, tolerance)


def differences(comparison: Comparison) -> None:
    if comparison.same:
        message(f"{comparison.verdict}.", "good")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(comparison.verdict, 3)
        if comparison.changes.height:
            content = partial(_csv, comparison.changes)
            lazy_download("Every change", content, "changes.csv")
    lines = comparison.differences.select(Column="variable", What="aspect", Difference="description")
    index = picked_row(
        lines, f"differences {id(comparison)}", 5, {"Column": 190, "What": 150, "Difference": 820}
    )
    variable, aspect, description = lines.row(index)
    heading(variable)
    small(description)
    picture, cells = st.columns(2, gap="large")
    if figure := comparison.figure(variable):
        with picture:
            charts.show(figure, "distributions", "The old and the new distribution, overlaid")
    wanted = (
        pl.col("change") == _CHANGE_OF_ASPECT[aspect]
        if aspect in _CHANGE_OF_ASPECT
        else pl.col("variable") == variable
    )
    if (changes := comparison.changes.filter(wanted).head(_MOST_CHANGES)).height:
        with cells if figure else picture:
            table(changes.select(Key="key", Old="old", New="new"), 6)


def _csv(changes: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    write_table([changes], file, "csv")
    return file.getvalue()
