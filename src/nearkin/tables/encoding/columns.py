"""Which columns of a table a model uses, and their cells as one matrix of floats."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray
from nearkin.errors import InputError
from nearkin.tables.categories import read_categories
from nearkin.tables.columns import as_text
from nearkin.tables.encoding.text import read_text
from nearkin.tables.names import fold
from nearkin.tables.options import Kind
from nearkin.tables.wording import listed, quoted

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
    kind: Kind
    levels: tuple[str, ...] = ()
    ordered: bool = False

    def read(self, cells: pl.Series) -> FloatArray:
        """The values of some cells of this column."""
        if cells.null_count() == len(cells):
            return np.full(len(cells), np.nan)
        if self.kind == "category":
            return self._positions(_texts(cells))
        values = _seconds(cells) if self.kind == "date" else _numbers(cells)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise InputError(
                f"Row {row + 1}, column {quoted(cells.name)}: expected a finite number, found "
                f"{values[row]}. Correct the cell, or leave it empty."
            )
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

    def _positions(self, texts: pl.Series) -> FloatArray:
        positions: dict[str | None, float] = {level: at for at, level in enumerate(self.levels)}
        spellings = texts.drop_nulls().unique()
        meant = spellings.to_list()
        if not positions.keys() >= set(meant):
            meant = read_categories(spellings.str.strip_chars(), self.levels, None)[0].to_list()
        positions[None] = np.nan
        found = [float(positions.get(level, UNSEEN)) for level in meant]
        return texts.replace_strict(spellings, found, return_dtype=pl.Float64).to_numpy()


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
    alike = [other for other in names if fold(other) == fold(name)]
    if len(alike) > 1:
        raise InputError(f"Any of {listed(alike)} could be {quoted(name)}. Rename all but one.")
    return alike[0] if alike else None


def read_values(columns: Sequence[Column], frame: pl.DataFrame) -> FloatArray:
    """The values of `columns`, which are found in the frame by name: rows x columns."""
    names = frame.columns
    values = np.empty((frame.height, len(columns)), order="F")
    for place, column in enumerate(columns):
        name = find_column(column.name, names)
        if name is None:
            raise InputError(
                f"The model needs a column {quoted(column.name)}, which the table lacks. "
                "Add it, with empty cells if the values are unknown."
            )
        values[:, place] = column.read(frame[name])
    return values


def _describe(cells: pl.Series) -> Column:
    if cells.dtype in (pl.Date, pl.Datetime):
        return Column(cells.name, "date")
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return Column(cells.name, "number")
    if isinstance(cells.dtype, pl.Enum):
        return Column(cells.name, "category", tuple(cells.dtype.categories), ordered=True)
    return Column(cells.name, "category", tuple(_texts(cells).drop_nulls().unique().sort()))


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
    return as_text(cells.fill_nan(None) if cells.dtype.is_float() else cells)


def _numbers(cells: pl.Series) -> FloatArray:
    if cells.dtype == pl.Time:
        cells = cells.cast(pl.Duration("us"))
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = read_text(cells, "number")
    return cells.cast(pl.Float64).to_numpy()


def _seconds(cells: pl.Series) -> FloatArray:
    if cells.dtype not in (pl.Date, pl.Datetime):
        cells = read_text(_texts(cells), "date")
    return (cells.dt.epoch("us") / 1e6).to_numpy()
