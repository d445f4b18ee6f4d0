"""What the training rows vote for, with identical rows gathered into blocs."""

import math
import sys
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, owners_of
from nearkin.kernels.voting.sums import add_earlier
from nearkin.kernels.voting.tally import LARGEST
from nearkin.search import Neighbourhoods
from nearkin.search.neighbourhoods import offsets_of
from nearkin.voting.ballots import Ballots

# Weights and targets within these powers of two can be multiplied and summed over any table.
_WEIGHT_RANGE, _TARGET_RANGE = 64, 800


class Blocs(NamedTuple):
    """Sets of identical rows that vote alike. A leader's blocs begin at `starts[leader]`."""

    starts: IntArray
    rows: IntArray
    counts: IntArray
    weights: FloatArray
    choices: Array
    of_row: IntArray


class Electorate:
    """The class or targets, and the positive weight, of each row of an index.

    `leaders` is the index's. `balanced` gives each class the same total of class weight.
    Only the ratios of weights matter, so they are kept in units of `2 ** exponent`, which is 1
    unless their sums would overflow or vanish.
    """

    def __init__(
        self,
        choices: Array,
        class_counts: IntArray,
        weights: Array | None,
        leaders: IntArray | None,
        balanced: bool = False,
    ) -> None:
        self.choices = choices
        self.class_counts = class_counts
        self.leaders = leaders
        self.balanced = balanced
        self.weights = np.ones(len(choices)) if weights is None else np.array(weights, np.float64)
        self.exponent = 0 if weights is None else _excess(self.weights, _WEIGHT_RANGE)
        self.exponent += 0 if self.has_classes else _excess(choices, _TARGET_RANGE)
        if self.exponent:
            self.weights = np.ldexp(self.weights, -self.exponent).clip(sys.float_info.min)
        if balanced:
            self.weights *= len(choices) / np.count_nonzero(class_counts) / class_counts[choices]
        self._all_weigh_one = weights is None and not balanced and not self.exponent
        self.blocs = None if leaders is None else self._gather(leaders)

    @classmethod
    def of_classes(
        cls,
        codes: Array,
        n_classes: int,
        weights: Array | None = None,
        leaders: IntArray | None = None,
        balanced: bool = False,
    ) -> Self:
        """Rows that vote for classes numbered from 0."""
        codes = np.array(codes, np.int64)
        return cls(codes, np.bincount(codes, minlength=n_classes), weights, leaders, balanced)

    @classmethod
    def of_numbers(
        cls, targets: Array, weights: Array | None = None, leaders: IntArray | None = None
    ) -> Self:
        """Rows that vote for a number, or for one in each column of `targets`."""
        targets = np.array(targets, np.float64, order="C").reshape(len(targets), -1)
        return cls(targets, np.empty(0, np.int64), weights, leaders)

    @classmethod
    def of(
        cls,
        answers: Array,
        n_classes: int,
        weights: Array | None = None,
        leaders: IntArray | None = None,
    ) -> Self:
        """Rows that vote for classes or, where there are 0 of those, for numbers."""
        if n_classes:
            return cls.of_classes(answers, n_classes, weights, leaders)
        return cls.of_numbers(answers, weights, leaders)

    @property
    def has_classes(self) -> bool:
        return self.choices.ndim == 1

    @property
    def width(self) -> int:
        """The number of classes, or of targets."""
        return len(self.class_counts) if self.has_classes else self.choices.shape[1]

    @cached_property
    def delegates(self) -> "Electorate":
        """An electorate with one row for each bloc, which has the weight of the whole bloc."""
        assert self.blocs is not None
        return Electorate(self.blocs.choices, self.class_counts, self.blocs.weights, None)

    @cached_property
    def most_blocs(self) -> int:
        """The most blocs that any set of identical rows has."""
        return 1 if self.blocs is None else int(np.diff(self.blocs.starts).max())

    @cached_property
    def terms(self) -> FloatArray:
        """What adds up over rows: a line of weights, then one of weighted values a target."""
        if self.has_classes:
            return self.weights[None]
        return np.ascontiguousarray(np.vstack([self.weights, self.choices.T * self.weights]))

    def ballots(
        self,
        found: Neighbourhoods,
        n_columns: int,
        *,
        leave_out: bool = False,
        singly: int | None = None,
    ) -> Ballots:
        """The ballots of the rows found; `leave_out` says that the queries are training rows.

        `ties="first"` must tell identical rows apart: `singly` is how many of each set, at most,
        get an entry of their own.
        """
        if self.blocs is None:
            return self.ballots_of_rows(found, n_columns, leave_out=leave_out)
        blocs = self.blocs if singly is None else self._single_rows
        starts = blocs.starts.take(found.rows)
        sizes = blocs.starts[1:].take(found.rows) - starts
        if singly is not None:
            sizes = np.minimum(sizes, singly + leave_out)
        offsets, keys, entries = found.offsets, found.keys, starts
        if sizes.sum() > len(sizes):
            bounds = offsets_of(sizes)
            sources = owners_of(bounds)
            offsets, keys = bounds[offsets], keys.take(sources)
            entries = (starts - bounds[:-1]).take(sources) + np.arange(bounds[-1])
        ballots = Ballots(
            offsets,
            keys,
            blocs.rows.take(entries),
            blocs.counts.take(entries),
            blocs.weights.take(entries),
            blocs.choices.take(entries, 0),
            found.power,
            n_columns,
        )
        if not leave_out:
            return ballots
        queries = found.queries[ballots.owners]
        own = np.flatnonzero(entries == blocs.of_row[queries])
        ballots.counts[own] -= 1
        own = own[ballots.counts[own] > 0]
        if len(own):
            others = self._terms_of_others[queries[own]]
            ballots.weights[own] = others[:, 0]
            if not self.has_classes:
                ballots.choices[own] = means_of(others)
        return self._rebalance(ballots.keep(ballots.counts > 0), found.queries)

    def ballots_of_rows(
        self, found: Neighbourhoods, n_columns: int, *, leave_out: bool = False
    ) -> Ballots:
        """The ballots of neighbourhoods in which each entry is a single row."""
        weights = np.ones(len(found.rows)) if self._all_weigh_one else self.weights.take(found.rows)
        choices = self.choices.take(found.rows, 0)
        ballots = Ballots(
            found.offsets,
            found.keys,
            found.rows,
            found.counts,
            weights,
            choices,
            found.power,
            n_columns,
        )
        return self._rebalance(ballots, found.queries) if leave_out else ballots

    def classmate_boost(self, left_out: IntArray) -> FloatArray:
        """By how much balancing raises the weight of a row's class once the row is left out."""
        sizes = self.class_counts[self.choices[left_out]]
        boost: FloatArray = sizes / np.maximum(sizes - 1, 1)
        return boost

    def _rebalance(self, ballots: Ballots, left_out: IntArray) -> Ballots:
        if self.balanced:
            owners = ballots.owners
            classmates = ballots.choices == self.choices[left_out][owners]
            ballots.weights[classmates] *= self.classmate_boost(left_out)[owners[classmates]]
        return ballots

    def _gather(self, leaders: IntArray) -> Blocs:
        # Most rows vote as their leader does, so only the dissenters need sorting.
        rows, founders = np.flatnonzero(leaders == np.arange(len(leaders))), leaders
        if self.has_classes:
            dissenters = np.flatnonzero(self.choices != self.choices.take(leaders))
            pairs = leaders[dissenters].astype(np.int64) * self.width + self.choices[dissenters]
            _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
            founders = np.array(leaders, np.int64)
            founders[dissenters] = dissenters[first][pair]
            rows = np.append(rows, dissenters[first])
            rows = rows[np.argsort(leaders.take(rows), kind="stable")]
        numbers = np.empty(len(leaders), np.int64)
        numbers[rows] = np.arange(len(rows))
        of_row = numbers.take(founders)
        sums = [np.asarray(np.bincount(of_row, line), float) for line in self.terms]
        choices = self.choices.take(rows) if self.has_classes else means_of(np.stack(sums, 1))
        starts = _starts(leaders.take(rows), len(leaders))
        return Blocs(starts, rows, np.bincount(of_row), sums[0], choices, of_row)

    @cached_property
    def _single_rows(self) -> Blocs:
        assert self.leaders is not None
        rows = np.argsort(self.leaders, kind="stable")
        starts = _starts(self.leaders, len(rows))
        weights, choices = self.weights[rows], self.choices[rows]
        return Blocs(starts, rows, np.ones_like(rows), weights, choices, np.argsort(rows))

    @cached_property
    def _terms_of_others(self) -> FloatArray:
        """For each row, the terms summed over the rest of its bloc.

        Earlier and later rows are added: subtracting the row from the whole would let a huge
        target leak into its own prediction through rounding.
        """
        assert self.blocs is not None
        sums = []
        for order in (slice(None), slice(None, None, -1)):
            terms = self.terms.T[order].copy()
            earlier = np.zeros_like(terms)
            add_earlier(self.blocs.of_row[order].copy(), terms, np.zeros_like(terms), earlier)
            sums.append(earlier[order])
        total: FloatArray = sums[0] + sums[1]
        return total


def means_of(totals: FloatArray) -> FloatArray:
    """The mean targets from lines of summed `terms`."""
    with np.errstate(over="ignore"):
        return np.clip(totals[:, 1:] / totals[:, :1], -LARGEST, LARGEST)


def _excess(values: Array, allowed: int) -> int:
    """By how many powers of two the largest value is above `2 ** allowed`, or below its inverse."""
    exponent = math.frexp(max(values.max(initial=0), -values.min(initial=0)))[1]
    return exponent - min(max(exponent, -allowed), allowed)


def _starts(leaders: IntArray, n_rows: int) -> IntArray:
    """Where each leader's run begins, once `leaders` is sorted."""
    return offsets_of(np.bincount(leaders, minlength=n_rows))
