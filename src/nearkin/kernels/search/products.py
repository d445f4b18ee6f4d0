"""Codes for Euclidean distance: integers with a scale for each row, compared by dot product."""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.cpu import BYTE_DOT_BITS, TILE_ROWS
from nearkin.kernels.dots import add_byte_products, add_pair_products
from nearkin.kernels.jit import implements
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    convert,
    load,
    load_down,
    maximum,
    multiply_add,
    rint,
    splat,
    store,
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

# (d - e)^2 >= (1 - a) d^2 - (1/a - 1) e^2 for any a, and closely where a is about e / d.
_SHARE = 1 / 32 if BYTE_DOT_BITS else 1 / 1024
_FLOAT32_SLACK = 2.0**-19

# The byte instruction takes one side unsigned, so rows carry 128 more, and sums start lower.
_ROW_BIAS, _ROW_BIAS_BITS = (128, 0x80808080) if BYTE_DOT_BITS else (0, 0)
_add_products = add_byte_products if BYTE_DOT_BITS else add_pair_products


class Products(NamedTuple):
    packing: Packing  # The last word of a query is where its sums start.
    levels: float  # the largest code, such that no sum overflows


def products(columns: int) -> Products:
    bits = 8 if BYTE_DOT_BITS else 16
    levels = min(2 ** (bits - 1), int((2**31 / columns) ** 0.5)) - 1
    return Products(plan_packing(columns, bits, extra_words=1), float(levels))


@implements(encode, Products)
def _encode(
    family: Products, frame: Frame, panel: Pointer, codes: Codes, width: int, is_query: bool
) -> None:
    packing, largest = family.packing, splat(1e-12, LANES)
    for column in range(packing.columns):
        values = framed(frame, panel, column)
        store(panel + column * LANES, values)
        largest = maximum(abs(values), largest)

    scales, inverses = largest / family.levels, family.levels / largest
    norms = errors = sums = splat(0.0, LANES)
    for column in range(packing.columns):
        values = load(panel + column * LANES, LANES) * inverses
        rounded = rint(values)
        norms = multiply_add(rounded, rounded, norms)
        errors = multiply_add(values - rounded, values - rounded, errors)
        sums += rounded
        store(pointer_as(panel, np.int64) + column * LANES, convert(rounded, np.int64))

    pack(
        packing, pointer_as(panel, np.int64), 0 if is_query else _ROW_BIAS_BITS, codes.words, width
    )
    starts = convert(convert(sums, np.int64) * -_ROW_BIAS, np.int32)
    store(codes.words + (packing.words - 1) * width, starts)
    offsets = (norms * (1 - _SHARE - _FLOAT32_SLACK) - errors * (2 / _SHARE)) * scales * scales
    store(codes.offsets, convert(offsets - 1e-30, np.float32))
    store(codes.scales, convert(scales * (-2 * (1 - _SHARE) if is_query else 1.0), np.float32))


@implements(coarse_tile, Products)
def _coarse_tile(family: Products, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    words = family.packing.words - 1
    sums = load_down(queries.words + words * LANES, zero)
    for word in range(words):
        sums = _add_products(
            sums,
            load(rows.words + word * TILE_ROWS, TILE_ROWS),
            load_down(queries.words + word * LANES, zero),
        )
    return multiply_add(
        convert(sums, np.float32) * load(rows.scales, TILE_ROWS),
        load_down(queries.scales, zero),
        load(rows.offsets, TILE_ROWS),
    )
