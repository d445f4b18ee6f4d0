"""The local outlier factor."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if

from nearkin.arrays import Array, IntArray, Rows
from nearkin.errors import InputError
from nearkin.estimators.base import KNeighborsBase
from nearkin.voting.outliers import OutlierFactors
from nearkin.voting.rules import check_neighbour_count

_AUTO_OFFSET = -1.5  # as in the method's paper


def _needs_novelty(wanted: bool, method: str) -> Callable[[Any], bool]:
    def check(model: Any) -> bool:
        if bool(model.novelty) != wanted:
            raise AttributeError(
                f"{method} is not available when novelty={model.novelty}. Use novelty=True to "
                "score new rows, and novelty=False to label the training rows with fit_predict."
            )
        return True

    return check


class LocalOutlierFactor(OutlierMixin, KNeighborsBase):  # type: ignore[misc]
    """Finds rows that lie in sparser surroundings than their neighbours do.

    `contamination` is the share of training rows to call outliers; "auto" takes those with a factor
    above 1.5. `novelty=True` scores new rows in place of labelling the training rows. The other
    parameters mean what they do for `NearestNeighbors`.

    Rows tied at the k-th distance share the remaining seats. A row with `n_neighbors` copies or
    more takes its scale from the rows past them, so duplicates give no huge factors.

    >>> LocalOutlierFactor(2).fit_predict([[0], [1], [2], [50]])
    array([ 1,  1,  1, -1])
    """

    def __init__(
        self,
        n_neighbors: int | str = 20,
        *,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        contamination: float | str = "auto",
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.contamination = contamination
        self.novelty = novelty
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find `negative_outlier_factor_` for each row of `X`. `y` is ignored."""
        share, k = self.contamination, check_neighbour_count(self.n_neighbors)
        if share != "auto" and not (isinstance(share, Real) and 0 < float(share) <= 0.5):
            raise InputError(
                f'contamination must be "auto", or above 0 and at most 0.5, not {share!r}.'
            )
        if not isinstance(self.novelty, bool | np.bool_):
            raise InputError(f"novelty must be True or False, not {self.novelty!r}.")
        X = self._as_rows(X, reset=True)
        self._fit_index(X)
        n_rows = self.n_samples_fit_
        self.n_neighbors_ = max(n_rows - 1, 1) if k is None or k == n_rows else k
        self._factors = OutlierFactors(self._index, X, self.n_neighbors_, self.n_jobs)
        scores = self.negative_outlier_factor_ = _as_scores(self._factors.own, X)
        self.offset_ = _AUTO_OFFSET
        if share != "auto":
            finite = scores.clip(min=np.finfo(scores.dtype).min / 2)
            self.offset_ = np.percentile(finite, 100 * float(share))
        return self

    @available_if(_needs_novelty(False, "fit_predict"))  # type: ignore[untyped-decorator]
    def fit_predict(self, X: Any, y: Any = None) -> IntArray:
        """Fit, and label each row 1, or -1 for an outlier."""
        return self.fit(X)._labels(self.negative_outlier_factor_)

    @available_if(_needs_novelty(True, "predict"))  # type: ignore[untyped-decorator]
    def predict(self, X: Any = None) -> IntArray:
        """Label each new row 1, or -1 for an outlier. With `X=None`, each training row."""
        return self._labels(self.score_samples(X))

    @available_if(_needs_novelty(True, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """`score_samples`, shifted so that outliers are below 0."""
        shifted: Array = self.score_samples(X) - self.offset_
        return shifted

    @available_if(_needs_novelty(True, "score_samples"))  # type: ignore[untyped-decorator]
    def score_samples(self, X: Any) -> Array:
        """The negative outlier factor of each new row: about -1 for inliers, lower for outliers."""

        def scores(Q: Rows | None) -> list[Array]:
            if Q is None:
                return [self.negative_outlier_factor_.copy()]
            return [_as_scores(self._factors.of(Q, self.n_jobs), Q)]

        return self._answer(X, scores)[0]

    def _labels(self, scores: Array) -> IntArray:
        return np.where(scores < self.offset_, -1, 1)


def _as_scores(factors: Array, rows: Rows) -> Array:
    with np.errstate(over="ignore"):
        return (-factors).astype(np.float32 if rows.dtype == np.float32 else np.float64)
