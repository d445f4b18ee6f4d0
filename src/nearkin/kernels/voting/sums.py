"""Sums over all training rows, in a fixed order so that no batch size can change a digit."""

import math

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    convert,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    multiply_add,
    rint,
    splat,
    store,
    total,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.voting.weights import (
    EXPONENT_LIMIT,
    SOFTMAX,
    Weighting,
    pull,
)

# Up to this many classes, each is summed in LANES bins, so that no addition waits for the last.
FEW_CLASSES = 64

# ln 2 in two parts, the first short enough that its multiples are exact.
_LN2_HIGH, _LN2_LOW = 0.693359375, -0.00021219444005469057
_EVEN, _ODD = (tuple(1 / math.factorial(n) for n in range(top, 0, -2)) for top in (12, 11))


@inline
def _exp(x: Lanes) -> Lanes:
    """exp(x) for x <= 0, to a few units in the last place. The C library's is not vectorised."""
    bounded = maximum(x, -EXPONENT_LIMIT)
    twos = rint(bounded * (1 / math.log(2)))
    rest = multiply_add(twos, -_LN2_LOW, multiply_add(twos, -_LN2_HIGH, bounded))
    # Even and odd powers apart: two short chains of operations overlap, where one would wait.
    square, even, odd = rest * rest, splat(_EVEN[0], LANES), splat(_ODD[0], LANES)
    for term in range(1, len(_ODD)):
        even, odd = multiply_add(even, square, _EVEN[term]), multiply_add(odd, square, _ODD[term])
    series = multiply_add(multiply_add(even, rest, odd), rest, 1.0)
    scaled = view(view(series, np.int64) + (convert(twos, np.int64) << 52), np.float64)
    return where(x > -EXPONENT_LIMIT, scaled, 0.0)


@inline
def _span(keys: Pointer, n_rows: int) -> tuple[float, float]:
    """The least and greatest keys that are not NaN."""
    least, greatest, whole = splat(np.inf, LANES), splat(0.0, LANES), n_rows - n_rows % LANES
    for row in range(0, whole, LANES):
        least = minimum(load(keys + row, LANES), least)
        greatest = maximum(load(keys + row, LANES), greatest)
    for row in range(whole, n_rows):
        least = minimum(splat(keys[row], LANES), least)
        greatest = maximum(splat(keys[row], LANES), greatest)
    return lowest(least), highest(greatest)


@inline
def _fill_pulls(keys: Pointer, n_rows: int, weighting: Weighting, pulls: Pointer) -> float:
    """Write each key's pull, 0 for NaN, and return the least key."""
    nearest, edge = _span(keys, n_rows)
    done, coldness = 0, 1 / weighting.temperature
    if weighting.scheme == SOFTMAX and weighting.power == 1 and math.isfinite(nearest + coldness):
        done = n_rows - n_rows % LANES
        for row in range(0, done, LANES):
            store(pulls + row, _exp((nearest - load(keys + row, LANES)) * coldness))
    for row in range(done, n_rows):
        pulls[row] = 0.0 if math.isnan(keys[row]) else pull(weighting, keys[row], nearest, edge)
    return nearest


@inline
def _dot(pulls: Pointer, terms: Pointer, n_rows: int) -> float:
    sums, whole = splat(0.0, LANES), n_rows - n_rows % LANES
    for row in range(0, whole, LANES):
        sums += load(pulls + row, LANES) * load(terms + row, LANES)
    result: float = total(sums)
    for row in range(whole, n_rows):
        result += pulls[row] * terms[row]
    return result


@kernel
def total_votes(
    keys: FloatArray,
    weighting: Weighting,
    terms: FloatArray,
    labels: IntArray,
    scratch: FloatArray,
    nearest: FloatArray,
    totals: FloatArray,
) -> None:
    """Add up pull times term for each query: by label, or with no labels by line of `terms`.

    `totals` arrives zeroed. `scratch` has room for a line of keys, then for the classes' bins.
    """
    n_rows, pulls, classes = keys.shape[1], pointers(scratch), pointers(labels)
    bins = pulls + n_rows
    for query in range(keys.shape[0]):
        nearest[query] = _fill_pulls(pointers(keys) + query * n_rows, n_rows, weighting, pulls)
        sums, weights = pointers(totals) + query * totals.shape[1], pointers(terms)
        if not len(labels):
            for line in range(totals.shape[1]):
                sums[line] = _dot(pulls, weights + line * n_rows, n_rows)
        elif totals.shape[1] <= FEW_CLASSES:
            for label in range(totals.shape[1]):
                store(bins + label * LANES, splat(0.0, LANES))
            for row in range(n_rows):
                bins[classes[row] * LANES + (row & (LANES - 1))] += pulls[row] * weights[row]
            for label in range(totals.shape[1]):
                sums[label] = total(load(bins + label * LANES, LANES))
        else:
            for row in range(n_rows):
                sums[classes[row]] += pulls[row] * weights[row]


@kernel
def add_earlier(groups: IntArray, terms: FloatArray, running: FloatArray, out: FloatArray) -> None:
    """Add to each row of `out` the terms of the earlier rows in its group."""
    for row in range(terms.shape[0]):
        for term in range(terms.shape[1]):
            out[row, term] += running[groups[row], term]
            running[groups[row], term] += terms[row, term]
