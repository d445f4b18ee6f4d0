"""Filling the gaps of a mixed table, in each column's own way of writing."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nearkin.arrays import BoolArray, FloatArray
from nearkin.errors import InputError
from nearkin.search import resolve_metric
from nearkin.tables.encoding import Column, describe_columns, read_values
from nearkin.tables.numbers import read_numbers
from nearkin.voting import Rule
from nearkin.voting.imputing import Donors

_MOST_CODES = 20  # So few whole numbers, each used again and again, may be codes.
_DIGITS = r"[.,]?\d(?:[\d.,'\u2019\uff0e\s]*\d)?(?:[eE]\d+)?"


@dataclass(frozen=True)
class Imputation:
    cells: pl.DataFrame
    """The table with its gaps filled. Every other cell is as it was."""
    filled: dict[str, int]
    """The number of gaps filled, for each column that had any."""
    ignored: dict[str, str]
    """The columns that were neither compared nor filled, and why."""


def impute_table(
    cells: pl.DataFrame,
    features: pl.DataFrame,
    rule: Rule,
    keep: Collection[str] = (),
    progress: Callable[[int, int], object] | None = None,
) -> Imputation:
    """Fill the gaps in those columns of `cells` that `features` holds as typed values.

    Rows are compared by the columns that both have. Numbers and dates are scaled so that two
    random rows differ by about 1, as much as two different categories do.
    """
    described, ignored = describe_columns(features, keep)
    if not described:
        raise InputError(
            "No column is left to compare rows by. Name one that varies with --features."
        )
    columns = sorted(described, key=lambda column: column.kind == "category")
    values = read_values(columns, features)
    gaps, pairs = np.isnan(values), list(zip(columns, values.T, strict=True))
    units = np.array([1.0 if column.kind == "category" else _unit(own) for column, own in pairs])
    discrete = [place for place, pair in enumerate(pairs) if _is_discrete(*pair)]
    categories = sum(column.kind == "category" for column in columns)
    metric = replace(resolve_metric("nan_euclidean"), categories=categories)
    # Dividing dates as they are would round gaps that are equal to ones that are not.
    centres = np.nanquantile(values, 0.5, axis=0, method="lower")
    scaled = (values - centres) / units
    guesses = Donors(scaled, metric, discrete).fill(scaled, rule, progress=progress)
    guesses = guesses * units + centres

    filled = {}
    for place, (column, own) in enumerate(pairs):
        if (is_gap := gaps[:, place]).any():
            copies = place in discrete or column.kind == "date"
            written = _written(cells[column.name], own, is_gap, guesses[is_gap, place], copies)
            cells = cells.with_columns(_put(cells[column.name], is_gap, written))
            filled[column.name] = len(written)
    return Imputation(
        cells, {name: filled[name] for name in cells.columns if name in filled}, ignored
    )


def _unit(values: FloatArray) -> float:
    """The root mean square of the gaps between two values."""
    size = np.nanmax(np.abs(values)) or 1.0
    return float(np.nanstd(values / size) * np.sqrt(2) * size) or 1.0


def _is_discrete(column: Column, values: FloatArray) -> bool:
    if column.kind != "number":
        return column.kind == "category"
    known = values[~np.isnan(values)]
    return bool((known % 1 == 0).all()) and len(np.unique(known)) <= min(
        _MOST_CODES, len(known) // 2
    )


def _written(
    cells: pl.Series, values: FloatArray, is_gap: BoolArray, guesses: FloatArray, copies: bool
) -> pl.Series:
    """The guesses as cells. One that cannot be written anew is a copy of the closest cell."""
    typed, known = cells.filter(~is_gap), values[~is_gap]
    if not copies:
        numbers = _rounded_like(known, guesses)
        if cells.dtype.is_numeric():
            return pl.Series(numbers).cast(cells.dtype)
        if cells.dtype == pl.String and (texts := _spelled_like(typed, known, numbers)) is not None:
            return texts
    usual = (
        pl.DataFrame({"value": known, "cell": typed})
        .group_by("value", "cell", maintain_order=True)
        .len()
        .sort("value", "len", descending=[False, True], maintain_order=True)
        .unique("value", keep="first", maintain_order=True)
    )
    levels = usual["value"].to_numpy()
    return usual["cell"].gather(np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, guesses))


def _spelled_like(cells: pl.Series, known: FloatArray, numbers: FloatArray) -> pl.Series | None:
    """With the cells' decimal mark, decimals and unit, if they then read back rightly."""
    cells = cells.str.strip_chars()
    readings = read_numbers(cells, ".,").items()
    mark = next((mark for mark, read in readings if np.array_equal(read.to_numpy(), known)), None)
    if mark is None:
        return None
    units = cells.str.replace_all(r"[-+()\u2212]", "").str.replace(_DIGITS, "{}").mode().min()
    decimals = cells.str.extract(rf"[{mark}](\d+)[^\deE]*$").str.len_chars()
    form = f".{decimals[0]}f" if decimals[0] and decimals.n_unique() == 1 else ".15g"
    before, _, after = str(units).partition("{}")
    texts = pl.Series(
        f"{'-' * (number < 0)}{before}{format(abs(number), form).replace('.', mark)}{after}"
        for number in (numbers * (100 if "%" in after else 1)).tolist()
    )
    read = read_numbers(texts, mark)[mark].to_numpy()
    return texts if np.allclose(read, numbers, rtol=1e-12, atol=0) else None


def _rounded_like(known: FloatArray, guesses: FloatArray) -> FloatArray:
    """To as many decimals as the column has."""
    with np.errstate(over="ignore", invalid="ignore"):
        decimals = next((n for n in range(13) if np.array_equal(known.round(n), known)), None)
    return guesses if decimals is None else guesses.round(decimals) + 0.0


def _put(cells: pl.Series, is_gap: BoolArray, written: pl.Series) -> pl.Series:
    places = np.where(is_gap, len(cells) + np.cumsum(is_gap) - 1, np.arange(len(cells)))
    return pl.concat([cells, written]).gather(places)
