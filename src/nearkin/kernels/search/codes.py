"""Rows in a few bits a column, and what each family of codes must be able to do.

Rows are coded in the *frame* of their block: centred on it, and zoomed to fill [-1, 1]. Queries
are coded the same way for each block that they visit. Every family gives, for a tile of queries and
rows, float32 values such that

    value + the query's offset <= estimate * zoom ** order

docs/exactness.md derives each family's bound.
"""

from typing import Any, NamedTuple

import numpy as np

from nearkin.kernels.jit import inline
from nearkin.kernels.lanes import LANES, Lanes, convert, load, maximum, minimum, splat, store
from nearkin.kernels.pointers import Pointer

Family = Any  # a NamedTuple whose class picks the bodies below, with a field `packing`


class Packing(NamedTuple):
    bits: int  # of one code
    per_word: int
    words: int  # of one row
    columns: int


class Codes(NamedTuple):
    """Coded rows side by side: a vector of `width` rows for each word, then the next rows."""

    words: Pointer
    scales: Pointer
    offsets: Pointer


class Frame(NamedTuple):
    centre: Pointer
    stretch: Pointer
    zoom: float


@inline
def encode(
    family: Family, frame: Frame, panel: Pointer, codes: Codes, width: int, is_query: bool
) -> None:
    """Code the eight rows of a panel, which is overwritten. `codes` points at the first of them."""
    raise NotImplementedError


@inline
def coarse_tile(family: Family, rows: Codes, queries: Codes, zero: Lanes) -> Lanes:
    """The values from where `rows` and `queries` point, shaped like `zero`, a tile of int32."""
    raise NotImplementedError


@inline
def codes_from(codes: Codes, packing: Packing, place: int, width: int) -> Codes:
    lane = place & (width - 1)
    first_word = (place - lane) * packing.words + lane
    return Codes(codes.words + first_word, codes.scales + place, codes.offsets + place)


@inline
def framed(frame: Frame, panel: Pointer, column: int) -> Lanes:
    """A column in the frame's units. Clamping moves no query away from any row of the block."""
    values = (load(panel + column * LANES, LANES) - frame.centre[column]) * frame.stretch[column]
    return minimum(maximum(values * frame.zoom, -1e12), 1e12)


@inline
def pack(packing: Packing, integers: Pointer, flipped: int, words: Pointer, width: int) -> None:
    """Pack the low bits of a panel of int64 into words, and invert the `flipped` bits of each."""
    mask = (1 << packing.bits) - 1
    for word in range(-(-packing.columns // packing.per_word)):
        packed, first = splat(flipped, LANES), word * packing.per_word
        for field in range(min(packing.per_word, packing.columns - first)):
            packed ^= (
                load(integers + (first + field) * LANES, LANES) & mask
            ) << field * packing.bits
        store(words + word * width, convert(packed, np.int32))


def plan_packing(columns: int, bits: int, extra_words: int = 0) -> Packing:
    per_word = 32 // bits
    return Packing(bits, per_word, -(-columns // per_word) + extra_words, columns)
