"""A matrix product in which a row's result depends on that row alone."""

from nearkin.arrays import FloatArray
from nearkin.kernels.jit import kernel
from nearkin.kernels.pointers import pointers


@kernel
def mix(points: FloatArray, mixing: FloatArray, result: FloatArray) -> None:
    """result += points @ mixing"""
    inputs, outputs = mixing.shape
    for row in range(len(points)):
        sums = pointers(result) + row * outputs
        for source in range(inputs):
            value, factors = points[row, source], pointers(mixing) + source * outputs
            if value != 0:  # most coordinates of a category are 0
                for target in range(outputs):
                    sums[target] += value * factors[target]
