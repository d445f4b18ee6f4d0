"""The k-nearest-neighbours classifier and regressor."""

from typing import Any

from nearkin.estimators.base import KNeighborsBase
from nearkin.estimators.voters import ClassVoter, NumberVoter
from nearkin.voting import Rule, make_rule
from nearkin.voting.rules import Weights


class KNeighborsClassifier(ClassVoter, KNeighborsBase):
    """The vote of the k nearest training rows.

    Parameters
    ----------
    n_neighbors
        The number of seats in the vote. "all" lets every row vote; 0 is the softmax vote of all
        rows, whatever `weights` is.
    weights
        "uniform", "distance", "softmax", "triangular", "epanechnikov", "gaussian", "optimal", or
        a function from an array of distances to an array of weights.
    algorithm, leaf_size, p, metric, metric_params, n_jobs
        As for `NearestNeighbors`.
    temperature
        The softmax weighs a row at distance d by exp(-d / temperature).
    ties
        Rows tied at the k-th distance "share" the seats left, or the "first" rows take them.
    tie_break
        Which of the classes with equal votes wins: the one with the "nearest" member, the most
        frequent in training ("prior"), a "random" one, or the "lowest" label.
    class_weight
        A mapping from class to a factor on its rows' votes, or "balanced".
    random_state
        The seed for `tie_break="random"`.

    Examples
    --------
    >>> KNeighborsClassifier(2).fit([[1], [5], [9]], ["pear", "fig", "fig"]).predict([[0]])
    array(['pear'], dtype='<U4')
    """

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
        ties: str = "share",
        tie_break: str = "nearest",
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.temperature = temperature
        self.ties = ties
        self.tie_break = tie_break
        self.class_weight = class_weight
        self.random_state = random_state

    def _rule(self, **changes: Any) -> Rule:
        own = {name: getattr(self, name) for name in VOTE_PARAMETERS}
        return make_rule(**own | changes, seed=self._seed)


class KNeighborsRegressor(NumberVoter, KNeighborsBase):
    """The weighted mean of the k nearest training rows' targets.

    The parameters mean what they do for `KNeighborsClassifier`.

    >>> KNeighborsRegressor(2).fit([[1], [5], [9]], [10, 20, 90]).predict([[0]])
    array([15.])
    """

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
        ties: str = "share",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.temperature = temperature
        self.ties = ties

    def _rule(self, **changes: Any) -> Rule:
        own = {name: getattr(self, name) for name in VOTE_PARAMETERS if name != "tie_break"}
        return make_rule(**own | changes)


# The parameters that can change without a new fit or a new search.
VOTE_PARAMETERS = ("n_neighbors", "weights", "temperature", "ties", "tie_break")
