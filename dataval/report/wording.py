"""Findings in words for people who do not write the schema."""

import polars as pl

_SCHEMA_ADVICE = [
    r" \([^()`]*`[a-z][^()]*\)",
    r"(?:,|, with|,? or) [^,.;`]*`[a-z_.]+(?:: [^`]*)?`(?:[^.;`]|`[^`]*`)*",
    r" [A-Z][^.;`]*`[a-z_.]+(?:: [^`]*)?`(?:[^.;`]|`[^`]*`)*\.",
]
"""An aside, a clause or a sentence that names a key of the schema."""
_PLAINER = {
    r"outside \[([^,\]]+), ([^,\]]+)\]": "not between $1 and $2",
    "Row Shape: past the last header": "More cells than the header has",
    "Row Shape: only": "Only",
    "Row Shape: ": "",
    r"(read as [a-z ]+): not a number\b": "$1",
}


def without_schema_advice(text: pl.Expr) -> pl.Expr:
    """A finding's words for someone who can change the file, but not the schema."""
    for pattern in _SCHEMA_ADVICE:
        text = text.str.replace_all(pattern, "")
    for pattern, plainer in _PLAINER.items():
        text = text.str.replace_all(pattern, plainer)
    return text
