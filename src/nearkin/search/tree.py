"""The finder for data in which few columns matter."""

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.boxes import BOX
from nearkin.kernels.search.collect import Judge, Results
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.exact import Ruler
from nearkin.kernels.search.matrix import as_matrix
from nearkin.kernels.search.tree import LEAF, LEAF_ROWS, STRIDE, Tree, Walk, fill_nodes, search_tree
from nearkin.search.collector import Collector, aligned_zeros, new_pool
from nearkin.search.partition import nodes_a_job, partition
from nearkin.search.threads import run_batches


class TreeFinder(Collector):
    """Holds its own float64 copy of the points named by `order`, and keeps `order`."""

    most_queries = 6144

    def __init__(
        self, points: Array, order: Array, ruler: Ruler, gauge: Gauge, threads: int | None
    ) -> None:
        source, columns = as_matrix(points), points.shape[1]
        levels = partition(source, gauge.stretch, order, LEAF_ROWS, threads)
        edges, is_node = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        children = np.full(is_node.shape, LEAF, np.int32)
        children[is_node] = np.arange(1, len(edges))
        values = np.empty((columns, len(order) + STRIDE))
        values[:, len(order) :] = 0
        boxes = aligned_zeros(len(edges) * columns * BOX)
        self._tree = Tree(edges.astype(np.int32), children, boxes, order, values, values.shape[1])
        self._depth, self._height = len(levels), len(points)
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
        table = np.empty((self._height, self.ruler.columns))
        table[self._tree.order] = self._tree.values.T[:-STRIDE]
        return table

    def _search(self, judge: Judge, results: Results) -> None:
        longest = results.capacity
        walk = Walk(
            shortlist=new_pool(longest + LEAF_ROWS),
            shortlist_limit=longest,
            rows=np.empty(longest + LEAF_ROWS + LANES, np.int32),
            stack=np.empty(LANES * self._depth, np.int64),
        )
        search_tree(self._tree, self.gauge, judge, results, walk, len(judge.queries))
