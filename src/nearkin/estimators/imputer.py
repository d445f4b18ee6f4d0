"""Filling the gaps in a numeric matrix."""

import functools
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.impute import MissingIndicator
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.estimators import inputs
from nearkin.search import Metric, resolve_metric
from nearkin.search.checks import check_k, check_values
from nearkin.voting import Rule, make_rule
from nearkin.voting.imputing import Donors
from nearkin.voting.rules import Weights


class KNNImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fills each gap with the mean of the nearest training rows that have a value there.

    Parameters
    ----------
    missing_values
        What marks a gap.
    n_neighbors, weights, temperature, ties, n_jobs
        As for `KNeighborsRegressor`. Where fewer rows have the column, all of those are used.
    metric
        "nan_euclidean", or a function `(x, y, *, missing_values)` of two rows.
    copy
        Whether to leave the input of `transform` as it is.
    add_indicator
        Whether to append a 0/1 column for each column that had gaps in training.
    keep_empty_features
        Whether to fill columns that were empty in training with 0, rather than drop them.

    Examples
    --------
    >>> KNNImputer(n_neighbors=2).fit_transform([[1, 10], [2, np.nan], [3, 30], [9, 90]])[1]
    array([ 2., 20.])
    """

    def __init__(
        self,
        *,
        missing_values: Any = np.nan,
        n_neighbors: int | str = 5,
        weights: Weights | None = "uniform",
        metric: Any = "nan_euclidean",
        copy: bool = True,
        add_indicator: bool = False,
        keep_empty_features: bool = False,
        temperature: float = 1.0,
        ties: str = "share",
        n_jobs: int | None = None,
    ) -> None:
        self.missing_values = missing_values
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.copy = copy
        self.add_indicator = add_indicator
        self.keep_empty_features = keep_empty_features
        self.temperature = temperature
        self.ties = ties
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep a copy of the rows of `X` as donors. `y` is ignored."""
        rule, metric = self._rule(), self._metric()
        values = self._with_nan(self._as_rows(X, reset=True), "training data")
        check_k(rule.k or 1, len(values), leave_out=False)
        self._donors = Donors(values, metric, threads=self.n_jobs)
        self.indicator_ = None
        if self.add_indicator:
            indicator = MissingIndicator(error_on_new=False).set_output(transform="default")
            self.indicator_ = indicator.fit(values)
        return self

    def transform(self, X: Any) -> Array:
        """`X` with its gaps filled. Every other cell is as it was."""
        check_is_fitted(self)
        rows = self._as_rows(X, reset=False)
        values = self._with_nan(rows, "query data")
        marks = [] if self.indicator_ is None else [self.indicator_.transform(values)]
        filled = self._donors.fill(values, self._rule(), self.n_jobs)
        filled[:, ~self._donors.has_values] = 0
        kept = slice(None) if self._kept.all() else self._kept
        if not self.copy and rows.flags.writeable:
            rows[:, kept] = filled[:, kept]
        if marks:
            return np.hstack([filled[:, kept], *marks], dtype=rows.dtype)
        return filled[:, kept].astype(rows.dtype, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns that `transform` gives."""
        names = super().get_feature_names_out(input_features)
        marks = [] if self.indicator_ is None else [self.indicator_.get_feature_names_out(names)]
        return np.concatenate([names[self._kept], *marks])

    @property
    def _kept(self) -> Array:
        return self._donors.has_values | bool(self.keep_empty_features)

    @property
    def _marker(self) -> float:
        """None and pandas's NA have become NaN by the time that the rows are numbers."""
        if isinstance(self.missing_values, str):
            raise InputError(
                f"missing_values must be a number or NaN, not {self.missing_values!r}. "
                "Read that text as NaN first."
            )
        return float(self.missing_values) if isinstance(self.missing_values, Real) else np.nan

    def _as_rows(self, X: Any, reset: bool) -> Array:
        types, table = (np.float64, np.float32, np.float16, np.int64, np.uint64), inputs.unmasked(X)
        inputs.refuse_dates(X)
        try:
            rows: Array = validate_data(
                self, table, reset=reset, dtype=types, ensure_all_finite=False
            )
        except ValueError as error:
            inputs.refuse_text(X)
            raise InputError(str(error)) from error
        if rows.dtype.kind == "f":
            inputs.warn_of_blurred_integers(X, rows)
            return rows
        check_values(rows, "data", self.n_jobs, allow_nan=False)  # Warns of blurred integers.
        return rows.astype(np.float64)

    def _with_nan(self, rows: Array, what: str) -> FloatArray:
        values = rows.astype(np.float64, copy=False)
        if np.isnan(self._marker):
            return values
        is_gap = rows == self._marker
        check_values(np.where(is_gap, 0, values), what, self.n_jobs, allow_nan=False)
        return np.where(is_gap, np.nan, values)

    def _rule(self) -> Rule:
        weights = self.weights
        if callable(weights):
            weights = functools.partial(_or_uniform, weights)
        return make_rule(self.n_neighbors, weights, self.temperature, self.ties)

    def _metric(self) -> Metric:
        if callable(self.metric):
            function = functools.partial(_on_marked_rows, self.metric, self._marker)
            return replace(resolve_metric(function), allows_nan=True)
        if self.metric != "nan_euclidean":
            raise InputError(f'metric must be "nan_euclidean" or a function, not {self.metric!r}.')
        return resolve_metric(self.metric)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        marker = self.missing_values
        tags.input_tags.allow_nan = not isinstance(marker, Real | str) or marker != marker
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _or_uniform(function: Callable[[FloatArray], Array | None], distances: FloatArray) -> Array:
    weights = function(distances)
    return np.ones_like(distances) if weights is None else weights


def _on_marked_rows(function: Callable[..., float], marker: float, *pair: FloatArray) -> float:
    return function(*(np.where(np.isnan(row), marker, row) for row in pair), missing_values=marker)
