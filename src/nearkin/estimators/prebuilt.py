"""Fitted estimators and scikit-learn's trees, given in place of the rows that they hold."""

from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.search import Index, resolve_metric

_SAMPLE = 64


def rows_of(X: Any, model: Any) -> Any:
    """The rows of a `KDTree`, a `BallTree` or a fitted estimator. Anything else stays as it is.

    scikit-learn uses now their metric and now the model's, so here the two must agree.
    """
    if hasattr(type(X), "query_radius"):
        return _rows_of_tree(X, model)
    if not hasattr(type(X), "fit"):
        return X
    if not isinstance(getattr(X, "_index", None), Index):
        raise InputError(
            f"This {type(X).__name__} is not a fitted nearkin estimator. Fit on the rows instead."
        )
    check_same_metric(X, model)
    if X._index.metric.embed is not None or X._indexed_rows is not None:
        raise InputError(
            f"This {type(X).__name__} does not keep the rows as they were given, because of its "
            "metric or its weights of 0. Fit on the rows instead."
        )
    return X._index.points()


def check_same_metric(fitted: Any, model: Any) -> None:
    for name in "metric", "p", "metric_params":
        given, own = getattr(model, name), getattr(fitted, name)
        if not _same(given, own):
            raise InputError(f"Got {name}={given!r}, but the estimator has {own!r}. Pass the same.")


def _same(given: Any, own: Any) -> bool:
    if isinstance(given, dict) and isinstance(own, dict):
        return given.keys() == own.keys() and all(_same(given[key], own[key]) for key in own)
    return bool(np.array_equal(given, own))


def _rows_of_tree(tree: Any, model: Any) -> Any:
    """A tree does not tell its metric, so a few of its distances are measured again."""
    rows = np.asarray(tree.data)
    query, k = rows.mean(axis=0, keepdims=True), min(len(rows), _SAMPLE)
    distances, nearest = tree.query(query, k)
    metric = resolve_metric(model.metric, model.p, model.metric_params)
    if not np.allclose(Index(rows[nearest[0]], metric).nearest(query, k)[0], distances, atol=0):
        raise InputError(
            f"This {type(tree).__name__} was built with another metric than {model.metric!r}. "
            "Give the estimator the tree's metric and its parameters."
        )
    return rows
