"""The vote of all rows, as sums over unsorted distances."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.kernels.voting import sums
from nearkin.kernels.voting.weights import SOFTMAX, Weighting
from nearkin.search import TIE_TOLERANCE, Neighbourhoods
from nearkin.voting.counting import Outcome
from nearkin.voting.electorate import Electorate
from nearkin.voting.rules import KERNELS, Rule


class Totals(NamedTuple):
    """For each query, the total of each class, or the weight and then each weighted target.

    They are in units of the pull of the key `nearest`.
    """

    nearest: FloatArray
    totals: FloatArray


def needs_ranks(rule: Rule) -> bool:
    """Whether the rule cannot be counted without sorting the rows."""
    return rule.k is not None or callable(rule.weights) or rule.weights == "optimal"


def add_up(keys: FloatArray, power: float, electorate: Electorate, rule: Rule) -> Totals:
    """Total the votes of the rows at `keys`, of shape (queries, rows). NaN keys abstain."""
    nearest = np.fmin.reduce(keys, axis=1)
    edge = np.fmax.reduce(keys, axis=1) if rule.weights in KERNELS else nearest
    pulls = _pulls(keys, rule.weighting(power, 0), nearest, edge)
    if electorate.has_classes:
        totals = np.zeros((len(keys), electorate.width))
        sums.sum_by_label(pulls, electorate.weights, electorate.choices, totals)
    else:
        totals = np.empty((len(keys), 1 + electorate.width))
        sums.sum_products(pulls, electorate.terms, totals)
    return Totals(nearest, totals)


def merge_totals(parts: list[Totals], power: float, rule: Rule) -> Totals:
    """Join totals from several sets of rows, under uniform, distance or softmax weights."""
    keys = np.stack([part.nearest for part in parts], axis=1)
    nearest = np.fmin.reduce(keys, axis=1)
    scales = _pulls(keys, rule.weighting(power, 0), nearest, nearest)
    return Totals(nearest, np.einsum("qp,pqc->qc", scales, [part.totals for part in parts]))


def declare(
    totals: FloatArray, has_classes: bool, probabilities: bool
) -> tuple[Outcome, BoolArray]:
    """The outcome under one rule, and which queries are tied and must be counted from ballots."""
    if not has_classes:
        means = totals[:, 1:] / totals[:, :1]
        return Outcome(np.empty((0, len(means)), np.int64), means[None]), np.zeros(
            len(totals), bool
        )
    leading = totals >= totals.max(axis=1, keepdims=True) * (1 - TIE_TOLERANCE)
    values = totals / totals.sum(axis=1, keepdims=True) if probabilities else totals[:, :0]
    return Outcome(totals.argmax(axis=1)[None], values[None]), leading.sum(axis=1) > 1


def ranked(queries: IntArray, keys: FloatArray, power: float) -> Neighbourhoods:
    """Neighbourhoods of every row whose key is not NaN, one entry a row."""
    rows = np.argsort(keys, axis=1, kind="stable")
    keys = np.take_along_axis(keys, rows, axis=1)
    present = ~np.isnan(keys)
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    rows = rows[present]
    return Neighbourhoods(queries, offsets, rows, np.ones_like(rows), keys[present], power)


def _pulls(
    keys: FloatArray, weighting: Weighting, nearest: FloatArray, edge: FloatArray
) -> FloatArray:
    pulls = np.empty(keys.shape)
    if weighting.scheme == SOFTMAX:
        sums.softmax_exponents(keys, weighting, nearest, pulls)
        return np.exp(pulls, out=pulls)  # NumPy's exp is vectorised; Numba's is not
    sums.pulls_of(keys, weighting, nearest, edge, pulls)
    return pulls
