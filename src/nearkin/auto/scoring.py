"""Judging predictions: by squared error, or by the user's scorer."""

import warnings
from typing import Any

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.examples import Examples
from nearkin.errors import InputError
from nearkin.selection.replay import Replay
from nearkin.selection.scores import SCORERS, find_scorer
from nearkin.voting import Outcome


def squared_errors(examples: Examples, rows: IntArray, predictions: FloatArray) -> FloatArray:
    """The Brier score, or the mean squared error, of each of several sets of predictions.

    It tells settings apart far more steadily than accuracy does.
    """
    truth = examples.answers[rows]
    if examples.classes is None:
        errors = ((predictions[..., 0] - truth) / (np.ptp(examples.answers) or 1)) ** 2
    else:
        right = predictions[:, np.arange(len(rows)), truth]
        errors = np.einsum("mqc,mqc->mq", predictions, predictions) - 2 * right + 1
    # Rounded, so that the order in which classes were added up cannot decide between equals.
    means = np.average(errors, axis=1, weights=examples.weights[rows])
    return np.asarray(means.astype(np.float32), np.float64)


def scores(scoring: Any, examples: Examples, rows: IntArray, predictions: FloatArray) -> FloatArray:
    """The score of each of several sets of predictions, by a scikit-learn scorer or its name."""
    truth, weights = examples.answers[rows], examples.sample_weights[rows]
    outcome = Outcome(predictions.argmax(axis=2), predictions)
    if own := find_scorer(scoring, examples.n_classes):
        return own.score(truth if examples.n_classes else truth[:, None], outcome, weights)

    if isinstance(scoring, str) and scoring in SCORERS:
        task = f"{examples.n_classes} classes" if examples.n_classes else "a regression"
        raise InputError(f"Cannot score {task} by {scoring!r}. Choose another scorer.")

    from sklearn.metrics import get_scorer, get_scorer_names

    if not callable(scoring) and scoring not in get_scorer_names():
        raise InputError(
            f"scoring must be a scikit-learn scorer or the name of one, not {scoring!r}. "
            "sklearn.metrics.get_scorer_names() lists them."
        )
    classes = [] if examples.classes is None else [examples.classes]
    scorer, labels = get_scorer(scoring), classes[0][truth] if classes else truth
    extras = {"sample_weight": weights} if np.ptp(weights) else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about settings that are only being tried
        replays = (Replay(classes, [outcome], slot) for slot in range(len(predictions)))
        try:
            return np.array([scorer(each, rows[:, None], labels, **extras) for each in replays])
        except ValueError as error:
            raise InputError(f"Cannot score this target by {scoring!r}: {error}") from error
