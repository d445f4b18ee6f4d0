"""What the exhaustive finders share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from nearkin.arrays import FloatArray, IntArray, Rows
from nearkin.search.exhaustive.sifting import sift, tile_lines
from nearkin.search.metrics import Metric
from nearkin.search.neighbourhoods import Found, Goal

_TILE_KEYS = 1 << 19


class Finder(Protocol):
    most_queries: int  # for one call of `find`

    def points(self) -> Rows: ...

    def find(self, queries: Rows, goal: Goal) -> Iterator[Found]: ...


class ExhaustiveFinder(ABC):
    def __init__(self, points: Rows, metric: Metric) -> None:
        self._points, self._metric = points, metric
        self._height, self._columns = points.shape
        self.most_queries = self.tile_queries = max(1, _TILE_KEYS // self._height)

    def points(self) -> Rows:
        return self._points

    @abstractmethod
    def keys(self, queries: Rows) -> FloatArray:
        """The key of every row for each of up to `tile_queries` queries, in a new array."""

    def find(self, queries: Rows, goal: Goal) -> Iterator[Found]:
        return sift(tile_lines(self.keys(queries)), goal)


class PairFinder(ExhaustiveFinder):
    """A finder that measures one pair at a time."""

    @abstractmethod
    def measure(self, queries: Rows, owners: IntArray, rows: IntArray) -> FloatArray:
        """The key of each of `rows` for its owner among the queries."""

    def keys(self, queries: Rows) -> FloatArray:
        owners, rows = np.indices((queries.shape[0], self._height))
        return self.measure(queries, owners.ravel(), rows.ravel()).reshape(rows.shape)


class AmongDistinct:
    """A finder that was given only the training rows `order`, with the others' copies."""

    def __init__(self, finder: Finder, order: IntArray) -> None:
        self._finder, self._order, self.most_queries = finder, order, finder.most_queries

    def points(self) -> Rows:
        """A table that has each of this finder's points at its row number."""
        return self._finder.points()[np.searchsorted(self._order, np.arange(self._order[-1] + 1))]

    def find(self, queries: Rows, goal: Goal) -> Iterator[Found]:
        for found in self._finder.find(queries, goal):
            yield found._replace(rows=self._order[found.rows])
