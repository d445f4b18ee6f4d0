"""Count the votes for a rising series of k, carrying totals from each k to the next.

The result for `ks[i]` and a query goes to `[slots[i], places[query]]` of the output. A query with
no entries is skipped.
"""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel, subroutine
from nearkin.kernels.lanes import LANES, load_first, maximum, minimum, splat, store_first
from nearkin.kernels.pointers import pointers
from nearkin.kernels.voting.weights import (
    TRIANGULAR,
    Seating,
    Weighting,
    seats_and_edge,
    vote_weight,
)

NEAREST, PRIOR, RANDOM, LOWEST = range(4)
LARGEST = float(np.finfo(np.float64).max)  # Rounding must not take a mean past it.

# The rows of `tally_classes`'s two scratch arrays, each as long as there are classes.
CARRIED, TOTALS = range(2)
PRESENT, IS_PRESENT, TIED, MERIT = range(4)


class Contest(NamedTuple):
    """Each entry's class, and what settles a tie between classes."""

    labels: IntArray
    counts: IntArray
    tiers: IntArray  # equal for a query's entries at tied distances
    class_counts: IntArray
    left_out: IntArray  # each query's own class when leaving one out, else empty
    lots: IntArray  # each query's random number for RANDOM, else empty
    tie_break: int
    tolerance: float


@inline
def _keep_best(classes: IntArray, n_tied: int) -> int:
    """Narrow the tied classes to those of greatest merit."""
    best = classes[MERIT, classes[TIED, 0]]
    for i in range(1, n_tied):
        best = max(best, classes[MERIT, classes[TIED, i]])
    kept = 0
    for i in range(n_tied):
        if classes[MERIT, classes[TIED, i]] == best:
            classes[TIED, kept] = classes[TIED, i]
            kept += 1
    return kept


@subroutine
def _break_tie(
    contest: Contest, query: int, first: int, stop: int, classes: IntArray, n_tied: int
) -> int:
    """Choose among the first `n_tied` of `classes[TIED]`."""
    while contest.tie_break == NEAREST and n_tied > 1 and first < stop:
        for i in range(n_tied):
            classes[MERIT, classes[TIED, i]] = 0
        tier = contest.tiers[first]
        while first < stop and contest.tiers[first] == tier:
            classes[MERIT, contest.labels[first]] += contest.counts[first]
            first += 1
        n_tied = _keep_best(classes, n_tied)

    for i in range(n_tied):
        label = classes[TIED, i]
        merit = 0
        if contest.tie_break == RANDOM:
            merit = _scramble(contest.lots[query] + label)
        elif contest.tie_break != LOWEST:
            merit = contest.class_counts[label]
            if len(contest.left_out) and contest.left_out[query] == label:
                merit -= 1
        classes[MERIT, label] = merit
    winner: int = classes[TIED, 0]
    for i in range(_keep_best(classes, n_tied)):
        winner = classes[TIED, i] if i == 0 else min(winner, classes[TIED, i])
    return winner


