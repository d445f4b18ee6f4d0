"""How sure a prediction is, by split conformal prediction.

The model's held-out rows show how wrong it is on rows that it has not seen. A new row's error is
as likely to take any rank among theirs, so the error of a suitable rank bounds it as often as was
asked for. Errors are measured against each row's surroundings, so that the bound adapts to it.
"""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray
from nearkin.errors import InputError
from nearkin.model.familiarity import find_unfamiliar, remoteness
from nearkin.model.table_model import TableModel

# Of the usual spread: a dozen neighbours that happen to agree are no proof of a small error.
SPREAD_FLOOR = 0.25
# Surroundings only order the classes that the vote leaves level.
_SURROUNDINGS_SAY = 1e-3
# A few votes take few values. Taking or leaving all rows of one value would overshoot the
# coverage, so the distance to the nearest row orders them.
_DISTANCE_SAY = 1e-6


class Assessment(NamedTuple):
    """Predictions with what is known of their reliability."""

    predictions: Array
    probabilities: FloatArray | None
    """Rows x classes, or None in a regression."""
    intervals: FloatArray | None
    """Rows x (low, high) in a regression, or else None."""
    unfamiliar: BoolArray


def assess(model: TableModel, X: Any, coverage: float = 0.9) -> Assessment:
    """Predict the rows of a table, and say how far to trust each, from one search."""
    _check_coverage(coverage)
    queries = model.read(X)
    found = model.consult(queries, surveys=model.classes is None)
    predictions, remote = model.decide(found.values), remoteness(model, found.distances)
    unfamiliar = find_unfamiliar(model, queries, remote)
    if model.classes is not None:
        return Assessment(predictions, found.values, None, unfamiliar)
    intervals = _intervals(model, predictions, found.surroundings[:, 0], remote, coverage)
    return Assessment(predictions, None, intervals, unfamiliar)


def plausible_classes(model: TableModel, X: Any, coverage: float = 0.9) -> BoolArray:
    """Rows x classes: sets that hold the true class at least `coverage` of the time."""
    _check_coverage(coverage)
    held_out = model.held_out
    doubts = _doubts(model, held_out.predictions, held_out.surroundings, held_out.distances)
    bound = _bound(model, doubts[np.arange(len(doubts)), model.answers[held_out.rows]], coverage)
    found = model.consult(model.read(X), surveys=True)
    doubts = _doubts(model, found.values, found.surroundings, found.distances)
    return doubts <= bound + 1e-12  # Rounding splits no tie.


def _doubts(
    model: TableModel, probabilities: FloatArray, surroundings: FloatArray, distances: FloatArray
) -> FloatArray:
    """How unlikely each class is. The predicted one is beyond doubt, so no set is empty."""
    doubts = 1 - probabilities - _SURROUNDINGS_SAY * surroundings
    doubts += _DISTANCE_SAY * remoteness(model, distances).clip(max=1)[:, None]
    doubts[np.arange(len(doubts)), probabilities.argmax(axis=1)] = -1
    return doubts


def _intervals(
    model: TableModel,
    predictions: FloatArray,
    spreads: FloatArray,
    remote: FloatArray,
    coverage: float,
) -> FloatArray:
    held_out = model.held_out
    floor = SPREAD_FLOOR * held_out.surroundings.mean() or 1.0
    errors = np.abs(model.answers[held_out.rows] - held_out.predictions[:, 0])
    bound = _bound(model, errors / (held_out.surroundings[:, 0] + floor), coverage)
    # Nothing calibrates a row beyond all that were seen, so its interval grows with its distance.
    with np.errstate(over="ignore"):
        margins = bound * (spreads + floor) * remote.clip(1, 1e100)
    intervals = np.column_stack([predictions - margins, predictions + margins])
    if bound < math.inf and model.answers.min() >= 0:
        intervals[:, 0] = intervals[:, 0].clip(min=np.minimum(predictions, 0))
    return intervals


def _bound(model: TableModel, errors: FloatArray, coverage: float) -> float:
    """What a new row's error stays within. Too few held-out rows can promise no finite bound."""
    errors = np.sort(errors[np.unique(model.held_out.rows, return_index=True)[1]])
    rank = max(1, math.ceil((len(errors) + 1) * float(coverage) - 1e-9))
    return float(errors[rank - 1]) if rank <= len(errors) else math.inf


def _check_coverage(coverage: object) -> None:
    if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
        raise InputError(f"coverage must lie between 0 and 1, as 0.9 does; not {coverage!r}.")
