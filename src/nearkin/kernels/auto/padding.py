"""Rows made a whole number of vectors wide."""

import numpy as np
from numpy.typing import DTypeLike

from nearkin.arrays import Array
from nearkin.kernels.lanes import LANES


def padded(points: Array, dtype: DTypeLike) -> Array:
    """A copy with columns of zeros added, up to a multiple of LANES."""
    result = np.zeros((len(points), -(-points.shape[1] // LANES) * LANES), dtype)
    result[:, : points.shape[1]] = points
    return result
