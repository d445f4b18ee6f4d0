"""Sparse rows, searched by column: a query meets only the rows that share a column with it."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Sparse
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search import exact
from nearkin.kernels.search.tiles import sparse as kernels
from nearkin.kernels.search.tiles.sets import set_distances
from nearkin.kernels.search.tiles.sparse import SLACK, Compressed, Pairing
from nearkin.search.exhaustive.base import ExhaustiveFinder, PairFinder
from nearkin.search.exhaustive.sifting import candidates_within, reach_of, refine, sift, tile_lines
from nearkin.search.metrics import SET_FORMULAS, Metric
from nearkin.search.neighbourhoods import Found, Goal, offsets_of


class _Postings:
    """For each column, the rows that have a value there."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        (self._height, width), self._metric = points.shape, metric
        # Hashed features can have far more columns than values.
        self._used = np.sort(points.indices) if width > 4 * points.nnz + (1 << 16) else None
        if self._used is not None:
            parts = points.data, self._lists_of(points.indices), points.indptr
            points = type(points)(parts, shape=(self._height, len(self._used) + 1))
        self._columns = _compressed(points.tocsc(), np.int32)
        if metric.p in (1, 2):
            self._columns = _with_full_lists(self._columns, self._height)

    def _lists_of(self, columns: Array) -> Array:
        if self._used is None:
            return columns
        places = np.searchsorted(self._used, columns)
        is_used = np.searchsorted(self._used, columns, "right") > places
        return np.where(is_used, places, len(self._used))

    def overlaps(self, queries: Sparse) -> FloatArray:
        weights = self._metric.weights
        terms = _compressed(queries)._replace(places=self._lists_of(queries.indices).astype(int))
        tile = np.empty((queries.shape[0], self._height))
        factors = np.ones(queries.nnz) if weights is None else weights[queries.indices]
        kernels.add_overlaps((self._columns, terms), factors, self._metric.p, tile)
        return tile


def _with_full_lists(lists: Compressed, height: int) -> Compressed:
    """Pad with zeros the lists of a quarter of the rows or more: a full one is read in lanes."""
    sizes = np.diff(lists.starts)
    is_padded = (4 * sizes >= height) & (sizes < height)
    if not is_padded.any():
        return lists
    starts = offsets_of(np.where(is_padded, height, sizes))
    padded = Compressed(starts, np.empty(starts[-1], np.int32), np.zeros(starts[-1]))
    kernels.spread_lists(lists, len(sizes), height, padded)
    return padded


class SetFinder(ExhaustiveFinder):
    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings, self._sizes = _Postings(_ones(points), metric), np.diff(points.indptr) * 1.0

    def keys(self, queries: Sparse) -> FloatArray:
        tile, sizes = self._postings.overlaps(_ones(queries)), np.diff(queries.indptr)
        formula = SET_FORMULAS[self._metric.name]
        set_distances(formula, float(self._columns), sizes * 1.0, self._sizes, tile)
        return tile


class _RulerFinder(PairFinder):
    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._postings, self._rows = _Postings(points, metric), _compressed(points)
        self._longest = int(np.diff(points.indptr).max())
        self._weights = np.empty(0) if metric.weights is None else np.array(metric.weights)
        self._divisor = metric.divisor(self._columns)

    def measure(self, queries: Sparse, owners: IntArray, rows: IntArray) -> FloatArray:
        keys = np.empty(len(rows))
        kernels.measure_pairs(self._pairing(queries), owners, rows, keys)
        return keys

    def _limits(self, reach: FloatArray) -> FloatArray:
        """The largest stand-in of a row within each reach."""
        return reach + SLACK

    def _refined(self, queries: Sparse, stand_ins: FloatArray, goal: Goal) -> Iterator[Found]:
        search = functools.partial(sift, tile_lines(stand_ins))
        measure = functools.partial(self.measure, queries)
        limits = self._limits(reach_of(search, measure, len(stand_ins), goal))
        for candidates in search(candidates_within(limits)):
            yield from refine(candidates, measure, goal)

    def _pairing(self, queries: Sparse) -> Pairing:
        most = self._longest + int(np.diff(queries.indptr).max())
        ruler = replace(self._metric, weights=None).ruler(most)._replace(divisor=self._divisor)
        matrices = self._rows, _compressed(queries)
        scratch = np.empty(most * LANES), np.empty(most)
        return Pairing(ruler, self._weights, len(self._weights) > 0, *matrices, *scratch)


class CosineFinder(_RulerFinder):
    def keys(self, queries: Sparse) -> FloatArray:
        tile = self._postings.overlaps(queries)
        kernels.cosine_distances(self._pairing(queries), tile.size, tile)
        return tile

    def find(self, queries: Sparse, goal: Goal) -> Iterator[Found]:
        tile = self._postings.overlaps(queries)
        if kernels.cosine_distances(self._pairing(queries), tile.size // 512 + 256, tile):
            return sift(tile_lines(tile), goal)
        return self._refined(queries, tile, goal)


class MinkowskiFinder(_RulerFinder):
    """A sum of powers, split into the rows' own sums and their overlap, cancels: it only bounds."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        super().__init__(points, metric)
        self._sums = self._sums_of_powers(points)
        self._underflow = 1e-290 * self._weights.max(initial=1)

    def find(self, queries: Sparse, goal: Goal) -> Iterator[Found]:
        order = self._metric.p
        if order == math.inf:
            return super().find(queries, goal)
        tile = self._postings.overlaps(queries)
        kernels.lower_bounds(self._sums_of_powers(queries), self._sums, 1.0 + (order == 2), tile)
        return self._refined(queries, tile, goal)

    def _limits(self, reach: FloatArray) -> FloatArray:
        is_root = self._metric.p > 1 and self._metric.form != exact.SQUARED
        with np.errstate(over="ignore", under="ignore"):
            keys = reach * self._divisor * (1 + SLACK)
            sums: FloatArray = keys**self._metric.p if is_root else keys
        return np.asarray(sums + self._underflow)

    def _sums_of_powers(self, rows: Sparse) -> FloatArray:
        with np.errstate(over="ignore", under="ignore"):
            powers = np.abs(rows.data) ** self._metric.p
            if len(self._weights):
                powers *= self._weights[rows.indices]
            sums = np.add.reduceat(np.append(powers, 0), rows.indptr[:-1])
        return np.where(np.diff(rows.indptr), sums, 0.0)


def _compressed(matrix: Sparse, places: type = np.int64) -> Compressed:
    starts = matrix.indptr.astype(np.int64)
    return Compressed(starts, np.require(matrix.indices, places, ["C", "W"]), matrix.data)


def _ones(rows: Sparse) -> Sparse:
    return type(rows)((np.ones(rows.nnz), rows.indices, rows.indptr), shape=rows.shape)
