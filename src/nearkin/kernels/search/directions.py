"""Rows as unit vectors, for the cosine distance."""

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import kernel
from nearkin.kernels.lanes import LANES, highest, load_first, maximum, splat, store_first, total
from nearkin.kernels.pointers import pointers


@kernel
def normalise(rows: FloatArray, points: FloatArray) -> None:
    """`points` has a column more: the direction of rows of zeros, at right angles to all others."""
    columns = rows.shape[1]
    for number in range(len(rows)):
        row, point = pointers(rows) + number * columns, pointers(points) + number * (columns + 1)
        sizes = squares = splat(0.0, LANES)
        for first in range(0, columns, LANES):
            sizes = maximum(abs(load_first(row + first, LANES, columns - first, 0.0)), sizes)
        # Divided by their largest value, multiples of one row are equal and squares stay in range.
        largest = highest(sizes)
        divisor = largest if largest else 1.0
        for first in range(0, columns, LANES):
            values = load_first(row + first, LANES, columns - first, 0.0) / divisor
            squares += values * values
        shrink = 1 / np.sqrt(total(squares)) if largest else 0.0
        for first in range(0, columns, LANES):
            values = load_first(row + first, LANES, columns - first, 0.0) / divisor
            store_first(point + first, values * shrink, columns - first)
        point[columns] = largest == 0
