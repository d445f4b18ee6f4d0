"""Any table or column that a user may pass, as Polars holds it."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from nearkin.errors import InputError


def has_names(table: Any) -> bool:
    """Whether the table names its columns. If not, they are matched by position."""
    if hasattr(table, "columns"):
        return not all(isinstance(name, Integral) for name in _names(table))
    return isinstance(table, dict) or _is_records(table)


def as_frame(table: Any) -> pl.DataFrame:
    """A Polars, pandas or Arrow table, a dict of columns, or a list or array of rows, as a frame.

    Columns without names are called `column_1`, `column_2` and so on.
    """
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if _is_records(table):
        names = dict.fromkeys(name for row in table for name in row)
        table = {name: [row.get(name) for row in table] for name in names}
    if isinstance(table, dict):
        columns = [
            cells if np.ndim(cells) else [cells]  # one row, as in {"age": 30}
            for cells in table.values()
        ]
    elif hasattr(table, "iloc") and table.ndim == 2:
        columns = [column for _, column in table.items()]
    elif hasattr(table, "column_names"):
        return pl.DataFrame(table)
    else:
        columns = list(_as_matrix(table).T)

    if has_names(table):
        labels = [str(name) for name in _names(table)]
    else:
        labels = [f"column_{number + 1}" for number in range(len(columns))]
    if repeated := [label for label in set(labels) if labels.count(label) > 1]:
        raise InputError(f'Several columns are called "{min(repeated)}". Rename all but one.')
    series = [as_series(cells, label) for cells, label in zip(columns, labels, strict=True)]
    if len({len(column) for column in series}) > 1:
        raise InputError("The columns differ in length. Give each one a cell for every row.")
    return pl.DataFrame(series)


def as_series(cells: Any, name: str) -> pl.Series:
    """One column as a Polars series, with every kind of gap as null or NaN."""
    if isinstance(cells, pl.Series):
        return cells.alias(name)
    if hasattr(cells, "isna"):
        return _from_pandas(cells, name)
    array = np.asarray(cells, dtype=None if hasattr(cells, "dtype") else object)
    if array.dtype.kind == "c":
        raise InputError(f'Complex data not supported: split column "{name}" into its two parts.')
    if array.dtype.kind in "mM":
        return pl.Series(name, array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype.kind == "f":
        return pl.Series(name, array.astype(np.float64))
    if array.dtype.kind in "biu":
        return pl.Series(name, array.astype(array.dtype.newbyteorder("=")))
    return _from_objects(array.tolist(), name)


def _names(table: Any) -> Sequence[Any]:
    if isinstance(table, pl.LazyFrame):
        return table.collect_schema().names()
    return list(getattr(table, "column_names", getattr(table, "columns", table)))


def _is_records(table: Any) -> bool:
    return isinstance(table, list) and bool(table) and all(isinstance(r, dict) for r in table)


def _as_matrix(rows: Any) -> Any:
    if hasattr(rows, "toarray"):
        raise InputError("Sparse input is not supported here. Convert it with .toarray().")
    matrix = np.asarray(rows, dtype=object if isinstance(rows, list | tuple) else None)
    if matrix.ndim != 2:
        raise InputError(
            f"Expected a table of rows and columns, got {matrix.ndim}D input. Reshape your data: "
            "a list of rows of equal length, even for one row or one column."
        )
    return matrix


def _from_pandas(column: Any, name: str) -> pl.Series:
    """Polars' own conversion needs PyArrow, and refuses columns of mixed types."""
    if getattr(column.dtype, "ordered", False):
        levels = [str(level) for level in column.dtype.categories]
        codes = pl.Series(np.asarray(getattr(column, "cat", column).codes))
        return pl.Series(name, [*levels, None], dtype=pl.Enum(levels)).gather(codes)
    if getattr(column.dtype, "tz", None) is not None:
        return as_series(column.to_numpy(dtype="datetime64[us]"), name)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return as_series(column.to_numpy(), name)
    cells = column.astype(object).to_numpy(copy=True)
    cells[np.asarray(column.isna())] = None
    series = _from_objects(cells.tolist(), name)
    if column.dtype.name == "category":
        return series.cast(pl.String).cast(pl.Categorical)
    return series


def _from_objects(cells: list[Any], name: str) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if types != {str}:
        cells = [None if isinstance(cell, Real) and cell != cell else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if types and all_are(bool, np.bool_):
        return pl.Series(name, [None if cell is None else bool(cell) for cell in cells])
    if types and all_are(Integral) and all(abs(int(cell or 0)) < 2**63 for cell in cells):
        return pl.Series(name, [None if cell is None else int(cell) for cell in cells])
    if all_are(Real, Decimal):
        return pl.Series(name, np.array(cells, dtype=np.float64))
    if all_are(datetime.date):
        return pl.Series(name, cells, dtype=pl.Datetime("us"), strict=False)
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
