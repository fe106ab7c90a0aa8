"""Plotly charts on a page."""

from typing import Any

import streamlit as st


def show(figure: dict[str, Any], key: str, description: str) -> None:
    st.plotly_chart(
        figure, key=key, alt=description, config={"displayModeBar": False}, height=figure["layout"]["height"]
    )
