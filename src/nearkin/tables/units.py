"""The units in which columns of numbers are written. They are compared, and never converted."""

from collections.abc import Mapping
from typing import NoReturn

import numpy as np
import polars as pl

from nearkin.errors import InputError
from nearkin.tables import numbers
from nearkin.tables.options import Notify
from nearkin.tables.table import Table
from nearkin.tables.wording import quoted

CLOCK = "h:mm"
"""The unit of times of day, whose values are seconds since midnight."""

_LARGEST_SHARE = 1.5


def unit_of(cells: pl.Series) -> str | None:
    """The unit of a column that has been read as numbers, if its cells show one."""
    if cells.dtype != pl.String:
        return CLOCK if cells.dtype == pl.Time else None
    if cells.str.contains(r"\d:\d\d").any():
        return CLOCK
    return numbers.usual_unit(numbers.cell_units(cells))


def units_in(cells: pl.DataFrame) -> dict[str, str]:
    """The unit of each of these columns of numbers that has one."""
    # One pass over all columns spares a wide table of plain numbers a call for each.
    marked = cells.select(
        pl.col(pl.String).str.contains(r"[^-0-9.,]").any(), pl.col(pl.Time).is_not_null().any()
    )
    return {c.name: unit for c in marked if c[0] and (unit := unit_of(cells[c.name]))}


class TrainedUnits:
    """Refuses numbers that are in another unit than in training, one batch after another.

    `ranges` has each column's least and greatest value in training.
    """

    def __init__(
        self, units: Mapping[str, str], ranges: Mapping[str, tuple[float, float]], notify: Notify
    ) -> None:
        self._units = dict(units)
        self._ranges = ranges
        self._notify = notify
        self._are_shares: set[str] = set()

    def check(self, table: Table, values: pl.Series, unit: str | None) -> None:
        """Raise an error unless a column, read as `values` from cells in `unit`, is comparable."""
        name, trained = values.name, self._units.get(values.name)
        if unit == trained or not values.count():
            return
        if CLOCK in (unit, trained) or (unit and trained):
            has_unit = values if unit in (None, CLOCK) else numbers.cell_units(table.cells[name])
            first = has_unit.is_not_null().arg_true()[0]
            wanted = "plain numbers" if trained is None else trained
            remedy = f"Convert the column to {wanted}."
            _refuse(table, name, first, f"the model expects {wanted}", remedy)
        if "%" in (unit, trained):
            self._check_percentages(table, values, has_sign=unit is not None)
        elif unit:
            self._units[name] = unit
            self._notify(
                f"{table.name}, column {quoted(name)} is in {unit}, and the training rows named no "
                f"unit: they are taken to be in {unit} too."
            )

    def _check_percentages(self, table: Table, values: pl.Series, has_sign: bool) -> None:
        """15% is read as 0.15. On the side without the sign, the sizes must show such shares."""
        name, sizes = values.name, np.nan_to_num(np.abs(values.cast(pl.Float64).to_numpy()))
        if not sizes.any():
            return
        top, at = float(np.abs(self._ranges[name]).max()), int(sizes.argmax())
        if has_sign:
            can_be, must_be = top <= _LARGEST_SHARE, 100 * sizes[at] > _LARGEST_SHARE
            problem = "the training rows have no % sign"
            remedy = f"Write it as they do: {100 * values[at]:g} or {values[at]:g}."
        else:
            can_be = sizes[at] <= max(_LARGEST_SHARE * top, min(1, 10 * top))
            must_be = (sizes % 1).any()
            problem = "the training rows are percentages"
            remedy = f"Write it with its sign: {values[at]:g}% or {100 * values[at]:g}%."
        if not can_be or not (must_be or name in self._are_shares):
            _refuse(table, name, at, problem, remedy)
        self._are_shares.add(name)


def _refuse(table: Table, name: str, index: int, problem: str, remedy: str) -> NoReturn:
    found = quoted(table.cells[name][index])
    raise InputError(f"{table.place(index, name)}: found {found}, but {problem}.\n{remedy}")
