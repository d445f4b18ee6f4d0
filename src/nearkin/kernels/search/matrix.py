"""Rows of numbers as the kernels read them, whatever their type and layout.

Kernels work on *panels*: eight rows side by side as float64, one vector for each column.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import LANES, convert, lane_numbers, pick, store, where
from nearkin.kernels.pointers import Pointer, pointer_as

STORED_TYPES = np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.uint8)


class Matrix(NamedTuple):
    """The number type is a value, not part of the Numba type, so that kernels compile once."""

    cells: Pointer
    cell_bytes: int
    row_step: int
    column_step: int
    columns: int


def as_matrix(rows: Array) -> Matrix:
    """Wrap a C- or Fortran-contiguous array of one of the `STORED_TYPES`, without a copy."""
    cells = rows.ravel("K").view(np.uint8)
    cells.flags.writeable = False
    height, width = rows.shape
    row_step, column_step = (width, 1) if rows.flags.c_contiguous else (1, height)
    return Matrix(cells, rows.itemsize, row_step, column_step, width)


@inline
def cell(matrix: Matrix, row: int, column: int) -> np.float64:
    place = row * matrix.row_step + column * matrix.column_step
    if matrix.cell_bytes == 8:
        return np.float64(pointer_as(matrix.cells, np.float64)[place])
    if matrix.cell_bytes == 4:
        return np.float64(pointer_as(matrix.cells, np.float32)[place])
    return np.float64(matrix.cells[place])


@subroutine
def gather(matrix: Matrix, rows: Pointer, size: int, panel: Pointer) -> None:
    """Fill a panel with the first eight of `rows`. Lanes past `size` repeat the first row."""
    places = pick(rows, where(lane_numbers() < size, lane_numbers(), 0))
    places = convert(places, np.int64) * matrix.row_step
    doubles, singles = pointer_as(matrix.cells, np.float64), pointer_as(matrix.cells, np.float32)
    for column in range(matrix.columns):
        first = column * matrix.column_step
        if matrix.cell_bytes == 8:
            values = pick(doubles + first, places)
        elif matrix.cell_bytes == 4:
            values = convert(pick(singles + first, places), np.float64)
        else:
            values = convert(pick(matrix.cells + first, places), np.float64)
        store(panel + column * LANES, values)
