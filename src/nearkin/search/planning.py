"""Choosing and building the finder for a metric and its data. No choice here changes an answer."""

import math

import numpy as np

from nearkin.arrays import Array, FloatArray, Rows, is_sparse
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.matrix import STORED_TYPES
from nearkin.search.checks import row_chunks
from nearkin.search.copies import Copies, find_copies
from nearkin.search.exhaustive import AmongDistinct, Finder, bounded_finder, exhaustive_finder
from nearkin.search.gauges import gauge_for
from nearkin.search.metrics import Metric
from nearkin.search.scan import ScanFinder
from nearkin.search.threads import run_jobs
from nearkin.search.tree import TreeFinder

_TINY_CELLS = 4096  # The tree is quicker to set up.
_WIDEST_TREE = 24  # It reads every column in float64, even those that hardly matter.


def build_finder(
    rows: Rows, metric: Metric, magnitude: float, threads: int | None, groups: bool = True
) -> tuple[Finder, Copies | None]:
    """A finder with its own copy of the rows, and the groups of identical rows that it joins."""
    if is_sparse(rows) or metric.family in ("incomplete", "function", "precomputed"):
        return exhaustive_finder(metric.points(rows), metric), None
    if metric.family != "ruler":
        return _among_distinct(rows, metric, threads)
    usable = metric.embed is None and rows.dtype in STORED_TYPES and rows.flags.forc
    points = rows if usable and rows.flags.aligned else _own_points(rows, metric, threads)
    ruler = metric.ruler(points.shape[1])
    gauge = gauge_for(ruler, magnitude if metric.magnitude is None else metric.magnitude)
    if gauge is None:
        return exhaustive_finder(metric.points(rows), metric), None
    copies = find_copies(points) if groups else None
    order = np.arange(len(points)) if copies is None else np.flatnonzero(copies.counts > 0)
    order = order.astype(np.int32)
    if prefers_tree(points, order, gauge):
        return TreeFinder(points, order, ruler, gauge, threads), copies
    own = _own_points(rows, metric, threads) if points is rows else points
    return ScanFinder(own, order, ruler, gauge, threads), copies


def _among_distinct(
    rows: Array, metric: Metric, threads: int | None
) -> tuple[Finder, Copies | None]:
    """An exhaustive finder for rows that can be grouped."""
    is_set = metric.family == "sets"
    points = np.not_equal(rows, 0, order="C").view(np.uint8) if is_set else metric.points(rows)

    def among_images(images: FloatArray, bound: Metric) -> Finder:
        size = float(max(images.max(), -images.min()))
        return build_finder(images, bound, size, threads, groups=False)[0]

    copies = find_copies(points)
    if copies is None:
        return bounded_finder(points, metric, among_images), None
    order = np.flatnonzero(copies.counts)
    return AmongDistinct(bounded_finder(points[order], metric, among_images), order), copies


def prefers_tree(points: Array, order: Array, gauge: Gauge) -> bool:
    """Whether a tree would rule out most of the rows."""
    if gauge.order == 0:
        return False
    if gauge.columns <= 4 or len(order) * gauge.columns <= _TINY_CELLS:
        return True
    if gauge.columns > _WIDEST_TREE:
        return False
    # Each column that matters multiplies the leaves that a query visits. The scan has a fixed cost
    # for each query, and one that grows with the rows. The levels lean to the tree, which does
    # better on real, correlated columns than this count suggests.
    columns = _columns_that_matter(points, order, gauge)
    return not 8e6 / columns**3 < len(order) < 2 * 10**columns


def _columns_that_matter(points: Array, order: Array, gauge: Gauge) -> float:
    """Count a column less if it varies less than near neighbours do in the widest columns."""
    sample = points[order[:: len(order) // 64 + 1]] * gauge.stretch
    spreads = np.sort(np.abs(sample - sample.mean(axis=0)).mean(axis=0))[::-1] + 1e-100
    # The side of a cube that holds 8 rows, if the widest 1, 2, ... columns are the ones cut.
    log_sides = (np.log(spreads).cumsum() - math.log(len(order) / 8)) / np.arange(
        1, len(spreads) + 1
    )
    return float(np.square(np.minimum(spreads / math.exp(log_sides.max()), 1)).sum())


def _own_points(rows: Array, metric: Metric, threads: int | None) -> Array:
    """The rows as points, in the smallest stored type that holds them exactly."""
    exact_types = [dtype for dtype in STORED_TYPES if np.can_cast(rows.dtype, dtype)]
    dtype = exact_types[-1] if exact_types and metric.embed is None else np.float64
    points = np.empty((len(rows), metric.points(rows[:1]).shape[1]), dtype)

    def copy(chunk: slice) -> None:
        points[chunk] = rows[chunk] if metric.embed is None else metric.points(rows[chunk])

    run_jobs(copy, row_chunks(rows), threads)
    return points
