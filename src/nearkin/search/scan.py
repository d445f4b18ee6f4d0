"""The finder for data in which many columns matter."""

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.cpu import TILE_QUERIES, TILE_ROWS
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.blocks import Blocks, fill_blocks
from nearkin.kernels.search.boxes import BOX
from nearkin.kernels.search.codes import Codes, Family
from nearkin.kernels.search.collect import Judge, Results
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.exact import Ruler
from nearkin.kernels.search.gaps import gaps
from nearkin.kernels.search.matrix import as_matrix
from nearkin.kernels.search.mismatches import mismatches
from nearkin.kernels.search.pool import FEW
from nearkin.kernels.search.products import products
from nearkin.kernels.search.scan import Route, Search, Visit, plan_route, scan
from nearkin.kernels.search.shortlists import Shortlists
from nearkin.search.collector import Collector, aligned_zeros, new_pool
from nearkin.search.neighbourhoods import offsets_of
from nearkin.search.partition import partition
from nearkin.search.threads import run_batches

_CELLS_A_JOB = 1 << 18  # Less is not worth another thread.


class ScanFinder(Collector):
    """Keeps `points` as they are, beside the codes of those named by `order`."""

    most_queries, nearby_queries = 512, 256

    def __init__(
        self, points: Array, order: Array, ruler: Ruler, gauge: Gauge, threads: int | None
    ) -> None:
        super().__init__(ruler, gauge, as_matrix(points), has_copies=len(order) < len(points))
        self._points, self._family, columns = points, _family_for(gauge, points), gauge.columns
        # Smaller blocks have tighter boxes, but each visit begins by coding the query.
        block_rows = min(max(256 * columns, 2048), 8192, max(len(order) // 4, 1024))
        levels = partition(self.matrix, gauge.stretch, order, block_rows, threads)
        edges = np.array(sorted({edge for level in levels for edge in level.edges.flat}))
        sizes, number = np.diff(edges), len(edges) - 1
        starts = offsets_of(-(-sizes // TILE_ROWS) * TILE_ROWS)
        padded_order = np.zeros(starts[-1], np.int32)
        for start, first, stop in zip(starts, edges, edges[1:], strict=False):
            padded_order[start : start + stop - first] = order[first:stop]
        self._blocks = Blocks(
            number,
            starts,
            stops=starts[:-1] + sizes,
            order=padded_order,
            boxes=np.zeros((-(-number // LANES), columns, BOX)),
            centres=np.empty((number, columns)),
            zooms=np.empty(number),
            codes=self._new_codes(starts[-1]),
        )

        def fill(blocks: slice) -> None:
            scratch = aligned_zeros((2 * LANES + BOX) * columns)
            fill_blocks(
                self._family, self.matrix, self._blocks, gauge, blocks.start, blocks.stop, scratch
            )

        run_batches(fill, number, _CELLS_A_JOB * number // (len(order) * columns), number, threads)

    def points(self) -> Array:
        return self._points

    def _new_codes(self, rows: int) -> Codes:
        words = aligned_zeros(rows * self._family.packing.words, np.int32)
        return Codes(words, *aligned_zeros(2 * rows, np.float32).reshape(2, rows))

    def _search(self, judge: Judge, results: Results) -> None:
        blocks, queries, size = self._blocks, as_matrix(judge.queries), len(judge.queries)
        estimates = np.empty((size, len(blocks.boxes) * LANES))
        route = Route(estimates, estimates.shape[1], homes=np.empty(size, np.int64))
        plan_route(blocks, self.gauge, queries, size, route)
        itinerary = estimates[size // 2, : blocks.number].argsort()

        usual = max(FEW - LANES, 3 * min(results.k, results.capacity // 2))
        # Wide rows are dear to measure, so ties wait longer for nearer rows to rule them out.
        full = max(usual, min(4 * self.gauge.columns, 2048))
        stride, slots = full + TILE_ROWS + LANES, size + 2 * LANES
        lists = Shortlists(
            new_pool(size * stride),
            stride,
            usual,
            full,
            sizes=np.empty(size, np.int64),
            due=np.empty(size, np.int64),
            limits=np.empty(size),
            chosen=new_pool(stride),
        )
        visit = Visit(
            queries=np.empty(slots, np.int32),
            codes=self._new_codes(slots),
            room=np.empty(slots, np.float32),
            tile=aligned_zeros(TILE_QUERIES * TILE_ROWS, np.float32),
        )
        search = Search(blocks, self.gauge, judge, results, lists, visit)
        scan(self._family, (search, route, queries), size, itinerary)


def _family_for(gauge: Gauge, points: Array) -> Family:
    if gauge.order == 2:
        return products(gauge.columns)
    if gauge.order > 0:
        return gaps(gauge.columns, gauge.order)
    # Any width is correct. Whole numbers need the bits of their range; others are hashed to 8.
    sample = points[:: len(points) // 256 + 1].astype(np.float64)
    span = np.ptp(sample.clip(-1e9, 1e9), axis=0).max() if (sample % 1 == 0).all() else 255
    return mismatches(gauge.columns, min(max(int(span).bit_length(), 1), 16))
