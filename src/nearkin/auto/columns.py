"""Which of a table's columns to compare rows by, and which to set apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from nearkin.auto.options import Options
from nearkin.errors import InputError
from nearkin.tables.encoding import Column, as_series, describe_columns, find_column
from nearkin.tables.wording import listed, quoted


def usable_columns(
    table: pl.DataFrame, options: Options
) -> tuple[tuple[Column, ...], dict[str, str]]:
    """The columns to compare rows by, and the reason for leaving out each of the others."""
    given = options.feature_weights if isinstance(options.feature_weights, Mapping) else {}
    unwanted = {name: "weight 0" for name, weight in given.items() if not weight}
    columns, ignored = describe_columns(table.drop(unwanted), options.keep)
    ignored |= unwanted
    if not columns:
        reasons = ", ".join(f"{quoted(name)} ({why})" for name, why in list(ignored.items())[:6])
        raise InputError(
            f"No column is left to predict from{': ' if reasons else ''}{reasons}. "
            "Add a column of numbers, categories or dates that varies."
        )
    return columns, ignored


def take_column(frame: pl.DataFrame, given: Any, role: str) -> tuple[pl.DataFrame, pl.Series]:
    """A column, given by name or by its cells, and the frame without it."""
    if isinstance(given, str):
        name = find_column(given, frame.columns)
        if name is None:
            raise InputError(f"{role} {quoted(given)} is no column. Use {listed(frame.columns)}.")
        return frame.drop(name), frame[name]
    if np.shape(given) != (frame.height,):
        raise InputError(f"{role} must be a column's name, or {frame.height} values, one a row.")
    cells = as_series(given, str(getattr(given, "name", None) or role))
    is_a_column = cells.name in frame.columns and frame[cells.name].equals(cells)
    return frame.drop(cells.name) if is_a_column else frame, cells
