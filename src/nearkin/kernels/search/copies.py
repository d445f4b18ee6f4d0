"""Identical rows: finding them, and turning a search among distinct points back into rows."""

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, count, lane_at, load, load_first, splat, store_first, view
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.heap import replace_first
from nearkin.kernels.search.matrix import Matrix, cell, gather
from nearkin.kernels.search.pool import Pool, skip
from nearkin.kernels.shuffles import compress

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
    found, out = Pool(*pointers((keys, leaders))), Pool(*pointers((all_keys, all_rows)))
    for query in range(len(starts)):
        own, size = skip(found, offsets[query]), offsets[query + 1] - offsets[query]
        target = skip(out, starts[query])
        if len(following):
            _write_copies(own, size, pointers(following), left_out[query], most, target)
        else:
            _write_others(own, size, left_out[query], most, target)


@inline
def _write_others(source: Pool, size: int, left_out: int, most: int, target: Pool) -> None:
    written = 0
    for first in range(0, size, LANES):
        rows = load_first(source.rows + first, LANES, size - first, left_out)
        keys, wanted = load_first(source.keys + first, LANES, size - first, 0.0), rows != left_out
        taken = min(count(wanted), most - written)
        store_first(target.rows + written, compress(rows, wanted), taken)
        store_first(target.keys + written, compress(keys, wanted), taken)
        written += taken


@inline
def _write_copies(
    source: Pool, size: int, following: Pointer, left_out: int, most: int, target: Pool
) -> None:
    entry = written = 0
    while entry < size and written < most:
        # Leaders at one key are in row order, so they already form a heap of their chains.
        heap, chains, key = source.rows + entry, 1, source.keys[entry]
        while entry + chains < size and source.keys[entry + chains] == key:
            chains += 1
        entry += chains
        while chains and written < most:
            row = heap[0]
            if row != left_out:
                target.rows[written], target.keys[written] = row, key
                written += 1
            row = following[row]
            if row == NONE:
                chains -= 1
                row = heap[chains]
            replace_first(heap, chains, row)
