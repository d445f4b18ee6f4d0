"""Identical rows: finding them, and turning a search among distinct points back into rows."""

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, lane_at, load, splat, view
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.matrix import Matrix, cell, gather

NONE = -1
MIXER = -0x61C8864680B583EB  # 2**64 over the golden ratio


@kernel
def find_leaders(
    source: Matrix, rows: Array, table: Array, scratch: FloatArray, leaders: Array
) -> None:
    """Give each of `rows` the first of them that equals it.

    `table` is an open hash table, full of NONE, whose size is a power of two above `len(rows)`.
    """
    points, panel, last_slot = pointers(source), pointers(scratch), len(table) - 1
    slots = pointers(table)
    for first in range(0, len(rows), LANES):
        gather(points, pointers(rows) + first, len(rows) - first, panel)
        hashes = splat(0, LANES)
        for column in range(points.columns):
            hashes ^= view(load(panel + column * LANES, LANES) + 0.0, np.int64)  # -0 becomes 0.
            hashes = (hashes ^ (hashes >> 32)) * MIXER
        for lane in range(min(LANES, len(rows) - first)):
            row, slot = rows[first + lane], (lane_at(hashes, lane) >> 32) & last_slot
            while slots[slot] != NONE and not _equal(points, slots[slot], panel + lane):
                slot = (slot + 1) & last_slot
            if slots[slot] == NONE:
                slots[slot] = row
            leaders[first + lane] = slots[slot]


@inline
def _equal(points: Matrix, row: int, lane: Pointer) -> bool:
    column = 0
    while column < points.columns and cell(points, row, column) == lane[column * LANES]:
        column += 1
    return column == points.columns


@kernel
def link_copies(leaders: Array, following: Array, counts: Array) -> None:
    """Chain each leader's copies in row order, and count them. Starts from NONE and zero."""
    for row in range(len(leaders) - 1, -1, -1):
        leader = leaders[row]
        counts[leader] += 1
        if leader != row:
            following[row] = following[leader]
            following[leader] = row


@kernel
def trim(
    offsets: IntArray, rows: IntArray, keys: FloatArray, counts: IntArray, k: int, tie_factor: float
) -> None:
    """Drop entries that stand for no row, or that lie past the k-th row and its ties."""
    kept = start = 0
    for query in range(len(offsets) - 1):
        seated, reach = 0, np.inf
        for entry in range(start, offsets[query + 1]):
            if counts[entry] and keys[entry] <= reach:
                rows[kept], keys[kept], counts[kept] = rows[entry], keys[entry], counts[entry]
                if seated < k <= seated + counts[kept]:
                    reach = keys[kept] * tie_factor
                seated += counts[kept]
                kept += 1
        start, offsets[query + 1] = offsets[query + 1], kept


@kernel
def spell_out(
    offsets: IntArray,
    leaders: IntArray,
    keys: FloatArray,
    following: Array,
    left_out: IntArray,
    starts: IntArray,
    most: int,
    all_rows: IntArray,
    all_keys: FloatArray,
) -> None:
    """Write each query's first `most` rows, by key and then row, from its place in `starts`.

    `following` is empty if no rows were collapsed. `leaders` is overwritten.
    """
    out_rows, out_keys, ordered = pointers(all_rows), pointers(all_keys), pointers(keys)
    for query in range(len(starts)):
        entry, end = offsets[query], offsets[query + 1]
        place, stop, own = starts[query], starts[query] + most, left_out[query]
        while entry < end and place < stop:
            # Leaders at one key are in row order, so they already form a heap of their chains.
            heap, size, key = pointers(leaders) + entry, 1, ordered[entry]
            while len(following) and entry + size < end and ordered[entry + size] == key:
                size += 1
            entry += size
            while size and place < stop:
                row = heap[0]
                if row != own:
                    out_rows[place], out_keys[place] = row, key
                    place += 1
                row = pointers(following)[row] if len(following) else NONE
                if row == NONE:
                    size -= 1
                    row = heap[size]
                _replace_first(heap, size, row)


@inline
def _replace_first(heap: Pointer, size: int, row: int) -> None:
    parent, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if row < heap[child]:
            break
        heap[parent], parent, child = heap[child], child, 2 * child + 1
    heap[parent] = row
