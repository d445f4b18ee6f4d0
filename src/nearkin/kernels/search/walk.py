"""Search in few columns: a packet of nearby queries walks the tree, nearest box first.

Estimates in float64 leave each query hardly more than k rows, and only those are measured.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    count,
    count_up,
    load,
    load_down,
    minimum,
    multiply_add,
    splat,
    store,
    trailing_zeros,
    vectors_with_any,
    where,
    zeros,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.boxes import BOX, box_estimates, gaps_to
from nearkin.kernels.search.collect import Judge, Results, tighten
from nearkin.kernels.search.estimates import Gauge, accumulate, limit_for_key
from nearkin.kernels.search.heap import push, replace_first
from nearkin.kernels.search.packets import (
    NO_GRADE,
    PACKET,
    Ladders,
    Log,
    clear_ladders,
    climb,
    deal,
    note,
)
from nearkin.kernels.search.sphere import fill_places
from nearkin.kernels.search.tree import LEAF, LEAF_ROWS, STRIDE, Tree
from nearkin.kernels.shuffles import upper_halves

FEW_TAKERS = 5  # For so few queries of a packet, most lanes would be wasted on the others.
_ROWS_TOGETHER = 4


class Walk(NamedTuple):
    """Working space for one packet at a time."""

    is_plain: bool  # Unstretched Euclidean estimates take half of the multiplications.
    queries: Pointer  # a vector for each column
    reach: Pointer  # as estimates
    limits: Pointer  # as grades
    waiting: Pointer  # a heap of children: the lowest grade of its box, then node * 8 + lane
    leaf: Pointer  # the grades of a leaf's rows
    places: Pointer  # on a sphere: a leaf's x, y and z, with room for LEAF_ROWS of each
    ladders: Ladders
    log: Log


class Leaf(NamedTuple):
    start: int  # its first place
    size: int
    values: Pointer  # one column after another
    height: int  # of a column


@kernel
def search_tree(arrays: tuple[Tree, Gauge, Judge, Results, Walk], queries: int) -> None:
    tree, gauge, judge, results, walk = pointers(arrays)
    for first in range(0, queries, PACKET):
        _search(tree, gauge, judge, results, walk, first, min(PACKET, queries - first))


@inline
def _search(
    tree: Tree, gauge: Gauge, judge: Judge, results: Results, walk: Walk, first: int, queries: int
) -> None:
    width, log = tree.angles + gauge.columns, walk.log
    values = judge.queries + (first * width + tree.angles)
    for lane in range(queries):
        for column in range(gauge.columns):
            walk.queries[column * PACKET + lane] = values[lane * width + column]
    store(walk.limits, _limits_by_reach(gauge, results, walk, first, queries))
    clear_ladders(walk.ladders)
    logged = turn = waiting = node = 0
    takers = (1 << queries) - 1
    while True:
        if takers and node != LEAF:
            waiting = _open(tree, gauge, walk, node, values, takers, waiting)
        limits = load(walk.limits, PACKET)
        done = waiting == 0 or not bits(walk.waiting[0] >> 32 <= limits)
        if done or logged >= log.full:
            deal(log, logged, walk.limits, tree.order, judge, results, first, queries)
            if done:
                return
            for query in range(first, first + queries):
                tighten(results, query)
            limits = minimum(limits, _limits_by_reach(gauge, results, walk, first, queries))
            store(walk.limits, limits)
            logged = 0

        child, waiting = walk.waiting[0] & 0xFFFFFFFF, waiting - 1
        replace_first(walk.waiting, waiting, walk.waiting[waiting])
        is_near = _box_grades(tree, gauge, walk, child) <= limits
        node, takers, before = tree.children[child], bits(is_near), logged
        if node == LEAF and takers:
            leaf = _leaf(tree, walk, child)
            if count(is_near) > FEW_TAKERS:
                logged = _sift_together(leaf, gauge, walk, logged)
            else:
                logged = _sift_apart(leaf, gauge, walk, takers, logged)
        if logged > before and walk.ladders.number:
            grades = log.grades + before * PACKET
            turn = climb(walk.ladders, gauge, turn, grades, logged - before, walk.limits)


@inline
def _limits_by_reach(gauge: Gauge, results: Results, walk: Walk, first: int, queries: int) -> Lanes:
    store(walk.reach, splat(-np.inf, PACKET))  # A lane without a query wants no row.
    for lane in range(queries):
        walk.reach[lane] = limit_for_key(gauge, results.reach[first + lane])
    return upper_halves(load(walk.reach, PACKET))


@inline
def _open(
    tree: Tree, gauge: Gauge, walk: Walk, node: int, queries: Pointer, takers: int, waiting: int
) -> int:
    """Queue the node's children that are within a taker's limit. Returns how many now wait."""
    edges, boxes = tree.edges + node * (LANES + 1), tree.boxes + node * BOX * gauge.columns
    nearest = splat(np.int32(NO_GRADE), LANES)
    while takers:
        lane, takers = trailing_zeros(takers), takers & (takers - 1)
        query = queries + lane * (tree.angles + gauge.columns)
        grades = upper_halves(box_estimates(gauge, boxes, query))
        nearest = where(grades <= walk.limits[lane], minimum(grades, nearest), nearest)
    near = bits((nearest < NO_GRADE) & (load(edges, LANES) < load(edges + 1, LANES)))
    store(walk.leaf, nearest)
    while near:
        lane, near = trailing_zeros(near), near & (near - 1)
        push(walk.waiting, waiting, np.int64(walk.leaf[lane]) << 32 | node * LANES + lane)
        waiting += 1
    return waiting


@inline
def _box_grades(tree: Tree, gauge: Gauge, walk: Walk, child: int) -> Lanes:
    box = tree.boxes + ((child >> 3) * BOX * gauge.columns + (child & 7))
    sums = splat(0.0, PACKET)
    for column in range(gauge.columns):
        queries = load(walk.queries + column * PACKET, PACKET)
        gaps = gaps_to(box[BOX * column], box[BOX * column + LANES], queries)
        sums = _add_gaps(gauge, walk, column, sums, gaps)
    return upper_halves(sums)


@inline
def _leaf(tree: Tree, walk: Walk, child: int) -> Leaf:
    edges = tree.edges + (child + (child >> 3))
    start, size = edges[0], edges[1] - edges[0]
    values, height = tree.values + start, tree.height
    if tree.angles:
        fill_places(values, height, size, walk.places, LEAF_ROWS)
        values, height = walk.places, LEAF_ROWS
    return Leaf(start, size, values, height)


@inline
def _sift_together(leaf: Leaf, gauge: Gauge, walk: Walk, logged: int) -> int:
    """Log a leaf's rows that are within some limit, with a query in each lane."""
    near, limits = 0, load(walk.limits, PACKET)
    for first in range(0, leaf.size, _ROWS_TOGETHER):
        sums = zeros(np.float64, PACKET, _ROWS_TOGETHER)
        for column in range(gauge.columns):
            values = load_down(leaf.values + (column * leaf.height + first), sums)
            gaps = values - load(walk.queries + column * PACKET, PACKET)
            sums = _add_gaps(gauge, walk, column, sums, gaps)
        store(walk.leaf + first * PACKET, upper_halves(sums))
        near |= vectors_with_any(upper_halves(sums) <= limits) << first
    near &= ~(-2 << (leaf.size - 1))
    while near:
        row, near = trailing_zeros(near), near & (near - 1)
        logged = note(walk.log, logged, leaf.start + row, load(walk.leaf + row * PACKET, PACKET))
    return logged


