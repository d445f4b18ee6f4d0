"""Sparse rows: sums over the columns that two rows share, and their exact distances."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    lane_at,
    load,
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
    """A CSR or CSC matrix whose lines are in order."""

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
def spread_lists(arrays: Compressed, count: int, height: int, zeroed: Compressed) -> None:
    """Copy the lists. In one that has room for every row, a value goes to its row's place."""
    source, target = pointers(arrays), pointers(zeroed)
    for line in range(count):
        start, first = target.starts[line], source.starts[line]
        is_full = target.starts[line + 1] - start == height
        for entry in range(first, source.starts[line + 1]):
            place = start + (source.places[entry] if is_full else entry - first)
            target.places[place], target.values[place] = source.places[entry], source.values[entry]


@kernel
def add_overlaps(
    arrays: tuple[Compressed, Compressed], weights: FloatArray, order: float, tile: FloatArray
) -> None:
    """Sum |q|^p + |x|^p - |q - x|^p over the shared columns: for p = 2, q * x alone.

    The first matrix is the training rows by column. There is a weight for each query value.
    """
    (columns, queries), height = pointers(arrays), tile.shape[1]
    for query in range(len(tile)):
        line = pointers(tile) + query * height
        for row in range(height):
            line[row] = 0.0
        for term in range(queries.starts[query], queries.starts[query + 1]):
            column, value, weight = queries.places[term], queries.values[term], weights[term]
            start, stop = columns.starts[column], columns.starts[column + 1]
            if order != 1 and order != 2:
                own = _power(value, order)
                for entry in range(start, stop):
                    other = columns.values[entry]
                    saved = own + _power(other, order) - _power(value - other, order)
                    line[columns.places[entry]] += saved * weight
            elif stop - start < height:
                for entry in range(start, stop):
                    saved = _plain_overlap(columns.values[entry], value, order)
                    line[columns.places[entry]] += saved * weight
            else:
                _add_full_list(columns.values + start, value, weight, order, line, height)


@inline
def _add_full_list(
    values: Pointer, value: float, weight: float, order: float, line: Pointer, height: int
) -> None:
    whole = height - height % LANES
    for row in range(0, whole, LANES):
        saved = _plain_overlap(load(values + row, LANES), value, order)
        store(line + row, load(line + row, LANES) + saved * weight)
    for row in range(whole, height):
        line[row] += _plain_overlap(values[row], value, order) * weight


@inline
def _plain_overlap(others: Lanes, value: float, order: float) -> Lanes:
    """For an order of 1 or 2, with lanes or with one number."""
    return others * value if order == 2 else abs(others) + abs(value) - abs(others - value)


@inline
def _power(value: float, order: float) -> float:
    return np.float64(value != 0) if order == 0 else abs(value) ** order


@kernel
def cosine_distances(pairing: Pairing, budget: int, tile: FloatArray) -> bool:
    """Turn the dot products of unit vectors into distances, and tell whether all are exact.

    Small distances need the whole rows. Past `budget` of those, they are left within the SLACK.
    """
    height = tile.shape[1]
    for query in range(len(tile)):
        line = pointers(tile) + query * height
        for first in range(0, height, LANES):
            dots = load_first(line + first, LANES, height - first, 0.0)
            store_first(line + first, minimum(maximum(1.0 - dots, 0.0), 2.0), height - first)
            near = bits(dots > 0.9)
            while near and budget > 0:
                row = first + trailing_zeros(near)
                line[row] = _measure_pair(pointers(pairing), query, row)
                near, budget = near & (near - 1), budget - 1
    return budget > 0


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
