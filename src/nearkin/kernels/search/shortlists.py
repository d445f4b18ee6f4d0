"""Rows that the scan could not rule out, waiting with their lower bounds to be measured."""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import LANES, trailing_zeros
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.search.collect import Judge, Results, offer, tighten
from nearkin.kernels.search.estimates import Gauge, limit_for_key
from nearkin.kernels.search.pool import Pool, cutoff, select, skip


class Shortlists(NamedTuple):
    pools: Pool  # lower bounds and rows, `stride` pairs for each query
    stride: int
    usual: int  # A list is settled at this size, or at twice what was left of it the last time,
    full: int  # or at this one. It has room for a tile's rows more.
    sizes: Pointer
    due: Pointer  # the size at which each is next settled
    limits: Pointer  # each query's reach, as an estimate
    chosen: Pool


@inline
def note(
    lists: Shortlists,
    query: int,
    values: Pointer,
    rows: Pointer,
    wanted: int,
    offset: float,
    unit: float,
) -> None:
    """Add the rows whose bits are set in `wanted`, each with the bound (value + offset) * unit."""
    pool, size = skip(lists.pools, query * lists.stride), lists.sizes[query]
    while wanted:
        lane = trailing_zeros(wanted)
        wanted &= wanted - 1
        pool.keys[size], pool.rows[size] = max((values[lane] + offset) * unit, 0.0), rows[lane]
        size += 1
    lists.sizes[query] = size


@subroutine
def settle(
    gauge: Gauge, judge: Judge, results: Results, lists: Shortlists, query: int, leave: int
) -> None:
    """Measure a shortlist's most promising rows, then all that remain if they exceed `leave`."""
    pool, size = skip(lists.pools, query * lists.stride), lists.sizes[query]
    batch = (results.k + LANES - 1) // LANES * LANES
    promising = cutoff(pool.keys, size, results.k, batch) if size > batch else np.inf
    while size:
        chosen = select(pool, size, -1.0, promising, lists.chosen)
        if 4 * batch < chosen <= size <= leave:  # Many ties, which nearer rows may yet rule out.
            break
        offer(judge, results, query, lists.chosen.rows, lists.chosen.rows, chosen)
        tighten(results, query)
        lists.limits[query] = limit_for_key(gauge, results.reach[query])
        size, promising = select(pool, size, promising, lists.limits[query], pool), np.inf
        if size <= leave:
            break
    lists.sizes[query], lists.due[query] = size, min(max(2 * size, lists.usual), lists.full)
