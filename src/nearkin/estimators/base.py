"""What every estimator shares: input conventions and the index of the training rows."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.arrays import Array, BoolArray, IntArray, Rows, Sparse, is_sparse
from nearkin.errors import InputError
from nearkin.estimators import inputs
from nearkin.estimators.prebuilt import rows_of
from nearkin.search import THEMSELVES, Index, resolve_metric
from nearkin.search.checks import as_rows
from nearkin.search.metrics import DENSE_ONLY
from nearkin.voting.rules import check_neighbour_count

_ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")


class NeighborsBase(BaseEstimator):  # type: ignore[misc]
    """An estimator that searches its training rows.

    Rows of weight 0 are kept out of the index, so its row numbers can differ from the user's:
    `_indexed_rows` then translates them.
    """

    algorithm: str
    leaf_size: int
    metric: Any
    metric_params: dict[str, Any] | None
    n_jobs: int | None
    p: float
    n_samples_fit_: int
    _index: Index
    _indexed_rows: IntArray | None
    _set_aside: Rows

    def _as_rows(self, X: Any, *, reset: bool) -> Rows:
        """`X` as a numeric matrix. The index checks the values."""
        rows, names = inputs.plain_rows(X)
        if rows is None or not self._has_columns(rows.shape[1], names, reset):
            X = rows_of(X, self) if reset else X
            rows = self._validated(X, reset)
        if rows is not X:
            inputs.warn_of_blurred_integers(X, rows)
        return rows

    def _has_columns(self, count: int, names: list[str], reset: bool) -> bool:
        """Whether these are the training columns, which they become on a `reset`."""
        if reset:
            self.n_features_in_ = count
            self.__dict__.pop("feature_names_in_", None)
            if names:
                self.feature_names_in_ = np.array(names, object)
        return count == self.n_features_in_ and names == [*getattr(self, "feature_names_in_", ())]

    def _validated(self, X: Any, reset: bool) -> Rows:
        """By scikit-learn's validation, which takes longer than a whole one-row prediction."""
        if is_sparse(X):  # Before a conversion can hide its format or change it in place.
            X = as_rows(X, "data", are_distances=self.metric == "precomputed")
        inputs.refuse_dates(X)
        try:
            rows = validate_data(
                self, inputs.unmasked(X), reset=reset, accept_sparse="csr", ensure_all_finite=False
            )
            if rows.dtype == object:  # as from lists that hold None
                rows = rows.astype(np.float64)
        except (TypeError, ValueError) as error:
            inputs.refuse_text(X)
            if isinstance(error, TypeError):
                raise
            raise InputError(str(error)) from error
        if rows.dtype.kind not in "fiub":
            inputs.refuse_text(X)
        return rows

    def _fit_index(self, X: Rows, wanted: BoolArray | None = None) -> None:
        if self.algorithm not in _ALGORITHMS:
            raise InputError(
                f"algorithm must be one of {', '.join(_ALGORITHMS)}; not {self.algorithm!r}."
            )
        if not isinstance(self.leaf_size, Integral) or self.leaf_size < 1:
            raise InputError(f"leaf_size must be a positive whole number, not {self.leaf_size!r}.")
        params = dict(self.metric_params or {})
        p = params.get("p", self.p)
        metric = resolve_metric(self.metric, p=p, params=params)
        if wanted is None:
            self._index, self._indexed_rows = Index(X, metric, threads=self.n_jobs), None
        else:
            try:
                self._index = Index(self._among(X[wanted], wanted), metric, threads=self.n_jobs)
            except (InputError, IndexError):
                Index(X, metric)  # fails too, and names the row by the user's numbering
                raise
            self._indexed_rows = np.flatnonzero(wanted)
            self._set_aside = self._among(X[~wanted], wanted)
        self.n_samples_fit_ = X.shape[0]
        self.effective_metric_, self.effective_metric_params_ = _effective(self.metric, p, params)

    def _among(self, rows: Rows, wanted: Array | None) -> Rows:
        """Precomputed distances also have a column for each row that is kept out of the index."""
        if wanted is None or self.metric != "precomputed":
            return rows
        return rows[:, wanted]

    def _answer(self, X: Any, ask: Callable[[Rows | None], list[Array]]) -> list[Array]:
        """Arrays with a line for each row of `X`, or for each training row if it is None."""
        if not hasattr(self, "_index"):
            check_is_fitted(self, "n_samples_fit_")
        if X is not None and X is not THEMSELVES:
            return ask(self._among(self._as_rows(X, reset=False), self._indexed_rows))
        if self._indexed_rows is None:
            return ask(X)
        others = np.delete(np.arange(self.n_samples_fit_), self._indexed_rows)
        order = np.argsort(np.concatenate([self._indexed_rows, others]))
        answers = zip(ask(X), ask(self._set_aside), strict=True)
        return [np.concatenate(parts)[order] for parts in answers]

    def _as_graph(self, values: Array, rows: IntArray, offsets: IntArray) -> Sparse:
        as_array = get_config()["sparse_interface"] == "sparray"
        csr = sparse.csr_array if as_array else sparse.csr_matrix
        return csr((values, rows, offsets), shape=(len(offsets) - 1, self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        given = tags.input_tags
        given.sparse = not isinstance(self.metric, str) or self.metric not in DENSE_ONLY
        given.pairwise = given.positive_only = self.metric == "precomputed"
        given.allow_nan = self.metric == "nan_euclidean"
        return tags


class KNeighborsBase(NeighborsBase):
    """An estimator that finds a fixed number of neighbours."""

    n_neighbors: int | str

    def kneighbors(
        self, X: Any = None, n_neighbors: int | str | None = None, return_distance: bool = True
    ) -> Any:
        """The distances to the nearest training rows, and their row numbers, nearest first.

        Equal distances come in row order. With `X=None`, each training row is a query and is
        not its own neighbour.
        """
        wanted = check_neighbour_count(self.n_neighbors if n_neighbors is None else n_neighbors)

        def nearest(Q: Array | None) -> list[Array]:
            k = wanted or self._index.n_rows - (X is None)
            distances, rows = self._index.nearest(Q, k, threads=self.n_jobs)
            return [distances, rows if self._indexed_rows is None else self._indexed_rows[rows]]

        distances, rows = self._answer(X, nearest)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | str | None = None, mode: str = "connectivity"
    ) -> Any:
        """`kneighbors` as a sparse CSR matrix, of ones or, with `mode="distance"`, of distances."""
        check_mode(mode)
        distances, rows = self._nearest_now(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        return self._as_graph(values, rows.ravel(), np.arange(0, rows.size + 1, rows.shape[1]))

    def _nearest_now(self, X: Any, n_neighbors: int | str | None) -> Any:
        """`kneighbors` as NumPy arrays, even where it is lazy."""
        return self.kneighbors(X, n_neighbors)


def check_mode(mode: str) -> None:
    if mode not in ("connectivity", "distance"):
        raise InputError(f'mode must be "connectivity" or "distance", not {mode!r}.')


def _effective(metric: Any, p: float, params: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The metric and its parameters as scikit-learn reports them."""
    if metric != "minkowski":
        return metric, params
    name = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}.get(p)
    if name and params.get("w") is None:
        return name, {}
    return metric, {"w": None, **params, "p": p}
