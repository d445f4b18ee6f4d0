"""How the error of a softmax vote changes as the points move.

A query's prediction is the mean of its neighbours' answers, each weighted by exp(-distance). An
answer is an `amount` in one `slot` of a vector: 1 in its class's slot, or a number in the only one.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, load, splat, store, total, where
from nearkin.kernels.pointers import Pointer, pointers

_NEGLIGIBLE = 1e-5


class Answers(NamedTuple):
    """Each row's answer, and its weight both as a voter and as a query."""

    slots: IntArray
    amounts: FloatArray
    weights: FloatArray


@inline
def _distance(one: Pointer, other: Pointer, width: int, p: int) -> float:
    sums = splat(np.float32(0), LANES)
    for first in range(0, width, LANES):
        step = load(one + first, LANES) - load(other + first, LANES)
        sums += abs(step) if p == 1 else step * step
    # The floor under the root keeps its slope finite between identical rows.
    return float(total(sums)) if p == 1 else math.sqrt(total(sums) + 1e-6)


@inline
def _spread(
    points: Pointer, slopes: Pointer, one: int, other: int, width: int, p: int, force: np.float32
) -> None:
    """Add `force` times the slope of the distance between the rows that start at two places."""
    push, zero = splat(force, LANES), np.float32(0)
    for first in range(0, width, LANES):
        step = load(points + one + first, LANES) - load(points + other + first, LANES)
        slope = where(step > zero, push, where(step < zero, zero - push, step))
        slope = slope if p == 1 else push * step
        store(slopes + one + first, load(slopes + one + first, LANES) + slope)
        store(slopes + other + first, load(slopes + other + first, LANES) - slope)


@kernel
def vote_gradient(
    points: Array,
    p: int,
    queries: IntArray,
    neighbours: IntArray,
    answers: Answers,
    scratch: FloatArray,
    prediction: FloatArray,
    slopes: Array,
) -> float:
    """Return the queries' weighted squared error, and add its gradient to `slopes`.

    `points` and `slopes` are float32, their width a multiple of LANES, and p is 1 or 2. `scratch`
    has two lines as long as a query's neighbours, and `prediction` a place for each slot.
    """
    width, cells, loss = points.shape[1], pointers(points), 0.0
    slots, amounts, weights = answers
    for line in range(len(queries)):
        query, nearest, whole = queries[line], math.inf, 0.0
        for seat in range(neighbours.shape[1]):
            row = neighbours[line, seat]
            scratch[0, seat] = _distance(cells + query * width, cells + row * width, width, p)
            nearest = min(nearest, scratch[0, seat])
        for slot in range(len(prediction)):
            prediction[slot] = 0.0
        for seat in range(neighbours.shape[1]):
            row = neighbours[line, seat]
            scratch[1, seat] = weights[row] * math.exp(nearest - scratch[0, seat])
            prediction[slots[row]] += scratch[1, seat] * amounts[row]
            whole += scratch[1, seat]

        overlap = 0.0  # the error's dot product with the prediction; `prediction` becomes the error
        for slot in range(len(prediction)):
            mean = prediction[slot] / whole
            prediction[slot] = mean - (amounts[query] if slot == slots[query] else 0.0)
            overlap += prediction[slot] * mean
            loss += weights[query] * prediction[slot] ** 2

        for seat in range(neighbours.shape[1]):
            row = neighbours[line, seat]
            harm = prediction[slots[row]] * amounts[row] - overlap
            force = -2 * weights[query] * harm * scratch[1, seat] / whole
            if abs(force) > _NEGLIGIBLE:
                force = force if p == 1 else force / scratch[0, seat]
                one, other = query * width, row * width
                _spread(cells, pointers(slopes), one, other, width, p, np.float32(force))
    return loss
