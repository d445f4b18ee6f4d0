"""Cutting a range of rows into up to eight parts that lie apart, as a k-d tree does."""

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    count,
    count_up,
    load,
    load_first,
    splat,
    store,
    store_first,
    total,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.matrix import Matrix, cells_in, gather
from nearkin.kernels.shuffles import compress

SAMPLE = 8 * LANES  # rows that choose a cut, at most


@kernel
def divide(
    points: Matrix,
    stretch: FloatArray,
    order: Array,
    spare: Array,
    edges: IntArray,
    smallest: int,
    picks: Array,
    panels: FloatArray,
) -> None:
    """Reorder `order[edges[i, 0]:edges[i, 8]]` for each i, and fill in the edges between.

    The largest part is halved until there are eight or none is above `smallest`.
    """
    for node in range(len(edges)):
        cuts = pointers(edges) + node * (LANES + 1)
        for parts in range(1, LANES):
            cuts[parts] = cuts[LANES]
        for parts in range(1, LANES):
            largest = 0
            for part in range(parts):
                if cuts[part + 1] - cuts[part] > cuts[largest + 1] - cuts[largest]:
                    largest = part
            start, size = cuts[largest], cuts[largest + 1] - cuts[largest]
            if size <= smallest:
                break
            rows = pointers(order) + start
            column, cut = _choose_cut(
                pointers(points), pointers(stretch), rows, size, pointers(picks), pointers(panels)
            )
            for part in range(parts, largest, -1):
                cuts[part + 1] = cuts[part]
            cuts[largest + 1] = start + _split(
                pointers(points), rows, pointers(spare) + start, size, column, cut, pointers(panels)
            )


@inline
def _choose_cut(
    points: Matrix, stretch: Pointer, rows: Pointer, size: int, picks: Pointer, panels: Pointer
) -> tuple[int, float]:
    """The column that varies most in a sample, and the value that halves the sample best."""
    sampled = SAMPLE if size > 1024 else 2 * LANES
    panel_size = points.columns * LANES
    for i in range(sampled):
        # The jitter keeps the sample out of step with periodic data.
        picks[i] = rows[((i << 16) + (i * i * 40503 & 0xFFFF)) * (size // sampled) >> 16]
    for panel in range(sampled // LANES):
        gather(points, picks + panel * LANES, LANES, panels + panel * panel_size)

    widest, widest_spread = 0, 0.0
    for column in range(points.columns):
        sums = deviations = splat(0.0, LANES)
        for panel in range(sampled // LANES):
            sums += load(panels + (panel * panel_size + column * LANES), LANES)
        mean = total(sums) / sampled
        for panel in range(sampled // LANES):
            deviations += abs(load(panels + (panel * panel_size + column * LANES), LANES) - mean)
        spread = total(deviations) * stretch[column]
        if spread > widest_spread:
            widest, widest_spread = column, spread

    for panel in range(sampled // LANES):
        store(panels + panel * LANES, load(panels + (panel * panel_size + widest * LANES), LANES))
    best = sampled * SAMPLE
    for i in range(sampled):
        below = 0
        for first in range(0, sampled, LANES):
            below += count(load(panels + first, LANES) < panels[i])
        best = min(best, abs(below - sampled // 2) * SAMPLE + i)
    return widest, np.float64(panels[best % SAMPLE])


@inline
def _split(
    points: Matrix,
    rows: Pointer,
    spare: Pointer,
    size: int,
    column: int,
    cut: float,
    values: Pointer,
) -> int:
    """Move the rows below the cut to the front, and return the size of the first part.

    Both parts stay in row order, so that the next pass also reads memory from front to back.
    """
    below = 0
    for chunk in range(0, size, SAMPLE):
        # All reads come first: a write whose place depends on a cache miss holds up later reads.
        stop = min(chunk + SAMPLE, size)
        for first in range(chunk, stop, LANES):
            store(values + (first - chunk), cells_in(points, column, rows + first, size - first))
        for first in range(chunk, stop, LANES):
            own, real = (
                load_first(rows + first, LANES, size - first, 0),
                count_up(first, LANES) < size,
            )
            low = (load(values + (first - chunk), LANES) < cut) & real
            store_first(rows + below, compress(own, low), count(low))
            store_first(spare + (first - below), compress(own, low ^ real), count(low ^ real))
            below += count(low)
    for first in range(0, size - below, LANES):
        rest = size - below - first
        store_first(rows + (below + first), load_first(spare + first, LANES, rest, 0), rest)
    # Any division is correct, so a lopsided one gives way to one that keeps the tree shallow.
    return below if size // 128 < below < size - size // 128 else size // 2
