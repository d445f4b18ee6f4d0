"""Names for the array types that the layers pass to each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
BoolArray: TypeAlias = NDArray[np.bool_]
FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
Sparse: TypeAlias = Any  # a SciPy CSR array
Rows: TypeAlias = Any  # an Array or a Sparse, in two dimensions


def is_sparse(rows: object) -> bool:
    """Whether these are a SciPy sparse matrix, without the cost of importing SciPy."""
    return hasattr(rows, "tocsr")


def owners_of(offsets: Array) -> IntArray:
    """For entries that lie one list after another, the number of each one's list."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
