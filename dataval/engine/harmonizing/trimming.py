"""What trimming does to text: it strips blank characters at the ends, and composes accents (NFC)."""

import re
import unicodedata
from typing import Any, TypeVar

import polars as pl

from dataval.rules.column import ColumnRule
from dataval.rules.patterns import pattern_fault
from dataval.rules.table import TableRule

C = TypeVar("C", bound=ColumnRule)
T = TypeVar("T", bound=TableRule)

_BLANK = r"[\s\p{Cc}\p{Default_Ignorable_Code_Point}]"
_SHAPES_ITS_BASE = (
    # A joiner chooses the form of a letter, as at the end of many Malayalam words.
    rf"[\p{{M}}\p{{Arabic}}\p{{Syriac}}\p{{Mongolian}}\p{{Nko}}--{_BLANK}]\p{{Join_Control}}"
    # Selectors and tags choose an emoji's colour, a flag, or the variant of an ideograph.
    rf"|[^\p{{ASCII}}{_BLANK}][\p{{Variation_Selector}}\x{{E0020}}-\x{{E007F}}]+"
)
_ENDS = rf"^{_BLANK}+|({_SHAPES_ITS_BASE}){_BLANK}*$|{_BLANK}+$"
_MAY_COMPOSE = (
    r"[\p{M}\u0374\u037E\u0387\u0900-\u11FF\u1F00-\u2001\u2126-\u212B\u2329\u232A\u2ADC\uF900-\uFB4F"
    r"\x{10000}-\x{1EFFF}\x{2F800}-\x{2FA1F}]"
)
"""Text without one of these is composed already, and looking for them is far cheaper than composing."""
_QUOTED = re.compile(r"""("[^"]*"|`[^`]*`)|'[^']*'""")


def trimmed(text: pl.Expr) -> pl.Expr:
    accented = pl.when(text.str.contains(_MAY_COMPOSE)).then(text)
    return pl.coalesce(accented.str.normalize("NFC"), text).str.replace_all(_ENDS, "$1")


def needs_no_trimming(text: pl.Expr) -> pl.Expr:
    """A cheap test. It is false for all text that `trimmed` changes, and for some that it does not."""
    raw = text.cast(pl.Binary)
    ends = [raw.bin.get(at, null_on_oob=True) for at in (0, -1)]
    beyond_ascii = pl.when(text.str.len_chars() != text.str.len_bytes()).then(text)
    is_odd = beyond_ascii.str.contains(f"^{_BLANK}|{_BLANK}$|{_MAY_COMPOSE}").fill_null(False)
    return pl.all_horizontal((end > ord(" ")) & (end != 127) for end in ends) & ~is_odd


def composed(value: Any) -> Any:
    """Text from a schema, or a tuple of it, in the form that trimmed cells have. Other values stay."""
    if isinstance(value, tuple):
        return tuple(map(composed, value))
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def composed_pattern(pattern: str) -> str:
    """An accent after an escape such as \\w must not become part of the escape."""
    result: str = composed(pattern)
    return pattern if result == pattern or pattern_fault(result) else result


def with_composed_values(rule: C) -> C:
    value = composed_pattern(rule.value) if isinstance(rule.value, str) else composed(rule.value)
    return rule if value == rule.value else rule.model_copy(update={"value": value})


def with_composed_literals(rule: T) -> T:
    """The rule with the text literals in its SQL composed. Column names have to stay as they are."""
    written = {key: sql for key in ("when", "check") if (sql := getattr(rule, key, None))}
    changed = {
        key: _QUOTED.sub(lambda found: found[1] or composed(found[0]), sql) for key, sql in written.items()
    }
    return rule if changed == written else rule.model_copy(update=changed)
