"""Scoring many rules' predictions with whatever scorers the user named."""

import warnings
from collections.abc import Callable, Iterator
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring, get_scorer

from nearkin.arrays import Array, FloatArray
from nearkin.estimators.targets import as_labels, as_numbers, as_targets, encode
from nearkin.estimators.tuning.plan import Model
from nearkin.selection.replay import Replay
from nearkin.selection.scores import default_scoring, find_scorer
from nearkin.voting import Outcome

Scores: TypeAlias = dict[str, FloatArray]  # by metric; the first axis is the rules'


class Judge:
    """The user's scorers and the targets that they are scored against.

    Scorers that `selection.scores` knows run on all rules at once. scikit-learn's others are
    shown stored predictions. Any other callable may look at the whole estimator, so it is `opaque`
    and gets the real one.
    """

    def __init__(self, model: Model, scoring: Any, y: Any, n_rows: int, weights: Any) -> None:
        self.weights = None if weights is None else np.asarray(weights, np.float64)
        self.classes: list[Array] = []
        self.truth: Array
        if is_classifier(model):
            self.y = as_labels(y, n_rows)
            encoded = [encode(labels) for labels in self.y.reshape(n_rows, -1).T]
            self.classes, self.truth = [classes for classes, _ in encoded], encoded[0][1]
        else:
            self.y = as_numbers(as_targets(y, n_rows), "y")
            self.truth = self.y.reshape(n_rows, -1)
        self._targets = getattr(y, "iloc", self.y)  # a scorer may rely on a pandas index

        self.is_multimetric = isinstance(scoring, list | tuple | set | dict)
        given = {"score": scoring}
        if self.is_multimetric:
            check_scoring(model, scoring)
            given = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        default = default_scoring(bool(self.classes))
        given = {metric: default if each is None else each for metric, each in given.items()}
        self.scorers = {metric: get_scorer(each) for metric, each in given.items()}
        n_classes = len(self.classes[0]) if self.classes else 0
        self.fast = {
            metric: scorer
            for metric, each in given.items()
            if len(self.classes) < 2 and (scorer := find_scorer(each, n_classes))
        }
        others = {m: scorer for m, scorer in self.scorers.items() if m not in self.fast}
        self.opaque = {m: s for m, s in others.items() if not hasattr(s, "_response_method")}
        self.replayed = {m: s for m, s in others.items() if m not in self.opaque}
        self.needs_probabilities = any(s.needs_probabilities for s in self.fast.values()) or any(
            s._response_method != "predict" for s in self.replayed.values()
        )

    @property
    def scores_single_rows(self) -> bool:
        """Whether every score is the mean of a score for each row."""
        return all(m in self.fast and self.fast[m].by_row for m in self.scorers)

    def renumber(self, outcomes: list[Outcome], model: Model) -> list[Outcome]:
        """Number the classes as in all of y, although the model's fold may lack some."""
        if not self.classes:
            return outcomes
        return [*map(_renumber, outcomes, model._all_classes, self.classes)]

    def score(self, outcomes: list[Outcome], rows: Array, *, by_row: bool = False) -> Scores:
        """Each rule's scores on the given rows. `by_row` keeps rows apart where a score can."""
        truth = self.truth[rows]
        weights = np.ones(len(truth)) if self.weights is None else self.weights[rows]
        scores = {
            metric: scorer.by_row(truth, outcomes[0]).astype(np.float64)
            if by_row and scorer.by_row
            else scorer.score(truth, outcomes[0], weights)
            for metric, scorer in self.fast.items()
        }
        if self.replayed:
            slots, is_2d = range(len(outcomes[0].values)), self.y.ndim == 2
            replays = (Replay(self.classes, outcomes, slot, is_2d) for slot in slots)
            scores |= self.call(self.replayed, replays, None, rows)
        return scores

    def call(
        self, scorers: dict[str, Callable[..., Any]], estimators: Iterator[Any], X: Any, rows: Array
    ) -> Scores:
        """Run the scorers on each estimator in turn. One that fails scores NaN."""
        y, lines = self._targets[rows], []
        for estimator in estimators:
            line: dict[str, float] = {}
            for metric, scorer in scorers.items():
                try:
                    score = scorer(estimator, X, y, **self._weighing(scorer, rows))
                except (ValueError, ArithmeticError) as error:
                    warnings.warn(f"Scoring failed, so the score is NaN: {error}", stacklevel=2)
                    continue
                self.is_multimetric |= isinstance(score, dict)
                line |= score if isinstance(score, dict) else {metric: score}
            lines.append(line)
        metrics = dict.fromkeys(metric for line in lines for metric in line)
        return {m: np.array([line.get(m, np.nan) for line in lines], np.float64) for m in metrics}

    def _weighing(self, scorer: Any, rows: Array) -> dict[str, Array]:
        if self.weights is None:
            return {}
        accepted = signature(getattr(scorer, "_score_func", scorer)).parameters
        return {"sample_weight": self.weights[rows]} if "sample_weight" in accepted else {}


def _renumber(outcome: Outcome, own: Array, classes: Array) -> Outcome:
    if len(own) == len(classes):
        return outcome
    places = np.searchsorted(classes, own)
    values = outcome.values
    if values.shape[2]:
        values = np.zeros((*values.shape[:2], len(classes)))
        values[:, :, places] = outcome.values
    return Outcome(places[outcome.winners], values)
