"""Neighbour graphs, as transformers and as functions."""

from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from nearkin.errors import InputError
from nearkin.estimators.base import KNeighborsBase, NeighborsBase, check_mode
from nearkin.estimators.prebuilt import check_same_metric
from nearkin.estimators.radius_search import RadiusBase
from nearkin.estimators.unsupervised import NearestNeighbors
from nearkin.search import THEMSELVES
from nearkin.voting.rules import check_neighbour_count


class _GraphTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborsBase):  # type: ignore[misc]
    mode: str

    def _fit(self, X: Any) -> Self:
        check_mode(self.mode)
        self._fit_index(self._as_rows(X, reset=True))
        self._n_features_out = self.n_samples_fit_
        return self


class KNeighborsTransformer(_GraphTransformer, KNeighborsBase):
    """Rows to a sparse graph of their nearest training rows, for `metric="precomputed"`.

    With `mode="distance"` it holds one more than `n_neighbors`, as a training row finds itself.
    The other parameters mean what they do for `NearestNeighbors`.

    >>> KNeighborsTransformer(n_neighbors=1).fit_transform([[0], [3], [4]]).toarray()[0]
    array([0., 3., 0.])
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int | str = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Index a copy of the rows of `X`. `y` is ignored."""
        check_neighbour_count(self.n_neighbors)
        return self._fit(X)

    def transform(self, X: Any) -> Any:
        """A CSR matrix with a line for each row of `X` and a column for each training row."""
        k = check_neighbour_count(self.n_neighbors)
        return self.kneighbors_graph(X, k + (self.mode == "distance") if k else "all", self.mode)


class RadiusNeighborsTransformer(_GraphTransformer, RadiusBase):
    """Rows to a sparse graph of the training rows within `radius`, for `metric="precomputed"`.

    The parameters mean what they do for `NearestNeighbors`.

    >>> RadiusNeighborsTransformer(radius=3).fit_transform([[0], [3], [4]]).toarray()[1]
    array([3., 0., 1.])
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode = mode
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Index a copy of the rows of `X`. `y` is ignored."""
        self._check_radius()
        return self._fit(X)

    def transform(self, X: Any) -> Any:
        """A CSR matrix with a line for each row of `X` and a column for each training row."""
        return self.radius_neighbors_graph(X, mode=self.mode)


def kneighbors_graph(
    X: Any,
    n_neighbors: int | str,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Any:
    """The CSR graph from each row of `X` to its nearest rows. `X` may be a fitted estimator.

    `include_self="auto"` counts a row among its own neighbours for `mode="connectivity"` only.

    >>> kneighbors_graph([[0], [3], [4]], 1).indices.tolist()
    [1, 2, 1]
    """
    model = _fitted(X, metric=metric, p=p, metric_params=metric_params, n_jobs=n_jobs)
    return model.kneighbors_graph(_queries(X, model, include_self, mode), n_neighbors, mode)


def radius_neighbors_graph(
    X: Any,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Any:
    """The CSR graph from each row of `X` to the rows within `radius`; see `kneighbors_graph`.

    >>> radius_neighbors_graph([[0], [3], [4]], 1).indices.tolist()
    [2, 1]
    """
    model = _fitted(X, metric=metric, p=p, metric_params=metric_params, n_jobs=n_jobs)
    return model.radius_neighbors_graph(_queries(X, model, include_self, mode), radius, mode)


def _fitted(X: Any, **settings: Any) -> Any:
    model = NearestNeighbors(**settings)
    if not isinstance(X, NeighborsBase):
        return model.fit(X)
    check_same_metric(X, model)
    return X


def _queries(X: Any, model: Any, include_self: bool | str, mode: str) -> Any:
    if include_self not in (True, False, "auto"):
        raise InputError(f'include_self must be True, False or "auto", not {include_self!r}.')
    if not (mode == "connectivity" if include_self == "auto" else include_self):
        return None
    return THEMSELVES if X is model else X
