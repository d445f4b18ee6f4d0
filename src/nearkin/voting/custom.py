"""Weights from a user's function of the distances."""

from collections.abc import Callable

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.kernels.voting.weights import Seating
from nearkin.voting.ballots import Ballots, opens_tier


def custom_pulls(
    ballots: Ballots, seating: Seating, k: int, function: Callable[[FloatArray], Array]
) -> FloatArray:
    """Show `function` the distance of each seat, and give each tier the mean over its seats."""
    pulls = np.zeros(len(ballots.keys))
    owners, is_first = ballots.owners, opens_tier(seating)
    tiers = np.flatnonzero(is_first & (seating.before < k))
    seats = np.minimum(k - seating.before[tiers], seating.rivals[tiers])
    filled = np.bincount(owners[tiers], seats).astype(np.int64)[owners[tiers]]
    distances = ballots.distances[tiers]
    for n_seats in np.unique(filled):  # only a radius fills different numbers of seats
        chosen = filled == n_seats
        table = np.repeat(distances[chosen], seats[chosen]).reshape(-1, n_seats)
        starts = np.cumsum(seats[chosen]) - seats[chosen]
        by_seat = _checked_weights(function(table), table.shape)
        pulls[tiers[chosen]] = np.add.reduceat(by_seat.ravel(), starts) / seats[chosen]
    return np.asarray(pulls[is_first][np.cumsum(is_first) - 1])


def _checked_weights(returned: Array, shape: tuple[int, ...]) -> FloatArray:
    weights = np.asarray(returned, np.float64)
    if weights.shape != shape:
        raise InputError(
            f"The weights function returned shape {weights.shape} for distances of shape {shape}. "
            "Return one weight for each distance."
        )
    if not (weights >= 0).all():
        raise InputError(
            "The weights function returned a negative weight or NaN. Return 0 or more."
        )
    largest = weights.max(axis=1, keepdims=True)
    if not largest.all():
        raise InputError(
            "The weights function gave all neighbours of a query zero weights. "
            "Give at least one of them a positive weight."
        )
    if np.isinf(largest).any():  # As for "distance", infinite weights share all of the vote.
        weights = np.where(np.isinf(largest), np.isinf(weights), weights)
    # Scaling by a power of two changes no digit, and keeps the sums in range.
    return np.asarray(np.ldexp(weights, -np.frexp(largest)[1]))
