"""Filling gaps: each is voted on by the nearest rows that have a value in its column."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.search import TIE_TOLERANCE, Index, Metric
from nearkin.search.checks import check_k, check_values
from nearkin.search.exhaustive.sifting import as_rosters, chosen_lines, sift
from nearkin.search.neighbourhoods import Found, Goal
from nearkin.voting.ballots import Ballots
from nearkin.voting.counting import count
from nearkin.voting.rules import Rule

_FARTHEST = np.finfo(np.float64).max  # Rows that cannot be compared are infinitely far.


class _Roll(NamedTuple):
    """Who may vote on each column, and for what."""

    rosters: Array
    choices: FloatArray  # the values or, in a discrete column, their places in `classes`
    classes: FloatArray  # those of each discrete column in turn
    class_counts: IntArray
    defaults: FloatArray  # for a row that shares no column with any donor: the mean, or the mode


class Donors:
    """Training rows, with NaN for a gap, whose values fill the gaps in other rows.

    The columns in `discrete` get the value that wins the vote, and the others get its mean.
    """

    def __init__(
        self,
        values: FloatArray,
        metric: Metric,
        discrete: Iterable[int] = (),
        threads: int | None = None,
    ) -> None:
        self._index = Index(values, metric, threads)
        self._values = self._index.points()
        self.has_values: BoolArray = ~np.isnan(self._values).all(axis=0)
        self._is_discrete = np.isin(np.arange(values.shape[1]), list(discrete)) & self.has_values

    @functools.cached_property
    def _roll(self) -> _Roll:
        """Made on first use, as there may never be a gap to fill."""
        present = ~np.isnan(self._values)
        defaults = (self._values / np.maximum(present.sum(axis=0), 1)).sum(axis=0, where=present)
        choices = self._values.copy() if self._is_discrete.any() else self._values
        classes, counts = np.empty(0), np.empty(0, np.int64)
        for column in np.flatnonzero(self._is_discrete):
            known = present[:, column], column
            own, codes, sizes = np.unique(choices[known], return_inverse=True, return_counts=True)
            choices[known], defaults[column] = codes + len(classes), own[sizes.argmax()]
            classes, counts = np.append(classes, own), np.append(counts, sizes)
        return _Roll(as_rosters(present.T), choices, classes, counts, defaults)

    def fill(
        self,
        queries: FloatArray,
        rule: Rule,
        threads: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> FloatArray:
        """A copy of the queries in which only columns that the donors lack still have gaps."""
        n_rows = self._index.n_rows
        check_values(queries, "query data", threads, allow_nan=True)
        check_k(rule.k or 1, n_rows, leave_out=False)
        k = rule.reach(n_rows)
        wanted = np.isnan(queries) & self.has_values
        filled, receivers = queries.copy(), np.flatnonzero(wanted.any(axis=1))
        if not len(receivers):
            return filled
        rosters = self._roll.rosters
        done: list[int] = []

        def fill_tile(numbers: IntArray, keys: FloatArray) -> None:
            lines, columns = np.nonzero(wanted[receivers[numbers]])
            goal = Goal(k, 1 + 2 * TIE_TOLERANCE, np.full(len(lines), _FARTHEST))
            for found in sift(chosen_lines(keys, lines, rosters, columns), goal):
                cells = receivers[numbers[lines[found.queries]]], columns[found.queries]
                filled[cells] = self._vote(found, cells[1], rule)
            if progress is not None:
                done.append(len(numbers))
                progress(sum(done), len(receivers))

        self._index.visit_all(queries[receivers], fill_tile, threads)
        return filled

    def _vote(self, found: Found, columns: IntArray, rule: Rule) -> FloatArray:
        """The value for each gap, given its column."""
        (_, offsets, rows, keys), roll = found, self._roll
        sizes, ones = np.diff(offsets), np.ones(len(rows), np.int64)
        choices = roll.choices[rows, np.repeat(columns, sizes)][:, None]
        ballots = Ballots(
            offsets, keys, rows, ones, np.ones(len(rows)), choices, 1.0, self._index.n_columns
        )
        votes: FloatArray = count(ballots, [rule]).values[0, :, 0]
        if (is_discrete := self._is_discrete[columns]).any():
            own = ballots.keep(np.repeat(is_discrete, sizes))
            own = own._replace(choices=own.choices[:, 0].astype(np.int64))
            winners = count(own, [rule], roll.class_counts).winners[0]
            votes[is_discrete] = roll.classes[winners[is_discrete]]
        return np.where(sizes, votes, roll.defaults[columns])
