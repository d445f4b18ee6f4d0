"""What a search is asked for, and what it finds."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray

TIE_TOLERANCE = 1e-9


class Goal(NamedTuple):
    """The `k` nearest points, and all within `tie_factor` times the k-th key (none if it is 1)."""

    k: int
    tie_factor: float
    reach: FloatArray | None = None  # for each query, the largest key wanted

    def of(self, queries: slice | IntArray) -> "Goal":
        return self if self.reach is None else self._replace(reach=self.reach[queries])


class Found(NamedTuple):
    """A finder's answer for some queries of a batch, laid out as in `Neighbourhoods`."""

    queries: IntArray
    offsets: IntArray
    rows: IntArray
    keys: FloatArray


class Neighbourhoods(NamedTuple):
    """The neighbours of several queries, one query after another, each by key and then row.

    Entries `offsets[i]:offsets[i + 1]` belong to query number `queries[i]`. An entry stands for
    `counts` identical training rows, of which `rows` names the first. Its distance is
    `key ** power`: where that overflows, the keys still tell near from far.
    """

    queries: IntArray
    offsets: IntArray
    rows: IntArray
    counts: IntArray
    keys: FloatArray
    power: float

    @property
    def distances(self) -> FloatArray:
        return to_distances(self.keys, self.power)

    def select(self, wanted: BoolArray) -> "Neighbourhoods":
        """Keep only some entries."""
        return self._with(self.queries, offsets_of(wanted)[self.offsets], wanted)

    def _with(self, queries: IntArray, offsets: IntArray, entries: Array) -> "Neighbourhoods":
        rows, counts, keys = self.rows[entries], self.counts[entries], self.keys[entries]
        return Neighbourhoods(queries, offsets, rows, counts, keys, self.power)

    @staticmethod
    def join(batches: "list[Neighbourhoods]") -> "Neighbourhoods":
        """Put batches together, in the order of their queries."""
        queries, sizes, rows, counts, keys = (
            np.concatenate(parts)
            for parts in zip(
                *((b.queries, np.diff(b.offsets), b.rows, b.counts, b.keys) for b in batches),
                strict=True,
            )
        )
        joined = Neighbourhoods(queries, offsets_of(sizes), rows, counts, keys, batches[0].power)
        if (queries[1:] > queries[:-1]).all():
            return joined
        order = np.argsort(queries)
        offsets = offsets_of(sizes[order])
        shifts = np.repeat(joined.offsets[order] - offsets[:-1], sizes[order])
        return joined._with(queries[order], offsets, shifts + np.arange(len(keys)))


def offsets_of(sizes: Array) -> IntArray:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def to_distances(keys: FloatArray, power: float) -> FloatArray:
    if power == 1:
        return keys
    with np.errstate(over="ignore", under="ignore"):
        return keys**power
