"""Filling gaps: each is voted on by the nearest rows that have a value in its column."""

from collections.abc import Callable, Iterable

import numpy as np

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.search import TIE_TOLERANCE, Index, Metric
from nearkin.search.checks import check_k, check_values
from nearkin.search.exhaustive.sifting import as_rosters, chosen_lines, sift
from nearkin.search.neighbourhoods import Found, Goal
from nearkin.voting.ballots import Ballots
from nearkin.voting.counting import count
from nearkin.voting.rules import Rule

_FARTHEST = np.finfo(np.float64).max  # Rows that cannot be compared are infinitely far.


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
        present = ~np.isnan(self._values)
        self.has_values: BoolArray = present.any(axis=0)
        self._rosters = as_rosters(present.T)
        self._classes = {
            column: np.unique(self._values[present[:, column], column], return_counts=True)
            for column in discrete
            if self.has_values[column]
        }
        # For a row that shares no column with any donor: the mean, or the commonest class.
        shares = np.where(present, self._values, 0) / np.maximum(present.sum(axis=0), 1)
        self._defaults = shares.sum(axis=0)
        for column, (classes, counts) in self._classes.items():
            self._defaults[column] = classes[counts.argmax()]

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
        filled, receivers = np.where(wanted, self._defaults, queries), np.flatnonzero(wanted.any(1))
        done: list[int] = []

        def fill_tile(numbers: IntArray, keys: FloatArray) -> None:
            lines, columns = np.nonzero(wanted[receivers[numbers]])
            goal = Goal(k, 1 + 2 * TIE_TOLERANCE, np.full(len(lines), _FARTHEST))
            for found in sift(chosen_lines(keys, lines, self._rosters, columns), goal):
                cells = receivers[numbers[lines[found.queries]]], columns[found.queries]
                votes = self._vote(found, cells[1], rule)
                filled[cells] = np.where(np.diff(found.offsets), votes, filled[cells])
            if progress is not None:
                done.append(len(numbers))
                progress(sum(done), len(receivers))

        self._index.visit_all(queries[receivers], fill_tile, threads)
        return filled

    def _vote(self, found: Found, columns: IntArray, rule: Rule) -> FloatArray:
        """The value for each gap, given its column."""
        _, offsets, rows, keys = found
        entry_columns, ones = np.repeat(columns, np.diff(offsets)), np.ones(len(rows), np.int64)
        choices = self._values[rows, entry_columns][:, None]
        ballots = Ballots(
            offsets, keys, rows, ones, np.ones(len(rows)), choices, 1.0, self._index.n_columns
        )
        votes: FloatArray = count(ballots, [rule]).values[0, :, 0]
        for column in self._classes.keys() & set(columns.tolist()):
            own, (classes, counts) = ballots.keep(entry_columns == column), self._classes[column]
            own = own._replace(choices=np.searchsorted(classes, own.choices[:, 0]))
            winners = count(own, [rule], counts).winners[0]
            votes[columns == column] = classes[winners[columns == column]]
        return votes
