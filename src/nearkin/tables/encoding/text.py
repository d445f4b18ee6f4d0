"""Text in a frame, read by the same rules as the cells of a file."""

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.columns import ColumnReader
from nearkin.tables.options import Kind, ReadOptions
from nearkin.tables.table import Table


def type_text(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with numbers and dates read from its text, and one spelling for each category."""
    has_numbers = any(dtype.is_numeric() for dtype in frame.dtypes)

    def typed(cells: pl.Series) -> pl.Series:
        digits = cells.dtype == pl.String and cells.str.contains(r"^\d+$").all()
        # Beside real numbers, a column of digits was made text on purpose: it holds codes.
        is_category = cells.dtype == pl.Categorical or (digits and has_numbers)
        return read_text(cells, "category" if is_category else None)

    return frame.with_columns(typed(c) for c in frame if c.dtype in (pl.String, pl.Categorical))


def read_text(cells: pl.Series, kind: Kind | None) -> pl.Series:
    """A column as the given kind, or as what it holds."""
    reader = ColumnReader(ReadOptions(), notify=lambda _: None)
    try:
        return reader.read(Table("X", cells.to_frame()), {cells.name: kind}).to_series()
    except InputError as error:
        problem = str(error).partition("\n")[0].partition(" Give --")[0]
        raise InputError(
            f"{problem} Correct the cell, or convert the column to numbers, dates or categories."
        ) from None
