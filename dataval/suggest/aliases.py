"""For each missing column, the unused file column that is most likely it."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from dataval.cells import is_castable, spelled_series
from dataval.engine.findings import Finding
from dataval.engine.tally import value_counts
from dataval.parsing import AMBIGUOUS, MOMENTS, NUMBERS, parse_literals
from dataval.phrases import clipped, counted
from dataval.readers.source import cell_column
from dataval.schema import edits
from dataval.schema.model import Column
from dataval.suggest.likeness import described_by, name_likeness, shares_rare_word, words
from dataval.suggest.suggestion import Suggestion
from dataval.suggest.trial import Trials

_SAMPLE_ROWS = 2000
_SAMPLE_VALUES = 150


def alias_suggestions(trials: Trials, missing: list[Finding]) -> Iterator[Suggestion]:
    run, header = trials.run, trials.run.source.header
    unused = [
        p
        for p in run.extras
        if header[p].strip() and header.count(header[p]) == 1 and is_castable(run.source.dtypes[p])
    ]
    if not missing or not unused:
        return
    samples = _samples(trials, unused)
    scored = [
        (score, index, position)
        for index, finding in enumerate(missing)
        for position, score in _scores(trials, finding.variable, unused, samples)
    ]
    pairs: dict[int, int] = {}
    for _, index, position in sorted(scored, key=lambda entry: (-entry[0], entry[1:])):
        if index not in pairs and position not in pairs.values():
            pairs[index] = position

    trials.read_whole(list(pairs.values()))
    for index, position in sorted(pairs.items()):
        finding = missing[index]
        cells = trials.judged(run.schema, finding.variable, position, trials.whole(position))
        fitting = int(cells.filter(~pl.col("fails"))["rows"].sum())
        examples = [clipped(text, 20) for text in spelled_series(cells["raw"].drop_nulls().head(3))]
        action = f'Accept "{header[position]}" as an alias'
        effect = f"{fitting:,} of {counted(int(cells['rows'].sum()), 'cell', grouped=True)} fit"
        effect += f"; it holds {', '.join(examples)}" if examples else ""
        edit = partial(edits.add_to_list, name=finding.variable, key="aliases", values=[header[position]])
        yield Suggestion(action, effect, run.rows, finding, edit)


def _samples(trials: Trials, unused: list[int]) -> pl.DataFrame:
    """The first values of all unused columns as one column of text, so that a rule judges them in one go."""
    _, batch = next(trials.summary.reread.batches(unused))
    parts = []
    for position in unused:
        counts = value_counts(spelled_series(batch[cell_column(position)].head(_SAMPLE_ROWS)).drop_nulls())
        numbers = counts["raw"].cast(pl.Float64, strict=False)
        extremes = [index for index in (numbers.arg_min(), numbers.arg_max()) if index is not None]
        kept = sorted({*range(min(_SAMPLE_VALUES, counts.height)), *extremes})
        parts.append(counts.with_columns(position=position, numeric=numbers.is_not_null())[kept])
    return pl.concat(parts)


def _scores(
    trials: Trials, name: str, unused: list[int], samples: pl.DataFrame
) -> Iterator[tuple[int, float]]:
    """The columns that are likely enough, judged by name and by how their values suit the rules."""
    column = trials.run.schema.columns[name]
    cells = trials.judged(trials.run.schema, name, None, samples)
    two_readings = pl.col("problem").is_in([problem.value for problem in AMBIGUOUS]).fill_null(False)
    fits = ~pl.col("fails") | two_readings
    rows = pl.col("rows")
    facts = (
        cells.filter(pl.col("value").is_not_null() | pl.col("problem").is_not_null())
        .group_by("position")
        .agg(
            fit=rows.filter(fits).sum() / rows.sum(),
            numeric=rows.filter("numeric").sum() / rows.sum(),
            seen=pl.col("value").filter(fits).n_unique(),
            low=pl.col("value").min(),
            high=pl.col("value").max(),
        )
        .rows_by_key("position", named=True, unique=True)
    )
    shares_list = _list_is_common(trials, name)
    usage = Counter(word for other in trials.run.schema.columns for word in set(words(other)))
    for position in unused:
        header, fact = trials.run.source.header[position], facts.get(position)
        by_name = max(name_likeness(header, known) for known in (name, *column.aliases))
        by_name = max(by_name, 0.55 * described_by(header, column.description or ""))
        fit = fact["fit"] if fact else 0.5
        if fit > 0.95 and shares_rare_word(header, name, usage):
            by_name = max(by_name, 0.6)
        by_values = _telling(column, fact) * (0.55 if shares_list else 1) if fact else 0.0
        if fact and column.type == "string" and not column.rules and fact["numeric"] > 0.95:
            fit = 0.7
        if (fit >= 0.6 or by_name >= 0.9) and (
            by_name >= 0.6 or by_values >= 0.6 or by_name + by_values >= 0.7
        ):
            yield position, by_name + by_name**2 / 2 + 0.8 * by_values + 0.5 * fit


def _telling(column: Column, fact: dict[str, Any]) -> float:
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


def _list_is_common(trials: Trials, name: str) -> bool:
    """Whether other columns allow much the same values, as grades and yes/no columns do."""
    lists = {
        other: set(rule.value)
        for other, column in trials.run.schema.columns.items()
        for rule in column.rules
        if rule.key == "allowed_value"
    }
    own = lists.pop(name, set())
    return any(2 * len(own & other) > len(own | other) for other in lists.values())
