"""For each missing column, the unused file column that is most likely it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from dataval.cells import is_castable, series_as_text
from dataval.engine.distinct_values import judged, with_verdicts
from dataval.engine.findings import Finding
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.parsing import IS_AMBIGUOUS, MOMENTS, NUMBERS, Evidence, parse_literals
from dataval.readers.batches import cell_column
from dataval.readers.source import SourceColumn
from dataval.schema import edits
from dataval.schema.model import Column
from dataval.suggest.evaluation import Evaluator
from dataval.suggest.likeness import described_by, name_likeness, shares_rare_word, words
from dataval.suggest.suggestion import Suggestion
from dataval.support.phrases import clipped, counted

_SAMPLE_ROWS = 2000
_SAMPLE_VALUES = 150
_MOST_PAIRS = 20_000
"""Past this many pairs of a missing and an unused column, only those with similar names are weighed."""
_FEWEST_CANDIDATES = 5
_TEXT = SourceColumn("", pl.String())

Facts = dict[str, Any]
"""How one file column's values suit a schema column: `fit`, `numeric`, `seen`, `low` and `high`."""


def alias_suggestions(evaluator: Evaluator, missing: list[Finding]) -> Iterator[Suggestion]:
    result, header = evaluator.result, evaluator.result.plan.header
    repeats = Counter(header)
    unused = [
        p
        for p in result.extras
        if header[p].strip() and repeats[header[p]] == 1 and is_castable(result.source.columns[p].dtype)
    ]
    if not missing or not unused:
        return
    pairs = _pairs(evaluator, [finding.variable for finding in missing], unused)
    evaluator.read_whole(list(pairs.values()))
    for index, position in sorted(pairs.items()):
        finding = missing[index]
        column = result.schema.columns[finding.variable]
        cells = judged(evaluator.planned(column, position), evaluator.whole(position))
        fitting = int(cells["rows"].to_numpy()[~cells["fails"].to_numpy()].sum())
        examples = [clipped(text, 20) for text in series_as_text(cells["raw"].head(4)) if text][:3]
        action = f'Accept "{clipped(header[position])}" as an alias'
        effect = f"{fitting:,} of {counted(int(cells['rows'].sum()), 'cell', grouped=True)} fit"
        effect += f"; it holds {', '.join(examples)}" if examples else ""
        edit = partial(edits.add_to_list, name=finding.variable, key="aliases", values=[header[position]])
        yield Suggestion(action, effect, finding.failed_rows or result.rows, finding, edit)


def _pairs(evaluator: Evaluator, names: Sequence[str], unused: list[int]) -> dict[int, int]:
    """For the index of a name, the position of its column. The likeliest pairs are settled first."""
    columns, header = evaluator.result.schema.columns, evaluator.result.plan.header
    samples, common_lists = _Samples(evaluator, unused), _with_common_lists(columns)
    usage = Counter(word for name in columns for word in set(words(name)))
    scored = []
    for index, (name, candidates) in enumerate(zip(names, _candidates(names, header, unused), strict=True)):
        candidates = [position for position in candidates if evaluator.result.could_stand_in(position, name)]
        facts = samples.facts(columns[name], candidates)
        for position in candidates:
            shares_word = shares_rare_word(header[position], name, usage)
            about = (name, columns[name], header[position], facts.get(position))
            if score := _score(*about, shares_word=shares_word, shares_list=name in common_lists):
                scored.append((-score, index, position))
    pairs: dict[int, int] = {}
    taken = set()
    for _, index, position in sorted(scored):
        if index not in pairs and position not in taken:
            pairs[index] = position
            taken.add(position)
    return pairs


