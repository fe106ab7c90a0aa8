"""Functions of text."""

from functools import partial

import polars as pl

from dataval.rules.expressions.syntax import ExpressionError
from dataval.rules.expressions.terms import Kind, Term, value_of_kind
from dataval.rules.patterns import for_polars, pattern_fault, replacement_for_polars

_SPACES = " \u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_LONGER_THAN_ANY_TEXT = 2**32


def text(term: Term) -> pl.Expr:
    return value_of_kind(term, "string")


def written(term: Term, kind: Kind) -> str:
    """The text of a constant, where nothing else will do."""
    value_of_kind(term, kind)
    if term.literal is None:
        raise ExpressionError(
            f"{term.sql} has to be written out here, not calculated or taken from a column."
        )
    return term.literal


def joined(*terms: Term, ignore_nulls: bool = False) -> Term:
    return Term("string", pl.concat_str([text(term) for term in terms], ignore_nulls=ignore_nulls))


def trimmed(term: Term) -> Term:
    return Term("string", text(term).str.strip_chars(_SPACES))


def recased(term: Term, upper: bool) -> Term:
    return Term("string", text(term).map_batches(partial(_recased, upper), pl.String, is_elementwise=True))


def _recased(upper: bool, texts: pl.Series) -> pl.Series:
    """SQL changes one letter into one. Polars makes ß into SS, so it is given only ASCII."""
    if texts.str.len_bytes().equals(texts.str.len_chars()):
        return texts.str.to_uppercase() if upper else texts.str.to_lowercase()
    from pyarrow import compute  # Slow to import.

    return pl.Series((compute.utf8_upper if upper else compute.utf8_lower)(texts.to_arrow()))


def left(term: Term, count: Term) -> Term:
    size, letters = _count(count), _length(term)
    return _between(term, pl.lit(0), pl.when(size < 0).then(letters + size).otherwise(size))


def right(term: Term, count: Term) -> Term:
    size, letters = _count(count), _length(term)
    return _between(term, pl.when(size < 0).then(-size).otherwise(letters - size), letters)


def substring(term: Term, start: Term, length: Term | None = None) -> Term:
    """Position 0 is before the first letter, and counts towards the length. -1 is the last letter."""
    position = _count(start)
    first = pl.when(position < 0).then(_length(term) + position).otherwise(position - 1)
    if length is None:
        return _between(term, first, _length(term))
    part = _between(term, first, first + _count(length))
    return part.failing((length.value < 0) & part.value.is_not_null())


def _between(term: Term, start: pl.Expr, end: pl.Expr) -> Term:
    offset, size = start.clip(0), (end - start.clip(0)).clip(0)
    # Polars takes a null length to mean the rest of the text.
    return Term("string", pl.when(size.is_not_null()).then(text(term)).str.slice(offset, size))


def _count(term: Term) -> pl.Expr:
    value_of_kind(term, "integer", "days")
    return term.wide.clip(-_LONGER_THAN_ANY_TEXT, _LONGER_THAN_ANY_TEXT).cast(pl.Int64)


def _length(term: Term) -> pl.Expr:
    return text(term).str.len_chars().cast(pl.Int64)


def length(term: Term) -> Term:
    return Term("integer", _length(term))


def like(term: Term, pattern: Term, ignore_case: bool) -> Term:
    wanted = written(pattern, "string")
    if ignore_case:
        term, wanted = recased(term, upper=False), _recased(False, pl.Series([wanted])).item()
    regex = "".join({"%": ".*", "_": "."}.get(letter) or pl.escape_regex(letter) for letter in wanted)
    return Term("boolean", text(term).str.contains(f"(?s)^{regex}$"))


def matches(term: Term, pattern: Term) -> Term:
    return Term("boolean", text(term).str.contains(_pattern(pattern)))


def extracted(term: Term, pattern: Term, group: Term | None = None) -> Term:
    number, regex = int(written(group, "integer")) if group else 0, _pattern(pattern)
    groups = len(pl.Series([""]).str.extract_groups(f"({regex})").struct.fields) - 1
    if not 0 <= number <= groups:
        raise ExpressionError(
            f"{pattern.sql} has no group {number}. Put brackets around the part that you want."
        )
    return Term("string", text(term).str.extract(regex, number))


def split_part(term: Term, separator: Term, part: Term) -> Term:
    """Parts count from 1, or from the end if they are negative."""
    number = _count(part)
    parts = text(term).str.split(written(separator, "string"))
    return Term(
        "string",
        parts.list.get(pl.when(number > 0).then(number - 1).when(number < 0).then(number), null_on_oob=True),
    )


def replaced(term: Term, old: Term, new: Term) -> Term:
    pair = [written(old, "string")], [written(new, "string")]
    return Term("string", text(term).str.replace_many(*pair) if pair[0][0] else text(term))


def pattern_replaced(term: Term, pattern: Term, new: Term) -> Term:
    regex = _pattern(pattern)
    return Term(
        "string", text(term).str.replace_all(regex, replacement_for_polars(regex, written(new, "string")))
    )


def _pattern(pattern: Term) -> str:
    if fault := pattern_fault(written(pattern, "string")):
        raise ExpressionError(fault)
    return for_polars(written(pattern, "string"))
