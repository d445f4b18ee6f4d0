"""From scikit-learn's and SciPy's names and parameters to a `Metric`."""

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.errors import InputError
from nearkin.kernels.search import exact
from nearkin.kernels.search.tiles import sets
from nearkin.search.metrics import embeddings, functions
from nearkin.search.metrics.fitting import checked_square, pseudo_inverse
from nearkin.search.metrics.metric import Metric

SET_FORMULAS = {
    "jaccard": sets.JACCARD,
    "dice": sets.DICE,
    "rogerstanimoto": sets.ROGERS_TANIMOTO,
    "sokalmichener": sets.ROGERS_TANIMOTO,
    "russellrao": sets.RUSSELL_RAO,
    "sokalsneath": sets.SOKAL_SNEATH,
    "yule": sets.YULE,
}
_ORDERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}
_FORMS = {0: exact.MISMATCHES, 1: exact.MANHATTAN, 2: exact.EUCLIDEAN, math.inf: exact.CHEBYSHEV}
_ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "matching": "hamming",
}
_WITHOUT_PARAMETERS = {
    metric.name: metric
    for metric in [
        Metric("cosine", form=exact.COSINE, embed=embeddings.unit_vectors),
        Metric("correlation", form=exact.COSINE, embed=embeddings.centred_unit_vectors),
        Metric("haversine", form=exact.HAVERSINE, embed=embeddings.with_places_on_sphere),
        Metric("jensenshannon", "function", pairwise=functions.jensen_shannon),
        Metric("precomputed", "precomputed"),
        *(Metric(name, "sets") for name in SET_FORMULAS),
    ]
}

Options = dict[str, Any]  # Each reader takes out the parameters that it uses.


def resolve_metric(
    metric: Any = "minkowski", p: float | None = 2, params: Mapping[str, Any] | None = None
) -> Metric:
    """The metric that scikit-learn's `metric`, `p` and `metric_params` describe."""
    options = dict(params or {})
    if metric == "pyfunc" and "func" in options:
        metric = options.pop("func")
    if hasattr(metric, "pairwise"):  # scikit-learn's DistanceMetric
        kind = type(metric).__name__
        if (name := kind.removesuffix("Distance64").lower()) in (*_ORDERS, "haversine"):
            return resolve_metric(name)
        return Metric(kind, "function", pairwise=metric.pairwise, is_serial=True)
    if callable(metric):
        pairwise = functools.partial(functions.on_pairs, metric, options)
        return Metric("callable", "function", pairwise=pairwise, is_serial=True)

    name = _ALIASES.get(metric, metric) if isinstance(metric, str) else ""
    if name not in _READERS and name not in _WITHOUT_PARAMETERS:
        known = ", ".join(sorted([*_READERS, *_WITHOUT_PARAMETERS]))
        raise InputError(f"There is no metric {metric!r}. Use a function, or one of: {known}.")
    options.setdefault("p", p)
    resolved = _WITHOUT_PARAMETERS.get(name) or _READERS[name](name, options)
    if unused := [key for key, value in options.items() if key != "p" and value is not None]:
        raise InputError(f"The {metric} metric has no parameter {min(unused)!r}. Remove it.")
    return resolved


def _minkowski(name: str, options: Options) -> Metric:
    order = _ORDERS.get(name, options["p"])
    if not isinstance(order, Real) or not float(order) >= 0:
        raise InputError(f"p must be a number from 0 to infinity, not p={order!r}.")
    p = float(order)
    form, power = _FORMS.get(p, exact.MINKOWSKI), 1 / p if 0 < p < 1 else 1.0
    return Metric(name, form=form, p=p, weights=_column_weights(options), power=power)


def _squared(name: str, options: Options) -> Metric:
    return Metric(name, form=exact.SQUARED, weights=_column_weights(options))


def _hamming(name: str, options: Options) -> Metric:
    return Metric(name, form=exact.MISMATCHES, p=0.0, weights=_column_weights(options))


def _standardised(name: str, options: Options) -> Metric:
    given = _numbers(options, "V", 1)
    if given is not None and (given < 0).any():
        raise InputError("The variances V must be at least 0. Give one for each column.")
    learns = given is None
    return Metric(name, form=exact.EUCLIDEAN, variances=given, learns=learns)


def _mahalanobis(name: str, options: Options) -> Metric:
    covariance, precision = _numbers(options, "V", 2), _numbers(options, "VI", 2)
    if precision is not None:
        precision = checked_square(precision, "VI")
    elif covariance is not None:
        precision = pseudo_inverse(checked_square(covariance, "V"))
    learns = precision is None
    return Metric(name, "quadratic", precision=precision, learns=learns)


def _ratios(name: str, options: Options) -> Metric:
    return Metric(name, "ratios", weights=_column_weights(options))


def _incomplete(name: str, options: Options) -> Metric:
    marker, embed = options.pop("missing_values", math.nan), None
    if isinstance(marker, Real) and not math.isnan(marker):
        embed = functools.partial(embeddings.with_gaps_as_nan, float(marker))
    options.pop("copy", None)
    power = 2.0 if options.pop("squared", False) else 1.0
    return Metric(name, "incomplete", embed=embed, power=power, allows_nan=True)


_READERS: dict[str, Callable[[str, Options], Metric]] = {
    **dict.fromkeys(["minkowski", *_ORDERS], _minkowski),
    "sqeuclidean": _squared,
    "hamming": _hamming,
    "seuclidean": _standardised,
    "mahalanobis": _mahalanobis,
    **dict.fromkeys(["braycurtis", "canberra"], _ratios),
    "nan_euclidean": _incomplete,
}


def _column_weights(options: Options) -> FloatArray | None:
    weights = _numbers(options, "w", 1)
    if weights is not None and ((weights < 0).any() or not weights.any()):
        raise InputError(f"The column weights w must be at least 0, and not all 0: got {weights}.")
    return weights


def _numbers(options: Options, key: str, dimensions: int) -> FloatArray | None:
    given = options.pop(key, None)
    if given is None:
        return None
    numbers = np.asarray(given)
    if (
        numbers.dtype.kind not in "biuf"
        or numbers.ndim != dimensions
        or not np.isfinite(numbers).all()
    ):
        wanted = "one finite number for each " + ("column", "pair of columns")[dimensions - 1]
        raise InputError(f"The metric's parameter {key} must hold {wanted}: got {given!r}.")
    return numbers.astype(np.float64)
