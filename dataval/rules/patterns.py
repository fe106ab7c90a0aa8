"""Regular expressions. Polars runs them with Rust's engine, which reads some Python patterns differently."""

import re
from collections.abc import Iterator
from functools import lru_cache

import polars as pl

_ESCAPE = r"\\(?:[pPxuU]\{[^}]*\}|.)"
_TOKENS = rf"{_ESCAPE}|\[\^?\]?(?:{_ESCAPE}|[^\]\\])*\]|\(\?|(?:[*+?]|\{{[0-9,]+\}})[+?]?"
"""Escapes, sets and repetitions, as Python finds them."""
_SET_ITEM = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_ESCAPES = {r"\<": "<", r"\>": ">", r"\Z": r"\z"}
_VERBOSE = re.compile(r"\(\?[a-z]*x")


@lru_cache(maxsize=1024)
def for_polars(pattern: str) -> str:
    """The pattern, spelled so that Polars reads it as Python does.

    One with syntax that Python lacks, such as `\\p{L}` or `[[:alpha:]]`, was written for Rust and stays.
    """
    translation = _translated(pattern)
    if translation == pattern or _compile_fault(translation):
        return pattern
    return pattern if rust_only_syntax(pattern) and not _compile_fault(pattern) else translation


def pattern_fault(pattern: str) -> str | None:
    """Why the pattern cannot run, if it cannot."""
    reason = _compile_fault(for_polars(pattern))
    return reason and f"'{pattern}' is not a pattern that can run: {reason}. Rewrite it."


def pattern_hints(pattern: str) -> Iterator[str]:
    """Says which reading is taken, if Python and Rust would each read the pattern in their own way."""
    parts = dict.fromkeys(token for token in _tokens(pattern) if _has_two_readings(token))
    if not parts or _compile_fault(pattern):
        return
    start = f"Python and Rust read {' and '.join(parts)} differently."
    if for_polars(pattern) != pattern:
        yield f"{start} It is read as in Python: '{for_polars(pattern)}'. For the edge of a word, write \\b."
    else:
        yield (
            f"{start} It is read as in Rust: in a set, [ opens another set, and &&, -- and ~~ combine sets; "
            "\\< and \\> are the edges of a word. For the characters themselves, write \\[ \\& \\- \\~ < >."
        )


def rust_only_syntax(pattern: str) -> bool:
    """Whether the pattern has a Unicode class, or a set inside a set."""
    return any(
        part.startswith((r"\p", r"\P")) or (part == "[" and token != "[")
        for token in _tokens(pattern)
        for part in (re.findall(f"{_ESCAPE}|.", token[1:]) if token[0] == "[" else [token])
    )


def _tokens(pattern: str) -> list[str]:
    return [found[0] for found in _tokenizer(pattern).finditer(pattern)]


def _tokenizer(pattern: str) -> re.Pattern[str]:
    comments = r"|#[^\n]*" if _VERBOSE.match(pattern) else ""
    return re.compile(_TOKENS + comments, re.DOTALL)


def _has_two_readings(token: str) -> bool:
    if token[0] != "[":
        return _translated_token(token, verbose=False) != token
    unescaped = re.sub(r"\\[^<>]", "x", token[1:])
    return re.search(r"&&|--|~~|\[|\\", unescaped) is not None


def _translated(pattern: str) -> str:
    verbose = _VERBOSE.match(pattern) is not None
    return _tokenizer(pattern).sub(lambda found: _translated_token(found[0], verbose), pattern)


def _translated_token(token: str, verbose: bool) -> str:
    if token[0] == "[":
        return _translated_set(token) if verbose or _has_two_readings(token) else token
    if token[0] in "*+?{":
        # Rust has no possessive repetition, and would take a{3}+ for any multiple of three.
        return (token[0] + token[1:].removesuffix("+")).replace("{,", "{0,")
    return _ESCAPES.get(token, token)


def _translated_set(token: str) -> str:
    def literal(member: str) -> str:
        return f"\\{member}" if member in "[]&~- #" else _ESCAPES.get(member, member)

    opening = "[^" if token.startswith("[^") else "["
    items = _SET_ITEM.findall(token[len(opening) : -1])
    return opening + "".join("-".join(literal(end) for end in item if end) for item in items) + "]"


@lru_cache(maxsize=1024)
def _compile_fault(pattern: str) -> str | None:
    try:
        pl.select(pl.lit("").str.contains(pattern))
    except pl.exceptions.PolarsError as error:
        lines = str(error).splitlines()
        return next((line[7:] for line in lines if line.startswith("error: ")), lines[0]).rstrip(".")
    return None


def replacement_for_polars(pattern: str, replacement: str) -> str:
    """The replacement as Polars wants it. Polars writes \\1 as it is, and drops the $5 of "US$5"."""
    if not re.search(r"[$\\]", replacement):
        return replacement
    names = pl.Series([""]).str.extract_groups(pattern).struct.fields
    groups = {"0", *names, *(str(number + 1) for number in range(len(names)))}

    def translated(found: re.Match[str]) -> str:
        group = found[1] or found[2] or found[3]
        return f"${{{group}}}" if group in groups else found[0].replace("$$", "$").replace("$", "$$")

    return re.sub(r"\$\$|\$\{(\w+)\}|[$\\](\d+)|\$(\w*)", translated, replacement)
