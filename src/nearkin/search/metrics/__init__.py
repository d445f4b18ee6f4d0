"""Distances: what each name means, and how its rows are laid out for the kernels."""

from nearkin.search.metrics.fitting import fit_metric
from nearkin.search.metrics.metric import DENSE_ONLY, Family, Metric
from nearkin.search.metrics.names import SET_FORMULAS, resolve_metric

__all__ = ["DENSE_ONLY", "SET_FORMULAS", "Family", "Metric", "fit_metric", "resolve_metric"]
