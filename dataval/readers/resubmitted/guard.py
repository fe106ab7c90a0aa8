"""Keep a spreadsheet from running text in a CSV file as a formula."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that the guard can be taken off exactly.
_FORMULA = r"^'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER_OR_PHONE = r"^[+-][\p{Sc}0-9 .,'()/-]*(?:[0-9][eE][+-]?[0-9]+)?[%\p{Sc}]?$"


def needs_guard(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER_OR_PHONE)


def unguarded(text: pl.Expr) -> pl.Expr:
    bare = text.str.strip_prefix("'")
    return pl.when(needs_guard(bare)).then(bare).otherwise(text)


def guarded(texts: pl.Series) -> tuple[pl.Series, int]:
    """The texts, guarded, and how many of them needed it."""
    # Comparing clears most cells far faster than a pattern: only these can start a formula.
    maybe = (texts < "0") | ((texts >= "=") & (texts < "A")) | (texts >= "\x80")
    if not maybe.any():
        return texts, 0
    candidates = pl.DataFrame({"at": maybe.arg_true(), "text": texts.filter(maybe)})
    hits = candidates.filter(needs_guard(pl.col("text")))
    return texts.clone().scatter(hits["at"], "'" + hits["text"]) if hits.height else texts, hits.height