def _candidates(names: Sequence[str], header: Sequence[str], unused: list[int]) -> Iterator[list[int]]:
    """For each name, the positions that are worth a close look."""
    most = max(_MOST_PAIRS // len(names), _FEWEST_CANDIDATES)
    if len(unused) <= most:
        yield from (unused for _ in names)
        return
    headers = [_sorted_words(header[position]) for position in unused]
    for start in range(0, len(names), 256):
        spelled = [_sorted_words(name) for name in names[start : start + 256]]
        for likeness in process.cdist(spelled, headers, scorer=fuzz.ratio):
            yield [unused[index] for index in np.argsort(-likeness, kind="stable")[:most]]


def _sorted_words(name: str) -> str:
    # Columns that are numbered differ in nothing else, so a number counts three times.
    return " ".join(sorted(f"<{word}>" * 3 if word.isdigit() else word for word in words(name)))


class _Samples:
    """The first values of all unused columns as one column of text, so that they are cast in one go."""

    def __init__(self, evaluator: Evaluator, unused: list[int]) -> None:
        self._evaluator = evaluator
        batch = next(evaluator.result.batches(unused)).raw.head(_SAMPLE_ROWS)
        texts = pl.concat([series_as_text(batch[cell_column(position)]) for position in unused], rechunk=True)
        cells = pl.DataFrame({"position": np.repeat(unused, batch.height), "raw": texts}).drop_nulls()
        number, place = pl.col("raw").cast(pl.Float64, strict=False), pl.int_range(pl.len())
        is_kept = (place < _SAMPLE_VALUES) | (place == number.arg_min()) | (place == number.arg_max())
        self._counts = (
            cells.group_by("position", "raw", maintain_order=True)
            .len("rows")
            .filter(is_kept.over("position"))
            .with_columns(numeric=number.is_not_null())
        )
        self._cast: dict[Harmonizer, tuple[pl.DataFrame, Evidence]] = {}

    def facts(self, column: Column, positions: Sequence[int]) -> dict[int, Facts]:
        """By position, for those with any value."""
        planned = self._evaluator.planned(column, _TEXT)
        if not (plan := planned.plan):
            return {}
        if plan.harmonizer not in self._cast:
            cells = self._counts.hstack(plan.harmonizer.settled_on(self._counts["raw"])[1])
            filled = cells.filter(pl.col("value").is_not_null() | pl.col("problem").is_not_null())
            self._cast[plan.harmonizer] = filled.rechunk(), Evidence.of_cells(cells["evidence"])
        cells, evidence = self._cast[plan.harmonizer]
        chosen = cells.lazy().filter(pl.col("position").is_in(positions))
        fits, rows = ~pl.col("fails") | IS_AMBIGUOUS, pl.col("rows")
        facts: dict[int, Facts] = (
            with_verdicts(planned, evidence, chosen)
            .with_columns(fits=fits)
            .group_by("position")
            .agg(
                fit=(rows * pl.col("fits")).sum() / rows.sum(),
                numeric=(rows * pl.col("numeric")).sum() / rows.sum(),
                seen=pl.col("value").filter("fits").n_unique(),
                low=pl.col("value").min(),
                high=pl.col("value").max(),
            )
            .collect(engine="in-memory")
            .rows_by_key("position", named=True, unique=True)
        )
        return facts


def _score(
    name: str, column: Column, header: str, fact: Facts | None, shares_word: bool, shares_list: bool
) -> float:
    """How likely the file column is, by its name and by how its values suit the rules. 0 if too unlikely."""
    by_name = max(name_likeness(header, known) for known in (name, *column.aliases))
    by_name = max(by_name, 0.55 * described_by(header, column.description or ""))
    fit: float = fact["fit"] if fact else 0.5
    if fit > 0.95 and shares_word:
        by_name = max(by_name, 0.6)
    by_values = _telling(column, fact) * (0.55 if shares_list else 1) if fact else 0.0
    if fact and column.type == "string" and not column.rules and fact["numeric"] > 0.95:
        fit = 0.7
    if (fit >= 0.6 or by_name >= 0.9) and (by_name >= 0.6 or by_values >= 0.6 or by_name + by_values >= 0.7):
        return by_name + by_name**2 / 2 + 0.8 * by_values + 0.5 * fit
    return 0


def _telling(column: Column, fact: Facts) -> float:
    """How unlikely it is that another column's values would suit the rules this well."""
    telling = 0.3 if column.type in MOMENTS else 0.0
    for rule in column.rules:
        if rule.key == "allowed_value":
            coverage = min(fact["seen"] / len(rule.value), 1)
            weak = column.type in NUMBERS and len(rule.value) < 6
            telling = max(telling, (0.5 + coverage / 2) * (0.5 if weak or fact["seen"] < 2 else 1))
        elif rule.key in ("regex", "format"):
            telling = max(telling, 0.7 if rule.key == "format" or len(rule.value) > 12 else 0.3)
        elif (
            rule.key == "range"
            and None not in rule.value
            and fact["low"] is not None
            and column.type in NUMBERS
        ):
            low, high = map(float, parse_literals(column.type, rule.literals()))
            least, most = float(fact["low"]), float(fact["high"])
            span = max(high, most) - min(low, least)
            filled = max(min(high, most) - max(low, least), 0) / span if span else 1
            # Many columns run from 0 to 10. Few run from 1872 to 2010.
            distinctive = high - low > 20 and (filled > 0.97 or low > (high - low))
            telling = max(telling, (0.5 + 0.4 * filled) if distinctive else 0.35 * filled**0.5)
    return float(telling * fact["fit"] ** 2)


def _with_common_lists(columns: dict[str, Column]) -> set[str]:
    """The columns that allow much the same values as another, as grades and yes/no columns do."""
    lists = {
        name: frozenset(rule.value)
        for name, column in columns.items()
        for rule in column.rules
        if rule.key == "allowed_value"
    }
    uses = Counter(lists.values())
    common = {
        own
        for own in uses
        if uses[own] > 1
        or any(3 * len(own & other) > len(own) + len(other) for other in uses if other is not own)
    }
    return {name for name, values in lists.items() if values in common}
