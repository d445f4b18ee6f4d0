"""Sparse rows, and the exact distance between two of them."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Sparse
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import LANES, lane_at, load, splat, store, total
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.exact import Ruler, measure


class Compressed(NamedTuple):
    """A CSR or CSC matrix whose lines are in order."""

    starts: Pointer
    places: Pointer
    values: Pointer


def compressed(matrix: Sparse, places: Array | None = None) -> Compressed:
    """Places are int32 wherever they fit, so that each kernel is usually compiled once."""
    dtype = np.int32 if matrix.shape[1] < 2**31 - 1 else np.int64
    places = np.require(matrix.indices if places is None else places, dtype, ["C", "W"])
    return Compressed(matrix.indptr.astype(np.int64), places, matrix.data)


class Pairing(NamedTuple):
    """All that it takes to measure a sparse row exactly."""

    ruler: Ruler  # with room for the weights of the columns that either row has
    weights: Pointer
    is_weighted: bool
    points: Compressed
    queries: Compressed
    panel: Pointer
    query: Pointer


@inline
def _entry(rows: Compressed, entry: int, end: int) -> tuple[int, float]:
    if entry < end:
        return rows.places[entry] + 0, rows.values[entry]
    return 1 << 62, 0.0


@subroutine
def measure_pair(pairing: Pairing, query: int, row: int) -> float:
    """Columns that are zero in both rows add nothing, so the key is the dense rows' to the bit."""
    ruler, points, queries = pairing.ruler, pairing.points, pairing.queries
    left, left_end = points.starts[row], points.starts[row + 1]
    right, right_end, size = queries.starts[query], queries.starts[query + 1], 0
    while left < left_end or right < right_end:
        own, value = _entry(points, left, left_end)
        other, wanted = _entry(queries, right, right_end)
        in_row, in_query = own <= other, other <= own  # A branch on these would be mispredicted.
        store(pairing.panel + size * LANES, splat(value * in_row, LANES))
        pairing.query[size] = wanted * in_query
        if pairing.is_weighted:
            ruler.weights[size] = pairing.weights[min(own, other)]
        left, right, size = left + in_row, right + in_query, size + 1
    shortened = Ruler(ruler.form, ruler.p, ruler.weights, ruler.divisor, size)
    key: float = lane_at(measure(shortened, pairing.panel, pairing.query, 1), 0)
    return key


@kernel
def measure_pairs(pairing: Pairing, owners: IntArray, rows: IntArray, keys: FloatArray) -> None:
    for pair in range(len(keys)):
        keys[pair] = measure_pair(pointers(pairing), owners[pair], rows[pair])


@kernel
def normalise_sparse(arrays: Compressed, height: int, lanes: FloatArray) -> None:
    """`directions.normalise` in place, with its sums in the same order so that every bit agrees."""
    rows, squares = pointers(arrays), pointers(lanes)
    for row in range(height):
        values, places = rows.values + rows.starts[row], rows.places + rows.starts[row]
        size, largest = rows.starts[row + 1] - rows.starts[row], 0.0
        for entry in range(size):
            largest = max(largest, abs(values[entry]))
        for entry in range(size):
            values[entry] /= largest
        store(squares, splat(0.0, LANES))
        for entry in range(size):
            squares[places[entry] & (LANES - 1)] += values[entry] * values[entry]
        shrink = 1 / np.sqrt(total(load(squares, LANES)))
        for entry in range(size):
            values[entry] *= shrink
