"""Neighbour search without labels."""

from typing import Any, Self

from nearkin.estimators.base import KNeighborsBase
from nearkin.estimators.radius_search import RadiusBase
from nearkin.voting.rules import check_neighbour_count


class NearestNeighbors(KNeighborsBase, RadiusBase):
    """Exact neighbour search, with the parameters of scikit-learn's class of the same name.

    `metric` is a name or a callable. For "minkowski", `p` is any order from 0 to infinity and
    `metric_params={"w": ...}` weighs the columns. `algorithm` and `leaf_size` never change a
    result. `n_jobs=None` uses every core that the process may use.

    >>> NearestNeighbors(n_neighbors=2).fit([[0], [3], [4]]).kneighbors([[5]])
    (array([[1., 2.]]), array([[2, 1]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: int | str = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Index a copy of the rows of `X`. `y` is ignored."""
        if self.n_neighbors is not None:
            check_neighbour_count(self.n_neighbors)
        if self.radius is not None:
            self._check_radius()
        self._fit_index(self._as_rows(X, reset=True))
        return self
