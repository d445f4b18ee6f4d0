"""Embeddings that place a column's values by their mean answer, so that those of like effect meet.

They are offered beside a column's plain embedding, and learning weighs the two.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.drafting import Draft, level_codes, lookup
from nearkin.auto.examples import Examples
from nearkin.auto.screening import by_rank, explained, variance
from nearkin.kernels.auto.gradient import Answers
from nearkin.tables.encoding import Embedding

_MOST_AXES = 3
_FOLDS = 10
_ROWS_FOR_LEVEL = 3
_MOST_TABLE_CELLS = 1 << 19  # levels x classes
_PRIORS = 2, 30  # the fewest and most average rows that an effect counts beside its own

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


def level_effects(examples: Examples, columns: Sequence[int]) -> Iterator[Draft]:
    """The effects of those columns that are categories."""
    for at in columns:
        if n_levels := len(examples.columns[at].levels):
            for grouping in _common_levels(
                at, examples.values[:, at], n_levels, examples.n_classes
            ):
                yield from _effects(grouping, examples)


def curves(examples: Examples, drafts: Sequence[Draft], room: int | None) -> list[Draft]:
    """The effects of the numbers among `drafts` that bend most, in at most `room` coordinates."""
    answers = examples.neutral_answers
    found: list[tuple[float, _Grouping]] = []
    for embedding, points, _ in drafts:
        at = embedding.column
        if examples.columns[at].kind != "category" and not embedding.period:
            found += _curve(at, examples.values[:, at], points[:, 0], answers)
    found.sort(key=lambda pair: -pair[0])
    most = min(_MOST_CURVE_AXES, _MOST_CURVE_AXES if room is None else room) // _axes(answers)
    return [draft for _, grouping in found[:most] for draft in _effects(grouping, examples)]


def _axes(answers: Answers) -> int:
    return int(np.clip(answers.slots.max(), 1, _MOST_AXES))


def _common_levels(
    column: int, values: FloatArray, n_levels: int, n_classes: int
) -> Iterator[_Grouping]:
    """A group for each level that has enough rows, if such levels cover much of the column."""
    codes = level_codes(values, n_levels)
    least = max(_ROWS_FOR_LEVEL, len(values) * n_classes // _MOST_TABLE_CELLS)
    is_common = np.bincount(codes, minlength=n_levels + 2) >= least
    if is_common.sum() > 2 and is_common[codes].mean() >= 1 / 3:
        groups = np.where(is_common, np.cumsum(is_common), 0)
        yield _Grouping(column, groups[codes], lambda points: lookup(column, points[groups]))


def _curve(
    column: int, values: FloatArray, line: FloatArray, answers: Answers
) -> Iterator[tuple[float, _Grouping]]:
    """Bins of a number, and how much more they explain than its `line` does, if they clearly do."""
    is_known = ~np.isnan(values)
    known, answers = values[is_known], Answers._make(each[is_known] for each in answers)
    sizes = [size for size in _CURVE_BINS if size * _ROWS_FOR_BIN <= len(known)]
    if not sizes or (whole := variance(answers)) < 1e-12:
        return
    binnings = by_rank(known, *sizes)
    gains = explained(binnings, answers, caution=2) * len(known)  # as in Mallows's Cp
    lead = gains.max() - _CURVE_LEAD * _explained_by_line(line[is_known], answers) / whole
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
    centred = line - line @ weights / weights.sum()
    moments = np.bincount(slots, centred * amounts * weights)
    return float(moments @ moments / (centred**2 @ weights or 1))


def _effects(grouping: _Grouping, examples: Examples) -> Iterator[Draft]:
    """The groups along the main axes of their effects, unless they have none."""
    column, groups, embed = grouping
    answers = examples.neutral_answers
    folds = examples.originals * _FOLDS // (examples.originals.max() + 1)
    table, *partial = _tables(groups, folds, answers)
    weighted = table * np.sqrt(np.bincount(groups) / len(groups))[:, None]
    _, strengths, directions = np.linalg.svd(weighted, full_matrices=False)
    if strengths[0] < 1e-9:
        return
    axes = directions[: _axes(answers)].T * (0.7 / np.linalg.norm(strengths[: _axes(answers)]))
    points = np.empty((len(groups), axes.shape[1]))
    for fold, without in enumerate(partial):
        rows = np.flatnonzero(folds == fold)
        points[rows] = embed(without @ axes).place(examples.values[rows, column])
    yield Draft(embed(table @ axes), points, groups)


def _tables(groups: IntArray, folds: IntArray, answers: Answers) -> FloatArray:
    """Each group's mean answer less the overall mean: from all rows, then without each fold."""
    slots, amounts, weights = answers
    shape = _FOLDS + 1, int(groups.max()) + 1, int(slots.max()) + 1
    cells = np.ravel_multi_index((folds + 1, groups, slots), shape)
    sums, sizes = (
        np.bincount(cells, each, math.prod(shape)).reshape(shape)
        for each in (amounts * weights, weights)
    )
    sums, sizes = sums.sum(axis=0) - sums, (sizes.sum(axis=0) - sizes).sum(axis=2, keepdims=True)
    # Empirical Bayes: the less that groups differ, the more their means are drawn together.
    between = explained([groups], answers)[0]
    prior = np.clip((1 - between) / max(between, 1e-9), *_PRIORS)
    means = sums.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True).clip(min=1e-12)
    tables: FloatArray = (sums - sizes * means) / (sizes + prior)
    tables[:, 0] = 0
    return tables
