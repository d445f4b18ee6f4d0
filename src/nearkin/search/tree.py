"""The finder for data in which few columns matter."""

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.boxes import BOX
from nearkin.kernels.search.collect import Judge, Results
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.exact import HAVERSINE, Ruler
from nearkin.kernels.search.matrix import as_matrix
from nearkin.kernels.search.packets import PACKET, Ladders, Log
from nearkin.kernels.search.sphere import ANGLES
from nearkin.kernels.search.tree import LEAF, LEAF_ROWS, STRIDE, Tree, fill_nodes
from nearkin.kernels.search.walk import FEW_TAKERS, Walk, search_tree
from nearkin.search.collector import Collector, aligned_empty, aligned_zeros
from nearkin.search.metrics.embeddings import with_places_on_sphere
from nearkin.search.partition import nodes_a_job, partition
from nearkin.search.threads import run_batches

_RUNGS = 24  # on a ladder, at most. More give a tighter limit, at more cost for each row.
_LONGEST_LOG = 1 << 15


class TreeFinder(Collector):
    """Holds its own float64 copy of the points named by `order`, and keeps `order`."""

    most_queries, nearby_queries = 6144, PACKET

    def __init__(
        self, points: Array, order: Array, ruler: Ruler, gauge: Gauge, threads: int | None
    ) -> None:
        source, columns = as_matrix(points), points.shape[1]
        levels = partition(source, gauge.stretch, order, LEAF_ROWS, threads)
        edges, is_node = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        children = np.full(is_node.shape, LEAF, np.int32)
        children[is_node] = np.arange(1, len(edges))
        angles = ANGLES if ruler.form == HAVERSINE else 0
        self._boxed = gauge._replace(stretch=gauge.stretch[angles:], columns=columns - angles)
        values = np.empty((angles or columns, len(order) + STRIDE))
        values[:, len(order) :] = 0
        boxes = aligned_zeros(len(edges) * self._boxed.columns * BOX)
        self._tree = Tree(
            edges.astype(np.int32), children, boxes, order, values, values.shape[1], angles
        )
        self._height = len(points)
        self._is_plain = gauge.order == 2 and bool((self._boxed.stretch == 1).all())
        super().__init__(ruler, gauge, as_matrix(values.T), has_copies=len(order) < len(points))

        first = len(edges)
        for level in reversed(levels):  # A node's box is made from its children's.
            size = len(level.edges)
            first -= size

            def fill(nodes: slice, first: int = first) -> None:
                scratch = np.empty((LANES + BOX) * columns)
                fill_nodes(source, self._tree, first + nodes.start, first + nodes.stop, scratch)

            run_batches(fill, size, nodes_a_job(level.edges), size, threads)

    def points(self) -> FloatArray:
        table = np.zeros((self._height, len(self._tree.values)))
        table[self._tree.order] = self._tree.values.T[:-STRIDE]
        return with_places_on_sphere(table) if self._tree.angles else table

    def _search(self, judge: Judge, results: Results) -> None:
        k = results.k if results.k < len(self._tree.order) else 0
        ladders = -(-k // _RUNGS)
        rungs, size = -(-k // max(ladders, 1)), len(judge.queries)
        full = min((128 + 4 * k) * min(size, PACKET), _LONGEST_LOG)
        entries, top = full + FEW_TAKERS * LEAF_ROWS + PACKET, 1 + LEAF_ROWS + ladders * rungs
        grades = aligned_empty(PACKET * (top + entries), np.int32).reshape(-1, PACKET)
        estimates = aligned_zeros(PACKET * (1 + self.gauge.columns))
        places, takers, chosen, rows = np.empty((4, entries), np.int32)
        walk = Walk(
            is_plain=self._is_plain,
            queries=estimates[PACKET:],
            reach=estimates,
            limits=grades,
            waiting=np.empty(self._tree.children.size, np.int64),
            leaf=grades[1:],
            places=np.empty(3 * LEAF_ROWS),
            ladders=Ladders(grades[1 + LEAF_ROWS :], ladders, rungs),
            log=Log(grades[top:], places, takers, chosen, rows, full),
        )
        search_tree((self._tree, self._boxed, judge, results, walk), size)
