"""The softmax vote's error, and a local linear fit, straight from their definitions."""

import numpy as np


def vote_error(points, p, neighbours, answers, weights):
    """`answers` has a line for each row: a one-hot class, or a single number."""
    total = 0.0
    for query, rows in enumerate(neighbours):
        pulls = weights[rows] * np.exp(-np.linalg.norm(points[rows] - points[query], p, axis=1))
        total += weights[query] * np.sum(
            (pulls @ answers[rows] / pulls.sum() - answers[query]) ** 2
        )
    return total


def local_linear(points, targets, weights, query, ridge):
    """A weighted ridge regression's prediction at the query."""
    middle, level = weights @ points, weights @ targets
    centred = points - middle
    covariance = centred.T @ (centred * weights[:, None])
    penalty = ridge * (np.trace(covariance) + np.sum((query - middle) ** 2))
    slope = np.linalg.solve(
        covariance + penalty * np.eye(len(query)), centred.T @ (weights * (targets - level))
    )
    return level + (query - middle) @ slope
