"""The exact searches that nearkin is timed beside, each on all cores.

A peer takes (training rows, queries or None, k, metric, p) and gives a function that fits and
queries, or None if it lacks that metric.
"""

import functools
import importlib
import importlib.metadata
from collections.abc import Callable
from types import ModuleType

import numpy as np

Job = Callable[[], object]
_TREE_COLUMNS = 64  # k-d trees take minutes on wider data, and never win there.


def _estimator(module: ModuleType, X, Q, k, metric, p) -> Job:
    model = module.NearestNeighbors(n_neighbors=k, metric=metric, p=p, n_jobs=-1)
    return lambda: model.fit(X).kneighbors(Q)


def _with_self(X, Q, k):
    return (X, k + 1) if Q is None else (Q, k)


def _faiss(faiss: ModuleType, X, Q, k, metric, p) -> Job | None:
    """faiss has float32 only, so it rounds float64 input first."""
    Q, k = _with_self(X, Q, k)
    if metric == "hamming":
        if X.max() > 1:
            return None
        return lambda: faiss.knn_hamming(np.packbits(Q, axis=1), np.packbits(X, axis=1), k)

    def cosine() -> object:
        rows, queries = X.astype(np.float32), Q.astype(np.float32)
        faiss.normalize_L2(rows)
        faiss.normalize_L2(queries)
        return faiss.knn(queries, rows, k, faiss.METRIC_INNER_PRODUCT)

    kind = {2: faiss.METRIC_L2, 1: faiss.METRIC_L1, np.inf: faiss.METRIC_Linf}.get(
        p, faiss.METRIC_Lp
    )
    return cosine if metric == "cosine" else lambda: faiss.knn(Q, X, k, kind, p)


def _scipy(spatial: ModuleType, X, Q, k, metric, p) -> Job | None:
    if metric != "minkowski" or p < 1 or X.shape[1] > _TREE_COLUMNS:
        return None
    Q, k = _with_self(X, Q, k)
    return lambda: spatial.cKDTree(X, balanced_tree=False).query(Q, k, p=p, workers=-1)


def _pykdtree(kdtree: ModuleType, X, Q, k, metric, p) -> Job | None:
    if metric != "minkowski" or p != 2 or X.shape[1] > _TREE_COLUMNS:
        return None
    Q, k = _with_self(X, Q, k)
    return lambda: kdtree.KDTree(X).query(Q, k)


_KNOWN = {
    "scikit-learn": ("sklearn.neighbors", _estimator),
    "scikit-learn-intelex": ("sklearnex.neighbors", _estimator),
    "faiss-cpu": ("faiss", _faiss),
    "scipy": ("scipy.spatial", _scipy),
    "pykdtree": ("pykdtree.kdtree", _pykdtree),
}


def installed() -> dict[str, Callable[..., Job | None]]:
    return {
        name: functools.partial(peer, importlib.import_module(module))
        for name, (module, peer) in _KNOWN.items()
        if any(importlib.metadata.distributions(name=name))
    }


def versions() -> list[list[str]]:
    present = installed()
    return [
        [name, importlib.metadata.version(name) if name in present else "left out: no build here"]
        for name in _KNOWN
    ]
