"""Sparse rows listed by column, and sums over the columns that they share with a query.

The *overlap* of two rows is the sum of |q|^p + |x|^p - |q - x|^p or, for p = 2, of q * x alone.
For p of 1 or 2 the commonest columns have *full* lists, with a value for every row, zeros included,
and no use for their places.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import LANES, Lanes, load, store
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.tiles.prefetch import prefetch_entries
from nearkin.kernels.search.tiles.sparse import Compressed

_AHEAD = 3  # lists


class Overlaps(NamedTuple):
    lists: Compressed
    height: int
    order: float
    queries: Compressed  # whose places are numbers of lists
    weights: Pointer  # one for each of their values


@kernel
def count_lists(numbers: Array, sizes: IntArray) -> None:
    for entry in range(len(numbers)):
        pointers(sizes)[numbers[entry]] += 1


@kernel
def fill_lists(
    arrays: tuple[Compressed, Compressed], ends: IntArray, is_full: Array, squares: FloatArray
) -> None:
    """Deal rows into lists of zeros that so far end at `ends`. Sum their squares in full lists."""
    rows, lists = pointers(arrays)
    for row in range(len(squares)):
        squared = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            soon = pointers(ends)[rows.places[min(entry + 24, rows.starts[len(squares)] - 1)]]
            prefetch_entries(lists.places + soon, lists.values + soon, 1)
            number, value = rows.places[entry], rows.values[entry]
            full, end = pointers(is_full)[number], pointers(ends) + number
            lists.places[end[0]], lists.values[end[0] + row * full] = row, value
            end[0] += 1 - full
            squared += value * full * value
        squares[row] = squared


@kernel
def fill_tile(overlaps: Overlaps, tile: FloatArray) -> None:
    for query in range(len(tile)):
        fill_line(pointers(overlaps), query, False, pointers(tile) + query * overlaps.height)


@subroutine
def fill_line(overlaps: Overlaps, query: int, skips: bool, line: Pointer) -> float:
    """A query's overlap with each row, perhaps without the full lists.

    Returns the query's length in the lists that were skipped, or -1 if none were.
    """
    _, height, order, queries, weights = overlaps
    squared = -1.0
    for row in range(height):
        line[row] = 0.0
    for term in range(queries.starts[query], queries.starts[query + 1]):
        value, weight, (rows, values, size) = (
            queries.values[term],
            weights[term],
            _list(overlaps, term),
        )
        if term + _AHEAD < queries.starts[query + 1]:
            next_rows, next_values, next_size = _list(overlaps, term + _AHEAD)
            prefetch_entries(next_rows, next_values, next_size % height)
        if order != 1 and order != 2:
            own = _power(value, order)
            for entry in range(size):
                overlap = own + _power(values[entry], order) - _power(value - values[entry], order)
                line[rows[entry]] += overlap * weight
        elif size < height and order == 2:  # The usual case, with no test inside its loop.
            value *= weight
            for entry in range(size):
                line[rows[entry]] += values[entry] * value
        elif size < height:
            for entry in range(size):
                line[rows[entry]] += _plain_overlap(values[entry], value, order) * weight
        elif skips:
            squared = max(squared, 0.0) + value * value
        else:
            _add_full_list(values, value, weight, order, line, height)
    return float(np.sqrt(squared)) if squared >= 0 else -1.0


@inline
def fill_skipped(overlaps: Overlaps, query: int, rows: Pointer, count: int, dots: Pointer) -> None:
    """The dot products that `fill_line` skipped, for some rows only."""
    for i in range(count):
        dots[i] = 0.0
    for term in range(overlaps.queries.starts[query], overlaps.queries.starts[query + 1]):
        _, values, size = _list(overlaps, term)
        if size == overlaps.height:
            for i in range(count):
                dots[i] += values[rows[i]] * overlaps.queries.values[term]


@inline
def _list(overlaps: Overlaps, term: int) -> tuple[Pointer, Pointer, int]:
    """The rows, values and size of the list for one of the queries' values."""
    lists, edges = overlaps.lists, overlaps.lists.starts + overlaps.queries.places[term]
    return lists.places + edges[0], lists.values + edges[0], edges[1] - edges[0]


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
