"""Blocks of nearby rows for the scan: each one's box, frame and codes."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.cpu import TILE_ROWS
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    count_up,
    load,
    lowest,
    multiply_add,
    splat,
    store,
    trailing_zeros,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.boxes import BOX, clear, enclose, include
from nearkin.kernels.search.codes import Codes, Family, Frame, codes_from, encode
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.matrix import Matrix, gather


class Blocks(NamedTuple):
    number: int
    starts: Pointer  # each block's first place, a multiple of TILE_ROWS
    stops: Pointer
    order: Pointer  # the row at each place
    boxes: Pointer  # as `box_estimates` reads them, eight blocks at a time
    centres: Pointer
    zooms: Pointer
    codes: Codes


@inline
def frame_of(blocks: Blocks, gauge: Gauge, block: int) -> Frame:
    return Frame(blocks.centres + block * gauge.columns, gauge.stretch, blocks.zooms[block])


@kernel
def fill_blocks(
    family: Family,
    source: Matrix,
    arrays: Blocks,
    scales: Gauge,
    start: int,
    stop: int,
    scratch: FloatArray,
) -> None:
    """Find the boxes, frames and codes of these blocks."""
    points, blocks, gauge, panel = (
        pointers(source),
        pointers(arrays),
        pointers(scales),
        pointers(scratch),
    )
    for block in range(start, stop):
        _find_frame(points, blocks, gauge, block, panel)
        for first in range(blocks.starts[block], blocks.stops[block], LANES):
            gather(points, blocks.order + first, blocks.stops[block] - first, panel)
            codes = codes_from(blocks.codes, family.packing, first, TILE_ROWS)
            encode(family, frame_of(blocks, gauge, block), panel, codes, TILE_ROWS, False)


@inline
def _find_frame(points: Matrix, blocks: Blocks, gauge: Gauge, block: int, panel: Pointer) -> None:
    columns, start, stop = points.columns, blocks.starts[block], blocks.stops[block]
    extremes, sums = panel + columns * LANES, panel + columns * (LANES + BOX)
    clear(extremes, columns)
    for column in range(columns):
        store(sums + column * LANES, splat(0.0, LANES))
    panels = (stop - start + LANES - 1) // LANES
    for first in range(start, stop, LANES):
        gather(points, blocks.order + first, stop - first, panel)
        include(extremes, columns, panel)
        for place in range(0, columns * LANES, LANES):
            store(
                sums + place,
                multiply_add(load(panel + place, LANES), 1 / panels, load(sums + place, LANES)),
            )
    box = blocks.boxes + (block // LANES * BOX * columns + block % LANES)
    enclose(extremes, columns, box)

    extent = 1e-18
    for column in range(columns):
        # The median of the lanes' means, which a few wild values do not move.
        centre = _median(load(sums + column * LANES, LANES))
        blocks.centres[block * columns + column] = centre
        reach = max(centre - box[BOX * column], box[BOX * column + LANES] - centre)
        extent = max(extent, reach * gauge.stretch[column])
    blocks.zooms[block] = 1 / extent if gauge.order else 1.0


@inline
def _median(values: Lanes) -> np.float64:
    for _ in range(LANES // 2 - 1):
        first_lowest = trailing_zeros(bits(values == lowest(values)))
        values = where(count_up(0, LANES) == first_lowest, np.inf, values)
    return np.float64(lowest(values))
