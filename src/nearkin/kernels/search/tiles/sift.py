"""Picking the nearest rows out of keys that are already known."""

from typing import NamedTuple

from nearkin.arrays import IntArray
from nearkin.kernels.jit import kernel, subroutine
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
def sift(arrays: Lines, wanted: Sieve, first: int, kept: Pool, room: int, offsets: IntArray) -> int:
    """Write the results of the lines from `first` on, while they fit. Returns how many did."""
    lines, sieve, done = pointers(arrays), pointers(wanted), 0
    offsets[0] = 0
    while done + 1 < len(offsets) and offsets[done] + lines.sizes[first + done] <= room:
        line, ordered = first + done, skip(pointers(kept), offsets[done])
        pairs = Pool(lines.keys + lines.key_starts[line], lines.rows + lines.row_starts[line])
        offsets[done + 1] = offsets[done] + pick(pairs, lines.sizes[line], sieve, line, ordered)
        done += 1
    return done


@subroutine
def pick(pairs: Pool, length: int, sieve: Sieve, line: int, ordered: Pool) -> int:
    """Write one line's results in order, and return how many they are."""
    size: int = shortlist(
        pairs, length, sieve.k, sieve.tie_factor, sieve.reach[line], sieve.waiting
    )
    sort(sieve.waiting, size, ordered, sieve.buckets)
    wanted = min(size, sieve.k)
    while wanted < size and sieve.tie_factor > 1:
        if ordered.keys[wanted] > ordered.keys[sieve.k - 1] * sieve.tie_factor:
            break
        wanted += 1
    return wanted


@subroutine
def shortlist(pairs: Pool, length: int, k: int, tie_factor: float, reach: float, kept: Pool) -> int:
    """Copy the k nearest pairs within reach, their ties and a few more. Returns how many."""
    (keys, rows), size, next_cut = pairs, 0, 2 * k
    for start in range(0, length, _STRIDE):
        if start + _STRIDE < length and not bits(load(keys + start, _STRIDE) <= reach):
            continue
        for first in range(start, min(start + _STRIDE, length), LANES):
            own = load_first(keys + first, LANES, length - first, 0.0) + 0.0  # -0 becomes 0.
            names = load_first(rows + first, LANES, length - first, BARRED)
            size = append(kept, size, own, names, (own <= reach) & (names > BARRED))
        if size >= next_cut:
            reach = min(reach, cutoff(kept.keys, size, k, k + k // 8) * tie_factor)
            size = select(kept, size, -1.0, reach, kept)
            next_cut = 2 * size
    return size
