"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000), with seats shared as in a vote.

A row's *span* is the distance to its k-th neighbour. Its *spacing* is the mean distance to its
neighbours, each raised to that neighbour's span. Its factor is the mean ratio of its spacing to
theirs: about 1 inside a cluster, and larger outside.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray, Rows, is_sparse
from nearkin.search import Index, Neighbourhoods
from nearkin.search.threads import run_jobs
from nearkin.voting.ballots import Ballots


class _Seats(NamedTuple):
    """Neighbourhoods in which each entry has a share of its query's k seats."""

    queries: IntArray
    offsets: IntArray
    rows: IntArray
    distances: FloatArray
    shares: FloatArray | None  # None if each has one whole seat

    def add_up(self, values: FloatArray) -> FloatArray:
        if self.shares is not None:
            values = np.where(self.shares > 0, values, 0) * self.shares
        return np.add.reduceat(values, self.offsets[:-1])


class OutlierFactors:
    """`own` holds the factors of the rows of an index, which was built from `data`."""

    def __init__(self, index: Index, data: Rows, k: int, threads: int | None = None) -> None:
        self._index, self._k = index, k
        self._spans, self._spacings = np.empty((2, index.n_rows))
        self.own, first_neighbours = np.empty(index.n_rows), np.empty(index.n_rows, np.int64)
        kept: list[_Seats] = []
        room = 4 * k * index.n_rows + (1 << 22)  # With more ties than that, search again.

        def note(seats: _Seats) -> None:
            nonlocal room
            self._spans[seats.queries] = seats.distances[seats.offsets[1:] - 1]
            first_neighbours[seats.queries] = seats.rows[seats.offsets[:-1]]
            room -= len(seats.rows)
            if room >= 0:
                kept.append(seats)

        def fill(answers: FloatArray, work: Callable[[_Seats], FloatArray]) -> None:
            def store(seats: _Seats) -> None:
                answers[seats.queries] = work(seats)

            if sum(len(seats.queries) for seats in kept) == index.n_rows:
                run_jobs(store, kept, threads)
            else:
                self._visit(None, store, threads)

        self._visit(None, note, threads)
        self._widen_piles(data, first_neighbours, threads)
        fill(self._spacings, self._spacings_of)
        fill(self.own, lambda seats: self._factors_of(seats, self._spacings[seats.queries]))

    def of(self, queries: Rows, threads: int | None = None) -> FloatArray:
        """The factors of new rows."""
        factors = np.empty(queries.shape[0])

        def store(seats: _Seats) -> None:
            factors[seats.queries] = self._factors_of(seats, self._spacings_of(seats))

        self._visit(queries, store, threads)
        return factors

    def _spacings_of(self, seats: _Seats) -> FloatArray:
        reaches = self._spans.take(seats.rows)
        return seats.add_up(np.maximum(seats.distances, reaches, out=reaches)) / self._k

    def _factors_of(self, seats: _Seats, spacings: FloatArray) -> FloatArray:
        with np.errstate(over="ignore", invalid="ignore"):
            factors = seats.add_up(1 / self._spacings.take(seats.rows)) / self._k * spacings
        return np.where(np.isnan(factors), np.inf, factors)  # nothing to compare the row with

    def _visit(
        self, queries: Rows | None, consume: Callable[[_Seats], None], threads: int | None
    ) -> None:
        def seat(found: Neighbourhoods) -> None:
            shares = None
            if len(found.rows) != self._k * len(found.queries) or found.counts.max() > 1:
                _, offsets, rows, counts, keys, power = found
                seating = Ballots(offsets, keys, rows, counts, keys, rows, power, 0).seating()
                shares = ((self._k - seating.before) / seating.rivals).clip(0, 1) * counts
            consume(_Seats(found.queries, found.offsets, found.rows, found.distances, shares))

        self._index.visit(queries, seat, k=self._k, threads=threads)

    def _widen_piles(self, data: Rows, first_neighbours: IntArray, threads: int | None) -> None:
        """A row with k copies has span 0 and an infinite density: measure past the copies."""
        piled, index = np.flatnonzero(self._spans == 0), self._index
        heads = np.minimum(piled, first_neighbours[piled])
        waiting, wanted = np.unique(heads), self._k
        spans = np.zeros(index.n_rows)
        while len(waiting):
            wanted = min(4 * wanted, index.n_rows)
            is_graph = index.metric.family == "precomputed" and is_sparse(data)

            def measure(
                found: Neighbourhoods,
                asked: IntArray = waiting,
                is_all: bool = is_graph or wanted == index.n_rows,
            ) -> None:
                spans[asked[found.queries]] = _spans_past_copies(found, self._k, is_all)

            k, radius = (None, np.inf) if is_graph else (wanted, None)
            index.visit(data[waiting], measure, k=k, radius=radius, threads=threads)
            waiting = waiting[spans[waiting] == 0]
        self._spans[piled] = spans[heads]


def _spans_past_copies(found: Neighbourhoods, k: int, is_all: bool) -> FloatArray:
    """The distance to the k-th row that is not a copy, or 0 if the search fell short of it.

    Where the data has only m < k other rows, it is m / k of the distance to the nearest, so that
    they stand out. Where it has none, there is no scale, and it is 1.
    """
    apart = found.select(found.distances > 0)
    passed, distances = np.append(0, np.cumsum(apart.counts)), np.append(apart.distances, 0)
    others, before = np.diff(passed[apart.offsets]), passed[apart.offsets[:-1]]
    kth = distances[np.minimum(np.searchsorted(passed, before + k) - 1, len(distances) - 1)]
    with np.errstate(invalid="ignore"):
        few = np.where(others, distances[apart.offsets[:-1]] * (others / k), 1.0)
    return np.where(others >= k, kth, few if is_all else 0.0)
