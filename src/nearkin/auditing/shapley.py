"""What each labelled row is worth to the others: its Shapley value in the kNN game.

For one judging row, a set of the other rows earns 1/k for each classmate among its k nearest to
the judge. Jia et al. (2019) showed that the Shapley values of this game need only the rows' ranks.
With m = 1 for a classmate and 0 otherwise, and w(r) = 1 / max(k, r), the row of rank r is worth

    m(r) w(r) - sum over ranks s > r of m(s) (w(s - 1) - w(s)).

Rows at equal distances get the mean of this over all the orders that they could stand in.
"""

import threading
from collections.abc import Callable

import numpy as np

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.search import Index, Neighbourhoods
from nearkin.voting import Ballots, Electorate
from nearkin.voting.ballots import opens_tier

# Sums are kept in whole numbers of this, so that they do not depend on the order of the threads.
_GRAIN = 2.0**-38


def shapley_values(
    index: Index, codes: IntArray, k: int, reach: int, advance: Callable[[int], object]
) -> FloatArray:
    """Each row's values, summed over the games that all other rows judge.

    Only a judge's `reach` nearest rows play. Leaving the rest out moves no row's value in that
    game by more than 1 / `reach`. `advance` is told how many more judges are done.
    """
    n_rows, n_classes, leaders = len(codes), int(codes.max()) + 1, index.leaders
    electorate = Electorate.of_classes(codes, n_classes, leaders=leaders)
    # Identical rows of one class are one entry of a ballot, and are credited together.
    keys = np.arange(n_rows) if leaders is None else leaders * n_classes + codes
    blocs = np.unique(keys, return_inverse=True)[1]
    credits, own_credits = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    lock = threading.Lock()

    def judge(found: Neighbourhoods) -> None:
        ballots = electorate.ballots(found, index.n_columns, leave_out=True)
        judges, players = found.queries[ballots.owners], blocs[ballots.rows]
        values = _game_values(ballots, ballots.choices == codes[judges], k)
        grains, own = np.rint(values / _GRAIN).astype(np.int64), players == blocs[judges]
        own_credits[judges[own]] = grains[own]
        with lock:
            np.add.at(credits, players, grains)
            advance(len(found.queries))

    index.visit(None, judge, k=reach)
    return np.asarray((credits[blocs] - own_credits) * _GRAIN)


def _game_values(ballots: Ballots, is_classmate: BoolArray, k: int) -> FloatArray:
    """The value of each of an entry's rows. A tier is a run of entries at one distance."""
    seating = ballots.seating()
    is_first = opens_tier(seating)
    starts, tiers = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    before, sizes = seating.before[starts], seating.rivals[starts]
    classmates = np.add.reduceat(is_classmate * ballots.counts, starts)

    through = before + sizes
    w = 1 / np.maximum(k, np.arange(through.max() + 1))
    sums_of_w = np.cumsum(w)
    mean_w = (sums_of_w[through] - sums_of_w[before]) / sizes
    # What a tier's classmates take from each row of the nearer tiers, and from a row of their own.
    tolls = np.rint(classmates / sizes * (w[before] - w[through]) / _GRAIN).astype(np.int64)
    inner_toll = (mean_w - w[through]) / np.maximum(sizes - 1, 1)
    paid, last_tiers = np.cumsum(tolls), tiers[ballots.offsets[1:] - 1]
    later_tolls = (np.repeat(paid[last_tiers], np.diff(last_tiers, prepend=-1)) - paid) * _GRAIN
    stranger = -inner_toll * classmates - later_tolls
    return np.asarray(stranger[tiers] + is_classmate * (mean_w + inner_toll)[tiers])
