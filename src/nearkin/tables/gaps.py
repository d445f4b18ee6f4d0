"""The ways people write that a cell has no value."""

from collections.abc import Collection

import polars as pl

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_ALWAYS = frozenset({"", "?", ".", "n/a", "<na>", "\\n", *_SPREADSHEET_ERRORS})
# Among numbers and dates these are gaps too. Among words they may be meant: "none", "-", "Nan".
NUMBER_GAPS = _ALWAYS | {
    *("na", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing"),
    *("-", "--", "..", "\u2013", "\u2014"),
}
_WORD_GAPS = ("NA", "na", "nan", "NaN", "NULL", "null")
# Beside any of these, NA is North America, Namibia or sodium.
_CODE = r"^(?:[A-Z]{2}|(?i:apac|emea|latam|anz|eur|europe|asia|usa|mea|row))$"


def without_number_gaps(text: pl.Series) -> pl.Series:
    """Trimmed text with null for whatever means a gap among numbers or dates."""
    return text.set(text.str.to_lowercase().is_in(list(NUMBER_GAPS)), None)


def without_numbers(values: pl.Series, missing: Collection[str]) -> pl.Series:
    """Null for each number that `missing` names, whether its cell said -200 or -200,00."""
    marks = pl.Series(list(missing), dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    return values.set(values.cast(pl.Float64).is_in(marks.to_list()), None)


def gaps_among(words: pl.Series, known: Collection[str] | None) -> list[str]:
    """Which of a column's distinct words are gaps. `known` has a model's categories for it."""
    gaps = words.filter(words.str.to_lowercase().is_in(list(_ALWAYS)) | words.is_in(_WORD_GAPS))
    if known is None:
        others = words.filter(~words.is_in(["NA", "NO", "OK"]))
        known = ["NA", "na"] if others.str.contains(_CODE).any() else []
    kept = {level.lower() for level in known} if len(gaps) else set()
    return [gap for gap in gaps if gap.lower() not in kept]
