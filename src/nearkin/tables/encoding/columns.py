"""Which columns of a table a model uses, and their cells as one matrix of floats."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray
from nearkin.errors import InputError

UNSEEN = -1.0
"""The value of a level that the training rows did not have."""

# With fewer rows than this, cells that all differ are no sign of an identifier.
_ROWS_TO_JUDGE = 20
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|no|nr)\W*$|^row([\W_]*(names?|num(ber)?))?$|^unnamed)|[a-z]I[Dd]$"
)


@dataclass(frozen=True)
class Column:
    """A column that a model uses.

    Its values are floats, NaN for a gap: a number as it is, a date as seconds since 1970 (UTC),
    a category as its position in `levels`.
    """

    name: str
    kind: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False

    def read(self, cells: pl.Series) -> FloatArray:
        """The values of some cells of this column."""
        if cells.null_count() == len(cells):
            return np.full(len(cells), np.nan)
        if self.kind == "category":
            return self._positions(cells)
        values = _seconds(cells) if self.kind == "date" else _numbers(cells)
        _refuse(cells, np.isinf(values), "a finite number")
        return values

    def original(self, values: FloatArray) -> pl.Series:
        """The inverse of `read`: values as numbers, level names or dates."""
        cells = pl.Series(self.name, values, nan_to_null=True)
        if self.kind == "category":
            return pl.Series(self.name, [*self.levels, None]).gather(cells.cast(pl.Int64))
        if self.kind == "date":
            moments = (cells * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
            return moments.dt.date() if (cells % 86400 == 0).all() else moments
        return cells

    @cached_property
    def _keys(self) -> pl.Series:
        return level_keys(pl.Series(self.levels, dtype=pl.String))

    def _positions(self, cells: pl.Series) -> FloatArray:
        texts = _texts(cells)
        spellings = texts.drop_nulls().unique()
        keys = level_keys(spellings)
        positions = keys.replace_strict(
            self._keys, np.arange(len(self.levels), dtype=np.float64), default=UNSEEN
        ).set(keys.is_null(), None)
        found = texts.replace_strict(spellings, positions, default=None, return_dtype=pl.Float64)
        return found.to_numpy()


def level_keys(cells: pl.Series) -> pl.Series:
    """What identifies each cell's category, whatever its letter case, padding or type."""
    keys = _texts(cells).str.strip_chars().str.normalize("NFC").str.to_lowercase()
    return keys.str.replace(r"^(-?\d+)\.0$", "$1").replace("", None)


def describe_columns(
    frame: pl.DataFrame, keep: Collection[str] = ()
) -> tuple[tuple[Column, ...], dict[str, str]]:
    """The columns worth using, and why each of the others is left out.

    Columns named in `keep` are used even if they look like identifiers or free text.
    """
    columns, ignored = [], {}
    for cells in frame:
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
            ignored[cells.name] = "not numbers, categories or dates"
            continue
        column = _describe(cells)
        values = column.read(cells)
        known = values[~np.isnan(values)]
        if not len(known):
            ignored[cells.name] = "empty"
        elif len(known) == len(values) and known.min() == known.max():
            ignored[cells.name] = "constant"
        else:
            columns.append(column)
            if cells.name not in keep and (reason := _names_rows(column, known)):
                ignored[cells.name] = reason
    used = [column for column in columns if column.name not in ignored]
    if not used:  # 1, 2, 3, ... with nothing beside it is the x of a curve
        used = [column for column in columns if column.kind == "number"]
        ignored = {name: why for name, why in ignored.items() if name not in {c.name for c in used}}
    return tuple(used), ignored


def find_column(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that is `name`, give or take letter case and padding."""
    if name in names:
        return name
    alike = [other for other in names if other.strip().casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise InputError(f'Both "{alike[0]}" and "{alike[1]}" could be "{name}". Rename one.')
    return alike[0] if alike else None


def read_values(columns: Sequence[Column], frame: pl.DataFrame) -> FloatArray:
    """The values of `columns`, which are found in the frame by name: rows x columns."""
    names = frame.columns
    values = np.empty((frame.height, len(columns)), order="F")
    for place, column in enumerate(columns):
        name = find_column(column.name, names)
        if name is None:
            raise InputError(
                f'The model needs a column "{column.name}", which the table lacks. '
                "Add it, with empty cells if the values are unknown."
            )
        values[:, place] = column.read(frame[name])
    return values


def _describe(cells: pl.Series) -> Column:
    if cells.dtype in (pl.Date, pl.Datetime):
        return Column(cells.name, "date")
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return Column(cells.name, "number")
    ordered = isinstance(cells.dtype, pl.Enum)
    if isinstance(cells.dtype, pl.Enum):
        spellings = cells.dtype.categories
    else:
        spellings = _texts(cells).unique().str.strip_chars().sort()
    levels = pl.DataFrame({"key": level_keys(spellings), "level": spellings}).drop_nulls()
    levels = levels.unique("key", keep="first", maintain_order=True)
    if not ordered:
        levels = levels.sort("key")
    return Column(cells.name, "category", tuple(levels["level"]), ordered)


def _names_rows(column: Column, known: FloatArray) -> str | None:
    """The reason to leave out a column that tells rows apart without making any of them alike."""
    if len(known) < _ROWS_TO_JUDGE or column.kind == "date" or column.ordered:
        return None
    if column.kind == "category":
        distinct = len(column.levels) / len(known)
        if distinct > 0.5 and np.mean([len(level.split()) for level in column.levels]) >= 4:
            return "free text"
        return "identifier" if distinct > 0.9 else None
    if (known != np.rint(known)).any():
        return None
    distinct = len(np.unique(known)) / len(known)
    if _IDENTIFIER_NAME.search(column.name):
        return "identifier" if distinct > 0.9 else None
    # Row numbers, of which a split into training and test rows may have left only some.
    counts_rows = distinct == 1 and 0 <= known.min() <= 10 and known.max() <= 2 * len(known)
    return "identifier" if counts_rows else None


def _texts(cells: pl.Series) -> pl.Series:
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)


def _numbers(cells: pl.Series) -> FloatArray:
    if cells.dtype == pl.Time:
        cells = cells.cast(pl.Duration("us"))
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).to_numpy()
    keys = level_keys(cells)
    numbers = keys.cast(pl.Float64, strict=False)
    _refuse(cells, (numbers.is_null() & keys.is_not_null()).to_numpy(), "a number")
    return numbers.to_numpy()


def _seconds(cells: pl.Series) -> FloatArray:
    moments = cells
    if cells.dtype not in (pl.Date, pl.Datetime):
        texts = _texts(cells).str.strip_chars().replace("", None)
        try:
            moments = texts.str.to_datetime(strict=False)
        except pl.exceptions.ComputeError:
            moments = pl.Series([None] * len(cells), dtype=pl.Datetime)
        _refuse(cells, (moments.is_null() & texts.is_not_null()).to_numpy(), "a date")
    return (moments.dt.epoch("us") / 1e6).to_numpy()


def _refuse(cells: pl.Series, wrong: np.ndarray, expected: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f'Row {row + 1}, column "{cells.name}": expected {expected}, found "{cells[row]}". '
            "Correct the cell, or leave it empty."
        )
