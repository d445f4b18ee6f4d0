"""Users' tables as arrays, with nothing hidden on the way: no date, mask or huge integer."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import (
    is_into_dataframe,
    is_pandas_dataframe,
    is_pandas_like_dataframe,
    is_polars_dataframe,
)

from nearkin.arrays import Array, Rows, is_sparse
from nearkin.errors import InputError


def plain_rows(table: Any) -> tuple[Array | None, list[str]]:
    """The rows and any column names of a table that simply holds numbers; else None for rows."""
    names: list[str] = []
    if type(table) is np.ndarray:
        rows = table
    elif type(table) is list and table and type(table[0]) is list:
        try:
            rows = np.array(table)
        except ValueError:  # The rows differ in length.
            return None, names
    elif is_polars_dataframe(table) and all(dtype.is_numeric() for dtype in table.dtypes):
        rows, names = table.to_numpy(), table.columns
    elif is_pandas_dataframe(table) and table.columns.is_unique:
        rows, names = table.to_numpy(), table.columns.tolist()
    else:
        return None, names
    is_plain = rows.ndim == 2 and rows.size and rows.dtype.kind in "fiub"
    return rows if is_plain and all(type(name) is str for name in names) else None, names


def unmasked(values: Any) -> Any:
    """A masked array with NaN in its masked cells. Anything else is returned as it is."""
    if not isinstance(values, np.ma.MaskedArray) or not values.mask.any():
        return values
    return np.where(values.mask, np.nan, values.data.astype(object))


def refuse_dates(table: Any) -> None:
    """Polars turns dates into numbers when they stand beside floats. pandas does not."""
    if is_into_dataframe(table) and not is_pandas_like_dataframe(table):
        schema = nw.from_native(table, eager_only=True).schema
        if any(dtype.is_temporal() for dtype in schema.values()):
            refuse_text(table)


def refuse_text(table: Any) -> None:
    """Name a frame's first column that does not hold numbers."""
    if not is_into_dataframe(table):
        return
    for name, dtype in nw.from_native(table, eager_only=True).schema.items():
        if not dtype.is_numeric() and dtype != nw.Boolean:
            raise InputError(
                f"Column {name!r} holds {dtype}, not numbers. Encode or drop it; "
                "AutoKNNClassifier and AutoKNNRegressor accept it as it is."
            )


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)


def warn_of_blurred_integers(table: Any, rows: Rows, warn: Callable[[str], object] = _warn) -> None:
    """Check the integers of `table` that became the floats `rows` before an index saw them."""
    if (
        rows.dtype.kind != "f"
        or is_sparse(rows)
        or (isinstance(table, np.ndarray) and table.dtype != object)
    ):
        return
    if not max(float(np.fmax.reduce(rows, None)), -float(np.fmin.reduce(rows, None))) >= 2**53:
        return
    frame = nw.from_native(table, eager_only=True) if is_into_dataframe(table) else None
    for place in np.flatnonzero((np.abs(rows) >= np.float64(2**53)).any(axis=0)).tolist():
        name = place if frame is None else frame.columns[place]
        cells = np.asarray(table, object)[:, place] if frame is None else frame[:, place].to_list()
        if any(isinstance(cell, Integral) and abs(int(cell)) > 2**53 for cell in cells):
            warn(
                f"There are integers beyond 2**53 in column {name!r}, which float64 cannot "
                "all tell apart. Subtract an offset from that column first."
            )
