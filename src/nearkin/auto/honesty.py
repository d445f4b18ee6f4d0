"""A score from rows that took no part in any choice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.examples import Examples
from nearkin.auto.scoring import scores
from nearkin.auto.splits import Split, even_splits, spaced
from nearkin.errors import InputError
from nearkin.model import Score, Voter
from nearkin.model.table_model import blend
from nearkin.selection.scores import default_scoring, unit_of

_FOLDS = 3
_ENOUGH_ROWS = 600
_MOST_ROWS = 5_000
_ABSENT_SHARE = 1 / 9
_RESAMPLES = 200
_Z = 1.96


def held_out_splits(examples: Examples) -> list[Split]:
    """The user's splits, or as many folds as it takes to score enough rows."""
    n_rows = len(examples)
    if examples.splits:
        splits = spaced(examples.splits)
    else:
        n_folds = max(min(_FOLDS, n_rows), n_rows // _MOST_ROWS)
        splits = even_splits(n_rows, n_folds, most=-(-_ENOUGH_ROWS * n_folds // n_rows))
    return [Split(train, test[:_MOST_ROWS]) for train, test in splits]


def predict_held_out(
    examples: Examples, split: Split, voters: Sequence[Voter], threads: int | None
) -> tuple[FloatArray, FloatArray]:
    """Predict, and survey, a split's test rows with voters chosen on its training rows.

    Unless the user's splitter forbids it, they are predicted a part at a time while the other
    parts vote too. Nearly as many rows then vote as will in the model.
    """
    parts = [split]
    if not examples.splits:
        n_parts = round(len(split.test) / len(examples) / _ABSENT_SHARE)
        tests = np.array_split(split.test, np.clip(n_parts, 1, len(split.test)))
        parts = [Split(np.delete(np.arange(len(examples)), test), test) for test in tests]
    opinions, surroundings = [], []
    for voter in voters:
        points, p = voter.space.place(examples.values), voter.space.p
        found = [
            examples.panel(points, p, train, threads).predict(
                points[test], [voter.method], voter is voters[0]
            )
            for train, test in parts
        ]
        opinions.append(np.concatenate([values[0] for values, _, _ in found]))
        surroundings.append(np.concatenate([around for _, _, around in found]))
    return blend(voters, opinions), surroundings[0]


def score(examples: Examples, rows: IntArray, predictions: FloatArray, scoring: Any) -> Score:
    """Score the predictions for some of the examples."""
    truth, weights = examples.answers[rows], examples.sample_weights[rows]
    recall = {}
    if examples.classes is None:
        usual = np.array([np.average(examples.answers, weights=examples.sample_weights)])
    else:
        sizes = np.bincount(examples.answers, examples.sample_weights, examples.n_classes)
        usual = sizes / sizes.sum()
        right = np.bincount(truth, weights * (predictions.argmax(axis=1) == truth))
        for code, size in enumerate(np.bincount(truth, weights)):
            if size:
                recall[str(examples.classes[code])] = float(right[code] / size)
    scoring = scoring or default_scoring(examples.classes is not None)
    both = np.array([predictions, np.broadcast_to(usual, predictions.shape)])
    value, baseline = map(float, scores(scoring, examples, rows, both))
    if scoring == "accuracy":
        distinct = examples.sample_weights[np.unique(rows)]
        distinct = distinct / unit_of(distinct)
        low, high = _wilson_interval(value, distinct.sum() ** 2 / np.sum(distinct**2))
    else:
        low, high = _bootstrap_interval(examples, rows, predictions, scoring)
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", str(scoring))
    return Score(name, value, min(low, value), max(high, value), baseline, len(rows), recall)


def _wilson_interval(share: float, n_rows: float) -> tuple[float, float]:
    """Unlike a bootstrap, it does not claim certainty when every row was right."""
    margin = _Z * np.sqrt(n_rows * share * (1 - share) + _Z**2 / 4)
    low, high = (n_rows * share + _Z**2 / 2 + np.array([-margin, margin])) / (n_rows + _Z**2)
    return max(0.0, float(low)), min(1.0, float(high))


def _bootstrap_interval(
    examples: Examples, rows: IntArray, predictions: FloatArray, scoring: Any
) -> tuple[float, float]:
    draws = np.random.default_rng(0).integers(len(rows), size=(_RESAMPLES, len(rows)))
    values = []
    for draw in draws:
        try:
            values.append(scores(scoring, examples, rows[draw], predictions[None, draw])[0])
        except InputError:  # Some scorers refuse a sample that lacks a class.
            continue
    finite = [value for value in values if np.isfinite(value)]
    low, high = np.quantile(finite or [np.nan], [0.025, 0.975])
    return float(low), float(high)
