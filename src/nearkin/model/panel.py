"""The training rows in one space, ready to vote."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.kernels.auto.linear import SCRATCH_LINES, tilt_weights
from nearkin.kernels.auto.padding import padded
from nearkin.model.surroundings import SURVEYED_ROWS, Survey
from nearkin.search import Index, Neighbourhoods, resolve_metric
from nearkin.voting import Ballots, Electorate, Rule, count, vote, vote_shares
from nearkin.voting.counting import shares


class Method(NamedTuple):
    """How neighbours become a prediction: a vote, or with a `ridge` a local linear fit."""

    rule: Rule
    ridge: float = 0.0


class Panel:
    """An index of points with their answers: class numbers, or targets if `n_classes` is 0.

    In every method, `queries=None` means each of the points with itself left out.
    """

    def __init__(
        self,
        points: FloatArray,
        p: float,
        answers: Array,
        n_classes: int,
        weights: FloatArray,
        threads: int | None = None,
    ) -> None:
        self.points, self._threads = points, threads
        self.index = Index(points, resolve_metric("minkowski", p=p), threads)
        self._electorate = Electorate.of(answers, n_classes, weights, self.index.leaders)
        self._bounds = float(answers.min()), float(answers.max())
        self._answers, self._n_classes = answers, n_classes

    def predict(
        self, queries: FloatArray | None, methods: Sequence[Method], surveys: bool = False
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """From one search: probabilities or means, and each query's distance to its nearest row.

        The first result is methods x queries x classes, with one "class" in a regression.
        The last is what a `Survey` finds around each query, if asked for.
        """
        n_queries = len(self.points if queries is None else queries)
        values = np.empty((len(methods), n_queries, self._electorate.width))
        nearest = np.empty(n_queries)
        surroundings = np.empty((n_queries, self._electorate.width if surveys else 0))
        survey = self._survey if surveys else None
        rules = [self._within_reach(method.rule, queries) for method in methods]
        if any(rule.k is None for rule in rules):
            outcome = vote(
                self.index,
                self._electorate,
                queries,
                rules,
                probabilities=True,
                threads=self._threads,
            )
            values, methods, rules = outcome.values, [], []
        votes = [slot for slot, method in enumerate(methods) if not method.ridge]
        fits = [slot for slot, method in enumerate(methods) if method.ridge]

        def consume(found: Neighbourhoods) -> None:
            ballots = self._electorate.ballots(
                found, self.index.n_columns, leave_out=queries is None
            )
            nearest[found.queries] = ballots.distances[ballots.offsets[:-1]]
            if survey:
                surroundings[found.queries] = survey.describe(found, leave_out=queries is None)
            if votes:
                chosen, sizes = [rules[slot] for slot in votes], self._electorate.class_counts
                outcome = count(ballots, chosen, sizes, probabilities=True)
                values[np.array(votes)[:, None], found.queries] = outcome.values
            seated = {rule: shares(ballots, rule) for rule in {rules[slot] for slot in fits}}
            for slot in fits:
                asked = (self.points if queries is None else queries)[found.queries]
                fit = self._tilted(seated[rules[slot]], asked, methods[slot].ridge)
                terms = fit.weights * fit.choices[:, 0]
                values[slot, found.queries, 0] = np.add.reduceat(terms, fit.offsets[:-1])

        n_voters = self.index.n_rows - (queries is None)
        least = min(SURVEYED_ROWS, n_voters) if surveys else 1
        reach = max([least, *(rule.reach(n_voters) for rule in rules)])
        self.index.visit(queries, consume, k=reach, threads=self._threads)
        return values, nearest, surroundings

    def weigh(self, queries: FloatArray, method: Method) -> Ballots:
        """Each row that has a say in a query, nearest first, with weights that sum to 1."""
        rule = self._within_reach(method.rule, queries)
        ballots = vote_shares(self.index, self._electorate, queries, rule)
        return self._tilted(ballots, queries, method.ridge) if method.ridge else ballots

    def _within_reach(self, rule: Rule, queries: FloatArray | None) -> Rule:
        """A fold may hold fewer rows than the k that the whole table allows."""
        return rule._replace(k=rule.k and min(rule.k, self.index.n_rows - (queries is None)))

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self.index, self._answers, self._n_classes)

    @cached_property
    def _padded_points(self) -> FloatArray:
        return padded(self.points, np.float64)

    def _tilted(self, ballots: Ballots, queries: FloatArray, ridge: float) -> Ballots:
        points, weights = self._padded_points, ballots.weights.copy()
        most = int(np.diff(ballots.offsets).max(initial=0))
        tilt_weights(
            points,
            padded(queries, np.float64),
            ballots.offsets,
            ballots.rows,
            ballots.choices.ravel(),
            float(ridge),
            self._bounds,
            np.empty((SCRATCH_LINES + most, points.shape[1])),
            weights,
        )
        return ballots._replace(weights=weights)
