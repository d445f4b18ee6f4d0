"""The classifier and regressor in which every row within a radius votes."""

import warnings
from typing import Any, Self

import numpy as np

from nearkin.arrays import Array, BoolArray
from nearkin.errors import InputError
from nearkin.estimators.radius_search import RadiusBase
from nearkin.estimators.voters import ClassVoter, NumberVoter, Voter
from nearkin.voting import Rule, make_rule, winning_labels
from nearkin.voting.rules import Weights


class _RadiusVoter(RadiusBase, Voter):
    weights: Weights | None
    temperature: float

    @property
    def _voting_radius(self) -> float:
        return self.radius


class RadiusNeighborsClassifier(ClassVoter, _RadiusVoter):
    """The vote of all training rows within `radius`.

    `outlier_label` is the answer where there are none: a label, one for each output, or
    "most_frequent". Without one, such a query is an error. The "triangular", "epanechnikov" and
    "gaussian" weights take the radius as their width. The other parameters mean what they do for
    `KNeighborsClassifier`.

    >>> model = RadiusNeighborsClassifier(2, outlier_label="none").fit([[1], [5]], ["fig", "pear"])
    >>> model.predict([[0], [20]])
    array(['fig', 'none'], dtype='<U4')
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        outlier_label: Any = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
        tie_break: str = "nearest",
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.outlier_label = outlier_label
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.temperature = temperature
        self.tie_break = tie_break
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Index a copy of the rows. A weight multiplies a row's vote; 0 leaves the row out."""
        super().fit(X, y, sample_weight)
        self.outlier_label_ = self._outlier_labels()
        return self

    def predict(self, X: Any) -> Array:
        """The winning class of each row. With `X=None`, of each training row, itself left out."""
        winners = self._winners(X)
        labels = self._labels_for(winners[0] < 0)
        # A winner of -1 picks the outlier label.
        choices = map(_with_label, self._all_classes, labels) if labels else self._all_classes
        return winning_labels(choices, winners)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote; all 0 for an outlier whose label is not a class."""
        answer = super().predict_proba(X)
        tables = answer if self.outputs_2d_ else [answer]
        is_outlier = ~tables[0].any(axis=1)
        labels = self._labels_for(is_outlier)
        for shares, classes, label in zip(tables, self._all_classes, labels, strict=False):
            shares[is_outlier] = classes == label
        return answer

    def _rule(self, **changes: Any) -> Rule:
        self._check_radius()
        rule = make_rule("all", self.weights, self.temperature, "share", self.tie_break, self._seed)
        return rule._replace(**changes)

    def _outlier_labels(self) -> list[Any] | None:
        given, all_classes = self.outlier_label, self._all_classes
        if given is None:
            return None
        if isinstance(given, str) and given == "most_frequent":
            commonest = (
                np.bincount(each.choices, each.weights).argmax() for each in self._electorates
            )
            return [*map(np.take, all_classes, commonest)]
        labels = [given] * len(all_classes) if np.ndim(given) == 0 else list(given)
        if len(labels) != len(all_classes):
            raise InputError(
                f"outlier_label has {len(labels)} labels, but y has {len(all_classes)} outputs. "
                "Give one label, or one for each output."
            )
        for classes, label in zip(all_classes, labels, strict=True):
            is_alien = isinstance(label, str) != isinstance(classes[0], str)
            if np.ndim(label) or (is_alien and classes.dtype != object):
                raise TypeError(
                    f"outlier_label {label!r} is not of the same kind as the classes, such as "
                    f"{classes[0]}. Give a single label: text for text, a number for numbers."
                )
        return labels

    def _labels_for(self, is_outlier: BoolArray) -> list[Any]:
        """The outlier label of each output, or nothing if none is needed."""
        if not is_outlier.any():
            return []
        if self.outlier_label_ is None:
            raise InputError(
                f"No neighbors found within radius {self.radius} of {_some_rows(is_outlier)}, "
                "so no class has a vote. Raise the radius, or set outlier_label."
            )
        for classes, label in zip(self._all_classes, self.outlier_label_, strict=True):
            if label not in classes.tolist():
                warnings.warn(
                    f"Outlier label {label} is not in training classes, so every class has "
                    f"probability 0 for {_some_rows(is_outlier)}.",
                    stacklevel=3,
                )
        return self.outlier_label_


def _with_label(classes: Array, label: Any) -> Array:
    """The classes and then the label, in a type that changes neither."""
    for dtype in classes.dtype, np.result_type(classes, np.asarray(label)):
        with np.errstate(invalid="ignore"):
            extended = np.concatenate([classes, [label]], dtype=dtype, casting="unsafe")
        if extended.tolist() == [*classes.tolist(), label]:
            return extended
    return np.array([*classes.tolist(), label], object)


class RadiusNeighborsRegressor(NumberVoter, _RadiusVoter):
    """The weighted mean target of all training rows within `radius`; NaN where there are none.

    The parameters mean what they do for `RadiusNeighborsClassifier`.

    >>> RadiusNeighborsRegressor(3).fit([[1], [5], [9]], [10, 20, 90]).predict([[3]])
    array([15.])
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        temperature: float = 1.0,
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.temperature = temperature

    def predict(self, X: Any) -> Array:
        """The neighbours' mean target. With `X=None`, for each training row, itself left out."""
        means = super().predict(X)
        is_outlier = np.isnan(means if means.ndim == 1 else means[:, 0])
        if is_outlier.any():
            warnings.warn(
                f"There are no neighbors within radius {self.radius} of {_some_rows(is_outlier)}; "
                "predicting NaN. Raise the radius to get a number.",
                stacklevel=2,
            )
        return means

    def _rule(self, **changes: Any) -> Rule:
        self._check_radius()
        return make_rule("all", self.weights, self.temperature)._replace(**changes)


def _some_rows(marked: BoolArray) -> str:
    first, *others = np.flatnonzero(marked)
    return f"query row {first}" + (f" and {len(others):,} more" if others else "")
