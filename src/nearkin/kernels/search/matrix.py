"""Rows of numbers as the kernels read them, whatever their type and layout.

Kernels work on *panels*: eight rows side by side as float64, one vector for each column.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import LANES, Lanes, convert, load_first, store
from nearkin.kernels.pointers import Pointer, pointer_as
from nearkin.kernels.shuffles import pick, pick_square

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


@inline
def _row_starts(matrix: Matrix, rows: Pointer, size: int) -> Lanes:
    return convert(load_first(rows, LANES, size, rows[0]), np.int64) * matrix.row_step


@inline
def cells_in(matrix: Matrix, column: int, rows: Pointer, size: int) -> Lanes:
    """One column of what `gather` gives."""
    places = _row_starts(matrix, rows, size) + column * matrix.column_step
    if matrix.cell_bytes == 8:
        return pick(pointer_as(matrix.cells, np.float64), places)
    if matrix.cell_bytes == 4:
        return convert(pick(pointer_as(matrix.cells, np.float32), places), np.float64)
    return convert(pick(matrix.cells, places), np.float64)


@subroutine
def gather(matrix: Matrix, rows: Pointer, size: int, panel: Pointer) -> None:
    """Fill a panel with the first eight of `rows`. Lanes past `size` repeat the first row."""
    places = _row_starts(matrix, rows, size)
    if matrix.cell_bytes == 8:
        _gather(
            pointer_as(matrix.cells, np.float64), places, matrix.column_step, matrix.columns, panel
        )
    elif matrix.cell_bytes == 4:
        _gather(
            pointer_as(matrix.cells, np.float32), places, matrix.column_step, matrix.columns, panel
        )
    else:
        _gather(matrix.cells, places, matrix.column_step, matrix.columns, panel)


@inline
def _gather(cells: Pointer, places: Lanes, step: int, columns: int, panel: Pointer) -> None:
    squares = step == 1 and columns >= LANES
    for column in range(0, columns, LANES if squares else 1):
        if squares:
            first = min(column, columns - LANES)  # The last square may overlap the one before.
            store(panel + first * LANES, convert(pick_square(cells + first, places), np.float64))
        else:
            store(panel + column * LANES, convert(pick(cells + column * step, places), np.float64))
