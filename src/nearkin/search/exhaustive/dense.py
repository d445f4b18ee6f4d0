"""Dense rows, each measured against each query by a kernel."""

import functools

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.exact import measure_all
from nearkin.kernels.search.matrix import as_matrix
from nearkin.kernels.search.tiles import ratios
from nearkin.kernels.search.tiles.incomplete import Panels, measure_incomplete
from nearkin.kernels.search.tiles.quadratic import measure_quadratic
from nearkin.kernels.search.tiles.sets import PANEL, Bits, count_common, set_distances
from nearkin.search.collector import aligned_zeros
from nearkin.search.exhaustive.base import ExhaustiveFinder, PairFinder
from nearkin.search.metrics import SET_FORMULAS, Metric


class RulerFinder(ExhaustiveFinder):
    def keys(self, queries: FloatArray) -> FloatArray:
        keys, panel = np.empty((len(queries), self._height)), aligned_zeros(LANES * self._columns)
        ruler, rows = self._metric.ruler(self._columns), np.arange(self._height, dtype=np.int32)
        measure_all(ruler, as_matrix(self._points), rows, queries, panel, keys)
        return keys


class MahalanobisFinder(PairFinder):
    def measure(self, queries: FloatArray, owners: IntArray, rows: IntArray) -> FloatArray:
        assert self._metric.precision is not None
        keys, gaps = np.empty(len(rows)), np.empty(self._columns)
        measure_quadratic(self._metric.precision, self._points, rows, queries, owners, gaps, keys)
        return keys


class RatioFinder(PairFinder):
    def keys(self, queries: FloatArray) -> FloatArray:
        keys, rows = np.empty((len(queries), self._height)), np.arange(self._height, dtype=np.int32)
        ratios.measure_all(self._ratios(), rows, queries, keys)
        return keys

    def measure(self, queries: FloatArray, owners: IntArray, rows: IntArray) -> FloatArray:
        keys = np.empty(len(rows))
        ratios.measure_pairs(self._ratios(), rows.astype(np.int32), queries, owners, keys)
        return keys

    def _ratios(self) -> ratios.Ratios:
        metric, panel = self._metric, aligned_zeros(LANES * self._columns)
        weights = metric.column_weights(self._columns)
        return ratios.Ratios(metric.name == "canberra", weights, as_matrix(self._points), panel)


class SetFinder(ExhaustiveFinder):
    """Jaccard and its relatives, 64 columns to an instruction."""

    def __init__(self, points: Array, metric: Metric) -> None:
        members = points != 0
        super().__init__(members, metric)
        self._bits, self._sizes = _as_bits(members, PANEL), members.sum(axis=1, dtype=np.float64)

    def keys(self, queries: FloatArray) -> FloatArray:
        members, keys = queries != 0, np.empty((len(queries), self._height))
        count_common(self._bits, _as_bits(members, 1), keys)
        formula, sizes = SET_FORMULAS[self._metric.name], members.sum(axis=1, dtype=np.float64)
        set_distances(formula, float(self._columns), sizes, self._sizes, keys)
        return keys


class IncompleteFinder(ExhaustiveFinder):
    """Rows with gaps."""

    @functools.cached_property
    def _panels(self) -> Panels:
        """Laid out on first use, as an imputer may never meet a gap."""
        values, present = _in_panels(self._points, PANEL), _as_bits(~np.isnan(self._points), PANEL)
        return Panels(values, present, self._columns, self._columns - self._metric.categories)

    def keys(self, queries: FloatArray) -> FloatArray:
        present, keys = ~np.isnan(queries), np.empty((len(queries), self._height))
        measure_incomplete(self._panels, queries, _as_bits(present, 1), keys)
        if (is_empty := ~present.any(axis=1)).any():  # Even such a row is at 0 from itself.
            keys[np.ix_(is_empty, np.isnan(self._points).all(axis=1))] = 0
        return keys


def _as_bits(members: BoolArray, panel: int) -> Bits:
    width, packed = -(-members.shape[1] // 64), np.packbits(members, axis=1)
    words = np.zeros((len(members), width), np.int64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return Bits(_in_panels(words, panel), width)


def _in_panels(rows: Array, panel: int) -> Array:
    """So many rows at a time, each column of them side by side. The last row pads the end."""
    if len(rows) % panel:
        rows = np.pad(rows, ((0, -len(rows) % panel), (0, 0)), "edge")
    return rows.reshape(-1, panel, rows.shape[1]).transpose(0, 2, 1).flatten()
