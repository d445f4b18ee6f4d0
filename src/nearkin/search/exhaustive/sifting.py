"""From known keys to results."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.kernels.search.tiles import sift as kernels
from nearkin.kernels.search.tiles.sift import BARRED, Lines, Sieve
from nearkin.search.collector import new_pool
from nearkin.search.neighbourhoods import Found, Goal

_ROOM = 1 << 17  # results in one batch, unless one line has more


def sift(lines: Lines, goal: Goal) -> Iterator[Found]:
    """What the goal asks of each line."""
    longest = int(lines.sizes.max(initial=0))
    return in_batches(functools.partial(kernels.sift, lines), len(lines.sizes), longest, goal)


def in_batches(kernel: Callable[..., int], count: int, longest: int, goal: Goal) -> Iterator[Found]:
    """Run a kernel like `kernels.sift` until it has answered `count` queries."""
    reach = np.full(count, np.inf) if goal.reach is None else np.array(goal.reach)
    sieve = Sieve(goal.k, goal.tie_factor, reach, new_pool(longest), np.empty(longest, np.int64))
    kept, first = new_pool(longest + _ROOM), 0
    while first < count:
        offsets = np.empty(count - first + 1, np.int64)
        done = kernel(sieve, first, kept, longest + _ROOM, offsets)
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
