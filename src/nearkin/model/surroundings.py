"""What lies around a query, whatever k the model votes with.

A vote among one or two rows says little about its own certainty. So the search that predicts a
query can also describe a wider neighbourhood, for intervals and sets to adapt to.
"""

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.search import Index, Neighbourhoods
from nearkin.voting import Electorate, Rule, count

SURVEYED_ROWS = 12


class Survey:
    """Each class's share of the nearest rows, or the standard deviation of their targets."""

    def __init__(self, index: Index, answers: Array, n_classes: int) -> None:
        self._n_columns = index.n_columns
        if n_classes:
            self._electorate = Electorate.of_classes(answers, n_classes, None, index.leaders)
        else:
            # Means of a power and its square survive the gathering of identical rows.
            self._unit = float(np.ptp(answers)) or 1.0
            scaled = (answers - np.median(answers)) / self._unit
            powers = np.column_stack([scaled, scaled**2])
            self._electorate = Electorate.of_numbers(powers, None, index.leaders)

    def describe(self, found: Neighbourhoods, leave_out: bool) -> FloatArray:
        """Queries x classes, or queries x 1, for neighbourhoods that reach `SURVEYED_ROWS`."""
        ballots = self._electorate.ballots(found, self._n_columns, leave_out=leave_out)
        rules, sizes = [Rule(SURVEYED_ROWS)], self._electorate.class_counts
        means: FloatArray = count(ballots, rules, sizes, probabilities=True).values[0]
        if self._electorate.has_classes:
            return means
        variances = means[:, 1:] - means[:, :1] ** 2
        return np.asarray(np.sqrt(variances.clip(min=0)) * self._unit)
