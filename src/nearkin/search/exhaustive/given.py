"""Distances that come from outside: a function's, or the user's own table."""

from collections.abc import Iterator

import numpy as np

from nearkin.arrays import FloatArray, Rows, is_sparse, owners_of
from nearkin.errors import InputError
from nearkin.search.exhaustive.base import ExhaustiveFinder
from nearkin.search.exhaustive.sifting import ragged_lines, sift, tile_lines
from nearkin.search.metrics import Metric
from nearkin.search.neighbourhoods import Found, Goal


class FunctionFinder(ExhaustiveFinder):
    def keys(self, queries: Rows) -> FloatArray:
        assert self._metric.pairwise is not None
        keys = np.array(self._metric.pairwise(queries, self._points), np.float64, order="C")
        if self._metric.allows_nan:  # The rows have too little in common to be compared.
            keys[np.isnan(keys)] = np.inf
        if not keys.min() >= 0:
            raise InputError(
                f"The {self._metric.name} metric gave a negative or NaN distance to training row "
                f"{np.argwhere(~(keys >= 0))[0, 1]}. Use a metric that is defined for these rows."
            )
        return keys


class PrecomputedFinder(ExhaustiveFinder):
    """A query is its distances. If it is sparse, only the rows that it stores are on offer."""

    def __init__(self, points: Rows, metric: Metric) -> None:
        super().__init__(points, metric)
        self.most_queries = 1 << 14  # `find` makes no tile of its own.

    def keys(self, queries: Rows) -> FloatArray:
        if not is_sparse(queries):
            return np.asarray(queries + 0.0)  # -0 becomes 0.
        keys = np.full(queries.shape, np.nan)
        keys[owners_of(queries.indptr), queries.indices] = queries.data + 0.0
        return keys

    def find(self, queries: Rows, goal: Goal) -> Iterator[Found]:
        if not is_sparse(queries):
            return sift(tile_lines(queries), goal)
        return sift(ragged_lines(queries.indptr, queries.indices, queries.data), goal)
