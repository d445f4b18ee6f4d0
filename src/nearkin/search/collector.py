"""What the tree and the scan share: pools for their results, enlarged when ties overflow them."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.lanes import LANES
from nearkin.kernels.search.collect import OVERFLOWED, Judge, Results, finish, pack
from nearkin.kernels.search.estimates import Gauge
from nearkin.kernels.search.exact import Ruler
from nearkin.kernels.search.matrix import Matrix
from nearkin.kernels.search.pool import FEW, Pool
from nearkin.search.copies import distinct_rows
from nearkin.search.neighbourhoods import Found, Goal

POOL_PAIRS = 1 << 19  # for one batch of queries, unless one query needs more
_FIRST_GUESS = 128  # of how many rows lie within a radius
_TRIAL = 16
_CACHE_LINE = 64


def aligned_empty(size: int, dtype: DTypeLike = np.float64) -> Array:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + _CACHE_LINE, dtype)
    address = ctypes.addressof(ctypes.c_char.from_buffer(spare.data))  # NumPy's own way is slower.
    first = -address % _CACHE_LINE // spare.itemsize
    return spare[first : first + size]


def aligned_zeros(size: int, dtype: DTypeLike = np.float64) -> Array:
    zeros = aligned_empty(size, dtype)
    zeros.fill(0)
    return zeros


def new_pool(pairs: int) -> Pool:
    return Pool(np.empty(pairs + FEW), np.empty(pairs + FEW, np.int32))


class Collector(ABC):
    """A finder that rules rows out by a gauge, and has the rest measured and collected."""

    most_queries: int  # in a batch
    nearby_queries: int  # It gains if each run of this many lies close together.

    def __init__(self, ruler: Ruler, gauge: Gauge, matrix: Matrix, has_copies: bool) -> None:
        self.ruler, self.gauge, self.matrix, self._has_copies = ruler, gauge, matrix, has_copies

    @abstractmethod
    def points(self) -> FloatArray:
        """A table that has each of this finder's points at its row number."""

    @abstractmethod
    def _search(self, judge: Judge, results: Results) -> None:
        """Offer `results` every row that may be within each query's reach."""

    def find(self, queries: FloatArray, goal: Goal) -> Iterator[Found]:
        capacity = 2 * (goal.k if goal.reach is None else min(goal.k, _FIRST_GUESS)) + 6 * LANES
        waiting = np.arange(len(queries))
        # A few queries show how much room a radius needs, before the rest run out of it.
        is_trial = goal.reach is not None and len(queries) > 4 * _TRIAL
        while len(waiting):
            step = min(max(1, POOL_PAIRS // capacity), _TRIAL if is_trial else len(waiting))
            numbers, waiting = waiting[:step], waiting[step:]
            batch = queries if step == len(queries) else queries[numbers]
            found, again = self._collect(batch, numbers, goal.of(numbers), capacity)
            if len(found.queries):
                yield found
            is_trial = is_trial and len(again) > 0
            if len(again):
                waiting, capacity = np.concatenate([again, waiting]), 4 * capacity

    def _collect(
        self, queries: FloatArray, numbers: IntArray, goal: Goal, capacity: int
    ) -> tuple[Found, IntArray]:
        answers = None
        if self._has_copies and goal.reach is None and len(queries) > LANES:
            queries, answers = distinct_rows(queries)  # Queries repeat where training rows do.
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
            panel=aligned_zeros(LANES * self.ruler.columns),
        )
        self._search(Judge(self.ruler, self.matrix, queries), results)
        answers, again = np.arange(size) if answers is None else answers, numbers[:0]
        offsets = np.empty(len(answers) + 1, np.int64)
        overflowed = finish(results, size, answers, offsets)
        rows, keys = np.empty(offsets[-1], np.int64), np.empty(offsets[-1])
        pack(results.pools, capacity, answers, offsets, rows, keys)
        if overflowed:
            done = results.reach[answers] != OVERFLOWED
            numbers, again = numbers[done], numbers[~done]
            offsets = offsets[np.append(done, True)]
        return Found(numbers, offsets, rows, keys), again
