"""Bounding boxes, eight side by side: for each column, 8 lows and then 8 highs."""

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    splat,
    store,
)
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.search.estimates import Gauge, accumulate

BOX = 2 * LANES  # numbers for each column


@inline
def clear(boxes: Pointer, columns: int) -> None:
    for column in range(columns):
        store(boxes + BOX * column, splat(np.inf, LANES))
        store(boxes + (BOX * column + LANES), splat(-np.inf, LANES))


@inline
def include(boxes: Pointer, columns: int, panel: Pointer) -> None:
    """Grow each box to hold the panel's row in its lane."""
    for column in range(columns):
        values, lows = load(panel + column * LANES, LANES), boxes + BOX * column
        store(lows, minimum(values, load(lows, LANES)))
        store(lows + LANES, maximum(values, load(lows + LANES, LANES)))


@subroutine
def enclose(boxes: Pointer, columns: int, target: Pointer) -> None:
    """Set the one box that `target` points into to the box around all eight of `boxes`."""
    for place in range(0, BOX * columns, BOX):
        target[place] = lowest(load(boxes + place, LANES))
        target[place + LANES] = highest(load(boxes + (place + LANES), LANES))


@inline
def box_estimates(gauge: Gauge, boxes: Pointer, query: Pointer) -> Lanes:
    """Estimates for the point of each box that is nearest to the query."""
    sums = splat(0.0, LANES)
    for column in range(gauge.columns):
        lows = boxes + BOX * column
        gaps = gaps_to(load(lows, LANES), load(lows + LANES, LANES), query[column])
        sums = accumulate(gauge.order, sums, gaps * gauge.stretch[column])
    return sums


@inline
def gaps_to(lows: Lanes, highs: Lanes, values: Lanes) -> Lanes:
    return values - minimum(maximum(values, lows), highs)
