"""Exact neighbour search: a cheap bound rejects, float64 decides.

An `Index` checks its input, collapses identical rows, and hands batches of queries to one of three
*finders* on all cores:

- `tree` walks boxes, sixteen nearby queries at a time, where few columns matter;
- `scan` runs tiles of queries over low-precision codes, where many do;
- `exhaustive` goes through every row, for sparse data and for metrics that have no such bound.

The first two only ever rule rows out. Each row that survives is measured by the one float64 routine
(`kernels.search.exact`) and kept or dropped by the one collector (`kernels.search.collect`), so no
choice of finder, batch or thread count can change an answer. A poor bound costs time only.
"""

from nearkin.search.index import THEMSELVES, Index
from nearkin.search.metrics import Metric, resolve_metric
from nearkin.search.neighbourhoods import TIE_TOLERANCE, Neighbourhoods

__all__ = ["THEMSELVES", "TIE_TOLERANCE", "Index", "Metric", "Neighbourhoods", "resolve_metric"]
