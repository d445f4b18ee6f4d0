"""From users' tables and queries to the rows of a picture."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from nearkin.arrays import Array, FloatArray
from nearkin.auto import infer_task
from nearkin.auto.target import as_target, number_classes
from nearkin.errors import InputError
from nearkin.plots.rows import Rows
from nearkin.plots.text import short
from nearkin.tables.encoding import (
    UNSEEN,
    Column,
    as_frame,
    as_series,
    describe_columns,
    find_column,
    has_names,
    read_values,
    type_text,
)
from nearkin.tables.wording import counted, listed, quoted

Features: TypeAlias = Sequence[str | int] | str | int | None

_MOST_LEVELS = 30
_STREWN = 0.32  # how far from its level's position a dot may be drawn


def read_rows(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    features: Features = None,
    task: str | None = None,
) -> Rows:
    """The rows that have a target, in the given columns or else in all that can be an axis."""
    if (X_test is None) != (y_test is None):
        raise InputError("Give both X_test and y_test, or neither.")
    frame = _as_table(X)
    columns, notes = _axes(frame, features)
    values = _values(columns, frame)
    cells = as_target(np.zeros(frame.height, np.int64) if y is None else y, frame.height)
    names = tuple(frame.columns)
    if X_test is not None:
        test = _as_table(X_test)
        if not (has_names(X) and has_names(X_test)) and test.width == frame.width:
            test = test.rename(dict(zip(test.columns, frame.columns, strict=True)))
        values = np.vstack([values, _values(columns, test)])
        cells = joined(cells, as_target(y_test, test.height))

    labels = None
    truth: Array
    if (task or infer_task(cells)) == "regression":
        truth = Column(cells.name, "number").read(cells)
        known = ~np.isnan(truth)
        truth = truth[known]
    else:
        known = cells.is_not_null().to_numpy()
        labels, truth = number_classes(cells.drop_nulls())
    if not known[: frame.height].any():
        raise InputError("y has only gaps. Give the target of at least one row.")
    strew = np.random.default_rng(0).uniform
    for place in np.flatnonzero([column.kind == "category" for column in columns]):
        values[:, place] += strew(-_STREWN, _STREWN, len(values))
    is_test = np.arange(len(values)) >= frame.height
    rows = Rows(columns, values[known], cells.name, labels, truth, is_test[known], notes, names)
    if gaps := len(values) - len(rows):
        return rows.noting(f"{counted(gaps, 'row')} without a target left out")
    return rows


def read_query(query: Any, rows: Rows) -> FloatArray:
    """A row by column name, or a value for each column that is shown, or for each of the table."""
    shown = [column.name for column in rows.columns]
    if hasattr(query, "to_dict") and np.ndim(query) == 1:
        query = query.to_dict()
    if not isinstance(query, Mapping) and not hasattr(query, "columns"):
        cells = np.ravel(np.array(query, object)).tolist()
        names = shown if len(cells) == len(shown) else rows.names
        query = dict(zip(names, cells, strict=True)) if len(cells) == len(names) else {}
    frame = as_frame(query)
    if frame.height == 1 and all(find_column(name, frame.columns) for name in shown):
        values = _values(rows.columns, frame)
        if not np.isnan(values).any():
            return np.asarray(values[0])
    raise InputError(f"The query must be one row with a value for each of {listed(shown)}.")


def as_list(values: Any) -> list[Any]:
    """The values of a parameter that takes one or several."""
    are_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if are_several else [values]


def joined(first: pl.Series, second: pl.Series) -> pl.Series:
    """Two targets end to end, in a type that holds both. Beside numbers, True is 1."""
    parts = [first.to_frame("y"), second.to_frame("y")]
    are_numbers = all(
        each.is_numeric() or each == pl.Boolean for each in (first.dtype, second.dtype)
    )
    if first.dtype != second.dtype and not are_numbers:
        parts = [part.cast(pl.String) for part in parts]
    return pl.concat(parts, how="vertical_relaxed").to_series().alias(first.name)


def _as_table(X: Any) -> pl.DataFrame:
    if hasattr(type(X), "fit"):
        raise InputError("This plot takes the rows X and their target y, not an estimator.")
    if not has_names(X) and np.ndim(X) == 1:
        return as_series(X, str(getattr(X, "name", None) or "x")).to_frame()
    return type_text(as_frame(X))


def _values(columns: Sequence[Column], frame: pl.DataFrame) -> FloatArray:
    values = read_values(columns, frame)
    is_category = np.array([column.kind == "category" for column in columns])
    values[(values == UNSEEN) & is_category] = np.nan
    return values


def _axes(frame: pl.DataFrame, features: Features) -> tuple[tuple[Column, ...], tuple[str, ...]]:
    """The columns that fit on an axis, and a note of any useful ones that do not."""
    if features is not None:
        frame = frame[list(dict.fromkeys(_name(frame.columns, key) for key in as_list(features)))]
    # Of a few columns none can be spared, even if it is constant or counts the rows.
    are_wanted = features is not None or frame.width <= 2
    described = describe_columns(frame, frame.columns if are_wanted else ())[0]
    usable = {column.name: column for column in described if len(column.levels) <= _MOST_LEVELS}
    crowded = [column.name for column in described if column.name not in usable]
    if are_wanted:
        usable = {
            cells.name: usable.get(cells.name, Column(cells.name, "number"))
            for cells in frame
            if cells.name in usable or cells.dtype.is_numeric()
        }
    refused = [name for name in frame.columns if name not in usable]
    if not usable or (refused and features is not None):
        raise InputError(
            f"Cannot draw {listed(refused) or 'an empty table'} on an axis. Choose columns of "
            f"numbers, dates, or categories of 2 to {_MOST_LEVELS} levels."
        )
    note = f"Too many levels for an axis: {short(listed(crowded), 50)}"
    return tuple(usable.values()), (note,) * bool(crowded)


def _name(names: list[str], key: str | int) -> str:
    if isinstance(key, Integral) and -len(names) <= int(key) < len(names):
        return names[int(key)]
    if name := find_column(str(key), names):
        return name
    raise InputError(f"There is no column {quoted(key)}. Choose from {listed(names)}.")
