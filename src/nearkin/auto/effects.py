"""Embeddings that place a column's values by their mean answer, so that those of like effect meet.

They are offered beside a column's plain embedding, and learning weighs the two.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.drafting import Draft, level_codes, lookup
from nearkin.auto.examples import Examples
from nearkin.auto.screening import by_rank, deviations, explained, variance
from nearkin.kernels.auto.gradient import Answers
from nearkin.tables.encoding import Embedding

_MOST_AXES = 3
_FOLDS = 10
_ROWS_FOR_LEVEL = 8
_PRIOR = 10  # a group's effect counts this many average rows beside its own

_CURVE_BINS = 4, 8, 16, 32
_ROWS_FOR_BIN = 15
_MOST_CURVE_AXES = 36  # for all columns together, since each axis slows every search
# A curve must explain this many times what a straight line does, and then as many rows' variance.
_CURVE_LEAD, _CURVE_MARGIN = 1.2, 4


class _Grouping(NamedTuple):
    """The rows by their value in one column. Group 0 holds those that are to have no effect."""

    column: int
    groups: IntArray
    embed: Callable[[FloatArray], Embedding]
    """Makes the embedding from each group's point."""


def draft_effects(examples: Examples, plain: Sequence[Draft], bends: bool) -> list[Draft]:
    """Effects for the categories among the `plain` drafts and, if `bends`, curves for numbers."""
    answers = examples.neutral_answers
    groupings, curves = [], []
    for at, first in {each.embedding.column: each for each in reversed(plain)}.items():
        column, values = examples.columns[at], examples.values[:, at]
        if column.kind == "category":
            groupings += _common_levels(at, values, len(column.levels))
        elif bends:
            curves += _curve(at, values, first.points[:, 0], answers)
    curves.sort(key=lambda pair: -pair[0])
    groupings += [each for _, each in curves[: _MOST_CURVE_AXES // _axes(answers)]]
    return [draft for each in groupings for draft in _effects(each, examples)]


def _axes(answers: Answers) -> int:
    return int(np.clip(answers.slots.max(), 1, _MOST_AXES))


def _common_levels(column: int, values: FloatArray, n_levels: int) -> Iterator[_Grouping]:
    """A group for each level that has enough rows, if such levels cover much of the column."""
    codes = level_codes(values, n_levels)
    is_common = np.bincount(codes, minlength=n_levels + 2) >= _ROWS_FOR_LEVEL
    if is_common.sum() > 2 and is_common[codes].mean() >= 1 / 3:
        groups = np.where(is_common, np.cumsum(is_common), 0)
        yield _Grouping(column, groups[codes], lambda points: lookup(column, points[groups]))


def _curve(
    column: int, values: FloatArray, line: FloatArray, answers: Answers
) -> Iterator[tuple[float, _Grouping]]:
    """Bins of a number, and how much more they explain than its `line` does, if they clearly do."""
    is_known = ~np.isnan(values)
    known, answers = values[is_known], Answers(*(each[is_known] for each in answers))
    sizes = [size for size in _CURVE_BINS if size * _ROWS_FOR_BIN <= len(known)]
    if not sizes or (whole := variance(answers)) < 1e-12:
        return
    binnings = by_rank(known, *sizes)
    # Mallows's Cp: each mean that is fitted must pay for itself twice over.
    gains = [gain / whole - 2 * cost for gain, cost in (explained(b, answers) for b in binnings)]
    lead = max(gains) - _CURVE_LEAD * _explained_by_line(line[is_known], answers) / whole
    if lead < _CURVE_MARGIN:
        return
    _, bins, counts = np.unique(binnings[np.argmax(gains)], return_inverse=True, return_counts=True)
    middles = np.sort(known)[np.cumsum(counts) - counts // 2 - 1]
    if len(middles) < 3:
        return
    # The curve is level beyond its outer bins. Gaps are one more group.
    knots = np.r_[middles[0] - np.ptp(middles), middles, middles[-1] + np.ptp(middles)]
    path, gap = np.r_[1, 1 : len(middles) + 1, len(middles)], 0 if is_known.all() else -1
    groups = np.full(len(values), len(middles) + 1)
    groups[is_known] = bins + 1
    yield (
        lead,
        _Grouping(
            column, groups, lambda points: Embedding(column, knots, points[path], points[gap])
        ),
    )


def _explained_by_line(line: FloatArray, answers: Answers) -> float:
    slots, amounts, weights = answers
    centred = line - np.average(line, weights=weights)
    moments = np.bincount(slots, centred * amounts * weights)
    return float(np.sum(moments**2) / (np.sum(centred**2 * weights) or 1))


def _effects(grouping: _Grouping, examples: Examples) -> Iterator[Draft]:
    """The groups along the main axes of their effects, unless they have none."""
    column, groups, embed = grouping
    answers, size = examples.neutral_answers, int(groups.max()) + 1

    def effects(counted: FloatArray) -> FloatArray:
        sums, sizes = deviations(groups, answers._replace(weights=answers.weights * counted), size)
        table = sums / (sizes[:, None] + _PRIOR)
        table[0] = 0
        return table

    table = effects(np.ones(len(groups)))
    weighted = table * np.sqrt(np.bincount(groups, minlength=size) / len(groups))[:, None]
    _, strengths, directions = np.linalg.svd(weighted, full_matrices=False)
    if strengths[0] < 1e-9:
        return
    axes = directions[: _axes(answers)].T * (0.7 / np.linalg.norm(strengths[: _axes(answers)]))
    points = np.empty((len(groups), axes.shape[1]))
    folds = examples.originals * _FOLDS // (examples.originals.max() + 1)
    for fold in range(_FOLDS):
        rows = np.flatnonzero(folds == fold)
        without = embed(effects((folds != fold) + 0.0) @ axes)
        points[rows] = without.place(examples.values[rows, column])
    yield Draft(embed(table @ axes), points, groups)
