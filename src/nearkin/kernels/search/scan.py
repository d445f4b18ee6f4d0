"""Search in many columns: a tile of queries at a time runs through the codes of each block.

Rows that the codes cannot rule out wait on the query's shortlist with their lower bounds. When it
fills, the most promising are measured, and the reach that they give rules out most of the others.
A block whose box is out of reach is skipped, so each query begins with the block nearest to it.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import IntArray
from nearkin.kernels.cpu import TILE_QUERIES, TILE_ROWS
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    LANES,
    bits,
    load,
    load_down,
    store,
    trailing_zeros,
    vectors_with_any,
)
from nearkin.kernels.pointers import Pointer, pointer_as, pointers
from nearkin.kernels.search.blocks import Blocks, frame_of
from nearkin.kernels.search.boxes import BOX, box_estimates
from nearkin.kernels.search.codes import Codes, Family, coarse_tile, codes_from, encode
from nearkin.kernels.search.collect import OVERFLOWED, Judge, Results, offer, tighten
from nearkin.kernels.search.estimates import Gauge, limit_for_key
from nearkin.kernels.search.matrix import Matrix, gather
from nearkin.kernels.search.pool import Pool, cutoff, select, skip

_STRIP_WORDS = 32 * 1024  # Codes stay in the second-level cache while all tiles pass over them.


class Shortlists(NamedTuple):
    pools: Pool  # lower bounds and rows, `stride` pairs for each query
    stride: int
    full: int  # A list is settled at this size. It has room for a tile's rows more.
    sizes: Pointer
    limits: Pointer  # each query's reach, as an estimate
    chosen: Pool


class Visit(NamedTuple):
    """The queries that visit one block, each in a slot."""

    queries: Pointer
    codes: Codes
    room: Pointer  # the largest coarse value within reach
    tile: Pointer


class Route(NamedTuple):
    estimates: Pointer  # for each query, of each block's box
    stride: int
    homes: Pointer  # each query's nearest block


@kernel
def plan_route(arrays: Blocks, scales: Gauge, queries: Matrix, size: int, plan: Route) -> None:
    blocks, gauge, route = pointers(arrays), pointers(scales), pointers(plan)
    values = pointer_as(pointers(queries).cells, np.float64)
    for query in range(size):
        estimates, home = route.estimates + query * route.stride, 0
        for first in range(0, blocks.number, LANES):
            boxes = blocks.boxes + first // LANES * BOX * gauge.columns
            store(estimates + first, box_estimates(gauge, boxes, values + query * gauge.columns))
        for block in range(blocks.number):
            home = block if estimates[block] < estimates[home] else home
        route.homes[query] = home


@kernel
def scan(
    family: Family,
    arrays: tuple[Blocks, Gauge, Judge, Results, Shortlists, Visit, Route, Matrix],
    size: int,
    itinerary: IntArray,
) -> None:
    """Search for `size` queries: each in its home block, then in the others in the order given."""
    blocks, gauge, judge, results, lists, visit, route, queries = pointers(arrays)
    for query in range(size):
        lists.sizes[query], lists.limits[query] = 0, limit_for_key(gauge, results.reach[query])

    for at_home in (True, False):
        for block in itinerary:
            visitors = 0
            for query in range(size):
                visit.queries[visitors] = query
                near = route.estimates[query * route.stride + block] <= lists.limits[query]
                visitors += near & ((route.homes[query] == block) == at_home)
            frame = frame_of(blocks, gauge, block)
            for slot in range(0, visitors, LANES):
                gather(queries, visit.queries + slot, visitors - slot, results.panel)
                codes = codes_from(visit.codes, family.packing, slot, LANES)
                encode(family, frame, results.panel, codes, LANES, True)
            if visitors:
                _scan_block(family, blocks, block, gauge, judge, results, lists, visit, visitors)
        for query in range(size):
            _settle(gauge, judge, results, lists, query, lists.full // 2 if at_home else 0)


@inline
def _scan_block(
    family: Family,
    blocks: Blocks,
    block: int,
    gauge: Gauge,
    judge: Judge,
    results: Results,
    lists: Shortlists,
    visit: Visit,
    visitors: int,
) -> None:
    gain = blocks.zooms[block] ** (gauge.order if gauge.order < np.inf else 1.0)
    for slot in range(visitors):
        visit.room[slot] = lists.limits[visit.queries[slot]] * gain - visit.codes.offsets[slot]
    for slot in range(visitors, visitors + LANES):
        visit.room[slot] = -np.inf

    stop, strip = (
        blocks.stops[block],
        (_STRIP_WORDS // (family.packing.words * TILE_ROWS) + 1) * TILE_ROWS,
    )
    for strip_start in range(blocks.starts[block], stop, strip):
        for first_slot in range(0, visitors, TILE_QUERIES):
            queries = codes_from(visit.codes, family.packing, first_slot, LANES)
            for first in range(strip_start, min(strip_start + strip, stop), TILE_ROWS):
                tile = coarse_tile(
                    family, codes_from(blocks.codes, family.packing, first, TILE_ROWS), queries
                )
                within = tile <= load_down(visit.room + first_slot, TILE_ROWS, TILE_QUERIES)
                if not bits(within):
                    continue
                store(visit.tile, tile)
                waiting = vectors_with_any(within)
                while waiting:
                    lane = trailing_zeros(waiting)
                    waiting &= waiting - 1
                    slot, values = first_slot + lane, visit.tile + lane * TILE_ROWS
                    query = visit.queries[slot]
                    _note(lists, visit, slot, values, blocks.order + first, stop - first, 1 / gain)
                    if lists.sizes[query] >= lists.full:
                        _settle(gauge, judge, results, lists, query, lists.full // 2)
                        visit.room[slot] = lists.limits[query] * gain - visit.codes.offsets[slot]


@inline
def _note(
    lists: Shortlists,
    visit: Visit,
    slot: int,
    values: Pointer,
    rows: Pointer,
    real: int,
    unit: float,
) -> None:
    """Put on a slot's shortlist those of a tile's first `real` rows that are within its room."""
    query, offset = visit.queries[slot], np.float64(visit.codes.offsets[slot])
    pool, size = skip(lists.pools, query * lists.stride), lists.sizes[query]
    waiting = bits(load(values, TILE_ROWS) <= visit.room[slot]) & ((1 << min(real, TILE_ROWS)) - 1)
    while waiting:
        lane = trailing_zeros(waiting)
        waiting &= waiting - 1
        pool.keys[size], pool.rows[size] = max((values[lane] + offset) * unit, 0.0), rows[lane]
        size += 1
    lists.sizes[query] = size


@subroutine
def _settle(
    gauge: Gauge, judge: Judge, results: Results, lists: Shortlists, query: int, leave: int
) -> None:
    """Measure a shortlist's most promising rows, then all that remain if they exceed `leave`."""
    pool, size = skip(lists.pools, query * lists.stride), lists.sizes[query]
    batch = (results.k + LANES - 1) // LANES * LANES
    promising = cutoff(pool.keys, size, results.k, batch) if size > batch else np.inf
    while size:
        chosen = select(pool, size, -1.0, promising, lists.chosen)
        offer(judge, results, query, lists.chosen.rows, lists.chosen.rows, chosen)
        tighten(results, query)
        reach = results.reach[query]
        lists.limits[query] = -np.inf if reach == OVERFLOWED else limit_for_key(gauge, reach)
        size, promising = select(pool, size, promising, lists.limits[query], pool), np.inf
        if size <= leave:
            break
    lists.sizes[query] = size
