"""A distance, as the finders need it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from nearkin.arrays import FloatArray, Rows, is_sparse
from nearkin.kernels.search import exact

Family: TypeAlias = Literal[
    "ruler", "sets", "incomplete", "quadratic", "ratios", "function", "precomputed"
]


DENSE_ONLY = frozenset(
    {"correlation", "seuclidean", "mahalanobis", "haversine", "nan_euclidean"}
    | {"braycurtis", "canberra", "jensenshannon"}
)


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance. Its `family` says how it is measured: a "ruler" has a `form` in the kernels."""

    name: str
    family: Family = "ruler"
    form: int | None = None
    p: float = 2.0
    weights: FloatArray | None = None  # one for each column of the points
    embed: Callable[[Rows], Rows] | None = None  # rows to points, each by itself
    power: float = 1.0  # distance = key ** power
    magnitude: float | None = None  # of the points, if it is not that of the rows
    variances: FloatArray | None = None  # seuclidean's, until they become weights
    precision: FloatArray | None = None  # mahalanobis's inverse covariance
    learns: bool = False  # Either of those is still to be found from the training rows.
    categories: int = 0  # nan_euclidean's last so many columns differ by 0 or 1.
    pairwise: Callable[[Rows, Rows], FloatArray] | None = None  # a function's
    is_serial: bool = False  # Users' code is called on their own thread alone.
    allows_nan: bool = False
    is_fitted: bool = False  # An index takes it as it is.

    def points(self, rows: Rows) -> Rows:
        """The rows as the kernels measure them, in a new array."""
        if not is_sparse(rows):
            values = np.array(rows, np.float64, order="C")
            return values if self.embed is None else np.ascontiguousarray(self.embed(values))
        points = rows.astype(np.float64)
        if self.family != "precomputed" and not points.data.all():  # There, 0 is a distance.
            points.eliminate_zeros()
        return points if self.embed is None else self.embed(points)

    def divisor(self, columns: int) -> float:
        if self.name != "hamming":
            return 1.0
        return float(columns if self.weights is None else self.weights.sum())

    def column_weights(self, columns: int) -> FloatArray:
        return np.ones(columns) if self.weights is None else np.array(self.weights)

    def ruler(self, columns: int) -> exact.Ruler:
        assert self.form is not None
        weights = self.column_weights(columns)
        return exact.Ruler(self.form, self.p, weights, self.divisor(columns), columns)
