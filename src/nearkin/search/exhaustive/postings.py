"""For each column of sparse rows, the list of those that have a value there."""

import numpy as np

from nearkin.arrays import FloatArray, IntArray, Sparse
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.tiles import postings as kernels
from nearkin.kernels.search.tiles.sparse import Compressed, compressed
from nearkin.search.metrics import Metric
from nearkin.search.neighbourhoods import offsets_of


class Postings:
    """`lengths` holds each row's length in the full lists, and is padded by LANES."""

    def __init__(self, points: Sparse, metric: Metric) -> None:
        (height, count), self._metric, self._used = points.shape, metric, None
        if count > 4 * points.nnz + (1 << 16):  # Hashed features: far more columns than values.
            self._used, count = np.sort(points.indices), points.nnz + 1
        rows, sizes = self._by_list(points), np.zeros(count, np.int64)
        kernels.count_lists(rows.places, sizes)
        is_full = np.zeros(count, np.uint8)
        if metric.p in (1, 2):
            is_full[_commonest(sizes, height)] = 1
        starts, squares = offsets_of(np.where(is_full, height, sizes)), np.zeros(height + LANES)
        self._lists = Compressed(starts, np.empty(starts[-1], np.int32), np.zeros(starts[-1]))
        kernels.fill_lists((rows, self._lists), starts[:-1].copy(), is_full, squares[:height])
        self.lengths, self._height = np.sqrt(squares), height

    def overlaps(self, queries: Sparse) -> kernels.Overlaps:
        terms, weights = self._by_list(queries), self._metric.weights
        factors = np.ones(queries.nnz) if weights is None else weights[queries.indices]
        return kernels.Overlaps(self._lists, self._height, self._metric.p, terms, factors)

    def tile(self, queries: Sparse) -> FloatArray:
        """The overlap of each query with each row."""
        tile = np.empty((queries.shape[0], self._height))
        kernels.fill_tile(self.overlaps(queries), tile)
        return tile

    def _by_list(self, rows: Sparse) -> Compressed:
        """The rows, with the number of a list in place of each column."""
        numbers = rows.indices
        if self._used is not None:
            first, end = self._used.searchsorted(numbers), self._used.searchsorted(numbers, "right")
            numbers = np.where(end > first, first, len(self._used))
        return compressed(rows, numbers)


def _commonest(sizes: IntArray, height: int) -> IntArray:
    """The lists to make full. In all they have at most 1.5 times as many entries as the rows."""
    # On texts, skipping shorter lists too makes the search's bound let most rows through.
    common = np.flatnonzero(sizes * 12 > height)
    return common[np.argsort(-sizes[common])[: int(1.5 * sizes.sum() / height)]]
