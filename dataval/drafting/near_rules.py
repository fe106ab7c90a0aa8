"""The rules that a table nearly keeps. They are sought in its first rows, and then tried on all of them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import polars as pl

from dataval.cells import is_text
from dataval.drafting.dependencies import dependencies
from dataval.drafting.guessing import Guess
from dataval.drafting.patterns import MOST_OFF_PATTERN
from dataval.drafting.profile import Profile
from dataval.engine.result import Result
from dataval.parsing import PARSERS, ColumnType
from dataval.support.names import loose
from dataval.support.slips import FAR_MORE, SHORT, nearest

MOST_FAULTY = 0.05
"""Past this share of rows, what breaks a rule is more likely a second convention than a fault."""
MOST_DUPLICATES = 0.01
"""A column of measurements repeats itself more often than this."""
SHORT_LIST = 15
_LONGEST_LIST = 50
_MOST_DATE_COLUMNS = 20


@dataclass(frozen=True)
class NearRule:
    column: str | None
    """None for a table rule."""
    keys: dict[str, Any]
    """As in the column, or in the rule."""
    evidence: str
    """With a place for the share of rows that keep it."""
    most_faulty: float = MOST_FAULTY
    failing: int | None = None
    """In the whole table, if that is known without trying it."""

    def message(self, failing: int, rows: int) -> str | None:
        """None if the table keeps it, or is far from that."""
        if not 0 < failing <= max(self.most_faulty * rows, 2 if "unique" in self.keys else 1):
            return None
        share = 100 * (1 - failing / rows)
        places = 0 if share < 99 else 1 if share < 99.9 else 2
        return self.evidence.replace("\0", f"{math.floor(share * 10**places) / 10**places:g}%")


def column_candidates(
    name: str, column_type: ColumnType | None, profile: Profile, guess: Guess | None
) -> Iterator[NearRule]:
    if profile.filled:
        yield NearRule(name, {"nullable": "false"}, "\0 of rows have a value", failing=profile.empty)
    if column_type != "string" or not is_text(profile.sample.dtype):
        return
    slips = (
        _slips(profile.counts)
        if profile.counts is not None and not (guess and guess.type != "boolean")
        else {}
    )
    if profile.counts is not None and slips:
        kept = sorted(set(profile.counts["value"]) - slips.keys())
        keys = {"allowed_value": kept} if len(kept) <= _LONGEST_LIST else {"not_allowed_value": sorted(slips)}
        evidence = "\0 of rows have a usual value, and the others a rare near miss of one"
        yield NearRule(name, keys, evidence, 2 * MOST_FAULTY, sum(slips.values()))
    is_short = profile.counts is not None and profile.counts.height - len(slips) <= SHORT_LIST
    if pattern := None if is_short else profile.pattern:  # Categories need not look alike.
        yield NearRule(
            name, {"regex": pattern}, "\0 of rows follow this pattern", MOST_OFF_PATTERN, profile.off_pattern
        )
    if guess and not (guess.ambiguous or slips) and guess.share >= 1 - MOST_FAULTY:
        # A pattern cannot tell that there is no 30 February.
        odd = pl.Series(guess.offenders, dtype=pl.String)
        odd = odd.filter(odd.str.contains(pattern)) if pattern else odd
        if len(odd):
            counts, evidence = profile.counts, f"\0 of rows can be read as {PARSERS[guess.type].noun}"
            failing = (
                None
                if counts is None
                else int(counts.filter(pl.col("value").is_in(odd.implode()))["rows"].sum())
            )
            keys = {"not_allowed_value": odd.to_list()}
            if is_short and counts is not None:
                keys = {"allowed_value": sorted(set(counts["value"]) - set(odd))}
            yield NearRule(name, keys, evidence, failing=failing)


def _slips(counts: pl.DataFrame) -> dict[str, int]:
    """The rare values that are a slip away from a far more common one, with their rows."""
    common = dict(counts.filter(pl.col("rows") >= FAR_MORE).head(1000).iter_rows())
    targets, spellings = list(common), list(map(loose, common))
    rare = counts.filter(pl.col("rows") * FAR_MORE <= pl.col("rows").max())
    found = {}
    for text, rows in rare.iter_rows() if common else ():
        near = [right for right in nearest(text, targets, spellings) if common[right] >= FAR_MORE * rows]
        if near and (len(loose(text)) >= SHORT or loose(near[0]) == loose(text)):
            found[text] = rows
    return found


def table_candidates(sample: Mapping[str, pl.Series], is_whole: bool) -> Iterator[NearRule]:
    """If the sample `is_whole`, a rule that it keeps need not be tried."""
    rows = max(map(len, sample.values()), default=0)
    for found in dependencies(sample):
        if found.differing or not is_whole:
            title = f"{found.determinant} gives {found.column}"
            keys = {"name": title, "per": [found.determinant], "same": [found.column]}
            keys |= {"filled": "true"} if found.is_filled else {}
            yield NearRule(None, keys, f"{title} in \0 of rows", 1.5 * found.differing / rows + MOST_FAULTY)
    dates = [name for name, cells in sample.items() if cells.dtype in (pl.Date, pl.Datetime)]
    for first, second in permutations(dates[:_MOST_DATE_COLUMNS], 2):
        early, late = (sample[name].cast(pl.Datetime("us")) for name in (first, second))
        before, after = int((late < early).sum()), int((late > early).sum())
        if (before or not is_whole) and after and before <= MOST_FAULTY * (before + after):
            from dataval.rules.expressions.syntax import name_in_sql  # The SQL parser is slow to import.

            keys = {
                "name": f"{second} follows {first}",
                "check": f"{name_in_sql(second)} >= {name_in_sql(first)}",
            }
            yield NearRule(None, keys, f"{second} is not before {first} in \0 of rows")


def failing_rows(result: Result, rule: NearRule) -> int:
    variable, key = (rule.column, next(iter(rule.keys))) if rule.column else (rule.keys["name"], None)
    own = (
        f
        for f in result.findings
        if f.variable == variable and (f.key == key or (key is None and isinstance(f.key, int)))
    )
    return sum(finding.failed_rows or 0 for finding in own)
