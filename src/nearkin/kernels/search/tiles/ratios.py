"""Canberra and Bray-Curtis distances: gaps as a share of the values' sizes."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, Lanes, bits, lane_at, load, splat, store_first, where
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.matrix import Matrix, gather

_SHRINK = 2.0**-600  # brings sums that left float64 back into it, and changes no ratio


class Ratios(NamedTuple):
    by_column: bool  # Canberra adds each column's ratio; Bray-Curtis divides two sums.
    weights: Pointer
    points: Matrix
    panel: Pointer


@kernel
def measure_all(arrays: Ratios, rows: Array, queries: FloatArray, keys: FloatArray) -> None:
    """Fill `keys[query, i]` for each of `rows`."""
    ratios, height = pointers(arrays), len(rows)
    for first in range(0, height, LANES):
        gather(ratios.points, pointers(rows) + first, height - first, ratios.panel)
        for query in range(len(queries)):
            found = _measure(ratios, pointers(queries) + query * ratios.points.columns)
            store_first(pointers(keys) + (query * height + first), found, height - first)


@kernel
def measure_pairs(
    arrays: Ratios, rows: Array, queries: FloatArray, owners: IntArray, keys: FloatArray
) -> None:
    """The distance from each of `rows` to its owner among the queries."""
    ratios = pointers(arrays)
    for pair in range(len(keys)):
        gather(ratios.points, pointers(rows) + pair, 1, ratios.panel)
        query = pointers(queries) + owners[pair] * ratios.points.columns
        keys[pair] = lane_at(_measure(ratios, query), 0)


@inline
def _measure(ratios: Ratios, query: Pointer) -> Lanes:
    if ratios.by_column:
        return _canberra(ratios, query)
    gaps, sizes = _sums(ratios, query, splat(1.0, LANES))
    if bits(sizes == np.inf):
        gaps, sizes = _sums(ratios, query, where(sizes == np.inf, splat(_SHRINK, LANES), 1.0))
    return where(gaps > 0.0, gaps / sizes, 0.0)


@inline
def _canberra(ratios: Ratios, query: Pointer) -> Lanes:
    sums = splat(0.0, LANES)
    for column in range(ratios.points.columns):
        zoom = _SHRINK if abs(query[column]) > 1e290 else 1.0  # Below it, no sum overflows.
        values, own = load(ratios.panel + column * LANES, LANES) * zoom, query[column] * zoom
        gaps = abs(values - own)
        sums += where(gaps > 0.0, gaps / (abs(values) + abs(own)), 0.0) * ratios.weights[column]
    return sums


@inline
def _sums(ratios: Ratios, query: Pointer, zoom: Lanes) -> tuple[Lanes, Lanes]:
    gaps = sizes = splat(0.0, LANES)
    for column in range(ratios.points.columns):
        values, own = load(ratios.panel + column * LANES, LANES) * zoom, zoom * query[column]
        gaps += abs(values - own) * ratios.weights[column]
        sizes += (abs(values) + abs(own)) * ratios.weights[column]
    return gaps, sizes
