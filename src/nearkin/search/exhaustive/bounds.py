"""Metrics that a Minkowski distance bounds, once the rows are mapped to *images*."""

from typing import Protocol

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.search.metrics import Metric

_FARTHEST = 1e150  # Beyond it, whitened rows rule nothing out.
_ROUNDING = 1 + 1e-9
_MOST_RATIO_COLUMNS = 16  # In more, those bounds let most rows through.


class Bound(Protocol):
    order: float

    def images(self, rows: FloatArray) -> FloatArray: ...

    def limits(self, queries: FloatArray, reach: FloatArray) -> FloatArray:
        """How far from each query's image those of the rows within reach can be, or infinity."""


def bound_for(points: FloatArray, metric: Metric) -> Bound | None:
    """The metric's bound, if it has one and there are enough rows for it to pay."""
    height, columns = points.shape
    if metric.precision is not None:
        return _Whitening(points, metric.precision) if height * columns > 1000 else None
    if metric.family != "ratios" or columns > _MOST_RATIO_COLUMNS or height < 2000:
        return None
    weights = metric.column_weights(columns)
    return _Logarithms(weights) if metric.name == "canberra" else _Sizes(weights)


class _Whitening:
    """The Mahalanobis distance is the Euclidean one between whitened rows, but for rounding."""

    order = 2.0

    def __init__(self, points: FloatArray, precision: FloatArray) -> None:
        self._stretch, columns = np.sqrt(np.diag(precision)), len(precision)
        divisors = np.where(self._stretch, self._stretch, 1)
        values, vectors = np.linalg.eigh(precision / divisors / divisors[:, None])
        self._whitening = vectors * np.sqrt(values.clip(min=0))
        self._centre = np.median(points[:: len(points) // 255 + 1] / 2, axis=0) * 2
        # Both ways to a squared distance err by at most this much of the squared, stretched gap.
        rounding = 16 * (columns + 2) * columns * np.finfo(float).eps
        self._error, self._longest = rounding - min(values.min(), 0), self._lengths(points).max()

    def images(self, rows: FloatArray) -> FloatArray:
        return np.asarray(self._stretched(rows) @ self._whitening)

    def limits(self, queries: FloatArray, reach: FloatArray) -> FloatArray:
        errors = np.sqrt(self._error) * (self._lengths(queries) + self._longest) + 1e-160
        return np.asarray(np.hypot(reach, errors))

    def _stretched(self, rows: FloatArray) -> FloatArray:
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = (rows - self._centre) * self._stretch
        return np.fmin(np.fmax(gaps, -_FARTHEST, out=gaps), _FARTHEST, out=gaps)

    def _lengths(self, rows: FloatArray) -> FloatArray:
        stretched = self._stretched(rows)
        lengths = np.sqrt(np.einsum("ij,ij->i", stretched, stretched))
        return np.where(lengths < _FARTHEST / 2, lengths, np.inf)


class _Logarithms:
    """A Canberra term is tanh(g / 2) of the gap g between logarithms, or 1 if the signs differ.

    As tanh is concave, terms that sum to r < 1 have gaps that sum to at most 2 artanh(r).
    """

    order = 1.0

    def __init__(self, weights: FloatArray) -> None:
        self._lightest = weights.min()

    def images(self, rows: FloatArray) -> FloatArray:
        # No logarithm is below -745, so the two signs and 0 stay apart.
        return np.asarray(np.sign(rows) * (np.log(np.abs(rows).clip(min=5e-324)) + 800))

    def limits(self, queries: FloatArray, reach: FloatArray) -> FloatArray:
        sums = np.minimum(reach / self._lightest * _ROUNDING, 0.99)
        return np.where(sums < 0.99, 2 * np.arctanh(sums) + 1e-12 * queries.shape[1], np.inf)


class _Sizes:
    """Bray-Curtis is m / (|q| + |x|) in Manhattan lengths, and |x| is at most |q| + m."""

    order = 1.0

    def __init__(self, weights: FloatArray) -> None:
        self._weights = weights / weights.min()
        # The rows that pass grow as (1 - reach) ** -columns.
        self._widest = min(0.9, 3 / len(weights))

    def images(self, rows: FloatArray) -> FloatArray:
        return rows

    def limits(self, queries: FloatArray, reach: FloatArray) -> FloatArray:
        shares = np.minimum(reach * _ROUNDING + 1e-300, self._widest)
        limits = 2 * (np.abs(queries) @ self._weights) * shares / (1 - shares) * _ROUNDING + 1e-300
        return np.where(shares < self._widest, limits, np.inf)
