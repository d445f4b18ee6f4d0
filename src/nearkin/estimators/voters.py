"""Fitting and predicting for estimators that vote, whichever rows they let vote."""

from numbers import Integral
from typing import Any, Self

from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.class_weight import compute_sample_weight

from nearkin.arrays import Array, BoolArray, FloatArray
from nearkin.errors import InputError
from nearkin.estimators.base import NeighborsBase
from nearkin.estimators.seeds import as_seed, draw_seed
from nearkin.estimators.targets import as_labels, as_numbers, as_targets, as_weights, encode
from nearkin.selection.scores import unit_of
from nearkin.voting import Electorate, Outcome, Rule, vote_each, winning_labels


class Voter(MultiOutputMixin, NeighborsBase):  # type: ignore[misc]
    """An index, and what its rows vote for."""

    _electorates: list[Electorate]

    @property
    def _voting_radius(self) -> float | None:
        """The distance within which rows vote, unless the rule alone says who does."""
        return None

    def _rule(self, **changes: Any) -> Rule:
        """The checked settings of the vote, with any changes to the parameters."""
        raise NotImplementedError

    def _vote(self, Q: Array | None, rules: list[Rule], probabilities: bool) -> list[Outcome]:
        """An outcome for each electorate."""
        return vote_each(
            self._index,
            self._electorates,
            Q,
            rules,
            probabilities=probabilities,
            radius=self._voting_radius,
            threads=self.n_jobs,
        )

    def _fit_voters(
        self, X: Array, weights: FloatArray | None
    ) -> tuple[BoolArray | slice, FloatArray | None]:
        """Index the rows that have a vote. Return which they are, and their weights."""
        self._rule()
        if weights is None:
            self._fit_index(X)
            return slice(None), None
        if not weights.any():
            raise InputError("Every row's weight is zero. Give at least one a positive weight.")
        kept = weights > 0
        self._fit_index(X, None if kept.all() else kept)
        return kept, weights[kept]


class ClassVoter(ClassifierMixin, Voter):  # type: ignore[misc]
    """A classifier with an electorate for each output."""

    class_weight: Any
    random_state: Any
    tie_break: str
    _drawn_seed = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Index a copy of the rows. A weight multiplies a row's vote; 0 leaves the row out."""
        X = self._as_rows(X, reset=True)
        y = as_labels(y, X.shape[0])
        outputs = [encode(labels) for labels in y.reshape(len(y), -1).T]
        weights = as_weights(sample_weight, X.shape[0])
        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        if self.class_weight is not None and not balanced:
            weights = weigh_classes(self.class_weight, y) * (1 if weights is None else weights)
        kept, weights = self._fit_voters(X, weights)
        self._electorates = [
            Electorate.of_classes(codes[kept], len(classes), weights, self._index.leaders, balanced)
            for classes, codes in outputs
        ]
        self.outputs_2d_ = y.ndim == 2
        self.classes_: Any = [classes for classes, _ in outputs] if y.ndim == 2 else outputs[0][0]
        self._draw_seed()
        return self

    def predict(self, X: Any) -> Array:
        """The winning class of each row. With `X=None`, of each training row, itself left out."""
        winners = self._winners(X)  # first, as it checks that the model is fitted
        return winning_labels(self._all_classes, winners)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, in the order of `classes_`; a list for many outputs."""
        shares = self._answer(
            X, lambda Q: [outcome.values[0] for outcome in self._vote(Q, [self._rule()], True)]
        )
        return shares if self.outputs_2d_ else shares[0]

    @property
    def _all_classes(self) -> list[Array]:
        return list(self.classes_) if self.outputs_2d_ else [self.classes_]

    def _winners(self, X: Any) -> list[Array]:
        """For each output, the number of each row's class; -1 where nobody votes."""
        return self._answer(
            X, lambda Q: [outcome.winners[0] for outcome in self._vote(Q, [self._rule()], False)]
        )

    def _draw_seed(self) -> None:
        if self.tie_break == "random" and not isinstance(self.random_state, Integral):
            self._drawn_seed = draw_seed(self.random_state)

    @property
    def _seed(self) -> int:
        if self.random_state is not None and isinstance(self.random_state, Integral):
            return as_seed(self.random_state)
        return self._drawn_seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class NumberVoter(RegressorMixin, Voter):  # type: ignore[misc]
    """A regressor with one electorate for all outputs."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Index a copy of the rows. A weight multiplies a row's vote; 0 leaves the row out."""
        X = self._as_rows(X, reset=True)
        y = as_numbers(as_targets(y, X.shape[0]), "y")
        weights = as_weights(sample_weight, X.shape[0])
        kept, weights = self._fit_voters(X, weights)
        self._electorates = [Electorate.of_numbers(y[kept], weights, self._index.leaders)]
        self._outputs_2d = y.ndim == 2
        return self

    def predict(self, X: Any) -> Array:
        """The neighbours' mean target. With `X=None`, for each training row, itself left out."""
        (means,) = self._answer(X, lambda Q: [self._vote(Q, [self._rule()], False)[0].values[0]])
        return means if self._outputs_2d else means[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², for targets of any size."""
        return r_squared(y, self.predict(X), sample_weight)


def r_squared(y: Any, means: Array, sample_weight: Any) -> float:
    """scikit-learn's R², in a unit in which no square overflows."""
    truth = as_numbers(as_targets(y, len(means)), "y").reshape(len(means), -1)
    unit, means = unit_of(truth), means.reshape(len(means), -1)
    if means.shape == truth.shape:  # Otherwise scikit-learn says what is wrong.
        truth, means = truth / unit, means / unit
    return float(r2_score(truth, means, sample_weight=sample_weight))


def weigh_classes(class_weight: Any, y: Array) -> FloatArray:
    """Each row's class weight."""
    try:
        weights = as_numbers(compute_sample_weight(class_weight, y), "class_weight")
    except ValueError as error:
        raise InputError(str(error)) from error
    if weights.min() < 0:
        raise InputError(f"class_weight {class_weight} has a negative weight. Use 0 or more.")
    return weights
