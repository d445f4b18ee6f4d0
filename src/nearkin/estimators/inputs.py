"""What converting a table to an array of floats would hide: dates, masks and huge integers."""

import warnings
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_pandas_like_dataframe

from nearkin.arrays import Rows, is_sparse
from nearkin.errors import InputError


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


def warn_of_blurred_integers(table: Any, rows: Rows) -> None:
    """Check the integers of `table` that became the floats `rows` before an index saw them."""
    if (
        rows.dtype.kind != "f"
        or is_sparse(rows)
        or (isinstance(table, np.ndarray) and table.dtype != object)
    ):
        return
    sizes = np.fmax(np.fmax.reduce(rows), -np.fmin.reduce(rows)).astype(np.float64)
    for place in np.flatnonzero(sizes >= 2**53).tolist():
        frame = nw.from_native(table, eager_only=True) if is_into_dataframe(table) else None
        name = place if frame is None else frame.columns[place]
        cells = np.asarray(table, object)[:, place] if frame is None else frame[:, place].to_list()
        if any(isinstance(cell, Integral) and abs(int(cell)) > 2**53 for cell in cells):
            warnings.warn(
                f"There are integers beyond 2**53 in column {name!r}, which float64 cannot "
                "all tell apart. Subtract an offset from that column first.",
                stacklevel=4,
            )
