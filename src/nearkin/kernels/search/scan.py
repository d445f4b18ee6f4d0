"""Search in many columns: a tile of queries at a time runs through the codes of each block.

First each query surveys its nearest block for a reach to start from. Then it visits every block
whose box is within reach. Rows that the codes cannot rule out go on the query's shortlist. Once
full, its most promising rows are measured, and the reach they give rules out most of the others.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import IntArray
from nearkin.kernels.cpu import TILE_QUERIES, TILE_ROWS
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    convert,
    count_up,
    load,
    load_down,
    load_tile,
    maximum,
    minimum,
    splat,
    store,
    trailing_zeros,
    vectors_with_any,
    view,
    zeros,
)
from nearkin.kernels.pointers import Pointer, pointer_as, pointers
from nearkin.kernels.search.blocks import Blocks, frame_of
from nearkin.kernels.search.boxes import BOX, box_estimates
from nearkin.kernels.search.codes import Codes, Family, coarse_tile, codes_from, encode
from nearkin.kernels.search.collect import Judge, Results
from nearkin.kernels.search.estimates import Gauge, limit_for_key
from nearkin.kernels.search.matrix import Matrix, gather
from nearkin.kernels.search.pool import skip
from nearkin.kernels.search.shortlists import Shortlists, note, settle
from nearkin.kernels.shuffles import pick

_STRIP_WORDS = 32 * 1024  # Codes stay in the second-level cache while all tiles pass over them.
_TILE = TILE_QUERIES * TILE_ROWS
_SURVEY_STEPS = 64  # of TILE_ROWS rows; a power of two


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


class Search(NamedTuple):
    blocks: Blocks
    gauge: Gauge
    judge: Judge
    results: Results
    lists: Shortlists
    visit: Visit


@kernel
def scan(
    family: Family, arrays: tuple[Search, Route, Matrix], size: int, itinerary: IntArray
) -> None:
    """Search for `size` queries, visiting the blocks in the order given."""
    search, route, queries = pointers(arrays)
    blocks, gauge, judge, results, lists, visit = search
    for query in range(size):
        lists.sizes[query], lists.due[query] = 0, lists.usual
        lists.limits[query] = limit_for_key(gauge, results.reach[query])

    whole_tile = zeros(np.int32, TILE_ROWS, TILE_QUERIES)
    for surveying in (True, False):
        for block in itinerary:
            visitors = 0
            for query in range(size):
                visit.queries[visitors] = query
                near = route.estimates[query * route.stride + block] <= lists.limits[query]
                visitors += route.homes[query] == block if surveying else near
            for slot in range(0, visitors, LANES):
                gather(queries, visit.queries + slot, visitors - slot, results.panel)
                codes = codes_from(visit.codes, family.packing, slot, LANES)
                encode(family, frame_of(blocks, gauge, block), results.panel, codes, LANES, True)
            if surveying:
                _survey(family, search, block, visitors, whole_tile)
            elif visitors > TILE_QUERIES // 4:
                _scan_block(family, search, block, visitors, whole_tile, TILE_QUERIES)
            elif visitors:  # A tile would be mostly empty.
                _scan_block(family, search, block, visitors, zeros(np.int32, TILE_ROWS, 1), 1)
    for query in range(size):
        settle(gauge, judge, results, lists, query, 0)


@inline
def _survey(family: Family, search: Search, block: int, visitors: int, zero: Lanes) -> None:
    """Set each visitor's reach from about 2k good rows: the best in each lane of some stretches.

    Finding them takes no branches. They are then forgotten, since the scan will meet them again.
    """
    blocks, gauge, judge, results, lists, visit = search
    stretches = (2 * results.k + TILE_ROWS - 1) // TILE_ROWS
    steps = min(
        (blocks.stops[block] - blocks.starts[block]) // TILE_ROWS // stretches, _SURVEY_STEPS
    )
    for first_slot in range(0, visitors if steps else 0, TILE_QUERIES):
        queries = codes_from(visit.codes, family.packing, first_slot, LANES)
        slots = min(TILE_QUERIES, visitors - first_slot)
        for stretch in range(stretches):
            first = blocks.starts[block] + stretch * steps * TILE_ROWS
            store(visit.tile, splat(np.float32(np.inf), _TILE))
            for step in range(steps):
                rows = codes_from(blocks.codes, family.packing, first + step * TILE_ROWS, TILE_ROWS)
                # The step rides in the value's last bits.
                tagged = (
                    view(coarse_tile(family, rows, queries, zero), np.int32) & -_SURVEY_STEPS | step
                )
                best = load_tile(visit.tile, zero)
                store(visit.tile, minimum(view(tagged, np.float32), best))
            for lane in range(slots):
                values, query = visit.tile + lane * TILE_ROWS, visit.queries[first_slot + lane]
                pool = skip(lists.pools, query * lists.stride + stretch * TILE_ROWS)
                steps_taken = view(load(values, TILE_ROWS), np.int32) & _SURVEY_STEPS - 1
                places = steps_taken * TILE_ROWS + count_up(first, TILE_ROWS)
                bounds = load(values, TILE_ROWS) + visit.codes.offsets[first_slot + lane]
                store(pool.keys, convert(maximum(bounds, 0.0), np.float64))
                store(pool.rows, pick(blocks.order, places))
        for slot in range(first_slot, first_slot + slots):
            query = visit.queries[slot]
            lists.sizes[query] = stretches * TILE_ROWS
            settle(gauge, judge, results, lists, query, lists.stride)
            lists.sizes[query], results.sizes[query], lists.due[query] = 0, 0, lists.usual


@inline
def _scan_block(
    family: Family, search: Search, block: int, visitors: int, zero: Lanes, depth: int
) -> None:
    blocks, gauge, judge, results, lists, visit = search
    gain = blocks.zooms[block] ** (gauge.order if gauge.order < np.inf else 1.0)
    for slot in range(visitors):
        visit.room[slot] = lists.limits[visit.queries[slot]] * gain - visit.codes.offsets[slot]
    store(visit.room + visitors, splat(np.float32(-np.inf), LANES))

    stop, strip = (
        blocks.stops[block],
        (_STRIP_WORDS // (family.packing.words * TILE_ROWS) + 1) * TILE_ROWS,
    )
    for strip_start in range(blocks.starts[block], stop, strip):
        for first_slot in range(0, visitors, depth):
            queries = codes_from(visit.codes, family.packing, first_slot, LANES)
            for first in range(strip_start, min(strip_start + strip, stop), TILE_ROWS):
                rows = codes_from(blocks.codes, family.packing, first, TILE_ROWS)
                tile = coarse_tile(family, rows, queries, zero)
                within = tile <= load_down(visit.room + first_slot, zero)
                if not bits(within):
                    continue
                store(visit.tile, tile)
                waiting, real = vectors_with_any(within), (1 << min(stop - first, TILE_ROWS)) - 1
                while waiting:
                    lane = trailing_zeros(waiting)
                    waiting &= waiting - 1
                    slot, values = first_slot + lane, visit.tile + lane * TILE_ROWS
                    query, offset = visit.queries[slot], np.float64(visit.codes.offsets[slot])
                    wanted = bits(load(values, TILE_ROWS) <= visit.room[slot]) & real
                    note(lists, query, values, blocks.order + first, wanted, offset, 1 / gain)
                    if lists.sizes[query] >= lists.due[query]:
                        settle(gauge, judge, results, lists, query, lists.full // 2)
                        visit.room[slot] = lists.limits[query] * gain - offset
