"""Refusing bad input before any search, with the place and the remedy."""

import math
import warnings
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.search.threads import run_jobs

MOST_ROWS = 2**31 - 64  # Row numbers are int32 inside the kernels.
_CHUNK_CELLS = 1 << 19


def row_chunks(rows: Array) -> list[slice]:
    """Slices of rows that each fit the cache."""
    step = max(1, _CHUNK_CELLS // rows.shape[1])
    return [slice(start, start + step) for start in range(0, len(rows), step)]


def as_rows(data: ArrayLike, what: str) -> Array:
    rows = np.asarray(data)
    if rows.ndim != 2:
        raise InputError(
            f"The {what} must be a 2-D table of rows and columns, but has shape {rows.shape}. "
            "Reshape your data with .reshape(-1, 1) for one column, or .reshape(1, -1) for one row."
        )
    if rows.dtype.kind not in "biuf":
        raise InputError(f"The {what} must hold real numbers, not {rows.dtype}. Encode it first.")
    return rows


def check_training_shape(rows: Array) -> None:
    if 0 in rows.shape:
        raise InputError(
            f"The training data is empty: it has {len(rows)} rows and {rows.shape[1]} columns. "
            "Give at least one of each."
        )
    if len(rows) > MOST_ROWS:
        raise InputError(
            f"The training data has {len(rows):,} rows, and one index holds {MOST_ROWS:,}. "
            "Use nearkin.dask to spread it over several."
        )


def check_columns(queries: Array, columns: int) -> None:
    if queries.shape[1] != columns:
        raise InputError(
            f"The queries have {queries.shape[1]} columns, but the training data has {columns}. "
            "Give the same columns in the same order."
        )


def check_values(rows: Array, what: str, threads: int | None, allow_nan: bool) -> float:
    """Refuse what is not finite, warn of integers that float64 blurs, give the largest size."""
    if rows.size == 0:
        return 0.0
    smallest, largest = (np.fmin, np.fmax) if allow_nan else (np.minimum, np.maximum)

    def size_in(chunk: slice) -> float:
        part = rows[chunk]
        size = max(float(largest.reduce(part, axis=None)), -float(smallest.reduce(part, axis=None)))
        return math.inf if math.isnan(size) else size

    size = max(run_jobs(size_in, row_chunks(rows), threads))
    if size == math.inf:
        with np.errstate(over="ignore"):
            values = rows.astype(np.float64, copy=False)
        for row, column in np.argwhere(np.isinf(values) if allow_nan else ~np.isfinite(values))[:1]:
            found = "NaN" if np.isnan(values[row, column]) else "infinity"
            raise InputError(
                f"The {what} contains {found} at row {row}, column {column}. "
                "Fill in or drop that row; AutoKNNClassifier and AutoKNNRegressor accept gaps."
            )
    if size >= 2**53 and rows.dtype.kind in "iu":
        for column in np.flatnonzero((rows.max(axis=0) > 2**53) | (rows.min(axis=0) < -(2**53))):
            warnings.warn(
                f"The {what} has integers beyond 2**53 in column {column}, which float64 cannot "
                "all tell apart. Subtract an offset from that column first.",
                UserWarning,
                stacklevel=2,
            )
    return size


def check_k(k: int, rows: int, leave_out: bool) -> int:
    if isinstance(k, bool) or not isinstance(k, int | Integral) or k < 1:
        raise InputError(f"n_neighbors must be a whole number of at least 1, not {k!r}.")
    if k > rows - leave_out:
        others = f", and so {rows - 1} besides each row itself" if leave_out else ""
        raise InputError(
            f"n_neighbors={k} is more than the training data has: n_samples={rows}{others}. "
            "Lower n_neighbors, or fit on more rows."
        )
    return int(k)


def check_radius(radius: ArrayLike, queries: int) -> FloatArray:
    """One radius for each query."""
    radii = np.asarray(radius)
    if (
        radii.dtype.kind not in "iuf"
        or radii.shape not in ((), (queries,))
        or not (radii >= 0).all()
    ):
        raise InputError(f"radius must be a number of at least 0, or one a query, not {radius!r}.")
    return np.broadcast_to(radii.astype(np.float64), queries)
