"""scikit-learn's common scorers, computed for all the rules of an outcome at once.

`truth` holds class numbers, or targets of shape (rows, outputs). Higher is better. A class that
the training rows or the scored rows lack is no error.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray
from nearkin.voting import Outcome

Score: TypeAlias = Callable[[Array, Outcome, FloatArray], FloatArray]
RowScore: TypeAlias = Callable[[Array, Outcome], Array]


class Scorer(NamedTuple):
    """`score(truth, outcome, weights)` has a value a rule. It is the mean of `by_row`, if any."""

    score: Score
    for_classes: bool
    needs_probabilities: bool = False
    by_row: RowScore | None = None
    two_classes_only: bool = False


def _mean(by_row: RowScore, truth: Array, outcome: Outcome, weights: FloatArray) -> FloatArray:
    mean: FloatArray = (by_row(truth, outcome) * weights).sum(axis=1) / weights.sum()
    return mean


def _mean_of(by_row: RowScore, for_classes: bool, needs_probabilities: bool = False) -> Scorer:
    return Scorer(partial(_mean, by_row), for_classes, needs_probabilities, by_row)


def _hits(truth: Array, outcome: Outcome) -> Array:
    hits: BoolArray = outcome.winners == truth
    return hits


def _log_likelihoods(truth: Array, outcome: Outcome) -> Array:
    epsilon = np.finfo(np.float64).eps
    given = outcome.values[:, np.arange(len(truth)), truth]
    return np.asarray(np.log(given.clip(epsilon, 1 - epsilon)))


def _brier_gains(truth: Array, outcome: Outcome) -> Array:
    n_classes = outcome.values.shape[2]
    expected = truth[:, None] == np.arange(n_classes)
    losses = np.array([np.square(values - expected).sum(axis=1) for values in outcome.values])
    return np.asarray(-losses / (2 if n_classes == 2 else 1))


def _by_class(labels: Array, weights: Array, n_classes: int) -> FloatArray:
    """The total weight of each class, for each rule."""
    labels, weights = np.broadcast_arrays(labels, weights)
    return np.array([np.bincount(*pair, n_classes) for pair in zip(labels, weights, strict=True)])


def _balanced_accuracy(truth: Array, outcome: Outcome, weights: FloatArray) -> FloatArray:
    actual = np.bincount(truth, weights)
    right = _by_class(truth, _hits(truth, outcome) * weights, len(actual))
    recall: FloatArray = np.ascontiguousarray(right[:, actual > 0] / actual[actual > 0]).mean(1)
    return recall


def _f1(truth: Array, outcome: Outcome, weights: FloatArray, *, weighted: bool) -> FloatArray:
    n_classes = max(truth.max(), outcome.winners.max()) + 1
    actual = np.bincount(truth, weights, n_classes)
    either = actual + _by_class(outcome.winners, weights, n_classes)
    right = _by_class(truth, _hits(truth, outcome) * weights, n_classes)
    f1 = 2 * right / np.where(either > 0, either, 1)
    importance = np.broadcast_to(actual, f1.shape) if weighted else either > 0
    return np.asarray(np.average(f1, axis=1, weights=importance))


def _auc(positive: BoolArray, scores: FloatArray, weights: FloatArray) -> FloatArray:
    """The chance that a positive row outscores a negative one, for each line of `scores`."""
    positives, negatives = weights[positive], weights[~positive]
    pairs = positives.sum() * negatives.sum()
    areas = np.full(len(scores), np.nan)
    for rule, line in enumerate(scores if pairs else ()):
        order = np.argsort(line[~positive])
        ranked, below = line[~positive][order], np.append(0, np.cumsum(negatives[order]))
        beaten = sum(below[np.searchsorted(ranked, line[positive], side)] for side in _SIDES) / 2
        areas[rule] = (positives * beaten).sum() / pairs
    return areas


_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def _binary_auc(truth: Array, outcome: Outcome, weights: FloatArray) -> FloatArray:
    return _auc(truth == 1, outcome.values[:, :, 1], weights)


def _auc_against_rest(
    truth: Array, outcome: Outcome, weights: FloatArray, *, weighted: bool
) -> FloatArray:
    if outcome.values.shape[2] == 2:
        return _binary_auc(truth, outcome, weights)
    sizes = np.bincount(truth, weights)
    present = np.flatnonzero(sizes)
    areas = [_auc(truth == label, outcome.values[:, :, label], weights) for label in present]
    return np.asarray(np.average(areas, axis=0, weights=sizes[present] if weighted else None))


def _auc_in_pairs(
    truth: Array, outcome: Outcome, weights: FloatArray, *, weighted: bool
) -> FloatArray:
    present = np.flatnonzero(np.bincount(truth, weights))
    if outcome.values.shape[2] == 2 or len(present) < 2:
        return _auc_against_rest(truth, outcome, weights, weighted=False)
    areas, sizes = [], []
    for label, rival in permutations(present, 2):
        rows = (truth == label) | (truth == rival)
        areas.append(_auc(truth[rows] == label, outcome.values[:, rows, label], weights[rows]))
        sizes.append(weights[rows].sum() if weighted else 1)
    return np.asarray(np.average(areas, axis=0, weights=sizes))


def _negative_squares(truth: Array, outcome: Outcome) -> Array:
    return np.asarray(-np.square(outcome.values - truth).mean(axis=2))


def _negative_gaps(truth: Array, outcome: Outcome) -> Array:
    return np.asarray(-np.abs(outcome.values - truth).mean(axis=2))


def _mean_squares(errors: FloatArray, weights: FloatArray) -> FloatArray:
    return np.asarray(np.average(np.square(errors), axis=-2, weights=weights))


def _negative_rmse(truth: Array, outcome: Outcome, weights: FloatArray) -> FloatArray:
    return np.asarray(-np.sqrt(_mean_squares(outcome.values - truth, weights)).mean(axis=1))


def _r2(truth: Array, outcome: Outcome, weights: FloatArray) -> FloatArray:
    if len(truth) < 2:
        return np.full(len(outcome.values), np.nan)
    unit = unit_of(truth)
    truth = truth / unit
    residual = _mean_squares(outcome.values / unit - truth, weights)
    spread = _mean_squares(truth - np.average(truth, axis=0, weights=weights), weights)
    return explained(residual, spread)


def unit_of(values: FloatArray) -> FloatArray:
    """For each column, a power of two near its largest size, in which squares stay in range."""
    return np.asarray(np.ldexp(0.5, np.frexp(np.abs(values).max(axis=0))[1]))


def explained(residual: FloatArray, spread: FloatArray) -> FloatArray:
    """R² from each rule's mean squared error and the truth's variance, both by output."""
    # A constant target scores 1 when predicted perfectly and 0 otherwise, as in scikit-learn.
    shares = np.where(spread > 0, 1 - residual / np.where(spread > 0, spread, 1), residual == 0)
    return np.asarray(shares.mean(axis=1))


SCORERS = {
    "accuracy": _mean_of(_hits, True),
    "balanced_accuracy": Scorer(_balanced_accuracy, True),
    "f1_macro": Scorer(partial(_f1, weighted=False), True),
    "f1_weighted": Scorer(partial(_f1, weighted=True), True),
    "neg_log_loss": _mean_of(_log_likelihoods, True, True),
    "neg_brier_score": _mean_of(_brier_gains, True, True),
    "roc_auc": Scorer(_binary_auc, True, True, two_classes_only=True),
    "roc_auc_ovr": Scorer(partial(_auc_against_rest, weighted=False), True, True),
    "roc_auc_ovr_weighted": Scorer(partial(_auc_against_rest, weighted=True), True, True),
    "roc_auc_ovo": Scorer(partial(_auc_in_pairs, weighted=False), True, True),
    "roc_auc_ovo_weighted": Scorer(partial(_auc_in_pairs, weighted=True), True, True),
    "r2": Scorer(_r2, False),
    "neg_mean_squared_error": _mean_of(_negative_squares, False),
    "neg_root_mean_squared_error": Scorer(_negative_rmse, False),
    "neg_mean_absolute_error": _mean_of(_negative_gaps, False),
}


def default_scoring(has_classes: bool) -> str:
    return "accuracy" if has_classes else "r2"


def find_scorer(name: object, n_classes: int) -> Scorer | None:
    """The scorer of that name, if there is one for the task. A regression has 0 classes."""
    scorer = SCORERS.get(name) if isinstance(name, str) else None
    if scorer is None or scorer.for_classes != (n_classes > 0):
        return None
    return None if scorer.two_classes_only and n_classes != 2 else scorer
