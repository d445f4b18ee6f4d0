"""Identical rows, which a search treats as one point with a count."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.copies import MIXER, NONE, find_leaders, link_copies
from nearkin.kernels.search.matrix import as_matrix

_FEW_ROWS = 512


class Copies(NamedTuple):
    leaders: Array  # for each row, the first that equals it
    following: Array  # the next that equals it, or NONE
    counts: Array  # for a leader, the rows that it stands for; otherwise 0


def find_copies(points: Array) -> Copies | None:
    """Group the identical rows, unless a sample shows too few of them for that to pay."""
    if len(points) <= _FEW_ROWS:
        return None
    # Among 4 sqrt(n) rows, expect 8 repeats for each copy that the average row has.
    steps = np.arange(4 * math.isqrt(len(points)))
    sample = ((steps * steps * MIXER >> 32) % len(points)).astype(np.int32)
    if np.count_nonzero(_leaders(points, sample) != sample) < 8:
        return None
    leaders = _leaders(points, np.arange(len(points), dtype=np.int32))
    copies = Copies(leaders, np.full_like(leaders, NONE), np.zeros_like(leaders))
    link_copies(*copies)
    return copies


def distinct_rows(points: Array) -> tuple[Array, IntArray]:
    """The rows without repeats, and where each row is among them."""
    rows = np.arange(len(points), dtype=np.int32)
    leaders = _leaders(points, rows)
    is_first = leaders == rows
    return points.compress(is_first, axis=0), is_first.cumsum().take(leaders) - 1


def _leaders(points: Array, rows: Array) -> Array:
    table, leaders = np.full(2 << len(rows).bit_length(), NONE, np.int32), np.empty_like(rows)
    find_leaders(as_matrix(points), rows, table, np.empty(LANES * points.shape[1]), leaders)
    return leaders
