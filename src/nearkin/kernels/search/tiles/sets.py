"""Distances between sets: rows whose values count only as zero or not."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import (
    LANES,
    Lanes,
    convert,
    load,
    load_first,
    popcount,
    splat,
    store_first,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers

JACCARD, DICE, ROGERS_TANIMOTO, RUSSELL_RAO, SOKAL_SNEATH, YULE = range(6)
PANEL = 4 * LANES


class Bits(NamedTuple):
    """For each panel of rows, each 64-bit word of them side by side."""

    words: Pointer
    width: int  # words in a row


@inline
def common_bits(rows: Bits, first: int, query: Pointer) -> Lanes:
    """How many bits a query has in common with each row of the panel that begins at `first`."""
    counts, words = splat(0, PANEL), rows.words + first * rows.width
    for word in range(rows.width):
        counts += popcount(load(words + word * PANEL, PANEL) & query[word])
    return convert(convert(counts, np.int32), np.float64)


@kernel
def count_common(rows: Bits, queries: Bits, counts: FloatArray) -> None:
    """Fill `counts[query, row]`. The queries are in panels of one."""
    height = counts.shape[1]
    for query in range(len(counts)):
        words = pointers(queries).words + query * rows.width
        for first in range(0, height, PANEL):
            found = common_bits(pointers(rows), first, words)
            store_first(pointers(counts) + (query * height + first), found, height - first)


@kernel
def set_distances(
    formula: int, columns: float, query_sizes: FloatArray, row_sizes: FloatArray, tile: FloatArray
) -> None:
    """Turn the sizes of the intersections in `tile` into distances."""
    height = len(row_sizes)
    for query in range(len(tile)):
        for first in range(0, height, LANES):
            place, left = pointers(tile) + (query * height + first), height - first
            both = load_first(place, LANES, left, 0.0)
            row_only = load_first(pointers(row_sizes) + first, LANES, left, 0.0) - both
            part, whole = _ratio(formula, columns, both, row_only, query_sizes[query] - both)
            store_first(place, where(part > 0.0, part / whole, 0.0), left)


@inline
def _ratio(
    formula: int, columns: float, both: Lanes, row_only: Lanes, query_only: Lanes
) -> tuple[Lanes, Lanes]:
    either = row_only + query_only
    if formula == JACCARD:
        return either, either + both
    if formula == DICE:
        return either, either + both * 2.0
    if formula == ROGERS_TANIMOTO:
        return either * 2.0, either + columns
    if formula == RUSSELL_RAO:
        return columns - both, splat(columns, LANES)
    if formula == SOKAL_SNEATH:
        return either * 2.0, either * 2.0 + both
    opposed = row_only * query_only
    return opposed * 2.0, opposed + both * (columns - either - both)
