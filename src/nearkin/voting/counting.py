"""From ballots to winners, probabilities and means."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Rows, is_sparse, owners_of
from nearkin.errors import InputError
from nearkin.kernels.voting import tally
from nearkin.kernels.voting.weights import Seating, weigh
from nearkin.search import TIE_TOLERANCE
from nearkin.voting.ballots import Ballots
from nearkin.voting.rules import TIE_BREAKS, Rule

_NONE = np.empty(0, np.int64)
_EVERY_SEAT = 2**62


class Outcome(NamedTuple):
    """The result for each rule and query.

    A query with no voters has the winner -1, probabilities of 0 and means of NaN.
    """

    winners: IntArray  # (rules, queries); empty in a regression
    values: FloatArray  # (rules, queries, classes or targets); the last is 0 if not asked for

    @classmethod
    def blank(
        cls, n_rules: int, n_queries: int, width: int, has_classes: bool, probabilities: bool
    ) -> Self:
        winners = np.empty((n_rules if has_classes else 0, n_queries), np.int64)
        winners.fill(-1)
        if has_classes:
            return cls(winners, np.zeros((n_rules, n_queries, width if probabilities else 0)))
        return cls(winners, np.full((n_rules, n_queries, width), np.nan))

    def put(self, rules: IntArray | slice, queries: IntArray, part: "Outcome") -> None:
        """Fill in the given rules' outcome for the given queries."""
        place = (rules if isinstance(rules, slice) else rules[:, None], queries)
        if self.winners.size:
            self.winners[place] = part.winners
        if self.values.size:
            self.values[place] = part.values


class Series(NamedTuple):
    """Rules that differ only in k, so that one pass counts them all."""

    rule: Rule
    ks: IntArray  # rising
    slots: IntArray  # each k's position among the rules


def into_series(rules: Sequence[Rule]) -> list[Series]:
    """Group rules for counting. A callable weighting is a series of its own."""
    groups: dict[object, list[tuple[int, int]]] = {}
    for slot, rule in enumerate(rules):
        shared = slot if callable(rule.weights) else rule[1:]
        groups.setdefault(shared, []).append((rule.k or _EVERY_SEAT, slot))
    return [
        Series(rules[group[0][1]], *map(np.array, zip(*sorted(group), strict=True)))
        for group in groups.values()
    ]


def count(
    ballots: Ballots,
    rules: Sequence[Rule],
    class_counts: IntArray = _NONE,
    *,
    probabilities: bool = False,
    queries: Array | None = None,
) -> Outcome:
    """Count the ballots under each rule.

    `class_counts` is the number of training rows in each class. Only `tie_break="random"` needs
    `queries`, the rows that the ballots are for.
    """
    has_classes = ballots.choices.ndim == 1
    width = len(class_counts) if has_classes else ballots.choices.shape[1]
    outcome = Outcome.blank(len(rules), len(ballots.offsets) - 1, width, has_classes, probabilities)
    count_into(outcome, ballots, into_series(rules), class_counts, queries)
    return outcome


def count_into(
    outcome: Outcome,
    ballots: Ballots,
    all_series: Sequence[Series],
    class_counts: IntArray,
    queries: Array | None,
    left_out: IntArray = _NONE,
) -> None:
    """Fill the slots of each series. `left_out` is each query's own class, if it has one."""
    shared = ballots.seating()
    for rule, ks, slots in all_series:
        seated, seating = seat(ballots, shared, rule)
        weighting = rule.weighting(ballots.power, ballots.n_columns)
        if ballots.choices.ndim == 2:
            tally.tally_numbers(seating, weighting, seated.choices, ks, slots, outcome.values)
            continue
        lots = _draw_lots(queries, rule.seed) if rule.tie_break == "random" else _NONE
        contest = tally.Contest(
            seated.choices,
            seated.counts,
            shared.before,
            class_counts,
            left_out,
            lots,
            TIE_BREAKS[rule.tie_break],
            TIE_TOLERANCE,
        )
        sums, classes = np.empty((2, len(class_counts))), np.zeros((4, len(class_counts)), np.int64)
        tally.tally_classes(seating, weighting, contest, ks, slots, sums, classes, *outcome)


