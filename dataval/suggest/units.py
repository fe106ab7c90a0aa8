"""Candidates for numbers that are written with a unit. A column may lose one unit, and never two."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from dataval.cells import series_as_text
from dataval.parsing import Problem
from dataval.schema import edits
from dataval.suggest.evaluation import FailingColumn
from dataval.suggest.suggestion import Candidate
from dataval.support.phrases import clipped

_NUMBER = r"[-+]?[\d.,' ]*\d"
_PREFIXED = re.compile(rf"(?P<unit>(?i:no|nr|rs|fr)|(?!M[AI][XN]|NEG|NOT)[A-Z]{{3}})\.?\s*{_NUMBER}")
_SUFFIXED = re.compile(
    rf"{_NUMBER}(?P<gap>\s*)(?P<unit>°[CF]?|(?i:(?:sq|cu|fl)\.? )?[^\W\d_]{{1,20}}(?:/[^\W\d_]{{1,5}})?)\.?"
)
_SPELLINGS = (
    "kg kgs kilo kilos kilogram kilograms, g gram grams, mg, lb lbs pound pounds, oz ounce ounces, "
    "l litre litres liter liters, ml, cl, gal gallon gallons, km, cm, mm, ft foot feet, in inch inches, "
    "mi mile miles, meter meters metre metres, m², m³, h hr hrs hour hours, min mins minute minutes, "
    "sec secs second seconds, ms, day days, week weeks, month months, yr yrs year years, "
    "pc pcs piece pieces, v, kw, kwh, hp, mph, km/h, °, °c, °f, % pct percent"
)
_KNOWN_UNITS = {word: group.split()[0] for group in _SPELLINGS.split(", ") for word in group.split()}
_CASE_MATTERS = re.compile(r"[mM](W|Wh|V|A|Hz|Pa|J)|[kKMGT][bB]")
_NO_UNIT = re.compile(
    "|".join(
        [
            r"[^\W\d_]|[xoli]+|x.*",  # A lone letter such as the m of 1,2m, or what stands for lost digits.
            r"[bmt]n|mio|mrd|mln|bln|[mb]il|mill|tsd|[kmt](eur|usd|gbp|chf)|lakhs?|crores?|doz",
            r"(dozen|hundred|thousand|tausend|[mb]illi[oa]|trillion).*",
            r"cr|dr|credit|debit|neg|negative|minus|plus|max|bc|bce|south|west",  # A sign or a bound.
            r"am|pm|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec",
        ]
    ),
    re.IGNORECASE,
)
_MOST_WEIGHED = 2000
_MOST_SCALE_GAP = 20


def unit_candidates(subject: FailingColumn, values: Sequence[str]) -> Iterator[Candidate]:
    """Strip the most frequent unit. `values` are the cells that are not numbers, most frequent first."""
    matches = [_SUFFIXED.fullmatch(value) or _PREFIXED.fullmatch(value) for value in values[:_MOST_WEIGHED]]
    in_use = _units_in_use(subject) if any(matches) else set()
    has_bare_numbers = "" in in_use
    found: dict[str, list[re.Match[str]]] = defaultdict(list)
    for match in matches:
        if match and _is_unit(match, has_bare_numbers):
            found[_standard(match["unit"])].append(match)
    if not found:
        return
    # With a unit stripped before, the one to offer is another spelling of it.
    unit = next((unit for unit in found if unit in in_use), next(iter(found)))
    if in_use - {"", unit} or (has_bare_numbers and len(found) > 1):
        return
    action = f'Strip the unit "{found[unit][0]["unit"]}"'
    if has_bare_numbers:
        action += ", which the bare numbers are taken to have too"
    elif len(found) > 1:
        action += ", leaving the cells with other units to be converted"
    yield _stripping(subject, action, dict.fromkeys(map(_pattern, found[unit]), "$1"), _on_same_scale)


def percent_candidates(subject: FailingColumn, example: str) -> Iterator[Candidate]:
    """For percentages beside bare numbers."""

    def is_plausible(new: pl.Series, old: pl.Series) -> bool:
        # Bare numbers up to 1 are more likely shares, beside which 5% is 0.05.
        are_shares = len(old) and not (old.abs() > 1).any()
        return not (are_shares and (new.abs() > 1).any()) and _on_same_scale(new, old)

    if _units_in_use(subject) <= {"", "%"}:
        number = clipped(example.replace("%", "").strip(), 30)
        action = f'Drop the percent sign, reading "{clipped(example, 30)}" as {number}'
        yield _stripping(subject, action, {r"\s*%$": ""}, is_plausible)


def _stripping(
    subject: FailingColumn,
    action: str,
    pairs: dict[str, str],
    is_plausible: Callable[[pl.Series, pl.Series], bool],
) -> Candidate:
    edit = partial(edits.add_pairs, name=subject.name, key="replace", pairs=pairs)
    return Candidate(action, edit, is_plausible=is_plausible)


def _is_unit(match: re.Match[str], has_bare_numbers: bool) -> bool:
    unit = match["unit"]
    # Among bare numbers, letters that touch the digits are more likely a slip: 12l for 121.
    is_doubtful = has_bare_numbers and match.re is _SUFFIXED and not match["gap"]
    if unit.lower() in _KNOWN_UNITS and unit not in ("G", "MM"):  # In capitals, these two multiply.
        return not (is_doubtful and len(unit) == 1)
    return not (is_doubtful or unit == "MM" or _NO_UNIT.fullmatch(unit))


def _standard(unit: str) -> str:
    """One spelling for all those of a unit."""
    return unit if _CASE_MATTERS.fullmatch(unit) else _KNOWN_UNITS.get(unit.lower(), unit.lower())


def _pattern(match: re.Match[str]) -> str:
    unit = match["unit"]
    flags, unit = ("", unit) if _CASE_MATTERS.fullmatch(unit) else ("(?i)", unit.lower())
    literal = pl.escape_regex(unit)
    return flags + (rf"^{literal}\.?\s*([-+0-9])" if match.re is _PREFIXED else rf"([0-9])\s*{literal}\.?$")


def _units_in_use(subject: FailingColumn) -> set[str]:
    """The units that the column's numbers already lose, in this file or a later one. "" stands for none."""
    numbers = subject.cells.filter(pl.col("problem").ne_missing(Problem.NOT_A_NUMBER.value))
    texts = series_as_text(numbers["raw"])
    # Most are plain, and one of those stands for all.
    is_plain = texts.str.contains(r"^-?[0-9][0-9.,]*$")
    texts = pl.concat([texts.filter(~is_plain), texts.filter(is_plain).head(1)])
    written = texts.filter(texts.str.contains("[0-9]")).str.replace_all(r"[0-9][eE][-+]?[0-9]", "")
    units = written.str.replace_all(r"^[^\p{L}\p{Sc}%°]+|[^\p{L}\p{Sc}%°²³]+$", "").unique().to_list()
    for pattern, _ in subject.column.replace:
        literal = re.sub(r"\(\?\w+[):]|\\[A-Za-z]|(?<!\\)\$|\\", "", pattern)
        units += re.findall(r"(?:[^\W\d_]|[%°$€£¥])+(?:(?:\.? |/)[^\W\d_]+)*", literal)
    return set(map(_standard, units))


def _on_same_scale(new: pl.Series, old: pl.Series) -> bool:
    """Beside 500 and 750, "2 kg" is hardly 2."""
    stripped, bare = (np.abs(values.filter(values != 0).cast(pl.Float64).to_numpy()) for values in (new, old))
    if not len(stripped) or not len(bare):
        return True
    return bool(bare.min() / _MOST_SCALE_GAP <= np.median(stripped) <= bare.max() * _MOST_SCALE_GAP)
