"""Outlier factors and imputation from whole tables of distances."""

import numpy as np

from naive import metrics


def outlier_factors(X, Q, k):
    """For rows of which none has k copies. Without Q, the training rows' own."""
    own = metrics.distances(X, X, "euclidean")
    np.fill_diagonal(own, np.nan)
    spans = np.sort(own, axis=1)[:, k - 1]

    def seats_and_spacings(table):
        seats = np.array([metrics.seat_shares(line, k) for line in table]) / k
        return seats, (seats * np.fmax(table, spans)).sum(axis=1)

    seats, spacings = seats_and_spacings(own if Q is None else metrics.distances(X, Q, "euclidean"))
    return seats @ (1 / seats_and_spacings(own)[1]) * spacings


def imputed(X, Q, k):
    table, filled = metrics.distances(X, Q, "nan_euclidean"), np.array(Q)
    for row, column in np.argwhere(np.isnan(Q)):
        donors = ~np.isnan(X[:, column])
        shares = metrics.seat_shares(table[row, donors], k)
        filled[row, column] = np.average(
            X[donors, column], weights=shares if shares.any() else None
        )
    return filled
