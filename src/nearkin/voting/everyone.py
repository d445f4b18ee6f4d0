"""The vote of all rows, as sums over unsorted distances."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.voting.sums import FEW_CLASSES, total_votes
from nearkin.kernels.voting.weights import Weighting
from nearkin.search import TIE_TOLERANCE, Neighbourhoods
from nearkin.search.neighbourhoods import offsets_of
from nearkin.voting.counting import NOBODY, Outcome
from nearkin.voting.electorate import Electorate, means_of
from nearkin.voting.rules import Rule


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
    weighting = rule.weighting(power, 0)
    if electorate.has_classes:
        return _totals(keys, weighting, electorate.terms, electorate.choices, electorate.width)
    return _totals(keys, weighting, electorate.terms, NOBODY, 1 + electorate.width)


def merge_totals(parts: list[Totals], power: float, rule: Rule) -> Totals:
    """Join totals from several sets of rows, under uniform, distance or softmax weights."""
    # Each part votes as one row at its nearest key, and its pull brings it to the common unit.
    keys, n_parts = np.stack([part.nearest for part in parts], axis=1), len(parts)
    nearest, pulls = _totals(keys, rule.weighting(power, 0), np.eye(n_parts), NOBODY, n_parts)
    return Totals(nearest, np.einsum("qp,pqc->qc", pulls, [part.totals for part in parts]))


def declare(
    totals: FloatArray, has_classes: bool, probabilities: bool
) -> tuple[Outcome, BoolArray]:
    """The outcome under one rule, and which queries are tied and must be counted from ballots."""
    if not has_classes:
        no_winners = np.empty((0, len(totals)), np.int64)
        return Outcome(no_winners, means_of(totals)[None]), np.zeros(len(totals), bool)
    leading = totals >= totals.max(axis=1, keepdims=True) * (1 - TIE_TOLERANCE)
    values = totals / totals.sum(axis=1, keepdims=True) if probabilities else totals[:, :0]
    return Outcome(totals.argmax(axis=1)[None], values[None]), leading.sum(axis=1) > 1


def ranked(queries: IntArray, keys: FloatArray, power: float) -> Neighbourhoods:
    """Neighbourhoods of every row whose key is not NaN, one entry a row."""
    rows = np.argsort(keys, axis=1, kind="stable")
    keys = np.take_along_axis(keys, rows, axis=1)
    present = ~np.isnan(keys)
    offsets = offsets_of(present.sum(axis=1))
    rows = rows[present]
    return Neighbourhoods(queries, offsets, rows, np.ones_like(rows), keys[present], power)


def _totals(
    keys: FloatArray, weighting: Weighting, terms: FloatArray, labels: IntArray, width: int
) -> Totals:
    keys = np.ascontiguousarray(keys, np.float64)
    scratch = np.empty(keys.shape[1] + FEW_CLASSES * LANES)
    result = Totals(np.empty(len(keys)), np.zeros((len(keys), width)))
    total_votes(keys, weighting, terms, labels, scratch, *result)
    return result
