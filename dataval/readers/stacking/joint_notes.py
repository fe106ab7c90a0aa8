"""What the readers noticed in each member, as notes on the whole stack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from dataval.readers.notes import Adjustment, Layout, Notes, Notice
from dataval.readers.stacking.members import MOST_NAMED
from dataval.support.phrases import counted, listed


def joint_notes(members: Mapping[str, Notes], noun: str) -> Notes:
    """`members` has each one's notes by its path, with the table's positions. `noun` is what they are."""
    return Notes(
        _layout({path: notes.layout for path, notes in members.items()}, noun),
        list(_notices(members)),
        list(_adjustments(members)),
        frozenset.intersection(*(notes.unused for notes in members.values())),
        sum(notes.short_rows for notes in members.values()),
    )


def _layout(layouts: Mapping[str, Layout], noun: str) -> Layout:
    paths = defaultdict(list)
    examples: dict[str, str | None] = {}
    for path, layout in layouts.items():
        if layout.encoding:
            paths[layout.encoding].append(path)
            examples[layout.encoding] = examples.get(layout.encoding) or layout.encoding_example
    encoding, example = next(iter(examples.items()), (None, None))
    if len(paths) > 1:
        each = (f"{Layout('', e, encoding_example=examples[e])} in {listed(paths[e], 3)}" for e in paths)
        encoding, example = " and ".join(each), None
    formats = tuple(dict.fromkeys(layout.format for layout in layouts.values()))
    delimiters = {layout.delimiter for layout in layouts.values()}
    return Layout(
        f"{counted(len(layouts), noun)} ({', '.join(formats)})",
        encoding,
        delimiters.pop() if len(delimiters) == 1 else None,
        sheets=tuple(dict.fromkeys(sheet for layout in layouts.values() for sheet in layout.sheets)),
        encoding_example=example,
        member_formats=formats,
    )


def _notices(members: Mapping[str, Notes]) -> Iterator[Notice]:
    """One for what several members have in common, which names them."""
    paths: dict[Notice, list[str]] = defaultdict(list)
    for path, notes in members.items():
        for notice in notes.notices:
            # A `read` option that settles one file would apply to the others too.
            paths[replace(notice, choices=())].append(path)
    for notice, own in paths.items():
        yield replace(notice, text=f"{listed(own, MOST_NAMED)}: {notice.text}")


def _adjustments(members: Mapping[str, Notes]) -> Iterator[Adjustment]:
    """One line for what was done alike in several members, which names them."""
    cells: dict[Adjustment, Counter[str]] = defaultdict(Counter)
    for path, notes in members.items():
        for made in notes.adjustments:
            cells[replace(made, cells=None)][path] += made.cells or 0
    for made, by_path in cells.items():
        details = f"{made.details}, in {listed(by_path, MOST_NAMED)}"
        yield replace(made, details=details, cells=by_path.total() or None)
