"""Search in few columns: each query walks a tree of boxes, eight children at a time.

Estimates in float64 pick a shortlist hardly longer than k, and only that is measured.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    bits,
    convert,
    count,
    count_up,
    load,
    minimum,
    splat,
    store,
    store_first,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer, pointer_as, pointers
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
from nearkin.kernels.shuffles import descending

LEAF = -1
LEAF_ROWS = 64  # at most
STRIDE = 16  # rows of a leaf that are estimated together
_TAG_ROUNDING = 1 + 2.0**-19  # The most that a tag adds to a bound.


class Tree(NamedTuple):
    """Node 0 is the root. A child holds the places from its edge up to the next one."""

    edges: Pointer  # 9 for each node
    children: Pointer  # 8 for each node: a node's number or LEAF
    boxes: Pointer  # 8 for each node, as `box_estimates` reads them
    order: Pointer  # the row at each place
    values: Pointer  # the points by place, one column after another
    height: int  # of a column, which is padded by a STRIDE


class Walk(NamedTuple):
    """Working space for one query at a time."""

    shortlist: Pool  # estimates and places
    shortlist_limit: int  # It has room for a leaf more than this.
    rows: Pointer  # those of the shortlist
    stack: Pointer  # children still to visit: a bound's upper 32 bits, then node * 8 + lane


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
    size, next_cut, top = 0, k, _push_children(tree, gauge, values, limit, 0, walk.stack)
    while True:
        done = top == 0
        if not done:
            top -= 1
            if pointer_as(walk.stack, np.float64)[top] > limit * _TAG_ROUNDING:
                continue
            child = walk.stack[top] & 0xFFFFFFFF
            if tree.children[child] != LEAF:
                node = tree.children[child]
                top += _push_children(tree, gauge, values, limit, node, walk.stack + top)
                continue
            edges = tree.edges + (child + (child >> 3))
            size = _sift_leaf(tree, gauge, values, limit, edges[0], edges[1], shortlist, size)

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
def _push_children(
    tree: Tree, gauge: Gauge, query: Pointer, limit: float, node: int, stack: Pointer
) -> int:
    """Stack the children within the limit, nearest last. Returns how many they are."""
    edges = tree.edges + node * (LANES + 1)
    bounds = box_estimates(gauge, tree.boxes + node * BOX * gauge.columns, query)
    wanted = (bounds <= limit) & (load(edges, LANES) < load(edges + 1, LANES))
    tagged = view(minimum(bounds, 1e300), np.int64) >> 32 << 32 | convert(
        count_up(node * LANES, LANES), np.int64
    )
    store(stack, descending(where(wanted, tagged, -1)))
    pushed: int = count(wanted)
    return pushed


@inline
def _sift_leaf(
    tree: Tree,
    gauge: Gauge,
    query: Pointer,
    limit: float,
    start: int,
    stop: int,
    shortlist: Pool,
    size: int,
) -> int:
    """Put the leaf's rows within the limit on the shortlist, and return its new size."""
    for first in range(start, stop, STRIDE):
        sums = splat(0.0, STRIDE)
        for column in range(gauge.columns):
            gaps = load(tree.values + (column * tree.height + first), STRIDE) - query[column]
            sums = accumulate(gauge.order, sums, gaps * gauge.stretch[column])
        if bits((sums <= limit) & (count_up(first, STRIDE) < stop)):
            waiting = shortlist.keys + size  # Appending only ever moves them down.
            store(waiting, sums)
            for part in range(0, STRIDE, LANES):
                estimates, places = load(waiting + part, LANES), count_up(first + part, LANES)
                size = append(
                    shortlist, size, estimates, places, (estimates <= limit) & (places < stop)
                )
    return size
