"""The Mahalanobis distance, directly from the gaps between two rows."""

import math

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import kernel
from nearkin.kernels.lanes import LANES, load_first, splat, total
from nearkin.kernels.pointers import pointers


@kernel
def measure_quadratic(
    precision: FloatArray,
    points: FloatArray,
    rows: IntArray,
    queries: FloatArray,
    owners: IntArray,
    scratch: FloatArray,
    keys: FloatArray,
) -> None:
    """The distance from each of `rows` to its owner among the queries."""
    columns, gaps = len(precision), pointers(scratch)
    for pair in range(len(keys)):
        point = pointers(points) + rows[pair] * columns
        query, largest = pointers(queries) + owners[pair] * columns, 1e-300
        for column in range(columns):
            gaps[column] = point[column] - query[column]
            largest = max(largest, abs(gaps[column]))
        # A power of two keeps the squares in range and rounds nothing.
        zoom = 2.0**-600 if largest > 1e100 else 2.0**600 if largest < 1e-100 else 1.0
        for column in range(columns):
            gaps[column] *= zoom
        sums = splat(0.0, LANES)
        for first in range(0, columns, LANES):
            mixed, left = splat(0.0, LANES), columns - first
            for column in range(columns):
                line = pointers(precision) + (column * columns + first)
                mixed += load_first(line, LANES, left, 0.0) * gaps[column]
            sums += mixed * load_first(gaps + first, LANES, left, 0.0)
        square = total(sums)
        keys[pair] = math.inf if math.isnan(square) else math.sqrt(max(square, 0.0)) / zoom
