"""A tree of boxes with eight children a node, and its own copy of the points."""

from typing import NamedTuple

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import kernel
from nearkin.kernels.lanes import (
    LANES,
    load,
    store_first,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.boxes import BOX, clear, enclose, include
from nearkin.kernels.search.matrix import Matrix, gather

LEAF = -1
LEAF_ROWS = 64  # at most
STRIDE = 16  # rows of a leaf that are read at once


class Tree(NamedTuple):
    """Node 0 is the root. A child holds the places from its edge up to the next one."""

    edges: Pointer  # 9 for each node
    children: Pointer  # 8 for each node: a node's number or LEAF
    boxes: Pointer  # 8 for each node, as `box_estimates` reads them
    order: Pointer  # the row at each place
    values: Pointer  # the points by place, one column after another
    height: int  # of a column, which is padded by a STRIDE
    angles: int  # On a sphere the first columns: all that is stored, and left out of the boxes.


@kernel
def fill_nodes(source: Matrix, arrays: Tree, start: int, stop: int, scratch: FloatArray) -> None:
    """Copy the points of these nodes' leaves into the tree, and find the children's boxes."""
    tree, points, panel = pointers(arrays), pointers(source), pointers(scratch)
    columns, leaf_boxes = points.columns - tree.angles, panel + points.columns * LANES
    for node in range(start, stop):
        edges, boxes = tree.edges + node * (LANES + 1), tree.boxes + node * BOX * columns
        for lane in range(LANES):
            child = tree.children[node * LANES + lane]
            if child != LEAF:
                enclose(tree.boxes + child * BOX * columns, columns, boxes + lane)
                continue
            clear(leaf_boxes, columns)
            for first in range(edges[lane], edges[lane + 1], LANES):
                size = edges[lane + 1] - first
                gather(points, tree.order + first, size, panel)
                include(leaf_boxes, columns, panel + tree.angles * LANES)
                for column in range(tree.angles or columns):
                    values = load(panel + column * LANES, LANES)
                    store_first(tree.values + (column * tree.height + first), values, size)
            enclose(leaf_boxes, columns, boxes + lane)
