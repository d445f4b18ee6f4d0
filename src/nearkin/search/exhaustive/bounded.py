"""Measuring only the rows that a tree or a scan among their images cannot rule out."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.search.exhaustive.base import AnyFinder, PairFinder
from nearkin.search.exhaustive.bounds import Bound, bound_for
from nearkin.search.exhaustive.choice import exhaustive_finder
from nearkin.search.exhaustive.sifting import candidates_within, reach_of, refine
from nearkin.search.metrics import Metric, resolve_metric
from nearkin.search.neighbourhoods import Found, Goal

Build = Callable[[FloatArray, Metric], AnyFinder]


def bounded_finder(points: Array, metric: Metric, build: Build) -> AnyFinder:
    """A finder that uses the metric's bound, if any. `build` makes a tree or a scan."""
    finder, bound = exhaustive_finder(points, metric), bound_for(points, metric)
    if bound is None or not isinstance(finder, PairFinder):
        return finder
    return _Bounded(finder, bound, build(bound.images(points), resolve_metric(p=bound.order)))


class _Bounded:
    def __init__(self, exact: PairFinder, bound: Bound, among_images: AnyFinder) -> None:
        self._exact, self._bound, self._among_images = exact, bound, among_images
        self.most_queries = among_images.most_queries

    def points(self) -> FloatArray:
        return np.asarray(self._exact.points())

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        images, find = self._bound.images(queries), self._among_images.find
        measure = functools.partial(self._exact.measure, queries)
        with np.errstate(over="ignore", invalid="ignore"):
            reach = reach_of(functools.partial(find, images), measure, len(queries), goal)
            limits = self._bound.limits(queries, reach)
        bounded, others = np.flatnonzero(limits < np.inf), np.flatnonzero(~(limits < np.inf))
        for found in find(images[bounded], candidates_within(limits[bounded])):
            yield from refine(found._replace(queries=bounded[found.queries]), measure, goal)
        for first in range(0, len(others), self._exact.most_queries):
            numbers = others[first : first + self._exact.most_queries]
            for found in self._exact.find(queries[numbers], goal.of(numbers)):
                yield found._replace(queries=numbers[found.queries])
