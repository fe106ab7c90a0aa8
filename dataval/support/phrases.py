"""Small pieces of the sentences that users read."""

from collections.abc import Collection, Iterable

from rapidfuzz import fuzz, process


def counted(count: int, noun: str, grouped: bool = False) -> str:
    return f"{count:{',' if grouped else ''}} {noun}{'' if count == 1 else 's'}"


def listed(items: Collection[str], most: int = 8) -> str:
    """Join the first few items and say how many are left out."""
    shown = ", ".join(list(items)[:most])
    return shown if len(items) <= most else f"{shown}, ... (+{len(items) - most} more)"


def clipped(text: str, most: int = 80) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Name the nearest right word, or all of them when none is near."""
    known = list(choices)
    nearest = process.extractOne(word, known, scorer=fuzz.WRatio, processor=str.casefold, score_cutoff=60)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {listed(known, 30)}."


def first_line(error: BaseException) -> str:
    """What a library's exception says, without its advice to programmers."""
    return clipped(str(error).strip().partition("\n")[0], 200)


def needs_extra(feature: str, extra: str) -> str:
    return f"{feature} needs an extra. In dataval's folder, run: pip install '.[{extra}]'"
