"""The metrics beyond Minkowski's, each pair computed directly."""

import numpy as np
from scipy.spatial.distance import cdist

from naive import search

SETS = ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def distances(X, Q, metric, **params):
    X, Q = np.asarray(X, float), np.asarray(Q, float)
    if metric in SETS:
        return np.nan_to_num(cdist(Q != 0, X != 0, metric))
    if metric == "correlation":
        X, Q = (rows.astype(np.longdouble) for rows in (X, Q))
        X, Q = (rows - rows.mean(axis=1, keepdims=True) for rows in (X, Q))
        return search._cosine(X, Q).astype(float)
    if metric == "seuclidean":
        return cdist(Q, X, metric, V=params.get("V", X.var(axis=0, ddof=1)))
    if metric == "mahalanobis":
        return cdist(Q, X, metric, VI=params["VI"] if params else np.linalg.inv(np.cov(X.T)))
    if metric == "haversine":
        north, east = (np.sin((Q[:, i, None] - X[:, i]) / 2) for i in (0, 1))
        squares = north * north + np.cos(X[:, 0]) * np.cos(Q[:, :1]) * east * east
        return 2 * np.arcsin(np.sqrt(squares.clip(0, 1)))
    if metric == "braycurtis":  # SciPy's is the same only where no value is negative.
        gaps = sizes = 0
        for own, other in zip(X.T, Q.T[:, :, None], strict=True):
            gaps, sizes = gaps + abs(own - other), sizes + (abs(own) + abs(other))
        return gaps / np.where(sizes, sizes, 1)
    if metric == "nan_euclidean":
        return np.array([[_with_gaps(query, row) for row in X] for query in Q])
    return search.distances(X, Q, metric, **params)


def _with_gaps(a, b):
    gaps = [gap for gap in (a - b).tolist() if gap == gap]
    if not gaps:
        return 0.0 if np.isnan([a, b]).all() else np.inf
    total = 0.0
    for gap in gaps:
        total += gap * gap
    return np.sqrt(total / len(gaps) * len(a))


def nearest(table, k, leave_out=False):
    """(distances, rows) from a table of distances."""
    table = np.array(table)
    if leave_out:
        np.fill_diagonal(table, np.nan)
    rows = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, rows, axis=1), rows


def seat_shares(distances, k):
    """Each row's share of k seats. NaN and infinitely far rows have none."""
    offered = np.sort(distances[np.isfinite(distances)])
    if len(offered) <= k:
        return np.isfinite(distances) * 1.0
    tied = np.isclose(distances, offered[k - 1], rtol=1e-9, atol=0)
    nearer = (distances < offered[k - 1]) & ~tied
    return nearer + tied * (k - nearer.sum()) / tied.sum()
