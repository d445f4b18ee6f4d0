"""Numbers as people write them: 1234.5, 1,234.50, 1 234,5, (12), $3, 45 %."""

import re

import numpy as np
import polars as pl

from nearkin.arrays import Array

_LOOKALIKES = {
    **{chr(0xFF10 + digit): str(digit) for digit in range(10)},
    "\uff0e": ".",
    "\uff0d": "-",
    "\u2212": "-",
    "\u2013": "-",
    "\u00a0": " ",
    "\u202f": " ",
    "\u2009": " ",
    "\u2019": "'",
}
# 1.234 is a thousand times larger where the decimal mark is a comma.
_COULD_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def plain_numbers(text: pl.Series) -> pl.Series | None:
    """The column, if each cell is empty or a finite number as a program writes it."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        return None
    array = values.to_numpy()
    if np.count_nonzero(np.isfinite(array)) < values.count():
        return None
    if _are_whole(array):
        integers = text.cast(pl.Int64, strict=False)
        return integers if integers.count() == values.count() else values
    return values


def shows_decimal_point(text: pl.Series) -> bool:
    """Whether some plain number near the top has a point that cannot group thousands."""
    head = text.head(100).to_list()
    return any(cell and "." in cell and not _COULD_BE_GROUPED.fullmatch(cell) for cell in head)


def read_numbers(text: pl.Series, mark: str) -> pl.Series:
    """Each cell's value with `mark` as the decimal mark, or null if it is no finite number."""
    group = "," if mark == "." else "."
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    pattern = rf"^[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    cell = (
        pl.first()
        .str.replace_many(_LOOKALIKES)
        .str.replace(r" ?\p{Sc} ?", "")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
        .str.replace(" ?%$", "e-2")
    )
    digits = pl.first().str.replace_all(f"[{group} ']", "").str.replace(mark, ".", literal=True)
    value = pl.when(pl.first().str.contains(pattern)).then(digits.cast(pl.Float64, strict=False))
    finite = pl.when(pl.first().is_finite()).then(pl.first())
    return text.to_frame().select(cell).select(value).select(finite).to_series().alias(text.name)


def narrowed(values: pl.Series) -> pl.Series:
    """Whole numbers as integers, however they were spelled."""
    if values.dtype.is_float():
        array = values.to_numpy()
        if _are_whole(array) and not (np.abs(array) > 2**53).any():
            return values.cast(pl.Int64)
    return values


def are_codes(text: pl.Series) -> bool:
    """Whether digits are labels: 007 has leading zeros, a 20-digit number fits no integer.

    Months and minutes (01, 02) stay numbers, and so does a column with a rare slip such as 045.
    """
    marked = text.str.contains(r"^0\d\d|^\d{20}").sum()
    if not marked or not text.str.contains(r"^\d+$").all():
        return False
    return marked > text.count() / 10 or text.drop_nulls().str.len_bytes().n_unique() == 1


def _are_whole(array: Array) -> bool:
    return not (array > np.floor(array)).any()
