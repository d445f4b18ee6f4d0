"""Refusing bad input before any search, with the place and the remedy."""

import math
import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, FloatArray, Rows, Sparse, is_sparse, owners_of
from nearkin.errors import InputError
from nearkin.search.threads import run_jobs

MOST_ROWS = 2**31 - 64  # Row numbers are int32 inside the kernels.
_CHUNK_CELLS = 1 << 19


def row_chunks(rows: Array) -> list[slice]:
    """Slices of rows that each fit the cache."""
    step = max(1, _CHUNK_CELLS // rows.shape[1])
    return [slice(start, start + step) for start in range(0, len(rows), step)]


def as_rows(data: Any, what: str, are_distances: bool = False) -> Rows:
    """A numeric array, or a CSR array. Unless it is a graph, no cell is stored twice."""
    rows: Rows = data if is_sparse(data) else np.asarray(data)
    if rows.ndim != 2:
        raise InputError(
            f"The {what} must be a 2-D table of rows and columns, but has shape {rows.shape}. "
            "Reshape your data with .reshape(-1, 1) for one column, or .reshape(1, -1) for one row."
        )
    if rows.dtype.kind not in "biuf":
        raise InputError(f"The {what} must hold real numbers, not {rows.dtype}. Encode it first.")
    if not is_sparse(rows):
        return rows
    if are_distances and rows.format not in ("csr", "csc", "coo", "lil"):
        raise TypeError(  # as scikit-learn does
            f"The {what} is a sparse matrix in {rows.format} format, which cannot tell a distance "
            "of 0 from an absent one. Build it in CSR format."
        )
    # A graph comes sorted by distance, and sorting it by column would take longer than its search.
    return as_csr(rows, canonical=not are_distances)


def as_csr(rows: Rows, canonical: bool = True) -> Sparse:
    from scipy.sparse import csr_array

    matrix = csr_array(rows if is_sparse(rows) else np.asarray(rows, np.float64))
    if canonical and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def check_training_shape(rows: Rows) -> None:
    height, columns = rows.shape
    if not height or not columns:
        raise InputError(
            f"The training data is empty: it has {height} rows and {columns} columns. "
            "Give at least one of each."
        )
    if height > MOST_ROWS:
        raise InputError(
            f"The training data has {height:,} rows, and one index holds {MOST_ROWS:,}. "
            "Use nearkin.dask to spread it over several."
        )


def check_columns(queries: Rows, columns: int) -> None:
    if queries.shape[1] != columns:
        raise InputError(
            f"The queries have {queries.shape[1]} columns, but the training data has {columns}. "
            "Give the same columns in the same order."
        )


def check_values(table: Rows, what: str, threads: int | None, allow_nan: bool) -> float:
    """Refuse what is not finite, warn of integers that float64 blurs, give the largest size."""
    rows = _stored(table)
    if rows.size == 0:
        return 0.0
    smallest, largest = (np.fmin, np.fmax) if allow_nan else (np.minimum, np.maximum)

    def size_in(chunk: slice) -> float:
        part = rows[chunk]
        size = max(float(largest.reduce(part, axis=None)), -float(smallest.reduce(part, axis=None)))
        return size if not math.isnan(size) else 0.0 if allow_nan else math.inf

    size = max(run_jobs(size_in, row_chunks(rows), threads))
    if size == math.inf:
        with np.errstate(over="ignore"):
            values = rows.astype(np.float64, copy=False)
        wrong = np.isinf(values) if allow_nan else ~np.isfinite(values)
        found = "NaN" if np.isnan(values[wrong][0]) else "infinity"
        raise InputError(
            f"The {what} contains {found} at {_first_place(table, wrong)}. "
            "Fill in or drop that row; AutoKNNClassifier and AutoKNNRegressor accept gaps."
        )
    if size >= 2**53 and rows.dtype.kind in "iu":
        for column in np.unique(_places(table, (rows > 2**53) | (rows < -(2**53)))[1]):
            warnings.warn(
                f"The {what} has integers beyond 2**53 in column {column}, which float64 cannot "
                "all tell apart. Subtract an offset from that column first.",
                UserWarning,
                stacklevel=2,
            )
    return size


def check_distances(table: Rows, what: str) -> None:
    values = _stored(table)
    if values.min(initial=0) < 0:
        raise InputError(
            f"Negative values in data that are precomputed distances: the {what} has one at "
            f"{_first_place(table, values < 0)}. Give distances, not similarities."
        )


def check_stored_neighbours(graph: Sparse, k: int, leave_out: bool) -> None:
    """Sparse precomputed distances offer only the rows that they store."""
    sizes = np.diff(graph.indptr)
    if leave_out:
        owners = owners_of(graph.indptr)
        sizes[owners[graph.indices == owners]] -= 1
    for row in np.flatnonzero(sizes < k)[:1]:
        raise InputError(
            f"{k} neighbours are needed, but row {row} of the precomputed graph stores "
            f"{sizes[row]}{' besides itself' * leave_out}. Lower n_neighbors, or build the graph "
            "with more."
        )


def _stored(table: Rows) -> Array:
    values: Array = table.data[:, None] if is_sparse(table) else table
    return values


def _places(table: Rows, marked: Array) -> tuple[Array, ...]:
    """The rows and columns of some of the `_stored` values."""
    if not is_sparse(table):
        return np.nonzero(marked)
    return owners_of(table.indptr)[marked[:, 0]], table.indices[marked[:, 0]]


def _first_place(table: Rows, marked: Array) -> str:
    rows, columns = _places(table, marked)
    return f"row {rows[0]}, column {columns[0]}"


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


def check_radius(radius: ArrayLike | None, queries: int) -> FloatArray:
    """One radius for each query."""
    radii = np.asarray(radius)
    if (
        radii.dtype.kind not in "iuf"
        or radii.shape not in ((), (queries,))
        or not (radii >= 0).all()
    ):
        raise InputError(f"radius must be a number of at least 0, or one a query, not {radius!r}.")
    return np.broadcast_to(radii.astype(np.float64), queries)
