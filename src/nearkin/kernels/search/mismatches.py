"""Codes for counting the columns that differ: a few bits of each value, compared by popcount.

Equal values get equal codes, so the count of codes that differ is a lower bound.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.cpu import TILE_ROWS
from nearkin.kernels.jit import implements, inline
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    convert,
    load,
    load_down,
    maximum,
    minimum,
    popcount,
    splat,
    store,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer, pointer_as
from nearkin.kernels.search.codes import (
    Codes,
    Frame,
    Packing,
    coarse_tile,
    encode,
    pack,
    plan_packing,
)
from nearkin.kernels.search.copies import MIXER


class Mismatches(NamedTuple):
    packing: Packing
    top_bits: int  # the highest bit of each field of a word
    low_bits: int  # the others


class Bits(NamedTuple):
    packing: Packing


def mismatches(columns: int, bits: int) -> Mismatches | Bits:
    packing = plan_packing(columns, bits)
    if bits == 1:
        return Bits(packing)
    ones = sum(1 << field * bits for field in range(packing.per_word))
    return Mismatches(packing, ones << (bits - 1), (ones << (bits - 1)) - ones)


@implements(encode, Mismatches, Bits)
def _encode(
    family: Mismatches, frame: Frame, panel: Pointer, codes: Codes, width: int, is_query: bool
) -> None:
    for column in range(family.packing.columns):
        values = load(panel + column * LANES, LANES)
        whole = convert(minimum(maximum(values, -1e18), 1e18), np.int64)
        hashed = (view(values, np.int64) * MIXER) >> 64 - family.packing.bits
        chosen = where(convert(whole, np.float64) == values, whole, hashed)
        store(pointer_as(panel, np.int64) + column * LANES, chosen)
    pack(family.packing, pointer_as(panel, np.int64), 0, codes.words, width)
    store(codes.offsets, splat(np.float32(0), LANES))


@implements(coarse_tile, Mismatches, Bits)
def _coarse_tile(family: Mismatches, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    counts = zero
    for word in range(family.packing.words):
        query_words = load_down(queries.words + word * LANES, zero)
        differing = load(rows.words + word * TILE_ROWS, TILE_ROWS) ^ query_words
        counts += popcount(_one_bit_a_field(family, differing))
    return convert(counts, np.float32)


@inline
def _one_bit_a_field(family: Mismatches, words: Lanes) -> Lanes:
    """Any low bit carries into its field's top bit."""
    return (((words & family.low_bits) + family.low_bits) | words) & family.top_bits


@implements(_one_bit_a_field, Bits)
def _as_they_are(family: Bits, words: Lanes) -> Lanes:
    return words
