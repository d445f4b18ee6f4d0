"""Picking the nearest rows out of keys that are already known."""

from typing import NamedTuple

from nearkin.arrays import IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, bits, load, load_first
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.pool import Pool, append, cutoff, select, skip
from nearkin.kernels.search.sorting import sort

BARRED = -1  # in place of a row number
_STRIDE = 4 * LANES


class Lines(NamedTuple):
    """Lists of keys, each with a list of the rows they belong to. Lines may share either."""

    keys: Pointer  # NaN for a row that is not on offer
    key_starts: Pointer
    rows: Pointer
    row_starts: Pointer
    sizes: Pointer


class Sieve(NamedTuple):
    k: int
    tie_factor: float
    reach: Pointer  # for each line
    waiting: Pool  # with room for the longest line
    buckets: Pointer


@kernel
def sift(lines: Lines, arrays: Sieve, first: int, kept: Pool, room: int, offsets: IntArray) -> int:
    """Write the results of the lines from `first` on, while they fit. Returns how many did."""
    sieve, done = pointers(arrays), 0
    offsets[0] = 0
    while first + done < len(lines.sizes) and offsets[done] + lines.sizes[first + done] <= room:
        size = _shortlist(pointers(lines), sieve, first + done)
        ordered = skip(pointers(kept), offsets[done])
        sort(sieve.waiting, size, ordered, sieve.buckets)
        wanted = min(size, sieve.k)
        while wanted < size and sieve.tie_factor > 1:
            if ordered.keys[wanted] > ordered.keys[sieve.k - 1] * sieve.tie_factor:
                break
            wanted += 1
        offsets[done + 1] = offsets[done] + wanted
        done += 1
    return done


@inline
def _shortlist(lines: Lines, sieve: Sieve, line: int) -> int:
    keys, rows = lines.keys + lines.key_starts[line], lines.rows + lines.row_starts[line]
    length, reach, k = lines.sizes[line], sieve.reach[line], sieve.k
    size, next_cut = 0, 2 * k
    for start in range(0, length, _STRIDE):
        if start + _STRIDE < length and not bits(load(keys + start, _STRIDE) <= reach):
            continue
        for first in range(start, min(start + _STRIDE, length), LANES):
            own = load_first(keys + first, LANES, length - first, 0.0) + 0.0  # -0 becomes 0.
            names = load_first(rows + first, LANES, length - first, BARRED)
            size = append(sieve.waiting, size, own, names, (own <= reach) & (names > BARRED))
        if size >= next_cut:
            reach = min(reach, cutoff(sieve.waiting.keys, size, k, k + k // 8) * sieve.tie_factor)
            size = select(sieve.waiting, size, -1.0, reach, sieve.waiting)
            next_cut = 2 * size
    return size
