"""The finder for metrics that have no bound, and the keys from queries to every row."""

from collections.abc import Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.exact import measure_all
from nearkin.kernels.search.matrix import as_matrix
from nearkin.search.metrics import Metric
from nearkin.search.neighbourhoods import Found, Goal, offsets_of

_TILE_KEYS = 1 << 19


class ExhaustiveFinder:
    def __init__(self, points: Array, metric: Metric) -> None:
        self._points, self._metric = points, metric
        self.most_queries = max(1, _TILE_KEYS // len(points))

    def points(self) -> Array:
        return self._points

    def keys(self, queries: FloatArray) -> FloatArray:
        """The key of every row for each query, in a new array."""
        height, columns = self._points.shape
        if self._metric.pairwise is not None:
            keys = self._metric.pairwise(queries, self._points)
            for _, row in np.argwhere(~(keys >= 0))[:1]:
                raise InputError(
                    f"The {self._metric.name} metric gave a negative or NaN distance to training "
                    f"row {row}. Use a metric that is defined for these rows."
                )
            return keys
        keys, panel = np.empty((len(queries), height)), np.empty(LANES * columns)
        ruler, rows = self._metric.ruler(columns), np.arange(height, dtype=np.int32)
        measure_all(ruler, as_matrix(self._points), rows, queries, panel, keys)
        return keys

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        keys, reach = self.keys(queries), goal.reach
        if reach is None:
            with np.errstate(over="ignore"):
                reach = np.partition(keys, goal.k - 1)[:, goal.k - 1] * goal.tie_factor
        owners, rows = np.divmod(np.flatnonzero(keys <= reach[:, None]), keys.shape[1])
        kept = keys[owners, rows]
        order = np.lexsort((kept, owners))
        offsets = offsets_of(np.bincount(owners, minlength=len(queries)))
        yield Found(np.arange(len(queries)), offsets, rows[order], kept[order])
