"""Search in few columns: each query walks a tree of boxes, eight children at a time.

Estimates in float64 pick a shortlist hardly longer than k, and only that is measured.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    convert,
    lane_numbers,
    load,
    lowest,
    splat,
    store,
    store_first,
    trailing_zeros,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.boxes import BOX, box_estimates, clear, enclose, include
from nearkin.kernels.search.collect import Judge, Results, offer, tighten
from nearkin.kernels.search.estimates import (
    Gauge,
    accumulate,
    limit_for_estimate,
    limit_for_key,
)
from nearkin.kernels.search.matrix import Matrix, gather
from nearkin.kernels.search.pool import Pool, append, cutoff, select

LEAF = -1
LEAF_ROWS = 64  # at most


class Tree(NamedTuple):
    """Node 0 is the root. A child holds the places from its edge up to the next one."""

    edges: Pointer  # 9 for each node
    children: Pointer  # 8 for each node: a node's number or LEAF
    boxes: Pointer  # 8 for each node, as `box_estimates` reads them
    order: Pointer  # the row at each place
    values: Pointer  # the points by place, one column after another
    height: int  # of a column, which is padded by a vector


class Walk(NamedTuple):
    """Working space for one query at a time."""

    shortlist: Pool  # estimates and places
    shortlist_limit: int  # It has room for a leaf more than this.
    rows: Pointer  # those of the shortlist
    path: Pointer  # for each level, the node and a bit for each child not yet visited
    bounds: Pointer  # for each level, the children's estimates


@kernel
def fill_nodes(source: Matrix, arrays: Tree, start: int, stop: int, scratch: FloatArray) -> None:
    """Copy the points of these nodes' leaves into the tree, and find the children's boxes."""
    tree, points, panel = pointers(arrays), pointers(source), pointers(scratch)
    columns, leaf_boxes = points.columns, panel + points.columns * LANES
    for node in range(start, stop):
        edges, boxes = tree.edges + node * (LANES + 1), tree.boxes + node * BOX * columns
        for lane in range(LANES):
            child = tree.children[node * LANES + lane]
            if child != LEAF:
                enclose(tree.boxes + child * BOX * columns, columns, boxes + lane)
                continue
            clear(leaf_boxes, columns)
            for first in range(edges[lane], edges[lane + 1], LANES):
                size = edges[lane + 1] - first
                gather(points, tree.order + first, size, panel)
                include(leaf_boxes, columns, panel)
                for column in range(columns):
                    values = load(panel + column * LANES, LANES)
                    store_first(tree.values + (column * tree.height + first), values, size)
            enclose(leaf_boxes, columns, boxes + lane)


@kernel
def search_tree(
    tree: Tree, gauge: Gauge, judge: Judge, results: Results, walk: Walk, queries: int
) -> None:
    for query in range(queries):
        _search(
            pointers(tree),
            pointers(gauge),
            pointers(judge),
            pointers(results),
            pointers(walk),
            query,
        )


@inline
def _search(
    tree: Tree, gauge: Gauge, judge: Judge, results: Results, walk: Walk, query: int
) -> None:
    values, shortlist, k = judge.queries + query * gauge.columns, walk.shortlist, results.k
    limit = limit_for_key(gauge, results.reach[query])
    size, next_cut, level = 0, k, 0
    _enter(tree, gauge, walk, values, 0, 0)
    while True:
        node, lane = walk.path[2 * level], _take_nearest(walk, level, limit)
        done = lane < 0 and level == 0
        if lane < 0:
            level -= 1
        elif tree.children[node * LANES + lane] != LEAF:
            level += 1
            _enter(tree, gauge, walk, values, level, tree.children[node * LANES + lane])
        else:
            start, stop = (
                tree.edges[node * (LANES + 1) + lane],
                tree.edges[node * (LANES + 1) + lane + 1],
            )
            for first in range(start, stop, LANES):
                estimates = _estimates(tree, gauge, values, first)
                places = convert(lane_numbers() + first, np.int32)
                size = append(
                    shortlist, size, estimates, places, (estimates <= limit) & (places < stop)
                )

        if size >= next_cut or (done and size > k):
            kth = cutoff(shortlist.keys, size, k, k + k // 4)
            limit = min(limit, limit_for_estimate(gauge, kth))
            size = select(shortlist, size, -1.0, limit, shortlist)
            next_cut = size + size // 2 + 1
        if done or size > walk.shortlist_limit:
            for i in range(size):
                walk.rows[i] = tree.order[shortlist.rows[i]]
            offer(judge, results, query, shortlist.rows, walk.rows, size)
            if done:
                return
            tighten(results, query)
            limit = min(limit, limit_for_key(gauge, results.reach[query]))
            size, next_cut = 0, k


@inline
def _enter(tree: Tree, gauge: Gauge, walk: Walk, query: Pointer, level: int, node: int) -> None:
    edges, boxes = tree.edges + node * (LANES + 1), tree.boxes + node * BOX * gauge.columns
    walk.path[2 * level] = node
    walk.path[2 * level + 1] = bits(load(edges, LANES) < load(edges + 1, LANES))
    store(walk.bounds + level * LANES, box_estimates(gauge, boxes, query))


@inline
def _take_nearest(walk: Walk, level: int, limit: float) -> int:
    """Tick off the nearest unvisited child within the limit. Returns its lane, or -1."""
    bounds = load(walk.bounds + level * LANES, LANES)
    waiting = walk.path[2 * level + 1] & bits(bounds <= limit)
    if not waiting:
        return -1
    nearest = lowest(where((splat(waiting, LANES) >> lane_numbers()) & 1 > 0, bounds, np.inf))
    lane: int = trailing_zeros(waiting & bits(bounds == nearest))
    walk.path[2 * level + 1] = waiting ^ (1 << lane)
    return lane


@inline
def _estimates(tree: Tree, gauge: Gauge, query: Pointer, first: int) -> Lanes:
    sums = splat(0.0, LANES)
    for column in range(gauge.columns):
        gaps = load(tree.values + (column * tree.height + first), LANES) - query[column]
        sums = accumulate(gauge.order, sums, gaps * gauge.stretch[column])
    return sums
