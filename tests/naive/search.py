"""Every distance, computed directly, then a stable sort."""

import numpy as np
from scipy.spatial.distance import cdist


def distances(X, Q, metric="minkowski", p=2, w=None):
    X, Q = np.asarray(X, float), np.asarray(Q, float)
    if metric == "cosine":
        return _cosine(X.astype(np.longdouble), Q.astype(np.longdouble)).astype(float)
    if metric not in ("minkowski", "euclidean", "manhattan", "chebyshev"):
        return cdist(Q, X, metric, **({} if w is None else {"w": w}))
    p = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}.get(metric, p)
    sums = np.zeros((len(Q), len(X)))
    for column, weight in enumerate(np.ones(X.shape[1]) if w is None else w):
        gaps = np.abs(Q[:, column, None] - X[:, column])
        if p == np.inf:
            sums = np.maximum(sums, gaps * (weight > 0))
        else:
            sums += weight * (gaps > 0 if p == 0 else _power(gaps, p))
    return sums if p in (0, np.inf) else np.sqrt(sums) if p == 2 else _power(sums, 1 / p)


def _power(values, p):
    """By the C library: NumPy's own powers are less well rounded on some CPUs."""
    return values * values if p == 2 else values if p == 1 else np.float_power(values, p)


def _cosine(X, Q):
    def unit(rows):
        norms = np.sqrt((rows**2).sum(1, keepdims=True))
        return np.hstack([rows / np.where(norms, norms, 1), norms == 0])

    X = unit(X)
    return np.array([((X - query) ** 2).sum(1) / 2 for query in unit(Q)])


def nearest(X, Q, k, **metric):
    """(distances, rows). Without Q, each row's neighbours among the others."""
    table = distances(X, X if Q is None else Q, **metric)
    if Q is None:
        np.fill_diagonal(table, np.nan)
    rows = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, rows, axis=1), rows
