"""An unordered list of (key, row) pairs, and the few things done to one.

Keys are float64 and never negative; rows are int32. A pool's arrays have room for one whole vector
past its last pair.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    compress,
    convert,
    count,
    highest,
    lane_at,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer

_FEW = 32  # Up to here, comparing every pair in lanes beats any method that branches.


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
        wanted = (keys > above) & (keys <= limit) & (lane_numbers() < size - first)
        kept = append(target, kept, keys, rows, wanted)
    return kept


@subroutine
def cutoff(keys: Pointer, size: int, least: int, most: int) -> float:
    """A key that `least` of the keys do not exceed; nor do more than `most`, but for ties."""
    if size <= _FEW:
        answers = splat(np.inf, LANES)
        for first in range(0, size, LANES):
            own, ranks = load(keys + first, LANES), splat(0, LANES)
            for other in range(size):
                ranks += convert(keys[other] <= own, np.int64)
            enough = (ranks > least - 1) & (lane_numbers() < size - first)
            answers = minimum(where(enough, own, np.inf), answers)
        return np.float64(lowest(answers))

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
def _around(keys: Pointer, size: int, limit: float) -> tuple[int, float, float]:
    """How many keys are at most `limit`, the largest of those, and the smallest of the rest."""
    reached, last, following = 0, splat(0.0, LANES), splat(np.inf, LANES)
    for first in range(0, size, LANES):
        own, real = load(keys + first, LANES), lane_numbers() < size - first
        under = (own <= limit) & real
        reached += count(under)
        last = where(under, maximum(own, last), last)
        following = where(under ^ real, minimum(own, following), following)
    return reached, highest(last), lowest(following)


@subroutine
def sort(pool: Pool, size: int, spare: Pool) -> Pool:
    """Order the pairs by key, then row. Returns whichever of the two pools holds them."""
    for start in range(0, size, _FEW):
        _sort_few(skip(pool, start), min(_FEW, size - start), skip(spare, start))
    source, target, run = spare, pool, _FEW
    while run < size:
        for start in range(0, size, 2 * run):
            _merge(source, start, min(start + run, size), min(start + 2 * run, size), target)
        source, target, run = target, source, 2 * run
    return source


@inline
def _sort_few(source: Pool, size: int, target: Pool) -> None:
    for first in range(0, size, LANES):
        keys, rows = load(source.keys + first, LANES), load(source.rows + first, LANES)
        ranks = splat(0, LANES)
        for other in range(size):
            key, row = source.keys[other], source.rows[other]
            ranks += convert((key < keys) | ((key == keys) & (row < rows)), np.int64)
        for lane in range(min(LANES, size - first)):
            rank = lane_at(ranks, lane)
            target.keys[rank] = source.keys[first + lane]
            target.rows[rank] = source.rows[first + lane]


@inline
def _merge(source: Pool, start: int, middle: int, stop: int, target: Pool) -> None:
    keys, rows = source
    left, right = start, middle
    for place in range(start, stop):
        # No `and` or `or`: a branch here would be mispredicted half of the time.
        ahead = (keys[right] < keys[left]) | (
            (keys[right] == keys[left]) & (rows[right] < rows[left])
        )
        from_right = (right < stop) & (ahead | (left == middle))
        taken = left + (right - left) * from_right
        target.keys[place], target.rows[place] = keys[taken], rows[taken]
        left, right = left + 1 - from_right, right + from_right