@inline
def _scramble(bits: int) -> int:
    """Spread each bit over the whole word, by multiplying by odd numbers and folding."""
    for _ in range(3):
        bits = (bits ^ ((bits >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    return bits


@kernel
def draw_lots(rows: IntArray, seed: int, lots: IntArray) -> None:
    """Hash each row, with the seed."""
    for row in range(rows.shape[0]):
        lot = _scramble(seed + 1)
        for column in range(rows.shape[1]):
            lot = _scramble(lot + rows[row, column])
        lots[row] = lot


@kernel
def tally_classes(
    seating: Seating,
    weighting: Weighting,
    contest: Contest,
    ks: IntArray,
    slots: IntArray,
    places: IntArray,
    sums: FloatArray,
    classes: IntArray,
    winners: IntArray,
    probabilities: FloatArray,
) -> None:
    """Write the winners, and the probabilities unless their last axis is empty.

    Only classes present among a query's neighbours are touched, so `probabilities` and the
    scratch array `classes` must arrive zeroed.
    """
    for query in range(len(seating.offsets) - 1):
        first, end = seating.offsets[query], seating.offsets[query + 1]
        if first == end:
            continue
        nearest, carried, n_present, place = seating.keys[first], first, 0, places[query]
        for i in range(len(ks)):
            k, stop, edge = seats_and_edge(seating, carried, end, ks[i])
            for j in range(n_present):
                label = classes[PRESENT, j]
                sums[TOTALS, label] = sums[CARRIED, label]
            for entry in range(carried, stop):
                label = contest.labels[entry]
                if not classes[IS_PRESENT, label]:
                    classes[IS_PRESENT, label], classes[PRESENT, n_present] = 1, label
                    sums[TOTALS, label] = sums[CARRIED, label] = 0.0
                    n_present += 1
                sums[TOTALS, label] += vote_weight(seating, weighting, entry, k, nearest, edge)
                if _is_settled(seating, weighting, entry, k):
                    sums[CARRIED, label], carried = sums[TOTALS, label], entry + 1

            top = whole = 0.0
            for j in range(n_present):
                total = sums[TOTALS, classes[PRESENT, j]]
                top, whole = max(top, total), whole + total
            n_tied = 0
            for j in range(n_present):
                if sums[TOTALS, classes[PRESENT, j]] >= top * (1.0 - contest.tolerance):
                    classes[TIED, n_tied] = classes[PRESENT, j]
                    n_tied += 1
            winner = classes[TIED, 0]
            if n_tied > 1:
                winner = _break_tie(contest, query, first, stop, classes, n_tied)
            winners[slots[i], place] = winner

            if probabilities.shape[2]:
                for j in range(n_present):
                    label = classes[PRESENT, j]
                    probabilities[slots[i], place, label] = sums[TOTALS, label] / whole
                # argmax already picks the lowest of equal classes.
                if n_tied > 1 and (contest.tie_break != LOWEST or sums[TOTALS, winner] < top):
                    probabilities[slots[i], place, winner] = np.nextafter(top / whole, 1.0)
        for j in range(n_present):
            classes[IS_PRESENT, classes[PRESENT, j]] = 0


@inline
def _is_settled(seating: Seating, weighting: Weighting, entry: int, k: int) -> bool:
    """Whether the entry has the same weight for every larger k."""
    fully_seated: bool = seating.before[entry] + seating.rivals[entry] <= k
    return fully_seated and weighting.scheme < TRIANGULAR


@kernel
def tally_numbers(
    seating: Seating,
    weighting: Weighting,
    targets: FloatArray,
    ks: IntArray,
    slots: IntArray,
    places: IntArray,
    means: FloatArray,
) -> None:
    """Write the weighted mean of each column of `targets`, LANES columns at a time."""
    width = targets.shape[1]
    for query in range(len(seating.offsets) - 1):
        first, end = seating.offsets[query], seating.offsets[query + 1]
        if first == end:
            continue
        for column in range(0, width, LANES):
            nearest, carried, left = seating.keys[first], first, width - column
            carried_totals, carried_whole = splat(0.0, LANES), 0.0
            for i in range(len(ks)):
                k, stop, edge = seats_and_edge(seating, carried, end, ks[i])
                totals, whole = carried_totals, carried_whole
                for entry in range(carried, stop):
                    weight = vote_weight(seating, weighting, entry, k, nearest, edge)
                    own = load_first(pointers(targets) + (entry * width + column), LANES, left, 0.0)
                    totals, whole = totals + own * weight, whole + weight
                    if _is_settled(seating, weighting, entry, k):
                        carried_totals, carried_whole, carried = totals, whole, entry + 1
                line = pointers(means) + (slots[i] * means.shape[1] + places[query]) * width
                finite = minimum(maximum(totals / whole, -LARGEST), LARGEST)
                store_first(line + column, finite, left)