def shares(ballots: Ballots, rule: Rule) -> Ballots:
    """The entries that have a say, weighted by their part of the vote."""
    ballots, seating = seat(ballots, ballots.seating(), rule)
    weights = np.zeros_like(ballots.weights)
    weigh(seating, rule.weighting(ballots.power, ballots.n_columns), rule.k or _EVERY_SEAT, weights)
    owners = ballots.owners
    weights /= np.bincount(owners, weights)[owners]
    return ballots._replace(weights=weights).keep(weights > 0)


def seat(ballots: Ballots, seating: Seating, rule: Rule) -> tuple[Ballots, Seating]:
    """Adapt the shared seating to the rule. Entries move only within their tier."""
    if rule.ties == "first":
        owners = ballots.owners
        ballots = ballots.reorder(np.lexsort((ballots.rows, seating.before, owners)))
        places = np.arange(len(owners)) - ballots.offsets[owners]
        seating = Seating(ballots.offsets, ballots.keys, ballots.weights, places, ballots.counts)
    if callable(rule.weights):
        pulls = _custom_pulls(ballots, seating, rule.k or _EVERY_SEAT, rule.weights)
        seating = seating._replace(weights=seating.weights * pulls)
    return ballots, seating


def _custom_pulls(
    ballots: Ballots, seating: Seating, k: int, function: Callable[[FloatArray], Array]
) -> FloatArray:
    """Show `function` the distance of each seat, and give each tier the mean over its seats."""
    pulls = np.zeros(len(ballots.keys))
    owners = ballots.owners
    opens_tier = np.ones(len(owners), bool)
    opens_tier[1:] = (np.diff(seating.before) != 0) | (np.diff(owners) != 0)
    tiers = np.flatnonzero(opens_tier & (seating.before < k))
    seats = np.minimum(k - seating.before[tiers], seating.rivals[tiers])
    filled = np.bincount(owners[tiers], seats).astype(np.int64)[owners[tiers]]
    distances = ballots.distances[tiers]
    for n_seats in np.unique(filled):  # only a radius fills different numbers of seats
        chosen = filled == n_seats
        table = np.repeat(distances[chosen], seats[chosen]).reshape(-1, n_seats)
        starts = np.cumsum(seats[chosen]) - seats[chosen]
        by_seat = _checked_weights(function(table), table.shape)
        pulls[tiers[chosen]] = np.add.reduceat(by_seat.ravel(), starts) / seats[chosen]
    return np.asarray(pulls[opens_tier][np.cumsum(opens_tier) - 1])


def _checked_weights(returned: Array, shape: tuple[int, ...]) -> FloatArray:
    weights = np.asarray(returned, np.float64)
    if weights.shape != shape:
        raise InputError(
            f"The weights function returned shape {weights.shape} for distances of shape {shape}. "
            "Return one weight for each distance."
        )
    if not (weights >= 0).all():
        raise InputError(
            "The weights function returned a negative weight or NaN. Return 0 or more."
        )
    if not weights.any(axis=1).all():
        raise InputError(
            "The weights function gave all neighbours of a query zero weights. "
            "Give at least one of them a positive weight."
        )
    # As for "distance", infinite weights share all of the vote.
    infinite = np.isinf(weights)
    return np.where(infinite.any(axis=1, keepdims=True), infinite, weights)


def _draw_lots(queries: Rows | None, seed: int) -> IntArray:
    """A random number for each query that depends on its values alone."""
    assert queries is not None
    if is_sparse(queries):
        rows, columns, values = owners_of(queries.indptr), queries.indices, queries.data
    else:
        rows, columns = np.nonzero(queries)
        values = queries[rows, columns]
    # A sum over the cells that are not 0, so that a sparse row draws as the dense one does.
    cells = np.column_stack([columns, values.astype(np.float64).view(np.int64)])
    hashes = np.empty(len(cells) + 1, np.int64)
    tally.draw_lots(np.vstack([cells, [0, 0]]), seed, hashes)
    lots = np.full(queries.shape[0], hashes[-1])
    np.add.at(lots, rows, hashes[:-1])
    return lots
