"""The parts of a table model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.model.panel import Method
from nearkin.tables.encoding import Space

_FEWEST_PAIRS, _MOST_PAIRS = 256, 2048
_PAIRED_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Voter:
    """One space, the way that neighbours in it are weighed, and its share of each prediction."""

    space: Space
    method: Method
    share: float
    scale: str | None
    """The name of the scale that the space was built from."""

    def importances(self, values: FloatArray) -> FloatArray:
        """Each column's share of the distance between unrelated rows of `values`."""
        n_pairs = min(_MOST_PAIRS, max(_FEWEST_PAIRS, _PAIRED_CELLS // values.shape[1]))
        ones, others = values[np.random.default_rng(0).integers(len(values), size=(2, n_pairs))]
        shares = self.space.column_shares(ones, others).sum(axis=0)
        return np.asarray(shares / (np.sum(shares) or 1))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Training rows as predicted by settings that were chosen without them."""

    rows: IntArray
    """Positions in the model's `values`. A splitter with overlapping tests may repeat some."""
    predictions: FloatArray
    """Rows x classes of probabilities, or rows x 1 of predicted targets."""
    surroundings: FloatArray
    """What a `Survey` found around each row, shaped as `predictions`."""
    distances: FloatArray
    """From each row to the nearest different one, in the space of the model's first voter."""


@dataclass(frozen=True)
class Score:
    """How well the held-out rows were predicted. Higher is better."""

    metric: str
    value: float
    low: float
    high: float
    """`low` to `high` is a 95 % interval for `value`."""
    baseline: float
    """The score of always answering the commonest class, or the mean."""
    rows: int
    recall: Mapping[str, float]
    """For each class among the held-out rows, by its label as text, the share predicted right."""
