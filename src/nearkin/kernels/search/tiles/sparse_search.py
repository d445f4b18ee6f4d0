"""Search among sparse rows: overlaps give a bound for every row, and a few rows are measured.

The sum of |q - x|^p is the two rows' own sums less their overlap, which cancels and so only bounds.
For p = 2 the full lists, which take most of the time, are at first left out: they add at most
the product of the two rows' lengths in those columns. In a text they are the commonest words.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import LANES, load, maximum, store, where
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.exact import COSINE
from nearkin.kernels.search.pool import Pool, cutoff, select, skip
from nearkin.kernels.search.tiles.postings import Overlaps, fill_line, fill_skipped
from nearkin.kernels.search.tiles.prefetch import prefetch_entries
from nearkin.kernels.search.tiles.sift import Sieve, pick, shortlist
from nearkin.kernels.search.tiles.sparse import Pairing, measure_pair

SLACK = 1e-8  # covers the rounding of sums of up to ten million terms
_LOOKUP_COST = 16  # Looking one row up in a full list takes as long as reading so many.


class Bounds(NamedTuple):
    """(query's sum + row's sum) * shrink - overlap * factor <= key ** exponent + floor.

    Arrays with a number for each row are padded by LANES.
    """

    row_sums: Pointer
    query_sums: Pointer
    shrink: float
    factor: float
    exponent: float
    floor: float
    skips: bool  # whether the full lists may be left out
    lengths: Pointer  # of each row, in the full lists


class Search(NamedTuple):
    overlaps: Overlaps
    bounds: Bounds
    pairing: Pairing
    rows: Pointer  # 0, 1, 2, ...
    line: Pointer
    candidates: Pool


@kernel
def search_sparse(
    arrays: Search, wanted: Sieve, first: int, kept: Pool, room: int, offsets: IntArray
) -> int:
    """Write the results of the queries from `first` on, while they fit. Returns how many did."""
    search, sieve, done = pointers(arrays), pointers(wanted), 0
    offsets[0] = 0
    while done + 1 < len(offsets) and offsets[done] + search.overlaps.height <= room:
        size, ordered = (
            _measure_few(search, sieve, first + done),
            skip(pointers(kept), offsets[done]),
        )
        offsets[done + 1] = offsets[done] + pick(
            search.candidates, size, sieve, first + done, ordered
        )
        done += 1
    return done


@inline
def _measure_few(search: Search, sieve: Sieve, query: int) -> int:
    """Fill the candidates with the keys of all rows that may be results. Returns how many."""
    (keys, rows), pairing = search.candidates, search.pairing
    size, limit, length = _candidates(search, sieve, query, search.bounds.skips)
    if length >= 0 and size * _LOOKUP_COST > search.overlaps.height:
        size, limit, length = _candidates(search, sieve, query, False)
    if length >= 0:
        _tighten(search, query, size, length, sieve.waiting.keys)
        size = select(search.candidates, size, -1.0, limit, search.candidates)
    for i in range(min(size, 2 * sieve.k, 32)):
        start, stop = pairing.points.starts[rows[i]], pairing.points.starts[rows[i] + 1]
        prefetch_entries(pairing.points.places + start, pairing.points.values + start, stop - start)
    for i in range(size):
        if not (pairing.ruler.form == COSINE and length < 0 and _is_plain_cosine(keys[i])):
            keys[i] = measure_pair(pairing, query, rows[i])
    return int(size)


@subroutine
def _candidates(search: Search, sieve: Sieve, query: int, skips: bool) -> tuple[int, float, float]:
    """List the rows within a limit. Returns their number, the limit and the skipped length."""
    bounds, height, line = search.bounds, search.overlaps.height, search.line
    length, own = fill_line(search.overlaps, query, skips, line), bounds.query_sums[query]
    for first in range(0, height, LANES):
        most = load(line + first, LANES) + load(bounds.lengths + first, LANES) * max(length, 0.0)
        sums = (load(bounds.row_sums + first, LANES) + own) * bounds.shrink - most * bounds.factor
        store(line + first, where(sums < 1e300, maximum(sums, 0.0), 0.0))
    reach = sieve.reach[query]
    if sieve.k <= height:
        reach = min(reach, _past_kth(search, sieve, query, length) * sieve.tie_factor)
    limit = (reach * search.pairing.ruler.divisor * (1 + SLACK)) ** bounds.exponent + bounds.floor
    size = shortlist(Pool(line, search.rows), height, height + 1, 1.0, limit, search.candidates)
    return size, limit, length


@inline
def _past_kth(search: Search, sieve: Sieve, query: int, length: float) -> float:
    """The true k nearest are no farther than the k rows with the lowest bounds."""
    bounds, found, k, farthest = search.bounds, search.candidates, sieve.k, 0.0
    size = shortlist(Pool(search.line, search.rows), search.overlaps.height, k, 1.0, np.inf, found)
    select(found, size, -1.0, cutoff(found.keys, size, k, k), found)
    if length >= 0:
        _tighten(search, query, k, length, sieve.waiting.keys)
    for i in range(k):
        if found.keys[i] > 0:  # The bound is short of the sum by no more than its slack.
            slack = (
                3
                * (1 - bounds.shrink)
                * (bounds.row_sums[found.rows[i]] + bounds.query_sums[query])
            )
            key = (found.keys[i] + slack + bounds.floor) ** (1 / bounds.exponent)
            farthest = max(farthest, key / search.pairing.ruler.divisor)
        else:
            farthest = max(farthest, measure_pair(search.pairing, query, found.rows[i]))
    return farthest


@subroutine
def _tighten(search: Search, query: int, size: int, length: float, dots: Pointer) -> None:
    """Put the candidates' skipped dot products in place of their bounds. A bound of 0 stays."""
    (keys, rows), bounds = search.candidates, search.bounds
    fill_skipped(search.overlaps, query, rows, size, dots)
    for i in range(size):
        if keys[i] > 0:
            keys[i] += max(bounds.lengths[rows[i]] * length - dots[i], 0.0) * bounds.factor


@inline
def _is_plain_cosine(key: float) -> bool:
    """Whether the exact routine gives 1 less the dot product, as it does away from both ends."""
    return 0.11 < key < 1.9


@kernel
def cosine_distances(pairing: Pairing, tile: FloatArray) -> None:
    """Turn the dot products of unit vectors into distances."""
    for query in range(len(tile)):
        line = pointers(tile) + query * tile.shape[1]
        for row in range(tile.shape[1]):
            key = 1.0 - line[row]
            line[row] = (
                key if _is_plain_cosine(key) else measure_pair(pointers(pairing), query, row)
            )
