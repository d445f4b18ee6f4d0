"""Rows as the points that a metric measures. No point depends on any row but its own."""

import numpy as np

from nearkin.arrays import FloatArray, IntArray, Rows, Sparse, is_sparse
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.directions import normalise
from nearkin.kernels.search.tiles.sparse import compressed, normalise_sparse


def some_columns(kept: IntArray, rows: Rows) -> Rows:
    chosen = rows[:, kept]
    return chosen.sorted_indices() if is_sparse(chosen) else chosen


def rescaled_columns(kept: IntArray, exponents: IntArray, rows: FloatArray) -> FloatArray:
    """Powers of two round nothing, so gaps that were equal stay equal."""
    with np.errstate(over="ignore", under="ignore"):
        return np.ldexp(rows[:, kept], -exponents).clip(-1e300, 1e300)


def with_gaps_as_nan(marker: float, rows: FloatArray) -> FloatArray:
    return np.where(rows == marker, np.nan, rows)


def unit_vectors(rows: Rows) -> Rows:
    if is_sparse(rows):
        return _sparse_unit_vectors(rows)
    points = np.empty((len(rows), rows.shape[1] + 1))
    normalise(rows, points)
    return points


def _sparse_unit_vectors(rows: Sparse) -> Sparse:
    """This overwrites `rows`, which store no zeros."""
    (height, width), values, columns, offsets = rows.shape, rows.data, rows.indices, rows.indptr
    normalise_sparse(compressed(rows), height, np.empty(LANES))
    if (is_empty := np.diff(offsets) == 0).any():  # They get a direction of their own.
        values = np.insert(values, offsets[:-1][is_empty], 1.0)
        columns = np.insert(columns.astype(np.int64), offsets[:-1][is_empty], width)
        offsets = offsets + np.append(0, np.cumsum(is_empty))
    return type(rows)((values, columns, offsets), shape=(height, width + 1))


def centred_unit_vectors(rows: FloatArray) -> FloatArray:
    """The correlation of two rows is the cosine between them once they are centred."""
    _, exponents = np.frexp(np.abs(rows).max(axis=1, keepdims=True))
    with np.errstate(under="ignore"):
        rows = np.ldexp(rows, -exponents)
    rows -= rows[:, :1].copy()  # Exact for a constant row, and where an offset dwarfs the spread.
    points: FloatArray = unit_vectors(rows - rows.mean(axis=1, keepdims=True))
    return points


def with_places_on_sphere(rows: FloatArray) -> FloatArray:
    """Append x, y and z: the chord between two places is a bound on the arc."""
    sines, cosines = np.sin(rows), np.cos(rows)
    across = cosines[:, 0]
    return np.column_stack([rows, across * cosines[:, 1], across * sines[:, 1], sines[:, 0]])
