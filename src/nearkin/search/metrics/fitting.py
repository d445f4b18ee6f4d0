"""Making a metric ready for its training rows."""

import functools
from dataclasses import replace

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Rows, is_sparse
from nearkin.errors import InputError
from nearkin.kernels.search import exact
from nearkin.search.metrics.embeddings import rescaled_columns, some_columns
from nearkin.search.metrics.metric import DENSE_ONLY, Metric

_EPSILON = float(np.finfo(np.float64).eps)


def fit_metric(metric: Metric, rows: Rows, magnitude: float) -> Metric:
    """The metric for training rows whose largest value has the given size."""
    if metric.is_fitted:
        return metric
    _check_shape(metric, rows)
    return replace(_adapted(metric, rows, magnitude), is_fitted=True)


def _adapted(metric: Metric, rows: Rows, magnitude: float) -> Metric:
    if metric.name == "seuclidean":
        return _standardised(metric, rows)
    if metric.learns:
        kept, exponents, centred = _varying_columns(rows)
        covariance = centred.T @ centred / max(len(rows) - 1, 1)
        embed = functools.partial(rescaled_columns, kept, exponents)
        return replace(metric, precision=pseudo_inverse(covariance), embed=embed, learns=False)
    if metric.weights is not None and not metric.weights.all():
        kept = np.flatnonzero(metric.weights)
        embed = functools.partial(some_columns, kept)
        metric = replace(metric, weights=metric.weights[kept], embed=embed)
    if metric.form == exact.SQUARED and magnitude and not 1e-100 < magnitude < 1e100:
        return replace(metric, form=exact.EUCLIDEAN, power=2.0)  # Squares would leave float64.
    return metric


def _check_shape(metric: Metric, rows: Rows) -> None:
    height, columns = rows.shape
    if is_sparse(rows) and metric.name in DENSE_ONLY:
        raise InputError(
            f"The {metric.name} metric does not take sparse input. Convert it with .toarray(), "
            "or use cosine, hamming, jaccard or a Minkowski distance."
        )
    for what, given in [
        ("column weights w", metric.weights),
        ("variances V", metric.variances),
        ("rows in V or VI", metric.precision),
    ]:
        if given is not None and len(given) != columns:
            raise InputError(
                f"There are {len(given)} {what}, but {columns} columns. Give one for each column."
            )
    if metric.name == "haversine" and columns != 2:
        raise InputError(
            "The haversine distance needs 2 columns, latitude and longitude in radians, "
            f"but there are {columns}."
        )
    if metric.family == "precomputed" and height != columns:
        raise InputError(
            f"Precomputed distances must be square to fit, but are {height} x {columns}. "
            "Give the distance from each training row to each."
        )


def _standardised(metric: Metric, rows: Array) -> Metric:
    """Weighted Euclidean distance. A column that does not vary is left out."""
    if metric.variances is None:
        kept, exponents, centred = _varying_columns(rows)
        variances = np.einsum("ij,ij->j", centred, centred) / max(len(rows) - 1, 1)
        magnitude = 1.0
    else:
        low, high = _extremes(rows)
        sizes, spreads = np.maximum(-low, high), np.sqrt(metric.variances)
        # The variance of a constant column is often not 0 but the rounding error of its mean.
        is_noise = (low == high) & (spreads <= sizes * _EPSILON * (len(rows) + 2))
        kept = np.flatnonzero((spreads > 0) & ~is_noise)
        exponents = np.frexp(spreads[kept])[1]
        variances = np.ldexp(metric.variances[kept], -2 * exponents)
        magnitude = float(rescaled_columns(kept, exponents, sizes[None]).max(initial=0))
    if not variances.any():
        return replace(metric, embed=_one_point, variances=None, learns=False, magnitude=0.0)
    embed = functools.partial(rescaled_columns, kept, exponents)
    fitted = replace(metric, weights=1 / variances, embed=embed, magnitude=magnitude)
    return replace(fitted, variances=None, learns=False)


def _one_point(rows: FloatArray) -> FloatArray:
    return np.zeros((len(rows), 1))


def _extremes(rows: Array) -> tuple[FloatArray, FloatArray]:
    return rows.min(axis=0).astype(np.float64), rows.max(axis=0).astype(np.float64)


def _varying_columns(rows: Array) -> tuple[IntArray, IntArray, FloatArray]:
    """Those columns (or the first), the exponents that bring them within 1, and them centred."""
    low, high = _extremes(rows)
    kept = np.flatnonzero(low < high) if (low < high).any() else np.zeros(1, np.int64)
    exponents = np.frexp(np.maximum(-low, high)[kept])[1].astype(np.int64)
    centred = rescaled_columns(kept, exponents, rows.astype(np.float64, copy=False))
    centred -= centred[0].copy()
    centred -= centred.mean(axis=0)
    return kept, exponents, centred


def checked_square(matrix: FloatArray, name: str) -> FloatArray:
    """The symmetric part of a matrix that gives no direction a negative squared length."""
    if matrix.shape[0] == matrix.shape[1] > 0 and (np.diag(matrix) >= 0).all():
        symmetric = matrix / 2 + matrix.T / 2
        values = np.linalg.eigvalsh(_with_unit_diagonal(symmetric)[0])
        if values[0] >= -1e-6 * values[-1]:
            return np.ascontiguousarray(symmetric)
    raise InputError(
        f"{name} must be a square, positive semi-definite matrix. "
        "Leave it out to have it estimated from the training rows."
    )


def pseudo_inverse(covariance: FloatArray) -> FloatArray:
    """Directions without variance count for nothing. Units do not decide which they are."""
    correlation, spreads = _with_unit_diagonal(covariance)
    inverse = np.linalg.pinv(correlation, rtol=1e3 * _EPSILON, hermitian=True) / spreads
    return np.ascontiguousarray((inverse + inverse.T) / 2)


def _with_unit_diagonal(matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
    roots = np.sqrt(np.where(np.diag(matrix), np.diag(matrix), 1))
    divisors = np.outer(roots, roots)
    return matrix / divisors, divisors
