"""Sparse rows, searched by column: a query meets only the rows that share a column with it."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Sparse, owners_of
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search import exact
from nearkin.kernels.search.tiles import sparse as kernels
from nearkin.kernels.search.tiles.sets import set_distances
from nearkin.kernels.search.tiles.sparse import SLACK, Compressed, Pairing
from nearkin.search.exhaustive.base import ExhaustiveFinder, PairFinder
from nearkin.search.exhaustive.sifting import refine, sift, tile_lines
from nearkin.search.metrics import SET_FORMULAS, Metric
from nearkin.search.neighbourhoods import Found, Goal


class _Postings:
    """For each column, the rows that have a value there."""

    def __init__(self, points: Sparse) -> None:
        self._height, width = points.shape
        # Hashed features can have far more columns than values.
        self._used = np.unique(points.indices) if width > max(points.nnz, 1 << 16) else None
        if self._used is not None:
            parts = points.data, self._lists_of(points.indices), points.indptr
            points = type(points)(parts, shape=(self._height, len(self._used) + 1))
        self._columns = _compressed(points.tocsc(), np.int32)

    def _lists_of(self, columns: Array) -> Array:
        if self._used is None:
            return columns
        places = np.searchsorted(self._used, columns)
        is_used = np.searchsorted(self._used, columns, "right") > places
        return np.where(is_used, places, len(self._used))

    def overlaps(self, queries: Sparse, order: float, weights: FloatArray | None) -> FloatArray:
        terms = _compressed(queries)._replace(places=self._lists_of(queries.indices).astype(int))
        tile = np.empty((queries.shape[0], self._height))
        factors = np.ones(queries.nnz) if weights is None else weights[queries.indices]
        kernels.add_overlaps((self._columns, terms), factors, order, tile)
        return tile


class SetFinder(ExhaustiveFinder):
    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings, self._sizes = _Postings(_ones(points)), np.diff(points.indptr) * 1.0

    def keys(self, queries: Sparse) -> FloatArray:
        tile, sizes = self._postings.overlaps(_ones(queries), 2.0, None), np.diff(queries.indptr)
        formula = SET_FORMULAS[self._metric.name]
        set_distances(formula, float(self._columns), sizes * 1.0, self._sizes, tile)
        return tile


class _RulerFinder(ExhaustiveFinder):
    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings, self._rows = _Postings(points), _compressed(points)
        self._longest = int(np.diff(points.indptr).max())
        self._weights = np.empty(0) if metric.weights is None else np.array(metric.weights)
        self._divisor = metric.divisor(self._columns)

    def _pairing(self, queries: Sparse) -> Pairing:
        most = self._longest + int(np.diff(queries.indptr).max())
        ruler = replace(self._metric, weights=None).ruler(most)._replace(divisor=self._divisor)
        matrices = self._rows, _compressed(queries)
        scratch = np.empty(most * LANES), np.empty(most)
        return Pairing(ruler, self._weights, len(self._weights) > 0, *matrices, *scratch)


class CosineFinder(_RulerFinder):
    def keys(self, queries: Sparse) -> FloatArray:
        tile = self._postings.overlaps(queries, 2.0, None)
        kernels.cosine_distances(self._pairing(queries), tile)
        return tile


class MinkowskiFinder(_RulerFinder, PairFinder):
    """A sum of powers, split into the rows' own sums and their overlap, cancels: it only bounds."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._sums = self._sums_of_powers(points)
        self._underflow = 1e-290 * self._weights.max(initial=1)

    def measure(self, queries: Sparse, owners: IntArray, rows: IntArray) -> FloatArray:
        keys = np.empty(len(rows))
        kernels.measure_pairs(self._pairing(queries), owners, rows, keys)
        return keys

    def find(self, queries: Sparse, goal: Goal) -> Iterator[Found]:
        order = self._metric.p
        if order == math.inf:
            return super().find(queries, goal)
        tile = self._postings.overlaps(queries, order, self._metric.weights)
        kernels.lower_bounds(self._sums_of_powers(queries), self._sums, 1.0 + (order == 2), tile)
        search = functools.partial(sift, tile_lines(tile))
        measure = functools.partial(self.measure, queries)
        return refine(search, measure, self._largest_sum, len(tile), goal)

    def _largest_sum(self, keys: FloatArray) -> FloatArray:
        is_root = self._metric.p > 1 and self._metric.form != exact.SQUARED
        keys = keys * self._divisor * (1 + SLACK)
        with np.errstate(under="ignore"):
            sums: FloatArray = keys**self._metric.p if is_root else keys
        return np.asarray(sums + self._underflow)

    def _sums_of_powers(self, rows: Sparse) -> FloatArray:
        with np.errstate(over="ignore", under="ignore"):
            powers = np.abs(rows.data) ** self._metric.p
            if len(self._weights):
                powers *= self._weights[rows.indices]
        return np.bincount(owners_of(rows.indptr), powers, rows.shape[0]).astype(np.float64)


def _compressed(matrix: Sparse, places: type = np.int64) -> Compressed:
    starts = matrix.indptr.astype(np.int64)
    return Compressed(starts, np.require(matrix.indices, places, ["C", "W"]), matrix.data)


def _ones(rows: Sparse) -> Sparse:
    return type(rows)((np.ones(rows.nnz), rows.indices, rows.indptr), shape=rows.shape)
