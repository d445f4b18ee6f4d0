"""The score of each rule, summed up block by block where the score allows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.dask.graphs import chunks_of
from nearkin.dask.routing import Search
from nearkin.dask.shards import Queries, rows_from
from nearkin.errors import InputError
from nearkin.estimators.targets import as_numbers, as_weights, encode
from nearkin.selection.scores import SCORERS, explained, unit_of
from nearkin.voting import Outcome

_OF_SQUARES = ("r2", "neg_root_mean_squared_error")


class Sums(NamedTuple):
    """Weighted sums over a block's rows."""

    weight: float
    by_rule: FloatArray  # of row scores, or of each output's squared errors
    mean: Any = None  # of each output's truth
    squares: Any = None  # of the truth's distance from that mean
    unit: Any = None  # of each output, in which the mean and both squares are measured

    def in_unit(self, unit: FloatArray) -> "Sums":
        scale = self.unit / unit
        errors, squares = self.by_rule * scale**2, self.squares * scale**2
        return Sums(self.weight, errors, self.mean * scale, squares, unit)


class Marked(NamedTuple):
    """A block's rows in full, for the scores that are not sums."""

    truth: Array
    outcome: Outcome
    weights: FloatArray


@dataclass(frozen=True)
class Marking:
    """Scores outcomes by one of `SCORERS`. `classes` is None in a regression."""

    scoring: str
    classes: Array | None

    def of(self, search: Search, n_rules: int, n_rows: int, y: Any, weights: Any) -> Any:
        """A lazy score for each rule. With `y=None`, the queries are training rows."""
        graph, firsts = search.graph, np.cumsum([0, *search.sizes]).tolist()
        columns: list[Sequence[Any]] = []
        for array in y, weights:
            graph.update({} if array is None else array.dask)
            columns.append([None] * len(search.sizes) if array is None else chunks_of(array))
        marks = [
            graph.add(
                "mark",
                self._mark,
                block.answer,
                block.queries if y is None else columns[0][block.chunk],
                columns[1][block.chunk],
                range(block.start, block.stop),
                firsts[block.chunk],
            )
            for block in search.blocks
        ]
        return graph.array("scores", [(self._total, n_rows, *marks)], ((n_rules,),), np.float64)

    def _mark(
        self, outcomes: list[Outcome], y: Any, weights: Any, rows: range, first: int
    ) -> Sums | Marked:
        outcome, part = outcomes[0], slice(rows.start, rows.stop)
        with rows_from(first + rows.start):
            truth = y.choices if isinstance(y, Queries) else self._truth(np.asarray(y[part]))
            weights = as_weights(1 if weights is None else weights[part], len(rows))
        assert truth is not None
        truth = truth.reshape(len(rows), -1) if self.classes is None else truth.ravel()
        if by_row := SCORERS[self.scoring].by_row:
            return Sums(weights.sum(), (by_row(truth, outcome) * weights).sum(axis=1))
        if self.scoring not in _OF_SQUARES:
            return Marked(truth, outcome, weights)
        # The largest unit of any block is the common one, so a block of zeros must have a tiny one.
        unit = unit_of(np.abs(np.vstack([truth, *outcome.values])).clip(min=1e-300))
        truth, values = truth / unit, outcome.values / unit
        mean = weights @ truth / (weights.sum() or 1)
        errors, squares = np.square(values - truth), np.square(truth - mean)
        return Sums(weights.sum(), weights @ errors, mean, weights @ squares, unit)

    def _truth(self, y: Array) -> FloatArray | IntArray:
        if self.classes is None:
            return as_numbers(y, "y")
        labels, codes = encode(y.ravel())
        known = {label: code for code, label in enumerate(self.classes.tolist())}
        truth = np.array([known.get(label, -1) for label in labels.tolist()], np.int64)[codes]
        if truth.min() < 0 and self.scoring != "accuracy":
            raise InputError(
                f"y has a class in row {truth.argmin()} that the training rows lack. "
                'Drop such rows, or score by "accuracy".'
            )
        return truth

    def _total(self, n_rows: int, *marks: Any) -> FloatArray:
        if isinstance(marks[0], Marked):
            truth, outcomes, weights = zip(*marks, strict=True)
            outcome = Outcome.joined(outcomes)
            return SCORERS[self.scoring].score(
                np.concatenate(truth), outcome, np.concatenate(weights)
            )
        if self.scoring in _OF_SQUARES:
            unit = np.max([sums.unit for sums in marks], axis=0)
            marks = tuple(sums.in_unit(unit) for sums in marks)
        weight = sum(sums.weight for sums in marks)
        means: FloatArray = np.sum([sums.by_rule for sums in marks], axis=0) / weight
        if self.scoring not in _OF_SQUARES:
            return means
        if self.scoring != "r2":
            return np.asarray(-(np.sqrt(means) * unit).mean(axis=1))
        centre = sum(sums.weight * sums.mean for sums in marks) / weight
        spread = np.sum([s.squares + s.weight * np.square(s.mean - centre) for s in marks], axis=0)
        return explained(means, spread / weight) if n_rows > 1 else np.full(len(means), np.nan)
