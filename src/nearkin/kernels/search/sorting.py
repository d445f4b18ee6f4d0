"""Putting a pool in order of key, then row."""

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import LANES, convert, lane_at, load, splat, store_first
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.search.pool import Pool, skip

_RUN = 3 * LANES  # pairs that are sorted by comparing each with each


@subroutine
def sort(pool: Pool, size: int, spare: Pool, ends: Pointer) -> None:
    """Write the pool to `spare` in order. The pool is overwritten, as are `size` of `ends`."""
    if size <= _RUN:
        _sort_few(pool, size, spare)
        return
    buckets = _deal(pool, size, spare, ends)
    start = 0
    for bucket in range(buckets):
        if bucket + 1 == buckets or ends[bucket + 1] - start > 2 * LANES:
            if not _is_sorted(skip(spare, start), ends[bucket] - start):  # Ties often are.
                _merge_sort(skip(spare, start), ends[bucket] - start, skip(pool, start))
            start = ends[bucket]


@inline
def _deal(source: Pool, size: int, target: Pool, ends: Pointer) -> int:
    """Deal the pairs into buckets of equal width, in order. Returns how many there are."""
    low, high, buckets = np.inf, 0.0, size // 2
    for i in range(size):
        low, high, ends[i] = min(source.keys[i], low), max(source.keys[i], high), 0
    scale = (buckets - 1) / (high - low)
    if not 0 < scale < np.inf:
        copy(source, size, target)
        ends[0] = size
        return 1
    for i in range(size):
        ends[int((source.keys[i] - low) * scale) + 1] += 1
    for bucket in range(buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(size):
        bucket = int((source.keys[i] - low) * scale)
        place = ends[bucket]
        target.keys[place], target.rows[place], ends[bucket] = (
            source.keys[i],
            source.rows[i],
            place + 1,
        )
    return buckets


@inline
def _is_sorted(pool: Pool, size: int) -> bool:
    place = 1
    while place < size and _precedes(pool, place - 1, place):
        place += 1
    return place >= size


@inline
def _precedes(pool: Pool, first: int, second: int) -> bool:
    # No `and` or `or`: a branch here would be mispredicted half of the time.
    keys, rows = pool
    is_tie = keys[first] == keys[second]
    return bool((keys[first] < keys[second]) | (is_tie & (rows[first] < rows[second])))


@inline
def _merge_sort(pool: Pool, size: int, spare: Pool) -> None:
    for start in range(0, size, _RUN):
        _sort_few(skip(pool, start), min(_RUN, size - start), skip(spare, start))
    source, target, run = spare, pool, _RUN
    while run < size:
        for start in range(0, size, 2 * run):
            _merge(source, start, min(start + run, size), min(start + 2 * run, size), target)
        source, target, run = target, source, 2 * run
    copy(source, size, pool)


@inline
def copy(source: Pool, size: int, target: Pool) -> None:
    for first in range(0, size, LANES):
        store_first(target.keys + first, load(source.keys + first, LANES), size - first)
        store_first(target.rows + first, load(source.rows + first, LANES), size - first)


@subroutine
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
        from_right = (right < stop) & (_precedes(source, right, left) | (left == middle))
        taken = left + (right - left) * from_right
        target.keys[place], target.rows[place] = keys[taken], rows[taken]
        left, right = left + 1 - from_right, right + from_right
