"""From known keys, or bounds on them, to results."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.search.tiles import sift as kernels
from nearkin.kernels.search.tiles.sift import BARRED, Lines, Sieve
from nearkin.search.collector import new_pool
from nearkin.search.neighbourhoods import Found, Goal

Measure = Callable[[IntArray, IntArray], FloatArray]  # from queries and rows to the pairs' keys

_ROOM = 1 << 17  # results in one batch, unless one line has more


def sift(lines: Lines, goal: Goal) -> Iterator[Found]:
    """What the goal asks of each line."""
    count, longest, first = len(lines.sizes), int(lines.sizes.max(initial=0)), 0
    reach = np.full(count, np.inf) if goal.reach is None else np.array(goal.reach)
    sieve = Sieve(goal.k, goal.tie_factor, reach, new_pool(longest), np.empty(longest, np.int64))
    kept = new_pool(longest + _ROOM)
    while first < count:
        offsets = np.empty(count - first + 1, np.int64)
        done = kernels.sift(lines, sieve, first, kept, longest + _ROOM, offsets)
        keys, rows = (array[: offsets[done]] for array in kept)
        numbers = np.arange(first, first + done)
        yield Found(numbers, offsets[: done + 1], rows.astype(np.int64), keys.copy())
        first += done


def tile_lines(keys: FloatArray) -> Lines:
    """The lines of a table of keys, which has a column for each row."""
    numbers = np.arange(len(keys))
    rows = np.arange(keys.shape[1], dtype=np.int32)
    return chosen_lines(keys, numbers, rows[None], np.zeros_like(numbers))


def chosen_lines(keys: FloatArray, queries: IntArray, rosters: Array, choices: IntArray) -> Lines:
    """A line for each of `queries` in a table of keys, among the rows of its choice of roster."""
    height = keys.shape[1]
    sizes = np.full(len(queries), height)
    return Lines(keys.ravel(), queries * height, rosters.ravel(), choices * height, sizes)


def as_rosters(allowed: Array) -> Array:
    """Rosters for `chosen_lines`, from a line of truth values for each."""
    return np.where(allowed, np.arange(allowed.shape[1], dtype=np.int32), BARRED).copy("C")


def ragged_lines(offsets: Array, rows: Array, keys: Array) -> Lines:
    starts, sizes = offsets[:-1].astype(np.int64), np.diff(offsets).astype(np.int64)
    return Lines(np.asarray(keys, np.float64), starts, np.asarray(rows, np.int32), starts, sizes)


def reach_of(
    search: Callable[[Goal], Iterable[Found]], measure: Measure, size: int, goal: Goal
) -> FloatArray:
    """For `size` queries, a key that no result exceeds, from a search by stand-ins for the keys."""
    if goal.reach is not None:
        return goal.reach
    reach = np.full(size, np.inf)
    for found in search(Goal(goal.k, 1.0)):  # The true k nearest are no farther than any k rows.
        if len(found.rows) == goal.k * len(found.queries):
            reach[found.queries] = _keys_of(found, measure).reshape(-1, goal.k).max(axis=1)
    with np.errstate(over="ignore"):
        return np.asarray(reach * goal.tie_factor)


def candidates_within(limits: FloatArray) -> Goal:
    return Goal(2**31, 2.0, limits)


def refine(candidates: Found, measure: Measure, goal: Goal) -> Iterator[Found]:
    """Measure the candidates, and pick from them what the goal asks."""
    lines = ragged_lines(candidates.offsets, candidates.rows, _keys_of(candidates, measure))
    for best in sift(lines, goal.of(candidates.queries)):
        yield best._replace(queries=candidates.queries[best.queries])


def _keys_of(found: Found, measure: Measure) -> FloatArray:
    return measure(np.repeat(found.queries, np.diff(found.offsets)), found.rows)
