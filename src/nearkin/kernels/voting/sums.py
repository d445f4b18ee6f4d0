"""Sums over all training rows, in row order so that no batch size can change a digit."""

import math

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import kernel
from nearkin.kernels.voting.weights import EXPONENT_LIMIT, Weighting, pull, softmax_exponent

# Stands for an exponent of minus infinity, on which NumPy's vectorised exp is slow.
_SILENT = -EXPONENT_LIMIT - 2.0
_AUDIBLE = math.exp(-EXPONENT_LIMIT - 1.0)


@kernel
def softmax_exponents(
    keys: FloatArray, weighting: Weighting, nearest: FloatArray, out: FloatArray
) -> None:
    """The logarithms of the softmax's pulls. A NaN key has none."""
    for query in range(keys.shape[0]):
        least = nearest[query]
        for row in range(keys.shape[1]):
            out[query, row] = max(softmax_exponent(weighting, keys[query, row], least), _SILENT)


@kernel
def pulls_of(
    keys: FloatArray, weighting: Weighting, nearest: FloatArray, edge: FloatArray, out: FloatArray
) -> None:
    """The pull of every key. A NaN key has none."""
    for query in range(keys.shape[0]):
        for row in range(keys.shape[1]):
            key = keys[query, row]
            out[query, row] = (
                0.0 if math.isnan(key) else pull(weighting, key, nearest[query], edge[query])
            )


@kernel
def sum_by_label(
    pulls: FloatArray, weights: FloatArray, labels: IntArray, totals: FloatArray
) -> None:
    """Add pull times weight to each query's total for the row's label."""
    for query in range(pulls.shape[0]):
        for row in range(pulls.shape[1]):
            if pulls[query, row] > _AUDIBLE:
                totals[query, np.uint64(labels[row])] += pulls[query, row] * weights[row]


@kernel
def sum_products(pulls: FloatArray, terms: FloatArray, totals: FloatArray) -> None:
    """totals = pulls @ terms.T"""
    for query in range(pulls.shape[0]):
        for term in range(terms.shape[0]):
            total = 0.0
            for row in range(pulls.shape[1]):
                total += pulls[query, row] * terms[term, row] if pulls[query, row] > _AUDIBLE else 0
            totals[query, term] = total


@kernel
def add_earlier(groups: IntArray, terms: FloatArray, running: FloatArray, out: FloatArray) -> None:
    """Add to each row of `out` the terms of the earlier rows in its group."""
    for row in range(terms.shape[0]):
        for term in range(terms.shape[1]):
            out[row, term] += running[groups[row], term]
            running[groups[row], term] += terms[row, term]
