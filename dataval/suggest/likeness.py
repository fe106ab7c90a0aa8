"""How alike two column names are, abbreviations included."""

import re
from collections import Counter
from functools import lru_cache

from rapidfuzz import fuzz

from dataval.support.names import loose

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+(?:st|nd|rd|th)?")
_FILLERS = {"of", "the", "a", "an", "in", "to", "for", "per", "on", "at", "is", "and", "or"}
_GENERIC = {
    "date",
    "time",
    "name",
    "id",
    "code",
    "type",
    "number",
    "amount",
    "value",
    "flag",
    "total",
    "status",
}
_SAME = {
    **dict.fromkeys(["no", "nr", "num", "count", "qty", "quantity"], "number"),
    **dict.fromkeys(["one", "first", "1st"], "1"),
    **dict.fromkeys(["two", "second", "2nd"], "2"),
    **dict.fromkeys(["three", "third", "3rd"], "3"),
    **dict.fromkeys(["percent", "percentage"], "pct"),
    **dict.fromkeys(["postcode", "postal"], "zip"),
    **dict.fromkeys(["sf", "sqft", "sqm"], "area"),
    "telephone": "phone",
}


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    found = [word.lower() for word in _WORD.findall(re.sub("(?i)sq[ _.]?ft", " sqft ", name))]
    return tuple(_SAME.get(word, word) for word in found if word not in _FILLERS or len(found) == 1)


def name_likeness(one: str, other: str) -> float:
    """From 0 to 1."""
    first, second = words(one), words(other)
    if not first or not second:
        return 0.0
    covered = sorted([_covered(first, second), _covered(second, first)])
    by_words = 0.55 * covered[0] + 0.45 * covered[1]
    # Names written without breaks, such as lotarea, have no words to go by.
    shorter, longer = sorted([loose(one), loose(other)], key=len)
    by_letters = fuzz.ratio(shorter, longer) / 100
    if len(shorter) > 3 and _abbreviates(shorter, longer) and 2.5 * len(shorter) > len(longer):
        by_letters = max(by_letters, 0.75)
    likeness = max(by_words, by_letters if by_letters >= 0.75 and 1 in (len(first), len(second)) else 0)
    digits = [{word for word in name if word.isdigit()} for name in (first, second)]
    return likeness / 2 if all(digits) and digits[0] != digits[1] else likeness


def shares_rare_word(header: str, name: str, usage: Counter[str]) -> bool:
    """Whether they have a word in common that at most two of the schema's names use."""
    rare = [word for word in words(name) if usage[word] <= 2 and len(word) > 3 and word not in _GENERIC]
    return any(
        _word_likeness(word, other) >= 0.9 and len(other) > 3 for word in rare for other in words(header)
    )


def described_by(header: str, description: str) -> float:
    """How much of the header the description mentions."""
    return _covered(words(header), words(description)) if words(header) and words(description) else 0.0


def _covered(these: tuple[str, ...], those: tuple[str, ...]) -> float:
    initials = "".join(word[0] for word in those)
    scores = [max(_word_likeness(word, other) for other in those) for word in these]
    own_initials = "".join(word[0] for word in these)
    for index, word in enumerate(these):
        if 1 < len(word) <= 4 and word in initials and word not in those:  # sf for square feet
            scores[index] = max(scores[index], 0.8)
    for word in those:
        if 1 < len(word) <= 4 and word not in these and (start := own_initials.find(word)) >= 0:
            scores[start : start + len(word)] = [
                max(score, 0.8) for score in scores[start : start + len(word)]
            ]
    weights = [0.4 if word in _GENERIC else 1 for word in these]
    return sum(score * weight for score, weight in zip(scores, weights, strict=True)) / sum(weights)


@lru_cache(maxsize=65_536)
def _word_likeness(one: str, other: str) -> float:
    shorter, longer = sorted([one, other], key=len)
    if shorter == longer:
        return 1.0
    if shorter.isdigit() or len(shorter) < 2:
        return 0.0
    if longer.startswith(shorter):
        return 0.9
    if _abbreviates(shorter, longer):
        return 0.8
    ratio = fuzz.ratio(shorter, longer) / 100
    return ratio * 0.9 if ratio >= 0.75 else 0.0


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)
