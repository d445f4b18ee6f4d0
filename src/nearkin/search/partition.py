"""Ordering rows so that near ones are together."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.matrix import Matrix
from nearkin.kernels.search.partition import SAMPLE, divide
from nearkin.search.threads import run_batches

ROWS_A_JOB = 1 << 15  # Less is not worth another thread.


class Level(NamedTuple):
    """One level of a tree whose nodes have up to eight children."""

    edges: IntArray  # (nodes, 9) places in the order
    is_node: Array  # (nodes, 8): which children are the next level's nodes


def partition(
    points: Matrix, stretch: FloatArray, order: Array, leaf_rows: int, threads: int | None
) -> list[Level]:
    """Rearrange `order` into leaves of at most `leaf_rows` rows. Returns the levels, root first."""
    levels, spare = [], np.empty_like(order)
    starts, stops = np.zeros(1, np.int64), np.full(1, len(order))
    while len(starts):
        edges = np.empty((len(starts), LANES + 1), np.int64)
        edges[:, 0], edges[:, LANES] = starts, stops

        def divide_nodes(nodes: slice, edges: IntArray = edges) -> None:
            picks, panels = np.empty(SAMPLE, np.int32), np.empty(SAMPLE * points.columns)
            divide(points, stretch, order, spare, edges[nodes], leaf_rows * 3 // 4, picks, panels)

        run_batches(divide_nodes, len(edges), nodes_a_job(edges), len(edges), threads)
        is_node = edges[:, 1:] - edges[:, :-1] > leaf_rows
        levels.append(Level(edges, is_node))
        starts, stops = edges[:, :-1][is_node], edges[:, 1:][is_node]
    return levels


def nodes_a_job(edges: IntArray) -> int:
    return ROWS_A_JOB // int(edges[0, LANES] - edges[0, 0])
