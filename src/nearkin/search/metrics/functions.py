"""Distances that other people's code computes, a table at a time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.arrays import FloatArray, Rows, is_sparse
from nearkin.errors import InputError


def on_pairs(
    function: Callable[..., float], options: dict[str, Any], queries: Rows, points: Rows
) -> FloatArray:
    left, right = _each_row(queries), _each_row(points)
    function = functools.partial(function, **options) if options else function
    distances = [[function(query, point) for point in right] for query in left]
    return np.array(distances, np.float64).reshape(len(left), len(right))


def _each_row(rows: Rows) -> list[Rows]:
    if is_sparse(rows):  # As scikit-learn's vectorisers lead a function to expect them.
        from scipy.sparse import csr_matrix

        return list(csr_matrix(rows))
    view = rows.view()
    view.flags.writeable = False  # A function could otherwise change the training rows.
    return list(view)


def jensen_shannon(queries: FloatArray, points: FloatArray) -> FloatArray:
    from scipy.spatial.distance import cdist

    for rows in queries, points:
        if rows.min() < 0 or not rows.any(axis=1).all():
            raise InputError(
                "The jensenshannon metric compares distributions, but a row has a negative "
                "value or only zeros. Drop such rows, or use another metric."
            )
    distances: FloatArray = cdist(queries, points, "jensenshannon")
    # Rows that are alike give the root of a sum that was rounded to below 0.
    return np.fmax(distances, 0.0, out=distances)
