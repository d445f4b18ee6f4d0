"""An unordered list of (key, row) pairs, and the few things done to one.

Keys are float64 and never negative; rows are int32. A pool's arrays have room for FEW more
pairs past its last pair.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    count,
    count_up,
    highest,
    lane_at,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer, pointer_as
from nearkin.kernels.shuffles import compress, upper_halves

FEW = 64  # Up to here, comparing every pair in lanes beats any method that branches.
INFINITY_HALF = 0x7FF00000


class Pool(NamedTuple):
    keys: Pointer
    rows: Pointer


@inline
def skip(pool: Pool, pairs: int) -> Pool:
    return Pool(pool.keys + pairs, pool.rows + pairs)


@inline
def append(pool: Pool, size: int, keys: Lanes, rows: Lanes, wanted: Lanes) -> int:
    """Add the wanted lanes, and return the new size."""
    store(pool.keys + size, compress(keys, wanted))
    store(pool.rows + size, compress(rows, wanted))
    added: int = count(wanted)
    return size + added


@subroutine
def select(source: Pool, size: int, above: float, limit: float, target: Pool) -> int:
    """Copy the pairs with above < key <= limit, and return how many. The pools may be the same."""
    kept = 0
    for first in range(0, size, LANES):
        keys, rows = load(source.keys + first, LANES), load(source.rows + first, LANES)
        wanted = (keys > above) & (keys <= limit) & (count_up(0, LANES) < size - first)
        kept = append(target, kept, keys, rows, wanted)
    return kept


@subroutine
def cutoff(keys: Pointer, size: int, least: int, most: int) -> float:
    """A key that `least` of the keys do not exceed; nor do more than `most`, but for near ties."""
    if size <= FEW:
        # Keys rank as their upper halves do, but for their last digits.
        halves = upper_halves(load(keys, FEW))
        larger = splat(np.int32(0), FEW)
        for other in range(size):
            larger -= (halves - pointer_as(keys, np.int32)[2 * other + 1]) >> 31
        enough = (larger <= size - least) & (count_up(0, FEW) < size)
        half = lowest(where(enough, halves, INFINITY_HALF))
        return _as_float(min(half + 1, INFINITY_HALF) << 32)

    # Bisect. Both ends snap to keys, so a gap or a run of ties is crossed in one step.
    low, high = _around(keys, size, -1.0)[2], _around(keys, size, np.inf)[1]
    below, within, steps = 0, size, 0
    while low < high and within > most:
        guess = low + (high - low) * ((least + most) / 2 - below) / (within - below)
        if steps >= 4 or not guess < high:  # Skewed keys: halve the range of bit patterns.
            ends = view(splat(low, LANES), np.int64) >> 1, view(splat(high, LANES), np.int64) >> 1
            guess = lowest(view(ends[0] + ends[1], np.float64))
        reached, last, following = _around(keys, size, max(guess, low))
        if reached >= least:
            high, within = last, reached
        else:
            low, below = following, reached
        steps += 1
    return high


@inline
def _as_float(word: int) -> float:
    value: float = lane_at(view(splat(word, LANES), np.float64), 0)
    return value


@inline
def _around(keys: Pointer, size: int, limit: float) -> tuple[int, float, float]:
    """How many keys are at most `limit`, the largest of those, and the smallest of the rest."""
    reached, last, following = 0, splat(0.0, LANES), splat(np.inf, LANES)
    for first in range(0, size, LANES):
        own, real = load(keys + first, LANES), count_up(0, LANES) < size - first
        under = (own <= limit) & real
        reached += count(under)
        last = where(under, maximum(own, last), last)
        following = where(under ^ real, minimum(own, following), following)
    return reached, highest(last), lowest(following)
