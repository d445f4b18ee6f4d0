"""From known keys, or bounds on them, to results."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.search.tiles import sift as kernels
from nearkin.kernels.search.tiles.sift import BARRED, Lines, Sieve
from nearkin.search.collector import new_pool
from nearkin.search.neighbourhoods import Found, Goal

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
    return Lines(keys.astype(np.float64), starts, rows.astype(np.int32), starts, sizes)


def refine(
    search_bounds: Callable[[Goal], Iterable[Found]],
    measure: Callable[[IntArray, IntArray], FloatArray],
    limit: Callable[[FloatArray], FloatArray],
    size: int,
    goal: Goal,
) -> Iterator[Found]:
    """Answer `size` queries exactly, with a search that only has stand-ins for the keys.

    `measure(queries, rows)` gives the keys of pairs. `limit(reach)` is, for each query, the largest
    stand-in of a row within that reach.
    """

    def keys_of(found: Found) -> FloatArray:
        return measure(np.repeat(found.queries, np.diff(found.offsets)), found.rows)

    reach = goal.reach
    with np.errstate(over="ignore"):
        if reach is None:  # The true k nearest are no farther than any other k rows.
            reach = np.full(size, np.inf)
            for found in search_bounds(Goal(goal.k, 1.0)):
                if len(found.rows) == goal.k * len(found.queries):
                    farthest = keys_of(found).reshape(-1, goal.k).max(axis=1)
                    reach[found.queries] = farthest * goal.tie_factor
        limits = limit(reach)
    for found in search_bounds(Goal(2**31, 2.0, limits)):
        lines = ragged_lines(found.offsets, found.rows, keys_of(found))
        for best in sift(lines, goal.of(found.queries)):
            yield best._replace(queries=found.queries[best.queries])
