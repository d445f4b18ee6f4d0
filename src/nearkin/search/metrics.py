"""Distances: what each name means, and how its rows are laid out for the kernels."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.kernels.search import exact
from nearkin.kernels.search.directions import normalise

_ORDERS = {
    "euclidean": 2.0,
    "l2": 2.0,
    "manhattan": 1.0,
    "cityblock": 1.0,
    "l1": 1.0,
    "chebyshev": math.inf,
    "infinity": math.inf,
}
_FORMS = {0: exact.MISMATCHES, 1: exact.MANHATTAN, 2: exact.EUCLIDEAN, math.inf: exact.CHEBYSHEV}


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance: either a `form` that the kernels know, or a `pairwise` function."""

    name: str
    form: int | None = None
    p: float = 2.0
    weights: FloatArray | None = None  # one for each column of the points
    embed: Callable[[FloatArray], FloatArray] | None = None  # rows to points, each by itself
    pairwise: Callable[[FloatArray, FloatArray], FloatArray] | None = None
    power: float = 1.0  # distance = key ** power
    allows_nan: bool = False

    def fitted(self, rows: Array, magnitude: float) -> "Metric":
        """This metric for training rows whose largest value has the given size."""
        if self.weights is not None and len(self.weights) != rows.shape[1]:
            raise InputError(
                f"There are {len(self.weights)} column weights w, but {rows.shape[1]} columns. "
                "Give one weight for each column."
            )
        if self.name == "haversine" and rows.shape[1] != 2:
            raise InputError(
                "The haversine distance needs 2 columns, latitude and longitude in radians, "
                f"but there are {rows.shape[1]}."
            )
        if self.weights is not None and not self.weights.all():
            kept = np.flatnonzero(self.weights)
            embed = functools.partial(np.take, indices=kept, axis=1)
            return replace(self, weights=self.weights[kept], embed=embed)
        if self.form == exact.SQUARED and not 1e-100 < magnitude < 1e100:
            return replace(self, form=exact.EUCLIDEAN, power=2.0)  # Squares would leave float64.
        return self

    def points(self, rows: Array) -> FloatArray:
        """The rows as the kernels measure them, in a new or writeable array."""
        values: FloatArray = np.array(rows, np.float64, order="C")
        return values if self.embed is None else np.ascontiguousarray(self.embed(values))

    def ruler(self, columns: int) -> exact.Ruler:
        assert self.form is not None
        weights = np.ones(columns) if self.weights is None else np.array(self.weights)
        divisor = float(weights.sum()) if self.name == "hamming" else 1.0
        return exact.Ruler(self.form, self.p, weights, divisor, columns)


def resolve_metric(
    metric: str | Callable[..., float] = "minkowski",
    p: float | None = 2,
    params: Mapping[str, Any] | None = None,
) -> Metric:
    """The metric that scikit-learn's `metric`, `p` and `metric_params` describe."""
    options = dict(params or {})
    if callable(metric):
        return Metric("callable", pairwise=functools.partial(_call_on_pairs, metric, options))
    resolved = _named(metric, options.pop("p", p), _column_weights(options.pop("w", None)))
    if options:
        raise InputError(f"The {metric} metric has no parameter {min(options)!r}. Remove it.")
    return resolved


def _named(name: str, p: float | None, weights: FloatArray | None) -> Metric:
    if name in ("minkowski", "p") or name in _ORDERS:
        order = _ORDERS.get(name, p)
        if not isinstance(order, Real) or not float(order) >= 0:
            raise InputError(f"p must be a number from 0 to infinity, not p={order!r}.")
        p = float(order)
        power = 1 / p if 0 < p < 1 else 1.0
        return Metric(name, _FORMS.get(p, exact.MINKOWSKI), p, weights, power=power)
    if name == "sqeuclidean":
        return Metric(name, exact.SQUARED, weights=weights)
    if name == "hamming":
        return Metric(name, exact.MISMATCHES, 0.0, weights)
    if name not in ("cosine", "haversine"):
        known = ", ".join(sorted([*_ORDERS, "minkowski", "sqeuclidean", "hamming", "cosine"]))
        raise InputError(f"There is no metric {name!r}. Use a function, or one of: {known}.")
    if weights is not None:
        raise InputError(f"The {name} metric takes no column weights w. Scale the columns instead.")
    if name == "cosine":
        return Metric(name, exact.COSINE, embed=_unit_vectors)
    return Metric(name, exact.HAVERSINE, embed=_with_places_on_sphere)


def _column_weights(given: Any) -> FloatArray | None:
    if given is None:
        return None
    weights = np.array(given, np.float64)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError(
            f"The column weights w must be finite numbers of at least 0, not all 0: got {given!r}."
        )
    return weights


def _unit_vectors(rows: FloatArray) -> FloatArray:
    points = np.empty((len(rows), rows.shape[1] + 1))
    normalise(rows, points)
    return points


def _with_places_on_sphere(rows: FloatArray) -> FloatArray:
    """Append x, y and z: the chord between two places is a bound on the arc."""
    sines, cosines = np.sin(rows), np.cos(rows)
    across = cosines[:, 0]
    return np.column_stack([rows, across * cosines[:, 1], across * sines[:, 1], sines[:, 0]])


def _call_on_pairs(
    function: Callable[..., float], options: dict[str, Any], queries: FloatArray, points: FloatArray
) -> FloatArray:
    distances = [[function(query, point, **options) for point in points] for query in queries]
    return np.array(distances, np.float64).reshape(len(queries), len(points))
