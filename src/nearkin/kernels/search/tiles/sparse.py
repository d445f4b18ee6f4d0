"""Sparse rows: sums over the columns that two rows share, and their exact distances."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    LANES,
    bits,
    lane_at,
    load_first,
    maximum,
    minimum,
    splat,
    store,
    store_first,
    trailing_zeros,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.exact import Ruler, measure

SLACK = 1e-8  # covers the rounding of sums of up to ten million terms


class Compressed(NamedTuple):
    """A CSR or CSC matrix whose lines are in order and hold no zeros."""

    starts: Pointer
    places: Pointer
    values: Pointer


class Pairing(NamedTuple):
    """All that it takes to measure a sparse row exactly."""

    ruler: Ruler  # with room for the weights of the columns that either row has
    weights: Pointer
    is_weighted: bool
    points: Compressed
    queries: Compressed
    panel: Pointer
    query: Pointer


@subroutine
def _measure_pair(pairing: Pairing, query: int, row: int) -> float:
    """Columns that are zero in both rows add nothing, so the key is the dense rows' to the bit."""
    ruler, points, queries = pairing.ruler, pairing.points, pairing.queries
    left, left_end = points.starts[row], points.starts[row + 1]
    right, right_end, size = queries.starts[query], queries.starts[query + 1], 0
    while left < left_end or right < right_end:
        own = points.places[left] if left < left_end else 1 << 62
        other = queries.places[right] if right < right_end else 1 << 62
        in_row, in_query = own <= other, other <= own
        store(pairing.panel + size * LANES, splat(points.values[left] if in_row else 0.0, LANES))
        pairing.query[size] = queries.values[right] if in_query else 0.0
        if pairing.is_weighted:
            ruler.weights[size] = pairing.weights[min(own, other)]
        left, right, size = left + in_row, right + in_query, size + 1
    shortened = Ruler(ruler.form, ruler.p, ruler.weights, ruler.divisor, size)
    key: float = lane_at(measure(shortened, pairing.panel, pairing.query, 1), 0)
    return key


@kernel
def measure_pairs(pairing: Pairing, owners: IntArray, rows: IntArray, keys: FloatArray) -> None:
    for pair in range(len(keys)):
        keys[pair] = _measure_pair(pointers(pairing), owners[pair], rows[pair])


@kernel
def add_overlaps(
    arrays: tuple[Compressed, Compressed], weights: FloatArray, order: float, tile: FloatArray
) -> None:
    """Sum |q|^p + |x|^p - |q - x|^p over the shared columns: for p = 2, q * x alone.

    The first matrix is the training rows by column. There is a weight for each query value.
    """
    columns, queries = pointers(arrays)
    for query in range(len(tile)):
        line = pointers(tile) + query * tile.shape[1]
        for row in range(tile.shape[1]):
            line[row] = 0.0
        for term in range(queries.starts[query], queries.starts[query + 1]):
            column, value, weight = queries.places[term], queries.values[term], weights[term]
            start, stop = columns.starts[column], columns.starts[column + 1]
            if order == 2:
                value *= weight
                for entry in range(start, stop):
                    line[columns.places[entry]] += columns.values[entry] * value
                continue
            own = _power(value, order)
            for entry in range(start, stop):
                other = columns.values[entry]
                saved = own + _power(other, order) - _power(value - other, order)
                line[columns.places[entry]] += saved * weight


@inline
def _power(value: float, order: float) -> float:
    return (
        abs(value) if order == 1 else np.float64(value != 0) if order == 0 else abs(value) ** order
    )


@kernel
def cosine_distances(pairing: Pairing, tile: FloatArray) -> None:
    """Turn the dot products of unit vectors into distances. Small ones need the whole rows."""
    height = tile.shape[1]
    for query in range(len(tile)):
        line = pointers(tile) + query * height
        for first in range(0, height, LANES):
            dots = load_first(line + first, LANES, height - first, 0.0)
            store_first(line + first, minimum(1.0 - dots, 2.0), height - first)
            near = bits(dots > 0.9)
            while near:
                row = first + trailing_zeros(near)
                line[row] = _measure_pair(pointers(pairing), query, row)
                near &= near - 1


@kernel
def lower_bounds(
    query_sums: FloatArray, row_sums: FloatArray, factor: float, tile: FloatArray
) -> None:
    """Turn overlaps into bounds on the sum of |q - x|^p, given each row's sum of |x|^p."""
    height = len(row_sums)
    for query in range(len(tile)):
        for first in range(0, height, LANES):
            place, left = pointers(tile) + (query * height + first), height - first
            apart = load_first(pointers(row_sums) + first, LANES, left, 0.0) + query_sums[query]
            bounds = apart * (1 - SLACK) - load_first(place, LANES, left, 0.0) * factor
            store_first(place, where(bounds < 1e300, maximum(bounds, 0.0), 0.0), left)
