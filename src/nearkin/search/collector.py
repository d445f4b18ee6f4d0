"""What the tree and the scan share: pools for their results, enlarged when ties overflow them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.collect import OVERFLOWED, Judge, Results, finish
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.exact import Ruler
from nearkin.kernels.search.matrix import Matrix
from nearkin.kernels.search.pool import FEW, Pool
from nearkin.search.neighbourhoods import Found, Goal

POOL_PAIRS = 1 << 19  # for one batch of queries, unless one query needs more
_FIRST_GUESS = 128  # of how many rows lie within a radius


def new_pool(pairs: int) -> Pool:
    return Pool(np.empty(pairs + FEW), np.empty(pairs + FEW, np.int32))


class Collector(ABC):
    """A finder that rules rows out by a gauge, and has the rest measured and collected."""

    most_queries: int  # in a batch

    def __init__(self, ruler: Ruler, gauge: Gauge, matrix: Matrix) -> None:
        self.ruler, self.gauge, self.matrix = ruler, gauge, matrix

    @abstractmethod
    def points(self) -> FloatArray:
        """A table that has each of this finder's points at its row number."""

    @abstractmethod
    def _search(self, judge: Judge, results: Results) -> None:
        """Offer `results` every row that may be within each query's reach."""

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        capacity = 2 * (goal.k if goal.reach is None else min(goal.k, _FIRST_GUESS)) + 6 * LANES
        waiting = np.arange(len(queries))
        while len(waiting):
            step, overflowed = max(1, POOL_PAIRS // capacity), []
            for start in range(0, len(waiting), step):
                numbers = waiting[start : start + step]
                batch = queries if len(numbers) == len(queries) else queries[numbers]
                found, again = self._collect(batch, numbers, goal.of(numbers), capacity)
                overflowed += again
                if len(found.queries):
                    yield found
            waiting, capacity = np.array(overflowed, np.int64), 4 * capacity

    def _collect(
        self, queries: FloatArray, numbers: IntArray, goal: Goal, capacity: int
    ) -> tuple[Found, list[int]]:
        size = len(queries)
        results = Results(
            goal.k,
            goal.tie_factor,
            capacity,
            pools=new_pool(size * capacity),
            sizes=np.zeros(size, np.int64),
            reach=np.full(size, np.inf) if goal.reach is None else goal.reach,
            spare=new_pool(capacity),
            buckets=np.empty(capacity, np.int64),
            panel=np.empty(LANES * self.ruler.columns),
        )
        self._search(Judge(self.ruler, self.matrix, queries), results)
        offsets, again = np.empty(size + 1, np.int64), []
        if finish(results, offsets):
            done = results.reach != OVERFLOWED
            numbers, again = numbers[done], numbers[~done].tolist()
            offsets = offsets[np.append(done, True)]
        keys, rows = (array[: offsets[-1]] for array in results.pools)
        return Found(numbers, offsets, rows.astype(np.int64), keys.copy()), again
