"""Euclidean distance over the columns that both rows have, scaled up to all columns."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import (
    Lanes,
    bits,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store_first,
    where,
)
from nearkin.kernels.pointers import Pointer, pointers
from nearkin.kernels.search.tiles.sets import PANEL, Bits, common_bits

_RESCUE = 2.0**600  # brings the square of any gap that left float64 back into it


class Panels(NamedTuple):
    values: Pointer  # for each panel of rows, each column of them side by side; NaN for a gap
    present: Bits
    columns: int
    numbers: int  # The columns after so many hold categories, which differ by 0 or 1.


@kernel
def measure_incomplete(arrays: Panels, queries: FloatArray, known: Bits, keys: FloatArray) -> None:
    """Fill `keys[query, row]`: infinity for rows with no column in common."""
    rows, height, columns = pointers(arrays), keys.shape[1], arrays.columns
    for first in range(0, height, PANEL):
        for query in range(len(queries)):
            values = pointers(queries) + query * columns
            shared = common_bits(rows.present, first, pointers(known).words + query * known.width)
            sums = _squares(rows, first, values, 1.0)
            found = sqrt(sums / shared * columns)
            if bits((sums < 1e-290) | (sums > 1e290)):
                zoom = where(sums > 1e290, splat(1 / _RESCUE, PANEL), 1.0)
                found = _rescued(rows, first, values, shared, where(sums < 1e-290, _RESCUE, zoom))
            store_first(pointers(keys) + (query * height + first), found, height - first)


@subroutine
def _rescued(rows: Panels, first: int, query: Pointer, shared: Lanes, zoom: Lanes) -> Lanes:
    found = sqrt(_squares(rows, first, query, zoom) / shared * rows.columns) / zoom
    return where(shared > 0.0, found, np.inf)


@inline
def _squares(rows: Panels, first: int, query: Pointer, zoom: Lanes) -> Lanes:
    sums, panel = splat(0.0, PANEL), rows.values + first * rows.columns
    for column in range(rows.numbers):
        gaps = (load(panel + column * PANEL, PANEL) - query[column]) * zoom
        sums += maximum(gaps * gaps, 0.0)
    for column in range(rows.numbers, rows.columns):
        gaps = minimum(1.0, abs(load(panel + column * PANEL, PANEL) - query[column])) * zoom
        sums += maximum(gaps * gaps, 0.0)
    return sums
