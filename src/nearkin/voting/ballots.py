"""Neighbourhoods that carry their votes with them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray, owners_of
from nearkin.kernels.voting.weights import Seating, find_tiers
from nearkin.search.neighbourhoods import to_distances
from nearkin.voting.rules import key_tolerance


class Ballots(NamedTuple):
    """Entries `offsets[i]:offsets[i + 1]` belong to the i-th query, in order of key.

    An entry stands for `counts` identical training rows that vote alike, the first of which is
    `rows`. `weights` is the sum of their weights. `choices` holds their class, or, in two
    dimensions, their mean targets.
    """

    offsets: IntArray
    keys: FloatArray
    rows: IntArray
    counts: IntArray
    weights: FloatArray
    choices: Array
    power: float
    n_columns: int

    @property
    def distances(self) -> FloatArray:
        return to_distances(self.keys, self.power)

    @property
    def owners(self) -> IntArray:
        """The position of each entry's query."""
        return owners_of(self.offsets)

    def reorder(self, order: IntArray) -> "Ballots":
        """The given entries, under the same offsets."""
        return self._replace(**{name: getattr(self, name)[order] for name in _PER_ENTRY})

    def keep(self, wanted: BoolArray) -> "Ballots":
        """Only the wanted entries."""
        kept = np.flatnonzero(wanted)
        return self.reorder(kept)._replace(offsets=np.searchsorted(kept, self.offsets))

    def with_edge(self, distance: float) -> "Ballots":
        """End each query's entries with one of no rows, from which a kernel takes its width."""
        has_voters = np.diff(self.offsets) > 0
        ends = self.offsets[1:][has_voters]
        ballots = self.reorder(np.insert(np.arange(len(self.keys)), ends, ends - 1))
        added = ends + np.arange(len(ends))
        ballots.counts[added] = ballots.weights[added] = 0
        ballots.keys[added] = np.maximum(ballots.keys[added], distance ** (1 / self.power))
        return ballots._replace(offsets=self.offsets + np.append(0, np.cumsum(has_voters)))

    def seating(self) -> Seating:
        """The seating in which tied rows share their seats."""
        before, rivals = np.empty_like(self.counts), np.empty_like(self.counts)
        find_tiers(self.offsets, self.keys, self.counts, key_tolerance(self.power), before, rivals)
        return Seating(self.offsets, self.keys, self.weights, before, rivals)


_PER_ENTRY = ("keys", "rows", "counts", "weights", "choices")


def opens_tier(seating: Seating) -> BoolArray:
    """Whether each entry is the first of its tier."""
    opens = np.ones(len(seating.before) + 1, bool)
    opens[1:-1] = np.diff(seating.before) != 0
    opens[seating.offsets] = True
    return opens[:-1]


def merge(parts: Sequence[Ballots], reach: int | None = None) -> Ballots:
    """Join the same queries' ballots from several sets of training rows.

    Only the `reach` nearest rows are kept, with any that more parts could bring into a tie with
    the last of them, so merging in any order gives the same vote.
    """
    entries: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in _PER_ENTRY
    }
    joined = parts[0]._replace(offsets=np.sum([part.offsets for part in parts], axis=0), **entries)
    # Complex numbers sort as pairs, and a stable sort has only to merge the parts' sorted runs.
    pairs = np.column_stack([np.concatenate([part.owners for part in parts]), joined.keys])
    merged = joined.reorder(np.argsort(pairs.view(np.complex128)[:, 0], kind="stable"))
    if reach is None:
        return merged
    owners = merged.owners
    nearer = np.cumsum(merged.counts) - merged.counts
    reached = nearer - nearer[merged.offsets[owners]] < reach
    last = np.full(len(merged.offsets) - 1, -np.inf)
    np.maximum.at(last, owners[reached], merged.keys[reached])
    return merged.keep(merged.keys <= (last + key_tolerance(merged.power) * abs(last))[owners])