@inline
def _sift_apart(leaf: Leaf, gauge: Gauge, walk: Walk, takers: int, logged: int) -> int:
    """Log a leaf's rows for one taker after another, with a row in each lane."""
    while takers:
        lane, takers, near = trailing_zeros(takers), takers & (takers - 1), 0
        for first in range(0, leaf.size, STRIDE):
            sums = splat(0.0, STRIDE)
            for column in range(gauge.columns):
                values = load(leaf.values + (column * leaf.height + first), STRIDE)
                gaps = values - walk.queries[column * PACKET + lane]
                sums = _add_gaps(gauge, walk, column, sums, gaps)
            store(walk.leaf + first, upper_halves(sums))
            near |= bits(upper_halves(sums) <= walk.limits[lane]) << first
        near &= ~(-2 << (leaf.size - 1))
        while near:
            row, near = trailing_zeros(near), near & (near - 1)
            alone = where(count_up(0, PACKET) == lane, splat(walk.leaf[row], PACKET), NO_GRADE)
            logged = note(walk.log, logged, leaf.start + row, alone)
    return logged


@inline
def _add_gaps(gauge: Gauge, walk: Walk, column: int, sums: Lanes, gaps: Lanes) -> Lanes:
    if walk.is_plain:
        return multiply_add(gaps, gaps, sums)
    return accumulate(gauge.order, sums, gaps * gauge.stretch[column])
