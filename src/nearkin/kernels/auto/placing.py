"""Values placed along a path of straight pieces."""

import math

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import kernel

# Far beyond any training row, yet safe to square and add up.
_FARTHEST = 1e100


@kernel
def place_on_path(
    values: FloatArray,
    knots: FloatArray,
    points: FloatArray,
    gap: FloatArray,
    first: int,
    result: FloatArray,
) -> None:
    """Write each value's point into its line of `result`, from the coordinate `first` on."""
    for row in range(len(values)):
        value, piece, n_pieces = values[row], 0, len(knots) - 1
        while n_pieces > 1:
            half = n_pieces // 2
            piece += half * (knots[piece + half] <= value)
            n_pieces -= half
        along = (value - knots[piece]) / (knots[piece + 1] - knots[piece])
        along = min(max(along, -_FARTHEST), _FARTHEST)
        for axis in range(len(gap)):
            on_path = points[piece, axis] + along * (points[piece + 1, axis] - points[piece, axis])
            result[row, first + axis] = gap[axis] if math.isnan(value) else on_path
