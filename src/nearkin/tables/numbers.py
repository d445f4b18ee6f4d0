"""Numbers as people write them: 1234.5, 1,234.50, 1 234,5, (12), $3, 45 %, 12 kg."""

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
# Letters before a number are a currency or a code, such as A11. After it they may be any unit.
_CURRENCY = (
    r"(?:US|AU?|CA?|NZ|HK|R|S)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|PLN|CZK|HUF"
    r"|SEK|NOK|DKK|RUB|TRY|ZAR|kr\.?|zł|Kč|Ft|Rs\.?|Fr\."
)
_MEASURE = (
    r"%|°[CF]?|[kcm]?m[²³23]?|[km]?g|m?l|m?L|km/h|mph|kWh?|hp|cc|[MGT]B|oz|ft|in|mi|sq ?ft|ms|h"
    r"|(?:lb|min|hr|hour|day|week|month|yr|year)s?"
)
_UNIT = rf"^([-+(]?)(?<before>{_CURRENCY}) ?| ?(?<after>{_CURRENCY}|{_MEASURE})(\)?)$"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_SAME_MEASURE = {"hour": "h", "hr": "h", "yr": "year", "L": "l", "mL": "ml", "m2": "m²", "m3": "m³"}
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


def read_numbers(text: pl.Series, marks: str) -> dict[str, pl.Series]:
    """For each decimal mark: each cell's value, or null if it is no finite number.

    A cell in another unit than the column's usual one is null too.
    """
    bare = text.str.replace_many(_LOOKALIKES)
    if bare.str.contains(_UNIT).any():
        bare = _without_unit(bare)
    bare = bare.str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2").str.replace("%", "e-2", literal=True)
    return {mark: _values(bare, mark) for mark in marks}


def cell_units(text: pl.Series) -> pl.Series:
    """Each cell's currency or unit in its one spelling, or null."""
    parts = text.str.replace_many(_LOOKALIKES).str.strip_chars().str.extract_groups(_UNIT).struct
    units = parts["before"].fill_null(parts["after"]).str.replace(r"(..)s$|\.$", "$1")
    return units.replace(_SAME_CURRENCY | _SAME_MEASURE)


def is_unit(word: str) -> bool:
    """Whether a word is a currency or a measure, in any letter case."""
    return bool(pl.Series([word]).str.contains(f"(?i)^(?:{_CURRENCY}|{_MEASURE})$").item())


def usual_unit(units: pl.Series) -> str | None:
    """The commonest of the cells' units, if any has one."""
    return str(units.drop_nulls().mode().min()) if units.count() else None


def likely_mark(text: pl.Series, separator: str | None) -> str | None:
    """The decimal mark of a column whose every point or comma has three digits after it."""
    # Whoever writes 980 without decimals would not write 1.2 as 1.200.
    is_grouped = (
        text.str.contains(r"^\D*\d{3}\D*$").any() and text.str.contains(r"[.,]\d\d0\D*$").any()
    )
    if text.str.contains(r"\d,\d").any():
        return "." if is_grouped or text.str.contains("[$£¥₹]").any() else None
    # Semicolons separate the cells where the comma is the decimal mark.
    is_by_program = separator != ";" and plain_numbers(text) is not None
    if is_grouped:
        return None if is_by_program else ","
    return "." if is_by_program else None


def are_mostly_words(text: pl.Series) -> bool:
    """Whether at most half of the cells begin as a number does."""
    return bool(
        text.str.contains(rf"^\P{{L}}*(?:{_CURRENCY})?\P{{L}}*\d").sum() <= text.count() / 2 > 0
    )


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
    if not (text[0] or "0").isdecimal():
        return False
    marked = text.str.contains(r"^0\d\d|^\d{20}").sum()
    if not marked or not text.str.contains(r"^\d+$").all():
        return False
    return marked > text.count() / 10 or text.drop_nulls().str.len_bytes().n_unique() == 1


def _without_unit(text: pl.Series) -> pl.Series:
    """The cells without the column's usual unit, unless that is %. Any other makes a cell null."""
    units = cell_units(text)
    usual = usual_unit(units)
    is_other = (units != usual).fill_null(False)
    if usual == "%":
        # Among percentages 0.15 is a share, but 15 could be either.
        is_other |= units.is_null() & ~text.str.contains(r"^-?(0?[.,]\d+|0)$")
        return text.str.replace(" %", "%", literal=True).set(is_other, None)
    # Spreadsheets show an amount of zero as "$ -".
    return text.str.replace(_UNIT, "$1$4").str.strip_chars().replace("-", "0").set(is_other, None)


def _values(bare: pl.Series, mark: str) -> pl.Series:
    group = "," if mark == "." else "."
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    pattern = rf"^[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    digits = bare.str.replace_many({group: "", " ": "", "'": "", mark: "."})
    values = digits.cast(pl.Float64, strict=False)
    return values.set(~bare.str.contains(pattern) | values.is_infinite(), None)


def _are_whole(array: Array) -> bool:
    return not (array > np.floor(array)).any()
