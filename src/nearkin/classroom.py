"""Short functions for students, on the same engine as the estimators.

`distance` is a Minkowski order p, a metric's name or a function of two rows. "euclid" and
"euclidian" also name the Euclidean distance, and "hamming" counts the columns that differ.
A flat list of x values is read as one column.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from nearkin.arrays import Array, is_sparse
from nearkin.errors import InputError
from nearkin.estimators.inputs import refuse_dates, unmasked
from nearkin.estimators.kneighbors import KNeighborsClassifier, KNeighborsRegressor
from nearkin.estimators.splitter import StratifiedFolds
from nearkin.estimators.targets import as_column

__all__ = ["knn_classifier", "knn_regressor", "strat_kfold_gen"]

Distance: TypeAlias = float | str | Callable[[Array, Array], float]

_ORDERS = {"euclid": 2, "euclidian": 2, "hamming": 0}


def knn_classifier(
    x_train: Any,
    y_train: Any,
    x_test: Any,
    k: int = 1,
    distance: Distance = "euclid",
    weight: bool = True,
) -> Array:
    """The label of each test row, by the vote of its k nearest training rows.

    With `weight=True` or `k=0`, every training row votes with the weight exp(-distance).

    >>> knn_classifier([[0], [1], [9]], ["a", "a", "b"], [[8]], k=3, weight=False)
    array(['a'], dtype='<U1')
    """
    model = KNeighborsClassifier(**_settings(k, distance, weight))
    return _predict(model, x_train, _flat(y_train), x_test)


def knn_regressor(
    x_train: Any,
    y_train: Any,
    x_test: Any,
    k: int = 1,
    distance: Distance = "euclid",
    weight: bool = False,
) -> Array:
    """The mean target of each test row's k nearest training rows.

    With `weight=True` or `k=0`, every training row counts with the weight exp(-distance).

    >>> knn_regressor([0, 1, 9], [10, 20, 90], [0.4], k=2)
    array([15.])
    """
    return _predict(KNeighborsRegressor(**_settings(k, distance, weight)), x_train, y_train, x_test)


def strat_kfold_gen(x: Any, y: Any, k: int) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Yield `(x_train, y_train, x_test, y_test)` for each of k folds that keep the class mix."""
    refuse_dates(x)
    x, y = x.tocsr() if is_sparse(x) else np.asarray(unmasked(x)), as_column(y)
    folds = StratifiedFolds(k).split(x, _flat(y))
    return ((x[train], y[train], x[test], y[test]) for train, test in folds)


def _flat(y: Any) -> Array:
    """Students often keep their labels in a table of one column."""
    labels = as_column(y)
    return labels[:, 0] if labels.shape[1:] == (1,) else labels


def _settings(k: int, distance: Distance, weight: bool) -> dict[str, Any]:
    if weight not in (True, False):
        raise InputError(
            f"weight must be True or False, not {weight!r}. For other weightings, use "
            "nearkin.KNeighborsClassifier or KNeighborsRegressor."
        )
    if isinstance(distance, str):
        distance = _ORDERS.get(distance.lower(), distance.lower())
    is_order = not isinstance(distance, str) and not callable(distance)
    return {"n_neighbors": 0 if weight else k, "p" if is_order else "metric": distance}


def _predict(
    model: KNeighborsClassifier | KNeighborsRegressor, x_train: Any, y_train: Any, x_test: Any
) -> Array:
    if np.ndim(x_train) == 1:
        x_train = np.reshape(x_train, (-1, 1))
    model.fit(x_train, y_train)
    if np.ndim(x_test) < 2:  # the values of the only column, or else a single row
        x_test = np.reshape(x_test, (-1, 1) if model.n_features_in_ == 1 else (1, -1))
    return model.predict(x_test)
