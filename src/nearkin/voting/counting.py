"""From ballots to winners, probabilities and means."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, Rows, is_sparse, owners_of
from nearkin.kernels.voting import tally
from nearkin.kernels.voting.weights import Seating, weigh
from nearkin.search import TIE_TOLERANCE
from nearkin.voting.ballots import Ballots, opens_tier
from nearkin.voting.custom import custom_pulls
from nearkin.voting.rules import TIE_BREAKS, Rule

NOBODY = np.empty(0, np.int64)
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

    def put(self, rules: slice, queries: IntArray, part: "Outcome") -> None:
        """Fill in the given rules' outcome for the given queries."""
        if self.winners.size:
            self.winners[rules, queries] = part.winners
        if self.values.size:
            self.values[rules, queries] = part.values

    def take(self, queries: IntArray) -> "Outcome":
        return Outcome(self.winners.take(queries, 1), self.values.take(queries, 1))

    @classmethod
    def joined(cls, parts: Iterable["Outcome"]) -> Self:
        """The same rules' outcomes for one run of queries after another."""
        return cls(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))


def winning_labels(classes: Iterable[Array], winners: Iterable[IntArray]) -> Array:
    """Each output's winners as labels, in a column each if there are several outputs."""
    columns = [labels.take(codes) for labels, codes in zip(classes, winners, strict=True)]
    return np.stack(columns, axis=1) if len(columns) > 1 else columns[0]


class Series(NamedTuple):
    """Rules that differ only in k, so that one pass counts them all."""

    rule: Rule
    ks: IntArray  # rising
    slots: IntArray  # each k's position among the rules


def into_series(rules: Mapping[int, Rule]) -> list[Series]:
    """Group rules, given by slot, for counting. A callable weighting is a series of its own."""
    groups: dict[object, list[tuple[int, int]]] = {}
    for slot, rule in rules.items():
        shared = slot if callable(rule.weights) else rule[1:]
        groups.setdefault(shared, []).append((rule.k or _EVERY_SEAT, slot))
    return [
        Series(rules[group[0][1]], *map(np.array, zip(*sorted(group), strict=True)))
        for group in groups.values()
    ]


def count(
    ballots: Ballots,
    rules: Sequence[Rule],
    class_counts: IntArray = NOBODY,
    *,
    probabilities: bool = False,
    queries: Array | None = None,
    left_out: IntArray = NOBODY,
) -> Outcome:
    """Count the ballots under each rule.

    `class_counts` is the number of training rows in each class, and `left_out` the class of each
    query that is itself one of them. Only `tie_break="random"` needs `queries`, the rows that the
    ballots are for.
    """
    has_classes, places = ballots.choices.ndim == 1, np.arange(len(ballots.offsets) - 1)
    width = len(class_counts) if has_classes else ballots.choices.shape[1]
    outcome = Outcome.blank(len(rules), len(places), width, has_classes, probabilities)
    series = into_series(dict(enumerate(rules)))
    count_into(outcome, places, ballots, series, class_counts, queries, left_out)
    return outcome


def count_into(
    outcome: Outcome,
    places: IntArray,
    ballots: Ballots,
    all_series: Sequence[Series],
    class_counts: IntArray,
    queries: Array | None,
    left_out: IntArray,
) -> None:
    """As `count`, but fill each series's slots of `outcome`, at the queries' `places`."""
    shared = ballots.seating()
    for rule, ks, slots in all_series:
        seated, seating = seat(ballots, shared, rule)
        weighting, where = rule.weighting(ballots.power, ballots.n_columns), (ks, slots, places)
        if ballots.choices.ndim == 2:
            targets = np.ascontiguousarray(seated.choices)
            tally.tally_numbers(seating, weighting, targets, *where, outcome.values)
            continue
        lots = _draw_lots(queries, rule.seed) if rule.tie_break == "random" else NOBODY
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
        tally.tally_classes(seating, weighting, contest, *where, sums, classes, *outcome)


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
        in_tier = ~opens_tier(seating)[1:]
        if (in_tier & (np.diff(ballots.rows) < 0)).any():  # Equal keys already come in row order.
            ballots = ballots.reorder(np.lexsort((ballots.rows, seating.before, owners)))
        places = np.arange(len(owners)) - ballots.offsets[owners]
        seating = Seating(ballots.offsets, ballots.keys, ballots.weights, places, ballots.counts)
    if callable(rule.weights):
        pulls = custom_pulls(ballots, seating, rule.k or _EVERY_SEAT, rule.weights)
        seating = seating._replace(weights=seating.weights * pulls)
    return ballots, seating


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
