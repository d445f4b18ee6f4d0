"""Which finder measures which metric."""

from collections.abc import Callable

from nearkin.arrays import Rows, is_sparse
from nearkin.search.exhaustive import dense, sparse
from nearkin.search.exhaustive.base import ExhaustiveFinder
from nearkin.search.exhaustive.given import FunctionFinder, PrecomputedFinder
from nearkin.search.metrics import Family, Metric

_DENSE: dict[Family, Callable[[Rows, Metric], ExhaustiveFinder]] = {
    "ruler": dense.RulerFinder,
    "sets": dense.SetFinder,
    "incomplete": dense.IncompleteFinder,
    "quadratic": dense.MahalanobisFinder,
    "ratios": dense.RatioFinder,
    "function": FunctionFinder,
    "precomputed": PrecomputedFinder,
}
_SPARSE = _DENSE | {"ruler": sparse.ruler_finder, "sets": sparse.SetFinder}


def exhaustive_finder(points: Rows, metric: Metric) -> ExhaustiveFinder:
    """A finder that may keep `points` without a copy."""
    return (_SPARSE if is_sparse(points) else _DENSE)[metric.family](points, metric)
