"""The one collector of results: k nearest, k nearest with their ties, or all within a radius.

Each query has a *reach*, the largest key that can still be among its results. The reach starts at
the radius (or infinity) and shrinks as rows are found. It is all that a search asks of the results.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import LANES, convert, count_up, load, store_first
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.exact import Ruler, measure
from nearkin.kernels.search.matrix import Matrix, gather
from nearkin.kernels.search.pool import Pool, append, cutoff, select, skip
from nearkin.kernels.search.sorting import copy, sort

OVERFLOWED = -1.0  # The reach of a query that needs a larger pool. No row passes it.


class Results(NamedTuple):
    k: int
    tie_factor: float  # Keys up to this many times the k-th are kept; 1 keeps exactly k rows.
    capacity: int
    pools: Pool  # `capacity` pairs for each query
    sizes: Pointer
    reach: Pointer
    spare: Pool
    buckets: Pointer
    panel: Pointer


class Judge(NamedTuple):
    """All that it takes to measure a row exactly."""

    ruler: Ruler
    points: Matrix
    queries: Pointer


@inline
def offer(
    judge: Judge, results: Results, query: int, places: Pointer, rows: Pointer, size: int
) -> None:
    """Measure the points at `places`, and keep those within reach under the names `rows`."""
    pool, values = skip(results.pools, query * results.capacity), query * judge.ruler.columns
    for first in range(0, size, LANES):
        if results.sizes[query] + 2 * LANES > results.capacity:
            _make_room(results, query)
        gather(judge.points, places + first, size - first, results.panel)
        keys = measure(judge.ruler, results.panel, judge.queries + values, size - first)
        wanted = (keys <= results.reach[query]) & (count_up(0, LANES) < size - first)
        results.sizes[query] = append(
            pool, results.sizes[query], keys, load(rows + first, LANES), wanted
        )


@subroutine
def tighten(results: Results, query: int) -> None:
    """Shrink the reach to about the k-th key found so far."""
    pool, size, k = skip(results.pools, query * results.capacity), results.sizes[query], results.k
    if size >= k:
        reach = cutoff(pool.keys, size, k, k + k // 8) * results.tie_factor
        results.reach[query] = min(reach, results.reach[query])
        results.sizes[query] = select(pool, size, -1.0, results.reach[query], pool)


@subroutine
def _make_room(results: Results, query: int) -> None:
    tighten(results, query)
    size = results.sizes[query]
    if 4 * (size + 2 * LANES) <= 3 * results.capacity:
        return
    if results.tie_factor == 1:
        _keep_first(results, query)
    else:
        results.sizes[query], results.reach[query] = 0, OVERFLOWED


@subroutine
def _keep_first(results: Results, query: int) -> None:
    """Sort a query's pool, and cut it after the k-th row and its ties."""
    pool, size = skip(results.pools, query * results.capacity), results.sizes[query]
    sort(pool, size, results.spare, results.buckets)
    ordered, kept = results.spare, min(size, results.k)
    if results.tie_factor > 1:
        while (
            kept < size and ordered.keys[kept] <= ordered.keys[results.k - 1] * results.tie_factor
        ):
            kept += 1
    copy(ordered, kept, pool)
    results.sizes[query] = kept


@kernel
def finish(arrays: Results, size: int, answers: IntArray, offsets: IntArray) -> bool:
    """Sort the results, find where those of `answers` start once packed, and tell of overflow."""
    results, overflowed = pointers(arrays), False
    for query in range(size):
        if results.sizes[query] > 2 * results.k + LANES:
            tighten(results, query)
        _keep_first(results, query)
        overflowed |= results.reach[query] == OVERFLOWED
    offsets[0] = 0
    for place in range(len(answers)):
        offsets[place + 1] = offsets[place] + results.sizes[answers[place]]
    return overflowed


@kernel
def pack(
    pools: Pool,
    capacity: int,
    answers: IntArray,
    offsets: IntArray,
    rows: IntArray,
    keys: FloatArray,
) -> None:
    for place in range(len(answers)):
        source = skip(pointers(pools), answers[place] * capacity)
        start, size = offsets[place], offsets[place + 1] - offsets[place]
        for first in range(0, size, LANES):
            store_first(
                pointers(keys) + (start + first), load(source.keys + first, LANES), size - first
            )
            wide_rows = convert(load(source.rows + first, LANES), np.int64)
            store_first(pointers(rows) + (start + first), wide_rows, size - first)
