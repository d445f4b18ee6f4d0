"""Learning how much each embedding should count, and how to mix their coordinates.

This is neighbourhood components analysis on the neighbour graph: minimise the squared error of a
softmax vote among each row's nearest, by stochastic gradient descent, and find the nearest again
in each round. A penalty holds the weights towards their start and the mixing towards none, with a
force that does not grow with the table, so small tables learn little and large ones much.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.auto.examples import Examples
from nearkin.auto.screening import variance
from nearkin.kernels.auto.gradient import vote_gradient
from nearkin.kernels.auto.padding import padded
from nearkin.search import Index, resolve_metric

_NEIGHBOURS = 32
_ROWS_FOR_THIRD_ROUND = 1_500
_STEPS = 20  # in a round, at the least
_BATCH = 128
_WEIGHT_PENALTY = 8.0
_MIXING_PENALTY = 200.0
_WEIGHT_RATE = 0.15
_MIXING_RATE = 0.095


class Lesson(NamedTuple):
    """Multiply each embedding's points by its factor, and then all by `mixing`."""

    factors: FloatArray
    mixing: FloatArray | None


class _Adam:
    """Parameters that descend a noisy gradient, by Kingma and Ba's method."""

    def __init__(self, start: Array, rate: float, shares_pace: bool = False) -> None:
        self.value, self._rate, self._shares_pace = start, rate, shares_pace
        self._drift, self._power, self._steps = np.zeros_like(start), np.zeros_like(start), 0

    def descend(self, gradient: Array, pace: float) -> None:
        self._steps += 1
        squares = gradient * gradient
        self._drift += 0.2 * (gradient - self._drift)
        self._power += 0.05 * ((squares.mean() if self._shares_pace else squares) - self._power)
        unbiased = (1 - 0.95**self._steps) ** 0.5 / (1 - 0.8**self._steps)
        self.value -= pace * self._rate * unbiased * self._drift / (np.sqrt(self._power) + 1e-8)


def learn(
    examples: Examples,
    points: FloatArray,
    owners: IntArray,
    start: FloatArray,
    p: int,
    mixes: bool,
    threads: int | None,
) -> Lesson:
    """`points` are the examples', and `owners` the embedding that each coordinate belongs to.

    `start` has each embedding's first factor, towards which the penalty holds it.
    """
    n_rows, width = points.shape
    if n_rows < 2:
        return Lesson(start, np.eye(width) if mixes else None)
    centred = (points - points.mean(axis=0)) * start[owners]
    unit = np.abs(centred).max() or 1.0
    cells = padded(centred / unit, np.float32)
    owners = np.pad(owners, (0, cells.shape[1] - width))
    answers = examples.neutral_answers
    prediction = np.empty(answers.slots.max() + 1)
    baseline = variance(answers)

    # The logarithm of each embedding's weight, and last that of a factor common to all.
    logs = _Adam(np.zeros(owners.max() + 2), _WEIGHT_RATE)
    identity = np.eye(cells.shape[1] if mixes else 0, dtype=np.float32)
    mixing = _Adam(identity.copy(), _MIXING_RATE / width**0.5, shares_pace=True)

    def transformed() -> tuple[Array, Array]:
        weighted = cells * np.exp(logs.value[owners] + logs.value[-1]).astype(np.float32)
        return weighted, weighted @ mixing.value if mixes else weighted

    rounds = 2 if n_rows < _ROWS_FOR_THIRD_ROUND else 3
    steps, error = max(_STEPS, n_rows // _BATCH), baseline
    for step in range(rounds * steps if baseline > 1e-12 else 0):
        if step % steps == 0:
            queries, distances, neighbours = _graph(
                examples, transformed()[1][:, :width], p, threads
            )
            scratch = np.empty((2, neighbours.shape[1]))
        if step == 0:  # Begin with the farthest neighbour worth e⁻³ of the nearest.
            reach = np.mean(distances[:, -1] - distances[:, 0])
            logs.value[-1] = np.log(3 / max(reach, 1e-2 * cells.std(), 1e-9))
        weighted, moved = transformed()
        batch = (step * _BATCH + np.arange(min(_BATCH, len(queries)))) % len(queries)
        slopes = np.zeros_like(moved)
        loss = vote_gradient(
            moved, p, queries[batch], neighbours[batch], answers, scratch, prediction, slopes
        )
        # What descends is the logarithm of the error, so that one penalty suits any noise level.
        error += (loss / len(batch) - error) * (0.1 if step else 1)
        gain = float(1 / (len(batch) * (error + 0.02 * baseline)))
        pace = min(1, 2 * (1 - step / (rounds * steps)))
        if mixes:
            pull = 2 * _MIXING_PENALTY * width**0.5 / n_rows * (mixing.value - identity)
            gradient, slopes = weighted.T @ slopes * gain + pull, slopes @ mixing.value.T
            mixing.descend(gradient, pace)
        gradient = np.bincount(owners, np.einsum("ij,ij->j", weighted, slopes)) * gain
        # The pull slackens on a weight that has come far: a few columns may matter far more.
        pull = 2 * _WEIGHT_PENALTY / n_rows * logs.value[:-1] / (1 + logs.value[:-1] ** 2)
        logs.descend(np.append(gradient + pull, gradient.sum()), pace)

    factors = start * np.exp(logs.value[:-1] + logs.value[-1]) / unit
    return Lesson(factors, mixing.value[:width, :width].astype(np.float64) if mixes else None)


def _graph(
    examples: Examples, points: Array, p: int, threads: int | None
) -> tuple[IntArray, FloatArray, IntArray]:
    """The rows to predict, with the distances and numbers of the rows that may vote for each."""
    metric = resolve_metric("minkowski", p=p)
    if not examples.splits:
        k = min(_NEIGHBOURS, len(points) - 1)
        return np.arange(len(points)), *Index(points, metric, threads).nearest(None, k, threads)
    k = min(_NEIGHBOURS, *(len(train) for train, _ in examples.splits))
    parts = []
    for train, test in examples.splits:
        distances, rows = Index(points[train], metric, threads).nearest(points[test], k, threads)
        parts.append((test, distances, train[rows]))
    queries, distances, rows = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(queries, kind="stable")
    return queries[order], distances[order], rows[order]
