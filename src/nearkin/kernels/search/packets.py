"""The best estimates of a *packet*: 16 queries, one in each lane, that meet the same rows.

An estimate is kept as its *grade*, the upper half of its float64. Grades are in the estimates'
order, and sixteen fit one vector, so the k best of every lane are kept without a branch.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import (
    Lanes,
    bits,
    convert,
    count,
    load,
    maximum,
    minimum,
    splat,
    store,
    view,
)
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.search.collect import Judge, Results, offer
from nearkin.kernels.search.estimates import Gauge, limits_for_estimates
from nearkin.kernels.search.pool import INFINITY_HALF
from nearkin.kernels.shuffles import compress, upper_halves

PACKET = 16
NO_GRADE = 2**31 - 1  # above every limit
_AT_ONCE = 4  # rows that pass down a ladder together


class Ladders(NamedTuple):
    """Sorted lists of grades that take the rows in turns, and have k rungs or more in all.

    The highest of their last rungs bounds the k-th grade, at a cost that does not grow with k.
    """

    grades: Pointer
    number: int  # 0 if no k is sought
    rungs: int


class Log(NamedTuple):
    """The rows that some query of the packet could not rule out when they met."""

    grades: Pointer  # a vector for each
    places: Pointer
    takers: Pointer  # scratch: a bit for each query that still cannot
    chosen: Pointer  # scratch: one query's places
    rows: Pointer  # scratch: and their rows
    full: int  # It has room for what one leaf adds, and a PACKET more.


@inline
def note(log: Log, size: int, place: int, grades: Lanes) -> int:
    store(log.grades + size * PACKET, grades)
    log.places[size] = place
    return size + 1


@inline
def clear_ladders(ladders: Ladders) -> None:
    for rung in range(ladders.number * ladders.rungs):
        store(ladders.grades + rung * PACKET, splat(np.int32(INFINITY_HALF), PACKET))


@inline
def climb(
    ladders: Ladders, gauge: Gauge, turn: int, grades: Pointer, size: int, limits: Pointer
) -> int:
    """Add `size` vectors of grades, lower the limits, and return whose turn it is."""
    for spare in range(size, size + _AT_ONCE - 1):
        store(grades + spare * PACKET, splat(np.int32(INFINITY_HALF), PACKET))
    went_round = False
    for first in range(0, size * PACKET, _AT_ONCE * PACKET):
        a, b = load(grades + first, PACKET), load(grades + (first + PACKET), PACKET)
        c = load(grades + (first + 2 * PACKET), PACKET)
        d = load(grades + (first + 3 * PACKET), PACKET)
        for rung in range(turn * ladders.rungs, (turn + 1) * ladders.rungs):
            best = load(ladders.grades + rung * PACKET, PACKET)
            best, a = _in_order(best, a)
            best, b = _in_order(best, b)
            best, c = _in_order(best, c)
            best, d = _in_order(best, d)
            store(ladders.grades + rung * PACKET, best)
        turn = turn + 1 if turn + 1 < ladders.number else 0
        went_round |= turn == 0
    if went_round:
        store(limits, minimum(_limits(ladders, gauge), load(limits, PACKET)))
    return turn


@inline
def _in_order(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    return minimum(x, y), maximum(x, y)


@inline
def _limits(ladders: Ladders, gauge: Gauge) -> Lanes:
    kth = splat(np.int32(0), PACKET)
    for ladder in range(1, ladders.number + 1):
        kth = maximum(kth, load(ladders.grades + (ladder * ladders.rungs - 1) * PACKET, PACKET))
    just_above = view(convert(minimum(kth + 1, INFINITY_HALF), np.int64) << 32, np.float64)
    return upper_halves(limits_for_estimates(gauge, just_above))


@subroutine
def deal(
    log: Log,
    size: int,
    limits: Pointer,
    order: Pointer,
    judge: Judge,
    results: Results,
    first: int,
    queries: int,
) -> None:
    """Offer each of the packet's queries, from number `first` on, the logged rows in its limit."""
    kept = 0
    for entry in range(size):
        takers = bits(load(log.grades + entry * PACKET, PACKET) <= load(limits, PACKET))
        log.takers[kept], log.places[kept] = takers, log.places[entry]
        kept += takers != 0
    store(log.takers + kept, splat(np.int32(0), PACKET))
    for lane in range(queries):
        chosen = 0
        for entry in range(0, kept, PACKET):
            wanted = load(log.takers + entry, PACKET) & 1 << lane != 0
            store(log.chosen + chosen, compress(load(log.places + entry, PACKET), wanted))
            chosen += count(wanted)
        for entry in range(chosen):
            log.rows[entry] = order[log.chosen[entry]]
        offer(judge, results, first + lane, log.chosen, log.rows, chosen)
