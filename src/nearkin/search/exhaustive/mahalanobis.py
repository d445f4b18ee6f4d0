"""The Mahalanobis distance: Euclidean search among whitened rows picks the few to measure."""

import functools
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.search.tiles.quadratic import measure_quadratic
from nearkin.search.exhaustive.base import PairFinder
from nearkin.search.exhaustive.sifting import refine
from nearkin.search.metrics import Metric
from nearkin.search.neighbourhoods import Found, Goal

_FARTHEST = 1e150  # Beyond it, whitened rows rule nothing out.


class _Finder(Protocol):
    most_queries: int

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]: ...


class MahalanobisFinder(PairFinder):
    def measure(self, queries: FloatArray, owners: IntArray, rows: IntArray) -> FloatArray:
        assert self._metric.precision is not None
        keys, gaps = np.empty(len(rows)), np.empty(self._columns)
        measure_quadratic(self._metric.precision, self._points, rows, queries, owners, gaps, keys)
        return keys


class WhitenedFinder(MahalanobisFinder):
    """`euclidean` builds the finder for the whitened rows."""

    def __init__(
        self, points: FloatArray, metric: Metric, euclidean: Callable[[FloatArray], _Finder]
    ) -> None:
        super().__init__(points, metric)
        assert metric.precision is not None
        self._stretch = np.sqrt(np.diag(metric.precision))
        divisors = np.where(self._stretch, self._stretch, 1)
        values, vectors = np.linalg.eigh(metric.precision / divisors / divisors[:, None])
        self._whitening = vectors * np.sqrt(values.clip(min=0))
        self._centre = np.median(points[:: len(points) // 255 + 1] / 2, axis=0) * 2
        # Both ways to a squared distance err by at most this much of the squared, stretched gap.
        rounding = 16 * (self._columns + 2) * self._columns * np.finfo(float).eps
        self._error = rounding - min(values.min(), 0)
        whitened, lengths = self._whitened(points)
        self._longest, self._inner = lengths.max(), euclidean(whitened)
        self.most_queries = self._inner.most_queries

    def _whitened(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The whitened rows, and their stretched distances from the centre."""
        with np.errstate(over="ignore", invalid="ignore"):
            stretched = np.nan_to_num((rows - self._centre) * self._stretch)
            lengths = np.sqrt(np.einsum("ij,ij->i", stretched, stretched))
        lengths[lengths > _FARTHEST] = np.inf
        return stretched.clip(-_FARTHEST, _FARTHEST) @ self._whitening, lengths

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        whitened, lengths = self._whitened(queries)

        def limit(reach: FloatArray) -> FloatArray:
            errors = np.sqrt(self._error) * (lengths + self._longest) + 1e-160
            return np.asarray(np.hypot(reach, errors))

        search = functools.partial(self._inner.find, whitened)
        return refine(search, functools.partial(self.measure, queries), limit, len(queries), goal)
