"""Boxes and arrows as inline SVG, in the theme's text colour. `st.html` would strip it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

import streamlit as st

from dataval.support.phrases import clipped
from dataval.ui.widgets.text import Tone, colour, shade, signed

_WIDTH, _HEIGHT, _ACROSS, _DOWN, _MARGIN = 140, 42, 210, 66, 22
_JS = """
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".diagram");
  root.innerHTML = data;
  root.onclick = (event) => {
    const box = event.target.closest("[data-box]");
    if (box) setTriggerValue("picked", box.dataset.box);
  };
}
"""

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    name: str
    note: str
    tone: Tone


@dataclass(frozen=True)
class Arrow:
    start: str
    end: str
    text: str
    tone: Tone = "plain"
    count: str = ""


def diagram(
    label: str,
    boxes: Sequence[Box],
    arrows: Sequence[Arrow],
    chosen: str | None,
    choose: Callable[[str], None],
) -> None:
    html = '<div class="diagram" style="overflow:auto;max-height:40vh"></div>'
    component = st.components.v2.component("diagram", html=html, js=_JS, isolate_styles=False)
    component(
        key="diagram",
        data=svg(label, boxes, arrows, chosen),
        on_picked_change=lambda: choose(st.session_state["diagram"].get("picked")),
    )


def svg(label: str, boxes: Sequence[Box], arrows: Sequence[Arrow], chosen: str | None) -> str:
    corners = _corners([box.name for box in boxes], arrows)
    width = max(x for x, _ in corners.values()) + _WIDTH + 2
    height = max(y for _, y in corners.values()) + _HEIGHT + _MARGIN
    parts = [
        *(_box(box, corners[box.name], box.name == chosen) for box in boxes),
        *(_arrow(arrow, corners[arrow.start], corners[arrow.end]) for arrow in arrows),
    ]
    # It shrinks to fit, but scrolls before its text gets too small to read.
    style = f"width:100%;max-width:{width}px;min-width:{width * 0.7:.0f}px;font-size:13px;display:block"
    return (
        f'<svg role="img" aria-label="{escape(label)}" viewBox="0 0 {width} {height}" style="{style}" '
        f'fill="currentColor" text-anchor="middle">{"".join(parts)}</svg>'
    )


def _corners(names: Sequence[str], arrows: Sequence[Arrow]) -> dict[str, Point]:
    """Each box stands to the right of those that it points to, as far as cycles allow."""
    ends = {name: {arrow.end for arrow in arrows if arrow.start == name} - {name} for name in names}
    columns: dict[str, int] = {}
    while waiting := [name for name in names if name not in columns]:
        name = min(waiting, key=lambda name: len(ends[name] - columns.keys()))
        columns[name] = max((columns[end] + 1 for end in ends[name] & columns.keys()), default=0)
    filled: dict[int, int] = defaultdict(int)
    corners: dict[str, Point] = {}
    linked = {name for arrow in arrows for name in (arrow.start, arrow.end)}
    across = range(max(*columns.values(), 2) + 1)
    for name in sorted(columns, key=lambda name: name not in linked):
        # One without arrows goes wherever there is most room.
        column = columns[name] if name in linked else min(across, key=filled.__getitem__)
        corners[name] = 2 + column * _ACROSS, _MARGIN + filled[column] * _DOWN
        filled[column] += 1
    return corners


def _box(box: Box, corner: Point, is_chosen: bool) -> str:
    name = escape(signed(clipped(box.name, 17), box.tone))
    edge = 'stroke="currentColor" stroke-width="2"' if is_chosen else f'stroke="{colour(box.tone)}"'
    return (
        f'<g data-box="{escape(box.name)}" transform="translate{corner}" cursor="pointer">'
        f"<title>{escape(box.name)}: {escape(box.note)}</title>"
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="6" fill="{shade(box.tone)}" {edge}/>'
        f'<text x="{_WIDTH / 2}" y="18" font-weight="600">{name}</text>'
        f'<text x="{_WIDTH / 2}" y="34" font-size="11.5" opacity=".8">{escape(box.note)}</text></g>'
    )


def _arrow(arrow: Arrow, start: Point, end: Point) -> str:
    (x0, y0), (x1, y1) = start, end
    if start == end:
        x0, x1 = x0 + _WIDTH - 16, x0 + _WIDTH - 44
        path, head = f"M{x0} {y0} C{x0} {y0 - 22} {x1} {y0 - 22} {x1} {y0}", "l-4 -8 h8z"
        x, y = x1 - 26, y0 - 5
    else:
        # Two boxes may point to each other, so each direction has a lane of its own.
        is_leftward = x1 < x0
        lane = _HEIGHT * (0.35 if is_leftward else 0.75)
        skips_a_column = abs(x1 - x0) > _ACROSS
        x0, x1 = (x0, x1 + _WIDTH) if is_leftward else (x0 + _WIDTH, x1)
        step = (_ACROSS - _WIDTH) * (-0.5 if is_leftward else 0.5)
        gutter = y0 + _HEIGHT + (_DOWN - _HEIGHT) / 2
        y0, y1 = y0 + lane, y1 + lane
        path, xs, ys = f"M{x0} {y0}", x0, y0
        if skips_a_column:
            xs, ys = x1 - 2 * step, gutter
            path += f" C{x0 + step} {y0} {x0 + step} {ys} {x0 + 2 * step} {ys} H{xs}"
        path += f" C{xs + step} {ys} {x1 - step} {y1} {x1} {y1}"
        head = "l8 -4 v8z" if is_leftward else "l-8 -4 v8z"
        x, y = (xs + x1) / 2, (ys + y1) / 2 + (-6 if is_leftward else 15)
    ink, weight = colour(arrow.tone), 1.2 if arrow.tone == "plain" else 2.2
    return (
        f'<g class="arrow {arrow.tone}"><title>{escape(arrow.text)}</title>'
        f'<path d="{path}" fill="none" stroke="{ink}" stroke-width="{weight}"/>'
        f'<path d="M{x1} {y1} {head}" fill="{ink}"/>'
        f'<text x="{x}" y="{y}" font-weight="600">{escape(signed(arrow.count, arrow.tone))}</text></g>'
    )
