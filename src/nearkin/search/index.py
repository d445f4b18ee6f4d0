"""The search engine's front door."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.arrays import Array, FloatArray, IntArray, Rows, is_sparse
from nearkin.kernels.search import copies
from nearkin.kernels.search.matrix import as_matrix
from nearkin.search import checks
from nearkin.search.collector import Collector
from nearkin.search.exhaustive import ExhaustiveFinder, Finder, exhaustive_finder
from nearkin.search.metrics import Metric, fit_metric
from nearkin.search.neighbourhoods import (
    TIE_TOLERANCE,
    Found,
    Goal,
    Neighbourhoods,
    offsets_of,
    to_distances,
)
from nearkin.search.partition import partition
from nearkin.search.planning import build_finder
from nearkin.search.threads import run_batches, run_jobs

_SLAB_CELLS = 1 << 22  # Queries are converted and ordered this many numbers at a time.
_NO_COPIES = np.empty(0, np.int32)

THEMSELVES: Any = object()
"""In place of queries: the training rows, with none left out."""


def _are_own(queries: object) -> bool:
    return queries is None or queries is THEMSELVES


class Index:
    """Training rows, ready for exact searches under one metric. They may be sparse, as may queries.

    In every method, `queries=None` means each training row with itself left out, and `threads` is
    read as scikit-learn's `n_jobs`, except that None is all cores.

    >>> from nearkin.search import resolve_metric
    >>> Index([[0, 0], [3, 4], [9, 9]], resolve_metric("euclidean")).nearest([[3, 0]], 2)
    (array([[3., 4.]]), array([[0, 1]]))
    """

    def __init__(self, data: ArrayLike, metric: Metric, threads: int | None = None) -> None:
        self._takes_distances = metric.family == "precomputed"
        rows = checks.as_rows(data, "training data", self._takes_distances)
        checks.check_training_shape(rows)
        self.n_rows, self.n_columns = rows.shape
        self._magnitude = checks.check_values(rows, "training data", threads, metric.allows_nan)
        if self._takes_distances:
            checks.check_distances(rows, "training data")
        self._is_sparse = is_sparse(rows)
        self.metric = fit_metric(metric, rows, self._magnitude)
        self._finder, self._copies = build_finder(rows, self.metric, self._magnitude, threads)

    @property
    def leaders(self) -> IntArray | None:
        """For each row the first that is identical to it, or None if rows were not collapsed."""
        return None if self._copies is None else self._copies.leaders.astype(np.int64)

    def points(self) -> Rows:
        """The training rows as the metric measures them. Do not write to the result."""
        points = self._finder.points()
        return points if self._copies is None else points[self._copies.leaders]

    def as_points(self, queries: Rows) -> Rows:
        """Valid queries as the metric measures them: sparse if the training rows are."""
        if self._takes_distances:
            return self.metric.points(queries)
        if self._is_sparse:
            return self.metric.points(checks.as_csr(queries))
        return self.metric.points(queries.toarray() if is_sparse(queries) else queries)

    def nearest(
        self, queries: ArrayLike | None, k: int, threads: int | None = None
    ) -> tuple[FloatArray, IntArray]:
        """The distances and row numbers of each query's k nearest rows."""
        k, leave_out = checks.check_k(k, self.n_rows, queries is None), queries is None
        table = self._checked(queries, k, threads)
        keys, rows = np.empty((table.shape[0], k)), np.empty((table.shape[0], k), np.int64)

        def write(found: Found) -> None:
            left_out = found.queries if leave_out else np.full(len(found.queries), copies.NONE)
            self._write_rows(found, left_out, found.queries * k, k, rows, keys)

        self._search(table, _are_own(queries), Goal(k + leave_out, 1.0), write, threads)
        return to_distances(keys, self.metric.power), rows

    def within(
        self, queries: ArrayLike | None, radius: ArrayLike, threads: int | None = None
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Offsets, row numbers and distances of all rows within `radius`, as in a CSR matrix."""
        batches: list[Neighbourhoods] = []
        self.visit(
            queries,
            lambda found: batches.append(self.spell_out(found)),
            radius=radius,
            threads=threads,
        )
        sizes = np.empty(sum(len(batch.queries) for batch in batches), np.int64)
        for batch in batches:
            sizes[batch.queries] = np.diff(batch.offsets)
        offsets = offsets_of(sizes)
        rows, keys = np.empty(offsets[-1], np.int64), np.empty(offsets[-1])

        def write(_: int) -> None:
            batch = batches.pop()  # It is freed as the answer grows.
            nobody, starts = np.full(len(batch.queries), copies.NONE), offsets[batch.queries]
            entries = batch.offsets, batch.rows, batch.keys, _NO_COPIES
            copies.spell_out(*entries, nobody, starts, self.n_rows, rows[None], keys[None])

        run_jobs(write, range(len(batches)), threads)
        return offsets, rows, to_distances(keys, self.metric.power)

    def visit(
        self,
        queries: ArrayLike | None,
        consume: Callable[[Neighbourhoods], object],
        *,
        k: int | None = None,
        radius: ArrayLike | None = None,
        threads: int | None = None,
    ) -> None:
        """Hand `consume` batches of neighbourhoods, in any order, on several threads at once.

        A neighbourhood is every row within `radius`, or the `k` nearest and all tied with the k-th.
        """
        leave_out, power = queries is None, self.metric.power
        seats = self.n_rows if k is None else checks.check_k(k, self.n_rows, leave_out)
        table, tie_factor = self._checked(queries, k, threads), 1 + 2 * TIE_TOLERANCE / power
        if k is None:
            radii = checks.check_radius(radius, table.shape[0])
            reach = to_distances(radii, 1 / power) * (1 if power == 1 else 1 + TIE_TOLERANCE)
            goal = Goal(self.n_rows + 1, tie_factor, reach)
        else:
            goal = Goal(seats + leave_out, tie_factor)

        def count(found: Found) -> None:
            batch = self._counted(found, leave_out, seats, tie_factor)
            if k is None and power != 1:  # The radius went through a rounded root.
                own_radii = np.repeat(radii[batch.queries], np.diff(batch.offsets))
                batch = batch.select(batch.distances <= own_radii)
            consume(batch)

        self._search(table, _are_own(queries), goal, count, threads)

    def neighbourhoods(
        self,
        queries: ArrayLike | None,
        *,
        k: int | None = None,
        radius: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Neighbourhoods:
        """All that `visit` finds, in the order of the queries."""
        none = np.empty(0, np.int64)
        empty = Neighbourhoods(none, offsets_of(none), none, none, np.empty(0), self.metric.power)
        batches: list[Neighbourhoods] = []
        self.visit(queries, batches.append, k=k, radius=radius, threads=threads)
        return Neighbourhoods.join(batches or [empty])

    def spell_out(self, found: Neighbourhoods) -> Neighbourhoods:
        """The same neighbourhoods with an entry for each row."""
        if self._copies is None:
            return found
        offsets, size = offsets_of(found.counts)[found.offsets], int(found.counts.sum())
        rows, keys = np.empty(size, np.int64), np.empty(size)
        # A query's own row shows as a count that is one short. Alone, it has no entry at all.
        short = offsets_of(found.counts < self._copies.counts[found.rows])[found.offsets]
        left_out = np.where(np.diff(short), found.queries, copies.NONE)
        points = Found(found.queries, found.offsets, found.rows.copy(), found.keys)
        self._write_rows(points, left_out, offsets[:-1], self.n_rows, rows[None], keys[None])
        return found._replace(offsets=offsets, rows=rows, counts=np.ones_like(rows), keys=keys)

    def visit_all(
        self,
        queries: ArrayLike | None,
        consume: Callable[[IntArray, FloatArray], object],
        threads: int | None = None,
        rows: IntArray | None = None,
    ) -> None:
        """Hand `consume` batches of query numbers with their keys to every row, as `visit` does.

        A row that is left out, or that a sparse graph does not store, has the key NaN. With
        `queries` and dense training data, `rows` can name the only rows to measure.
        """
        table, finder = self._checked(queries, 1, threads), self._finder
        if rows is not None or not isinstance(finder, ExhaustiveFinder):
            points = table if queries is None else self.points()
            points = points if rows is None else points[rows]
            finder = exhaustive_finder(np.ascontiguousarray(points), self.metric)

        def measure(batch: slice) -> None:
            numbers = np.arange(batch.start, batch.stop)
            keys = finder.keys(self._as_points(table[batch], _are_own(queries)))
            if queries is None:
                keys[numbers - batch.start, numbers] = np.nan
            consume(numbers, keys)

        if table.shape[0]:
            most = min(finder.tile_queries, self._slab(table))
            run_batches(
                measure, table.shape[0], self._first_batch(finder), most, self._threads(threads)
            )

    def _checked(self, queries: ArrayLike | None, k: int | None, threads: int | None) -> Rows:
        if _are_own(queries):
            rows = self.points()
        else:
            rows = checks.as_rows(queries, "query data", self._takes_distances)
            checks.check_columns(rows, self.n_columns)
            checks.check_values(rows, "query data", threads, self.metric.allows_nan)
            if self._takes_distances:
                checks.check_distances(rows, "query data")
        if self._takes_distances and is_sparse(rows) and k is not None:
            checks.check_stored_neighbours(rows, k, queries is None)
        return rows

    def _as_points(self, rows: Rows, are_points: bool) -> Rows:
        if not are_points:
            return self.as_points(rows)
        return rows if is_sparse(rows) else rows.astype(np.float64, order="C")

    def _threads(self, threads: int | None) -> int | None:
        return 1 if self.metric.is_serial else threads

    def _slab(self, table: Rows) -> int:
        """How many queries are converted at a time."""
        stays_sparse = is_sparse(table) and (self._is_sparse or self._takes_distances)
        cells = table.nnz // max(table.shape[0], 1) + 1 if stays_sparse else self.n_columns
        return int(_SLAB_CELLS // cells + 1)

    def _first_batch(self, finder: Finder) -> int:
        """Queries that are quick even if no row is ruled out."""
        if self.metric.family in ("function", "quadratic"):
            return 1
        if not isinstance(finder, Collector):
            return max(1, (1 << 26) // (self.n_rows * min(self.n_columns, 4096)))
        return max(8, (1 << 28) // (self.n_rows * self.n_columns))

    def _search(
        self,
        table: Rows,
        are_points: bool,
        goal: Goal,
        consume: Callable[[Found], None],
        threads: int | None,
    ) -> None:
        slab, threads = self._slab(table), self._threads(threads)
        if isinstance(self._finder, Collector):
            slab = max(slab, self._finder.most_queries)
        for first in range(0, table.shape[0], slab):
            queries = self._as_points(table[first : first + slab], are_points)
            order = self._visiting_order(queries, threads)

            def search(
                batch: slice,
                first: int = first,
                queries: Rows = queries,
                order: Array = order,
            ) -> None:
                numbers = order[batch] + first
                chosen = queries[batch] if is_sparse(queries) else queries.take(order[batch], 0)
                for found in self._finder.find(chosen, goal.of(numbers)):
                    consume(Found(numbers[found.queries], *found[1:]))

            first_batch, most = self._first_batch(self._finder), self._finder.most_queries
            run_batches(search, len(order), min(first_batch, 128), most, threads, first_batch)

    def _visiting_order(self, queries: Rows, threads: int | None) -> IntArray:
        """Queries that lie together need the same rows, which are then in the cache."""
        finder, size = self._finder, queries.shape[0]
        if not isinstance(finder, Collector) or min(size, self.n_rows) <= 4 * finder.nearby_queries:
            return np.arange(size)
        order = np.arange(size, dtype=np.int32)
        partition(as_matrix(queries), finder.gauge.stretch, order, finder.nearby_queries, threads)
        return order.astype(np.int64)

    def _counted(self, found: Found, leave_out: bool, k: int, tie_factor: float) -> Neighbourhoods:
        queries, offsets, rows, keys = found
        if self._copies is None:
            counts, own = np.ones(len(rows), np.int64), queries
        else:
            counts = self._copies.counts[rows].astype(np.int64)
            own = self._copies.leaders[queries] if leave_out else queries
        if leave_out:
            counts -= rows == np.repeat(own, np.diff(offsets))
        if leave_out or self._copies is not None:
            copies.trim(offsets, rows, keys, counts, k, tie_factor)
            rows, counts, keys = rows[: offsets[-1]], counts[: offsets[-1]], keys[: offsets[-1]]
        return Neighbourhoods(queries, offsets, rows, counts, keys, self.metric.power)

    def _write_rows(
        self,
        found: Found,
        left_out: IntArray,
        starts: IntArray,
        most: int,
        rows: Array,
        keys: Array,
    ) -> None:
        following = _NO_COPIES if self._copies is None else self._copies.following
        copies.spell_out(*found[1:], following, left_out, starts, most, rows, keys)

    def __getstate__(self) -> dict[str, Any]:
        # A finder is laid out for one CPU, so it is built again on arrival.
        kept = {
            name: value for name, value in vars(self).items() if name not in ("_finder", "_copies")
        }
        return kept | {"points": self.points()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        points = state.pop("points")
        vars(self).update(state)
        as_points = replace(self.metric, embed=None)
        self._finder, self._copies = build_finder(points, as_points, self._magnitude, None)
