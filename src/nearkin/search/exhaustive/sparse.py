"""Sparse rows, searched by column: a query meets only the rows that share a column with it."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nearkin.arrays import FloatArray, IntArray, Sparse
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search import exact
from nearkin.kernels.search.tiles.sets import set_distances
from nearkin.kernels.search.tiles.sparse import Pairing, compressed, measure_pairs
from nearkin.kernels.search.tiles.sparse_search import (
    SLACK,
    Bounds,
    Search,
    cosine_distances,
    search_sparse,
)
from nearkin.search.collector import aligned_zeros, new_pool
from nearkin.search.exhaustive.base import ExhaustiveFinder, PairFinder
from nearkin.search.exhaustive.postings import Postings
from nearkin.search.exhaustive.sifting import in_batches
from nearkin.search.metrics import SET_FORMULAS, Metric
from nearkin.search.neighbourhoods import Found, Goal


class SetFinder(ExhaustiveFinder):
    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings, self._sizes = Postings(_ones(points), metric), np.diff(points.indptr) * 1.0

    def keys(self, queries: Sparse) -> FloatArray:
        tile, sizes = self._postings.tile(_ones(queries)), np.diff(queries.indptr)
        formula = SET_FORMULAS[self._metric.name]
        set_distances(formula, float(self._columns), sizes * 1.0, self._sizes, tile)
        return tile


class RulerFinder(PairFinder):
    """Measures every pair, as the Chebyshev distance needs: it is no sum."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._rows, self._longest = compressed(points), int(np.diff(points.indptr).max())
        self._weights = np.empty(0) if metric.weights is None else np.array(metric.weights)
        self._unweighted = replace(metric, weights=None)
        self._divisor = metric.divisor(self._columns)

    def measure(self, queries: Sparse, owners: IntArray, rows: IntArray) -> FloatArray:
        keys = np.empty(len(rows))
        measure_pairs(self._pairing(queries), owners, rows, keys)
        return keys

    def _pairing(self, queries: Sparse) -> Pairing:
        most = self._longest + int(np.diff(queries.indptr).max())
        ruler = self._unweighted.ruler(most)._replace(divisor=self._divisor)
        matrices = self._rows, compressed(queries)
        scratch = aligned_zeros(most * LANES), np.empty(most)
        return Pairing(ruler, self._weights, len(self._weights) > 0, *matrices, *scratch)


class SumFinder(RulerFinder):
    """For a sum of powers, which overlaps bound."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings = Postings(points, metric)
        self._numbers = np.arange(self._height, dtype=np.int32)
        self._sums = np.append(self._own_sums(points), np.zeros(LANES))
        self.most_queries = 4096  # `find` makes no tile.

    def find(self, queries: Sparse, goal: Goal) -> Iterator[Found]:
        postings, sums = self._postings, (self._sums, self._own_sums(queries))
        skips = self._metric.p == 2 and self._metric.weights is None
        search = Search(
            postings.overlaps(queries),
            Bounds(*sums, *self._terms(), skips, postings.lengths),
            self._pairing(queries),
            self._numbers,
            line=aligned_zeros(self._height + LANES),
            candidates=new_pool(self._height),
        )
        kernel = functools.partial(search_sparse, search)
        return in_batches(kernel, queries.shape[0], self._height, goal)

    def _terms(self) -> tuple[float, float, float, float]:
        """The shrink, factor, exponent and floor of the bounds."""
        order, underflow = self._metric.p, 1e-290 * float(self._weights.max(initial=1))
        is_root = order > 1 and self._metric.form != exact.SQUARED
        return 1 - SLACK, 2.0 if order == 2 else 1.0, order if is_root else 1.0, underflow

    def _own_sums(self, rows: Sparse) -> FloatArray:
        powers = np.zeros(rows.nnz + 1)  # The last row may be empty.
        with np.errstate(over="ignore", under="ignore"):
            values = np.abs(rows.data, out=powers[:-1])
            values **= self._metric.p
            if len(self._weights):
                values *= self._weights[rows.indices]
            sums = np.add.reduceat(powers, rows.indptr[:-1])
        return np.where(np.diff(rows.indptr), sums, 0.0)


class CosineFinder(SumFinder):
    """Between unit vectors, the cosine distance is 1/2 + 1/2 less their overlap."""

    def keys(self, queries: Sparse) -> FloatArray:
        tile = self._postings.tile(queries)
        cosine_distances(self._pairing(queries), tile)
        return tile

    def _terms(self) -> tuple[float, float, float, float]:
        return 1.0, 1.0, 1.0, SLACK

    def _own_sums(self, rows: Sparse) -> FloatArray:
        return np.full(rows.shape[0], 0.5)


def ruler_finder(points: Sparse, metric: Metric) -> RulerFinder:
    if metric.form == exact.COSINE:
        return CosineFinder(points, metric)
    return (RulerFinder if metric.p == math.inf else SumFinder)(points, metric)


def _ones(rows: Sparse) -> Sparse:
    return type(rows)((np.ones(rows.nnz), rows.indices, rows.indptr), shape=rows.shape)
