"""The one routine that decides: float64 distances, summed column by column without fusing.

It gives *keys*. A key is the distance, except for orders p below 1, where it is the sum under the
root: that has the same order and cannot overflow.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    asin,
    bits,
    cos,
    count_up,
    load,
    maximum,
    minimum,
    sin,
    splat,
    sqrt,
    store_first,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.matrix import Matrix, gather

EUCLIDEAN, SQUARED, MANHATTAN, CHEBYSHEV, MINKOWSKI, MISMATCHES, COSINE, HAVERSINE = range(8)

_EXPONENT_BITS = 0x7FF << 52


class Ruler(NamedTuple):
    """A distance, as `measure` needs it."""

    form: int
    p: float
    weights: Pointer
    divisor: float  # of a count of mismatches
    columns: int


@subroutine
def measure(ruler: Ruler, panel: Pointer, query: Pointer, size: int) -> Lanes:
    """The keys of a panel's first `size` rows. The other lanes hold anything."""
    form, real = ruler.form, count_up(0, LANES) < size
    if form == COSINE:
        return _cosine(panel, query, ruler.columns)
    if form == HAVERSINE:
        return _haversine(panel, query)
    if form == EUCLIDEAN:
        return _euclidean(ruler, panel, query, size)
    if form == SQUARED:
        return _squares(ruler, panel, query)
    sums = splat(0.0, LANES)
    for column in range(ruler.columns):
        gaps, weight = (
            abs(load(panel + column * LANES, LANES) - query[column]),
            ruler.weights[column],
        )
        if form == MANHATTAN:
            sums += gaps * weight
        elif form == CHEBYSHEV:
            sums = maximum(sums, gaps)
        elif form == MISMATCHES:
            sums = where(gaps > 0.0, sums + weight, sums)
        else:
            sums += where(real, gaps, 0.0) ** ruler.p * weight  # A power of 0 is quick.
    if form == MISMATCHES:
        return sums / ruler.divisor
    if form == MINKOWSKI and ruler.p > 1:
        return _in_range(ruler, panel, query, real, sums, sums ** (1 / ruler.p))
    return sums


@inline
def _squares(ruler: Ruler, panel: Pointer, query: Pointer) -> Lanes:
    sums = splat(0.0, LANES)
    for column in range(ruler.columns):
        gaps = load(panel + column * LANES, LANES) - query[column]
        sums += gaps * gaps * ruler.weights[column]
    return sums


@inline
def _euclidean(ruler: Ruler, panel: Pointer, query: Pointer, size: int) -> Lanes:
    sums = _squares(ruler, panel, query)
    return _in_range(ruler, panel, query, count_up(0, LANES) < size, sums, sqrt(sums))


@inline
def _in_range(
    ruler: Ruler, panel: Pointer, query: Pointer, real: Lanes, sums: Lanes, keys: Lanes
) -> Lanes:
    """The `keys` that are roots of `sums`, measured again where a sum has left the safe range."""
    out_of_range = ((sums < 1e-290) | (sums > 1e290)) & real
    if bits(out_of_range):
        return where(out_of_range, _rescaled(ruler, panel, query, out_of_range), keys)
    return keys


@subroutine
def _rescaled(ruler: Ruler, panel: Pointer, query: Pointer, wanted: Lanes) -> Lanes:
    """Minkowski distances in units of each row's largest gap, whose powers stay in range."""
    largest = splat(0.0, LANES)
    for column in range(ruler.columns):
        largest = maximum(largest, abs(load(panel + column * LANES, LANES) - query[column]))
    if not bits(wanted & (largest > 0.0)):  # Exact matches, which are common.
        return largest
    units = minimum(maximum(largest, 5e-324), 1e308)
    if ruler.p < 500:  # Dividing by a power of two rounds nothing, so ties stay ties.
        powers_of_two = view(view(units, np.int64) & _EXPONENT_BITS, np.float64)
        units = where(powers_of_two > 0.0, powers_of_two, units)
    sums = splat(0.0, LANES)
    for column in range(ruler.columns):
        gaps = abs(load(panel + column * LANES, LANES) - query[column]) / units
        sums += (gaps * gaps if ruler.p == 2 else gaps**ruler.p) * ruler.weights[column]
    return units * (sqrt(sums) if ruler.p == 2 else sums ** (1 / ruler.p))


@inline
def _cosine(panel: Pointer, query: Pointer, columns: int) -> Lanes:
    """For unit vectors. 1 - cos cancels at small angles, where half the squared chord does not."""
    dots = chords = splat(0.0, LANES)
    for column in range(columns):
        values = load(panel + column * LANES, LANES)
        gaps = values - query[column]
        dots += values * query[column]
        chords += gaps * gaps
    return where(dots > 0.9, chords * 0.5, minimum(1.0 - dots, 2.0))


@inline
def _haversine(panel: Pointer, query: Pointer) -> Lanes:
    """For rows that begin with a latitude and a longitude."""
    latitudes, longitudes = load(panel, LANES), load(panel + LANES, LANES)
    north, east = sin((latitudes - query[0]) * 0.5), sin((longitudes - query[1]) * 0.5)
    squares = north * north + cos(latitudes) * np.cos(query[0]) * east * east
    return asin(sqrt(minimum(maximum(squares, 0.0), 1.0))) * 2.0


@kernel
def measure_all(
    ruler: Ruler, points: Matrix, rows: Array, queries: FloatArray, panel: Array, keys: FloatArray
) -> None:
    """Fill `keys[query, i]` for each of `rows`."""
    for first in range(0, len(rows), LANES):
        size = len(rows) - first
        gather(pointers(points), pointers(rows) + first, size, pointers(panel))
        for query in range(len(queries)):
            values = pointers(queries) + query * ruler.columns
            if ruler.form == EUCLIDEAN:  # Inlined, so that one query's sums overlap the next's.
                found = _euclidean(pointers(ruler), pointers(panel), values, size)
            else:
                found = measure(pointers(ruler), pointers(panel), values, size)
            store_first(pointers(keys) + (query * len(rows) + first), found, size)
