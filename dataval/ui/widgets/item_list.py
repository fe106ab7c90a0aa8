"""A list to choose from, whose items are known by id. Streamlit's own lists know them by their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.widgets.text import Tone

_CODE = {kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8") for kind in ("js", "css")}


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    badges: Sequence[tuple[str, Tone]] = ()
    text: str = ""


def item_list(
    label: str,
    items: Sequence[Item],
    chosen: str | None,
    choose: Callable[[AppState, str], None],
    height: str,
) -> None:
    """`height` is the most that it may take, in CSS."""
    key = label.lower().replace(" ", "-")

    def picked(state: AppState) -> None:
        if (item := st.session_state[key].get("picked")) is not None:
            choose(state, item)

    data = {"label": label, "items": list(map(vars, items)), "chosen": chosen, "height": height}
    component = st.components.v2.component(
        "item_list", js=_CODE["js"], css=_CODE["css"], isolate_styles=False
    )
    component(key=key, data=data, on_picked_change=session.action(picked))
