"""Training rows and columns in an order that depends on their content alone.

Samples, folds and batches are all runs of this order. So no choice changes when rows or columns are
shuffled or the classes renamed, and any run holds each class in its due proportion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.auto.splits import Split
from nearkin.auto.target import Target
from nearkin.kernels.auto.gradient import Answers
from nearkin.kernels.voting.tally import draw_lots
from nearkin.model import Panel
from nearkin.tables.encoding import Column


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows to choose by. `splits` are the user's, if the rows are not independent."""

    columns: tuple[Column, ...]
    values: FloatArray
    answers: Array
    classes: Array | None
    sample_weights: FloatArray
    weights: FloatArray
    splits: tuple[Split, ...] = ()

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @cached_property
    def originals(self) -> IntArray:
        """A number for each row, shared by its copies alone, in order of first appearance."""
        return _by_first_appearance(_lots(self.values, 0))

    def take(self, rows: IntArray) -> Self:
        """Some of the rows, with what is left of each split."""
        places = np.full(len(self), -1)
        places[rows] = np.arange(len(rows))
        moved = ((places[train], places[test]) for train, test in self.splits)
        splits = (Split(train[train >= 0], test[test >= 0]) for train, test in moved)
        return replace(
            self,
            values=self.values[rows],
            answers=self.answers[rows],
            sample_weights=self.sample_weights[rows],
            weights=self.weights[rows],
            splits=tuple(split for split in splits if len(split.train) and len(split.test)),
        )

    def head(self, most: int) -> Self:
        """A fair sample of at most that many rows."""
        return self if len(self) <= most else self.take(np.arange(most))

    def panel(self, points: FloatArray, p: float, rows: IntArray, threads: int | None) -> Panel:
        """Some of the examples, ready to vote from where `points` has them."""
        answers, weights = self.answers[rows], self.weights[rows]
        return Panel(points[rows], p, answers, self.n_classes, weights, threads)

    @cached_property
    def neutral_answers(self) -> Answers:
        """The answers free of names and units: classes by first appearance, or z-scores."""
        weights = self.weights / self.weights.mean()
        if self.classes is None:
            return Answers(np.zeros(len(self), np.int64), _tamed(self.answers), weights)
        return Answers(_by_first_appearance(self.answers), np.ones(len(self)), weights)


def arrange(
    columns: tuple[Column, ...], values: FloatArray, target: Target, seed: int
) -> tuple[Examples, IntArray]:
    """The examples, and the row of `values` that each one is. Their columns are reordered too."""
    answers = target.answers
    places = _column_order(columns, values, target)
    columns, values = tuple(columns[at] for at in places), values[:, places]
    lots = _lots(np.column_stack([values, target.sample_weights]), seed)
    if target.classes is None:
        marks, groups = answers, np.zeros(len(answers), np.int64)
    else:  # A class is known by its rows, not by its name.
        totals = np.zeros(len(target.classes), np.int64)
        np.add.at(totals, answers, lots)
        marks, groups = totals[answers] >> 11, answers
    lots = _lots(np.column_stack([lots >> 11, marks]), seed)
    # Copies of a row draw different lots, or a sample would take all of them or none.
    lots = _lots(np.column_stack([lots >> 11, _ranks_within(lots, lots)]), seed)
    progress = (_ranks_within(groups, lots) + 0.5) / np.bincount(groups)[groups]
    order = np.lexsort((lots, progress))
    table = Examples(
        columns, values, answers, target.classes, target.sample_weights, target.weights
    )
    return table.take(order), order


def _tamed(numbers: FloatArray) -> FloatArray:
    """Z-scores with the tails drawn in, so that a few extreme targets do not shape the space."""
    scores = z_scores(numbers)
    return z_scores(np.arcsinh(scores - np.median(scores)))


def z_scores(numbers: FloatArray) -> FloatArray:
    numbers = numbers / (np.abs(numbers).max() or 1)  # so that squares cannot overflow
    return np.asarray((numbers - numbers.mean()) / (numbers.std() or 1))


def _by_first_appearance(marks: Array) -> IntArray:
    _, firsts, codes = np.unique(marks, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def _column_order(columns: Sequence[Column], values: FloatArray, target: Target) -> list[int]:
    """By content, since a file without a header has no names, and only then by name."""
    answers = target.answers
    marks = answers if target.classes is None else np.bincount(answers)[answers]
    lots = [int(_lots(np.column_stack([cells, marks]), 0).sum()) for cells in values.T]
    return sorted(range(len(columns)), key=lambda at: (lots[at], columns[at].name))


def _lots(table: Array, seed: int) -> IntArray:
    """A random number for each row that depends on its values alone."""
    cells = np.add(table, 0.0, dtype=np.float64, order="C")  # adding turns -0.0 into 0.0
    cells[np.isnan(cells)] = np.inf  # NaN has many spellings
    lots = np.empty(len(cells), np.int64)
    draw_lots(cells.view(np.int64), seed, lots)
    return lots


def _ranks_within(groups: IntArray, lots: IntArray) -> IntArray:
    """Each row's place, by lot, among the rows of its group."""
    order = np.lexsort((lots, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
