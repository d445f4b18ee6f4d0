"""A first embedding of each column, before any weights are learned.

Under every scale but None and "minmax", two unrelated rows differ by about as much in each
column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.examples import Examples
from nearkin.auto.screening import by_rank
from nearkin.tables.encoding import UNSEEN, Column, Embedding

# With more in the tails, where one wild value would otherwise flatten the scale for many rows.
_QUANTILES = np.r_[0:33, 0.1, 0.3, 31.7, 31.9] / 32
_BINS = 6
_MOST_AXES = 16  # for the levels of one category
_DAY = 86_400.0
_CYCLES = _DAY, 7 * _DAY, 365.2425 * _DAY


class Draft(NamedTuple):
    """An embedding, and where the examples lie in it.

    If the embedding was made from the answers, each example lies where the others put it. Its
    copies are left out with it, so that they still lie together as they will in the model.
    """

    embedding: Embedding
    points: FloatArray
    bins: IntArray
    """The examples in groups that lie together, for a first look at the embedding's worth."""


def draft(
    examples: Examples, columns: Sequence[int], scale: str | None, learns: bool
) -> list[Draft]:
    """Embeddings of the columns. If weights are to be learned, dates also go round cycles."""
    drafts = []
    for at in columns:
        column, values = examples.columns[at], np.ascontiguousarray(examples.values[:, at])
        if column.kind == "category" and not column.ordered:
            embedding = _levels(at, values, len(column.levels))
        elif column.kind == "category":
            embedding = _steps(number_line(at, values, scale), len(column.levels))
        else:
            embedding = number_line(at, values, scale, plain_unit(column))
        drafts.append(Draft(embedding, embedding.place(values), first_bins(column, values)))
        for cycle in _cycles(at, values) if learns and column.kind == "date" else ():
            bins = by_rank(values % cycle.period, 2 * _BINS)[0]
            drafts.append(Draft(cycle, cycle.place(values), bins))
    return drafts


def first_bins(column: Column, values: FloatArray) -> IntArray:
    """A column's levels, or a few runs of its numbers."""
    return by_rank(values, len(values) if column.kind == "category" else _BINS)[0]


def usual_width(column: Column) -> int:
    """About how many coordinates a column takes."""
    return 1 + min(len(column.levels), _MOST_AXES)


def plain_unit(column: Column) -> float:
    """What counts as a distance of 1 where there is no scale: for dates, a day."""
    return _DAY if column.kind == "date" else 1


def number_line(column: int, values: FloatArray, scale: str | None, unit: float = 1) -> Embedding:
    """Numbers along a line, in the given `unit` if there is no scale. A gap lies at their middle.

    If the examples have gaps, these also lie off the line, as far from a row as an unrelated
    row would be. Otherwise a nearly empty row would be near to everything.
    """
    known = np.sort(values[~np.isnan(values)])
    if len(known) and known[0] < known[-1]:
        knots, places = _scaled(known, scale, unit)
    else:
        knots, places = np.array([0.0, 1.0]), np.zeros(2)
    lying = np.interp(known, knots, places) if len(known) else places
    middle = lying[len(lying) // 2]
    if len(known) == len(values):
        return Embedding(column, knots, (places - middle)[:, None], np.zeros(1))
    points = np.column_stack([places - middle, np.zeros(len(knots))])
    return Embedding(column, knots, points, np.array([0, _deviation(lying) or 1]))


def _scaled(known: FloatArray, scale: str | None, unit: float) -> tuple[FloatArray, FloatArray]:
    """Knots and their places, for sorted numbers that are not all equal."""
    ends = known[[0, -1]]
    if scale not in ("quantile", "blended"):
        if scale == "robust":
            unit = np.ptp(np.quantile(known, [0.25, 0.75])) or _deviation(known)
        elif scale == "standard":
            unit = _deviation(known)
        elif scale == "minmax":
            unit = np.ptp(ends)
        return ends, (ends - ends[0]) / unit
    knots = np.unique(known[(_QUANTILES * (len(known) - 1)).round().astype(np.int64)])
    places = np.searchsorted(known, knots, "left") + np.searchsorted(known, knots, "right") + 0.0
    places /= np.interp(known, knots, places).std()
    if scale == "blended":
        places += (knots - knots[0]) / _deviation(known)
        places /= np.interp(known, knots, places).std()
    return knots, places


def _deviation(numbers: FloatArray) -> float:
    size = np.abs(numbers).max() or 1  # so that squares cannot overflow
    return float((numbers / size).std() * size)


def _steps(line: Embedding, n_levels: int) -> Embedding:
    """Ordered levels along a line. An unseen level is a gap."""
    knots = np.arange(UNSEEN, n_levels)
    return replace(line, knots=knots, points=line.place(np.append(np.nan, knots[1:])))


def _cycles(column: int, seconds: FloatArray) -> Iterator[Embedding]:
    """The time of day, of the week and of the year, where the dates go round them."""
    known = seconds[~np.isnan(seconds)]
    turns = np.linspace(0, 1, 25)
    circle = np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    for period in _CYCLES:
        if len(known) and np.ptp(known) > 1.5 * period and np.ptp(known % period) > period / 10:
            yield Embedding(column, turns * period, circle, np.zeros(2), period)


def level_codes(values: FloatArray, n_levels: int) -> IntArray:
    """0 for an unseen level, then the levels, then a gap."""
    return np.nan_to_num(values - UNSEEN, nan=n_levels + 1).astype(np.int64)


def lookup(column: int, table: FloatArray) -> Embedding:
    """Levels at the points of a table that has a line for each of `level_codes`."""
    return Embedding(
        column, np.arange(UNSEEN, len(table) - 2, dtype=np.float64), table[:-1], table[-1]
    )


def _levels(column: int, values: FloatArray, n_levels: int) -> Embedding:
    """Levels equally far apart, a gap being one more. Unseen ones lie between them all."""
    seen = np.unique(level_codes(values, n_levels))
    if len(seen) <= 2:
        corners = np.array([[-1.0], [1.0]])[: len(seen)]
    elif len(seen) <= _MOST_AXES:
        corners = np.eye(len(seen))
    else:  # Random corners of a cube are nearly equally far apart, in few coordinates.
        signs = np.random.default_rng(column).choice([-1, 1], (len(seen), _MOST_AXES))
        corners = signs * 2 / _MOST_AXES
    table = np.zeros((n_levels + 2, corners.shape[1]))
    table[seen] = corners
    return lookup(column, table)
