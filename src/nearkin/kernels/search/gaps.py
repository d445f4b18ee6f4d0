"""Codes for Minkowski orders other than 2: int16 on one grid for the block, compared by gaps.

Rounding both sides changes a gap by at most one step of the grid.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.cpu import TILE_ROWS
from nearkin.kernels.dots import add_pair_products
from nearkin.kernels.jit import implements, inline
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    convert,
    load,
    load_down,
    maximum,
    minimum,
    rint,
    splat,
    store,
    view,
)
from nearkin.kernels.pointers import Pointer, pointer_as
from nearkin.kernels.search.codes import (
    Codes,
    Frame,
    Packing,
    coarse_tile,
    encode,
    framed,
    pack,
    plan_packing,
)
from nearkin.kernels.search.estimates import low_power

_STEP = 1.01  # one step, and room for float32 rounding
_POWER_UNIT = 2.0**-10  # keeps the powers of every gap within float32
_HALVES = 2 * TILE_ROWS


class Sums(NamedTuple):
    packing: Packing
    levels: float
    order: float


class Maxima(NamedTuple):
    packing: Packing
    levels: float
    order: float


class Powers(NamedTuple):
    packing: Packing
    levels: float
    order: float


def gaps(columns: int, order: float) -> Sums | Maxima | Powers:
    family = Sums if order == 1 else Maxima if order == np.inf else Powers
    levels = min(2**14, 2**30 // columns) - 1  # Gaps fit int16, and their sum int32.
    return family(plan_packing(columns, 16), float(levels), order)


@implements(encode, Sums, Maxima, Powers)
def _encode(
    family: Sums, frame: Frame, panel: Pointer, codes: Codes, width: int, is_query: bool
) -> None:
    outside = splat(0.0, LANES)
    for column in range(family.packing.columns):
        values = framed(frame, panel, column)
        inside = minimum(maximum(values, -1.0), 1.0)
        outside += abs(values - inside)
        steps = convert(rint(inside * family.levels), np.int64)
        store(pointer_as(panel, np.int64) + column * LANES, steps)
    pack(family.packing, pointer_as(panel, np.int64), 0, codes.words, width)

    offsets = splat(-_STEP / family.levels if family.order == np.inf else 0.0, LANES)
    if family.order == 1:  # The way to the frame adds to the distance of every row in it.
        offsets = outside * (1 - 1e-6) - _STEP * family.packing.columns / family.levels
    store(codes.offsets, convert(offsets, np.float32))


@inline
def _gaps(rows: Pointer, queries: Pointer, word: int, zero: Lanes) -> Lanes:
    row_steps = view(load(rows + word * TILE_ROWS, TILE_ROWS), np.int16)
    return abs(row_steps - view(load_down(queries + word * LANES, zero), np.int16))


@implements(coarse_tile, Sums)
def _sums(family: Sums, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    sums, ones = (
        zero,
        view(splat(np.int16(1), _HALVES), np.int32),
    )
    for word in range(family.packing.words):
        sums = add_pair_products(
            sums, view(_gaps(rows.words, queries.words, word, zero), np.int32), ones
        )
    return convert(sums, np.float32) * (1 / family.levels)


@implements(coarse_tile, Maxima)
def _maxima(family: Maxima, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    largest = view(zero, np.int16)
    for word in range(family.packing.words):
        largest = maximum(largest, _gaps(rows.words, queries.words, word, zero))
    pairs = view(largest, np.int32)
    return convert(maximum(pairs & 0xFFFF, pairs >> 16), np.float32) * (1 / family.levels)


@implements(coarse_tile, Powers)
def _powers(family: Powers, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    sums = view(zero, np.float32)
    for column in range(family.packing.columns):
        pairs = view(_gaps(rows.words, queries.words, column >> 1, zero), np.int32)
        steps = convert((pairs >> 16 * (column & 1)) & 0xFFFF, np.float32)
        sums += low_power((steps - _STEP) * _POWER_UNIT, family.order)
    rounding = 1 - family.packing.columns * 2.0**-23
    return sums * (rounding * (family.levels * _POWER_UNIT) ** -family.order)
