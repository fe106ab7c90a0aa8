"""In a set, a row that refers only to rejected rows fails too, and so on until nothing changes."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.cells import joined_cells
from dataval.engine.plan import RulePlan
from dataval.engine.result import Result
from dataval.rules.failures import Failures
from dataval.rules.other_rows import OtherRows
from dataval.rules.table.keys import Referrals

Places = NDArray[np.intp]


class _Referrers:
    """The rows of one table that one rule has found a key for."""

    def __init__(self, table: str, plan: RulePlan, referrals: Referrals) -> None:
        self.table, self.plan, self._referrals = table, plan, referrals

    @cached_property
    def found(self) -> pl.DataFrame:
        return pl.concat(self._referrals.found)

    @cached_property
    def parents(self) -> NDArray[np.uint32]:
        """For each, in how many tables a row with its key is still valid."""
        return (
            self.found.select(pl.sum_horizontal(pl.exclude("index").is_not_null()))
            .to_series()
            .to_numpy(writable=True)
        )

    def orphans(self) -> Failures:
        lost, failures = self.found.filter(pl.Series(self.parents == 0)), Failures()
        others = self._referrals.others.values()
        keys = (other.keys[other.groups.firsts.gather(lost[str(n)])] for n, other in enumerate(others))
        shown = (pl.when(lost[str(n)].is_not_null()).then(joined_cells(own)) for n, own in enumerate(keys))
        failures.add(lost["index"], pl.select(pl.coalesce(shown)).to_series())
        return failures


class _Edge:
    """The keys of one table, as one rule refers to them."""

    def __init__(self, referrers: _Referrers, number: int, other: OtherRows) -> None:
        self.referrers, self._number, self._other = referrers, number, other

    @cached_property
    def _keys(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.intp]]:
        """The rows that hold keys, each one's key, and for each key how many of its rows are valid."""
        ids = self._other.groups.ids.to_numpy()
        return self._other.indices.to_numpy(), ids, np.bincount(ids)

    @cached_property
    def _by_key(self) -> tuple[Places, Places]:
        """The referrers in order of their key, and where those of each key start."""
        count = self._other.groups.count
        keys = self.referrers.found[str(self._number)].fill_null(count)
        ends = np.cumsum(np.bincount(keys.to_numpy(), minlength=count + 1))
        return keys.arg_sort().to_numpy().astype(np.intp), np.concatenate([[0], ends])

    def orphaned_by(self, rejected: Places) -> Places:
        """The rows that lose their last parent with these. Takes time for these rows only."""
        indices, ids, valid = self._keys
        at = np.searchsorted(indices, rejected.astype(np.uint32)).clip(max=len(indices) - 1)
        keys, counts = np.unique(ids[at[indices[at] == rejected]], return_counts=True)
        valid[keys] -= counts
        if not len(lost := keys[valid[keys] == 0].astype(np.intp)):
            return rejected[:0]
        order, starts = self._by_key
        sizes = starts[lost + 1] - starts[lost]
        places = order[np.repeat(starts[lost] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
        self.referrers.parents[places] -= 1
        orphans = self.referrers.found["index"].gather(places[self.referrers.parents[places] == 0])
        return orphans.to_numpy().astype(np.intp)


def with_orphans(results: Mapping[str, Result]) -> dict[str, Result]:
    edges = defaultdict(list)
    for parent, edge in _edges(results):
        edges[parent].append(edge)
    rejected = {table: _rejected(result) for table, result in results.items()}
    news = deque((table, np.flatnonzero(mask)) for table, mask in rejected.items() if mask.any())
    affected: dict[_Referrers, None] = {}
    while news:
        parent, rows = news.popleft()
        for edge in edges[parent]:
            if len(orphans := edge.orphaned_by(rows)):
                affected[referrers := edge.referrers] = None
                mask = rejected[referrers.table]
                if referrers.plan.grade.severity == "error" and len(fresh := orphans[~mask[orphans]]):
                    mask[fresh] = True
                    news.append((referrers.table, fresh))
    found: dict[str, dict[RulePlan, Failures]] = defaultdict(dict)
    for referrers in affected:
        found[referrers.table][referrers.plan] = referrers.orphans()
    return {
        table: result.with_orphans(found[table]) if table in found else result
        for table, result in results.items()
    }


def _edges(results: Mapping[str, Result]) -> Iterator[tuple[str, _Edge]]:
    for table, result in results.items():
        verdicts = (
            {job.plan: found for job, found in result.tallies.verdicts.items()} if result.tallies else {}
        )
        # An earlier run's equal plan may have had another severity.
        for plan in result.plan.rules:
            if isinstance(referrals := verdicts.get(plan), Referrals) and referrals.found:
                referrers = _Referrers(table, plan, referrals)
                for number, (need, other) in enumerate(referrals.others.items()):
                    if len(other.indices) and results[need.table or table].is_complete:
                        yield need.table or table, _Edge(referrers, number, other)


def _rejected(result: Result) -> NDArray[np.bool_]:
    return (result.rejected.mask(0, result.rows) | bool(result.blockers)).to_numpy(writable=True)
