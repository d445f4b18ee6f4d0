"""Distances that other people's code computes, a table at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.arrays import FloatArray, Rows, is_sparse
from nearkin.errors import InputError


def on_pairs(
    function: Callable[..., float], options: dict[str, Any], queries: Rows, points: Rows
) -> FloatArray:
    """As in scikit-learn, a sparse row is shown as a matrix of one row."""
    left, right = (
        [rows[i : i + 1] for i in range(rows.shape[0])] if is_sparse(rows) else _read_only(rows)
        for rows in (queries, points)
    )
    distances = [[function(query, point, **options) for point in right] for query in left]
    return np.array(distances, np.float64).reshape(len(left), len(right))


def _read_only(rows: FloatArray) -> FloatArray:
    """A function that wrote to its arguments would change the training rows."""
    view = rows.view()
    view.flags.writeable = False
    return view


def by_scipy(
    name: str, weights: FloatArray | None, queries: FloatArray, points: FloatArray
) -> FloatArray:
    from scipy.spatial.distance import cdist

    if name == "jensenshannon":
        for rows in queries, points:
            if rows.min() < 0 or not rows.any(axis=1).all():
                raise InputError(
                    "The jensenshannon metric compares distributions, but a row has a negative "
                    "value or only zeros. Drop such rows, or use another metric."
                )
    distances: FloatArray = cdist(
        queries, points, name, **({} if weights is None else {"w": weights})
    )
    # Rows that are alike give 0 / 0, or the root of a sum that was rounded to below 0.
    return np.fmax(distances, 0.0, out=distances)
