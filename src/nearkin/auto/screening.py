"""What simple models see in the columns. Learning starts from there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.auto.gradient import Answers
from nearkin.kernels.auto.groups import explain_groupings

_RIDGES = np.logspace(-4, 1.5, 12)
_MOST_TREND_AXES = 8
_LEAST_EVIDENCE = 6  # R² times the number of rows; chance alone gives less


class Trend(NamedTuple):
    """The directions in which a linear model's prediction changes, scaled to unit variance."""

    slopes: FloatArray
    """Coordinates x directions."""
    points: FloatArray
    """Where each row lies along them, by a fit that leaves out the row and its copies."""
    r2: float


def by_rank(values: FloatArray, *sizes: int) -> list[IntArray]:
    """For each size, the values in at most that many bins, evenly filled. Gaps have one more."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = np.where(np.isnan(distinct), 1, (np.cumsum(counts) - counts / 2) / len(values))
    return [codes if len(counts) <= n else (middles * n).astype(np.int64)[codes] for n in sizes]


def variance(answers: Answers) -> float:
    """The mean squared error of always predicting the mean answer."""
    slots, amounts, weights = answers
    parts = amounts * weights / weights.sum()
    means = np.bincount(slots, parts)
    return float(parts @ amounts - means @ means)


def explained(binnings: Sequence[IntArray], answers: Answers, caution: float = 1) -> FloatArray:
    """The share of the variance that each binning of the rows explains.

    `caution` times what chance alone would explain with that many bins is taken off.
    """
    n_rows = len(answers.slots)
    table = np.array([np.zeros(n_rows, np.int64), *binnings])
    sums = np.zeros((table.max() + 1, answers.slots.max() + 1))
    squares, counts = np.zeros((2, len(table)))
    explain_groupings(table, answers, sums, np.zeros(len(sums)), squares, counts)
    gains = (squares[1:] - squares[0]) / max(variance(answers), 1e-12)
    return np.asarray((gains - caution * (counts[1:] - 1)) / n_rows)


def relevance(binnings: Sequence[IntArray], answers: Answers) -> FloatArray:
    """The logarithm of the variance that each binning of the rows explains, less their mean.

    No column falls to nothing, since it may still matter together with another.
    """
    shares = explained(binnings, answers).clip(min=0)
    logs = np.log(shares + 3 / len(answers.slots) + 0.02 * shares.max())
    return np.asarray(logs - logs.mean())


def linear_trend(
    points: FloatArray, emphasis: FloatArray, answers: Answers, originals: IntArray
) -> Trend | None:
    """A ridge regression's trend, if it has one. Coordinates of more `emphasis` shrink less."""
    slots, amounts, weights = answers
    targets = np.zeros((len(points), slots.max() + 1))
    targets[np.arange(len(points)), slots] = amounts
    targets -= np.average(targets, axis=0, weights=weights)
    inputs = (points - np.average(points, axis=0, weights=weights)) * emphasis
    size, whole = np.abs(inputs).max(), variance(answers)
    if not size or whole < 1e-12:
        return None
    inputs /= size
    spreads, axes = np.linalg.eigh(inputs.T @ (inputs * weights[:, None]))
    turned = inputs @ axes
    weighted = targets * weights[:, None]
    masses, sums = np.bincount(originals, weights)[originals, None], np.zeros_like(targets)
    np.add.at(sums, originals, weighted)
    moments, squares, means = turned.T @ weighted, turned**2 * masses, sums[originals] / masses

    def fit(ridge: float) -> Trend:
        shrinkage = 1 / (spreads + ridge * spreads.mean())
        slopes, leverage = moments * shrinkage[:, None], (squares @ shrinkage)[:, None]
        left_out = (turned @ slopes - leverage * means) / (1 - leverage)
        error = np.sum(weights @ (left_out - targets) ** 2) / weights.sum()
        return Trend(slopes, left_out, float(1 - error / whole))

    slopes, left_out, r2 = max(map(fit, _RIDGES), key=lambda trend: trend.r2)
    if r2 * len(points) < _LEAST_EVIDENCE:
        return None
    n_axes = min(_MOST_TREND_AXES, max(1, targets.shape[1] - 1))
    main = np.linalg.eigh(left_out.T @ left_out)[1][:, -n_axes:]
    main /= np.sqrt((left_out @ main).var(axis=0).sum())
    return Trend(axes @ slopes @ main * emphasis[:, None] / size, left_out @ main, r2)
