"""Measuring only the rows that a tree or a scan among their images cannot rule out."""

from collections.abc import Callable, Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.search.exhaustive.base import Finder, PairFinder
from nearkin.search.exhaustive.bounds import Bound, bound_for
from nearkin.search.exhaustive.choice import exhaustive_finder
from nearkin.search.exhaustive.sifting import ragged_lines, sift
from nearkin.search.metrics import Metric, resolve_metric
from nearkin.search.neighbourhoods import Found, Goal

Build = Callable[[FloatArray, Metric], Finder]


def bounded_finder(points: Array, metric: Metric, build: Build) -> Finder:
    """A finder that uses the metric's bound, if any. `build` makes a tree or a scan."""
    finder, bound = exhaustive_finder(points, metric), bound_for(points, metric)
    if bound is None or not isinstance(finder, PairFinder):
        return finder
    return _Bounded(finder, bound, build(bound.images(points), resolve_metric(p=bound.order)))


class _Bounded:
    def __init__(self, exact: PairFinder, bound: Bound, among_images: Finder) -> None:
        self._exact, self._bound, self._among_images = exact, bound, among_images
        self.most_queries = among_images.most_queries

    def points(self) -> FloatArray:
        return np.asarray(self._exact.points())

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        images = self._bound.images(queries)
        with np.errstate(over="ignore", invalid="ignore"):
            reach = self._reach(queries, images, goal) if goal.reach is None else goal.reach
            limits = self._bound.limits(queries, reach)
        bounded, others = np.flatnonzero(limits < np.inf), np.flatnonzero(~(limits < np.inf))
        for found in self._among_images.find(images[bounded], Goal(2**31, 2.0, limits[bounded])):
            numbers = bounded[found.queries]
            lines = ragged_lines(found.offsets, found.rows, self._keys(queries, numbers, found))
            yield from _numbered(sift(lines, goal.of(numbers)), numbers)
        for first in range(0, len(others), self._exact.most_queries):
            numbers = others[first : first + self._exact.most_queries]
            yield from _numbered(self._exact.find(queries[numbers], goal.of(numbers)), numbers)

    def _reach(self, queries: FloatArray, images: FloatArray, goal: Goal) -> FloatArray:
        """The true k nearest are no farther than the k rows whose images are nearest."""
        reach = np.empty(len(queries))
        for found in self._among_images.find(images, Goal(goal.k, 1.0)):
            keys = self._keys(queries, found.queries, found).reshape(len(found.queries), -1)
            reach[found.queries] = keys.max(axis=1) * goal.tie_factor
        return reach

    def _keys(self, queries: FloatArray, numbers: IntArray, found: Found) -> FloatArray:
        return self._exact.measure(queries, np.repeat(numbers, np.diff(found.offsets)), found.rows)


def _numbered(batches: Iterator[Found], numbers: IntArray) -> Iterator[Found]:
    return (found._replace(queries=numbers[found.queries]) for found in batches)
