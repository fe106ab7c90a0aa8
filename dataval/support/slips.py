"""Which value a slip of the hand stands for."""

import re
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dataval.support.names import loose

MARKER = re.compile(
    r"[\W_]+|#.*|[0/.: -]{6,}|n[./ ]?[adk]\.?|k\.? ?a\.?|tb[acd]|nil|null|none|unk(nown)?|missing|blank|empty"
    r"|pending|undefined|nat|<na>|\(?(not (available|applicable|known|given)|no (data|value)|blank)\)?",
    re.IGNORECASE,
)
"""A word for "no value"."""
_NEGATIONS = ("a", "ab", "il", "im", "in", "ir", "no", "un")
FAR_MORE = 10
"""A value has to be this many times as common as another for that to be taken for its slip."""
SHORT = 4
"""With fewer letters than this, a value is one slip away from many that it has nothing to do with."""


def nearest(value: str, allowed: Sequence[str], spellings: Sequence[str]) -> list[str]:
    """The allowed values that are fewest slips away, and at most one or two."""
    spelling = loose(value)
    slips = 0 if len(spelling) < 2 or MARKER.fullmatch(value) else 1 if len(spelling) < 9 else 2
    matches = process.extract(spelling, spellings, scorer=OSA.distance, score_cutoff=slips, limit=None)
    closest = [allowed[index] for _, distance, index in matches if distance == matches[0][1]]
    return [right for right in closest if spelling and not _means_otherwise(value, right)]


def _means_otherwise(one: str, other: str) -> bool:
    """IR3 is not a slip for IR2, nor A- for A, nor X-Large for Large, nor unapproved for approved."""
    signed = one[:1] in "+-" or other[:1] in "+-"
    marks = ("[-+]?" if signed else "") + r"\d+(?:[.,]\d+)*|[-+#]+$|^[<>]=?"
    shorter, longer = sorted([loose(one), loose(other)], key=len)
    marks += r"|\b[IVX]+\b" * (shorter != longer)
    return (
        re.findall(marks, one) != re.findall(marks, other)
        or any(longer == negation + shorter for negation in _NEGATIONS)
        or (len(shorter) < 2 and shorter != longer)
    )
