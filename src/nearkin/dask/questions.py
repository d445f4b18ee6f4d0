"""What a block of queries asks each shard, how the replies merge, and what they add up to."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.dask.shards import Census, Queries, Shard
from nearkin.search.neighbourhoods import to_distances
from nearkin.voting import Ballots, Outcome, Rule, count, everyone, merge, winning_labels
from nearkin.voting.counting import NOBODY

_SUMMABLE = ("uniform", "distance", "softmax")
# The nearest rows settle almost any tie, unless they are many identical ones, evenly split.
_RECOUNTS = 32, 32_768


class Question(Protocol):
    """One round of visits to the shards. Its answer is the next round's `block`, if any."""

    def ask(self, block: Any, shard: Shard, /) -> Any: ...

    def merge(self, *replies: Any) -> Any:
        """Join the replies of consecutive shards into one of the same form."""

    def answer(self, block: Any, reply: Any, /) -> Any: ...


@dataclass(frozen=True)
class Nearest:
    """The distances and global numbers of the `k` nearest rows."""

    k: int
    leave_out: bool
    power: float

    def ask(self, queries: Queries, shard: Shard) -> tuple[FloatArray, IntArray]:
        return shard.nearest(queries, self.k + self.leave_out)

    def merge(self, *replies: tuple[FloatArray, IntArray]) -> tuple[FloatArray, IntArray]:
        keys, rows = (np.hstack(parts) for parts in zip(*replies, strict=True))
        # The shards come in row order, and a stable sort leaves equal keys in it.
        best = np.argsort(keys, axis=1, kind="stable")[:, : self.k + self.leave_out]
        return np.take_along_axis(keys, best, 1), np.take_along_axis(rows, best, 1)

    def answer(self, queries: Queries, reply: tuple[FloatArray, IntArray]) -> tuple[Array, Array]:
        keys, rows = reply
        if queries.rows is not None:
            others = rows != queries.rows[:, None]
            others[others.all(axis=1), -1] = False
            keys, rows = keys[others].reshape(-1, self.k), rows[others].reshape(-1, self.k)
        return to_distances(keys, self.power), rows


@dataclass(frozen=True)
class Poll:
    """What the rounds of one vote have in common."""

    rules: Sequence[Rule]
    census: Census
    balanced: bool
    probabilities: bool
    power: float

    def class_factors(self, queries: Queries, output: int, labels: Array, owners: Array) -> Array:
        """The weight that balancing gives a vote for `labels` in the queries `owners`."""
        sizes = self.census.class_counts[output][labels]
        if len(own := own_classes(queries, output)):
            sizes = sizes - (labels == own[owners])
        return np.asarray(1 / np.maximum(sizes, 1))

    def count(
        self,
        queries: Queries,
        output: int,
        ballots: Ballots,
        rules: Sequence[Rule],
        class_counts: IntArray | None = None,
    ) -> Outcome:
        left_out = NOBODY
        if class_counts is None and self.census.classes:
            class_counts, left_out = self.census.class_counts[output], own_classes(queries, output)
        return count(
            ballots,
            rules,
            NOBODY if class_counts is None else class_counts,
            probabilities=self.probabilities,
            queries=queries.points,
            left_out=left_out,
        )


def own_classes(queries: Queries, output: int) -> IntArray:
    """The class that loses a row when each query is left out, or -1. Empty for new rows."""
    if queries.choices is None or queries.has_vote is None:
        return NOBODY
    return np.where(queries.has_vote, queries.choices[:, output], -1)


@dataclass(frozen=True)
class Vote:
    """An outcome for each electorate, from the ballots of the `reach` nearest rows."""

    poll: Poll
    reach: int

    def ask(self, queries: Queries, shard: Shard) -> list[Ballots]:
        singly = self.poll.rules[0].ties == "first"
        return shard.ballots(queries, self.reach, singly, self.poll.census)

    def merge(self, *replies: list[Ballots]) -> list[Ballots]:
        return [merge(parts, self.reach) for parts in zip(*replies, strict=True)]

    def answer(self, queries: Queries, reply: list[Ballots]) -> list[Outcome]:
        outcomes = []
        for output, ballots in enumerate(reply):
            if self.poll.balanced:
                factors = self.poll.class_factors(queries, output, ballots.choices, ballots.owners)
                ballots = ballots._replace(weights=ballots.weights * factors)
            outcomes.append(self.poll.count(queries, output, ballots, self.poll.rules))
        return outcomes


class Standing(NamedTuple):
    """The outcomes so far. The rest describes the queries in which classes are still level."""

    outcomes: list[Outcome]
    places: IntArray
    queries: Queries
    totals: list[FloatArray]

    def narrowed(self, level: BoolArray) -> "Standing":
        totals = [each[level] for each in self.totals]
        return Standing(self.outcomes, self.places[level], self.queries.take(level), totals)


@dataclass(frozen=True)
class VoteOfAll:
    """The vote of all rows, of which each shard sends only its totals."""

    poll: Poll

    def ask(self, queries: Queries, shard: Shard) -> list[everyone.Totals]:
        return shard.totals(queries, self.poll.rules[0], self.poll.census)

    def merge(self, *replies: list[everyone.Totals]) -> list[everyone.Totals]:
        return [
            everyone.merge_totals(list(parts), self.poll.power, self.poll.rules[0])
            for parts in zip(*replies, strict=True)
        ]

    def answer(self, queries: Queries, reply: list[everyone.Totals]) -> Standing | list[Outcome]:
        poll, places = self.poll, np.arange(len(queries.points))
        totals = [each.totals for each in reply]
        if not poll.census.classes:
            return [everyone.declare(totals[0], False, False)[0]]
        if poll.balanced:
            totals = [
                each * poll.class_factors(queries, i, np.arange(each.shape[1]), places[:, None])
                for i, each in enumerate(totals)
            ]
        declared = [everyone.declare(each, True, poll.probabilities) for each in totals]
        standing = Standing([outcome for outcome, _ in declared], places, queries, totals)
        return standing.narrowed(np.any([level for _, level in declared], axis=0))


@dataclass(frozen=True)
class Recount:
    """Breaks the ties of a vote of all rows, as far as the `reach` nearest rows can."""

    poll: Poll
    reach: int
    is_last: bool

    def ask(self, standing: Standing, shard: Shard) -> list[Ballots]:
        if not len(standing.places):
            return []
        return shard.ballots(standing.queries, self.reach, False, self.poll.census)

    def merge(self, *replies: list[Ballots]) -> list[Ballots]:
        return [merge(parts, self.reach) for parts in zip(*replies, strict=True)]

    def answer(self, standing: Standing, reply: list[Ballots]) -> Standing | list[Outcome]:
        poll, queries = self.poll, standing.queries
        rules = [poll.rules[0]._replace(weights="uniform", ties="share")]
        outcomes = deepcopy(standing.outcomes)  # Dask may run a task twice on the same input.
        level = np.zeros(len(standing.places), bool)
        for output, near in enumerate(reply):
            ballots = _with_totals(near, self.reach, standing.totals[output])
            outcome = poll.count(queries, output, ballots, rules)
            outcomes[output].put(slice(None), standing.places, outcome)
            if not self.is_last:
                # If the sizes of the classes could change the winner, these rows did not decide.
                sizes = np.arange(len(poll.census.classes[output]))
                one, other = (
                    poll.count(queries, output, ballots, rules, n) for n in (sizes, -sizes)
                )
                level |= one.winners[0] != other.winners[0]
        return outcomes if self.is_last else standing._replace(outcomes=outcomes).narrowed(level)


def _with_totals(near: Ballots, reach: int, totals: FloatArray) -> Ballots:
    """Whole tiers of near rows, which only break ties, then each class's total as one entry."""
    near = near.keep(near.seating().before < reach)
    size, width = totals.shape
    sums = near._replace(
        offsets=np.arange(size + 1) * width,
        keys=np.full(totals.size, np.inf),
        rows=np.zeros(totals.size, np.int64),
        counts=np.zeros(totals.size, np.int64),
        weights=totals.ravel(),
        choices=np.tile(np.arange(width), size),
    )
    return merge([near._replace(weights=np.zeros_like(near.weights)), sums])


def is_summable(rule: Rule) -> bool:
    """Whether the rule is a vote of all rows that each shard can total by itself."""
    return rule.k is None and rule.weights in _SUMMABLE


def rounds_of(poll: Poll) -> tuple[list[Question], int]:
    """The rounds that give a list of outcomes, and about how many entries a query's reply has."""
    rule, n_voters = poll.rules[0], poll.census.n_voters
    if not is_summable(rule):
        reach = max(rule.reach(n_voters) for rule in poll.rules)
        return [Vote(poll, reach)], reach
    rounds: list[Question] = [VoteOfAll(poll)]
    if poll.census.classes:
        if rule.tie_break == "nearest":
            rounds += [Recount(poll, reach, False) for reach in _RECOUNTS if reach < n_voters]
            rounds.append(Recount(poll, n_voters, True))
        else:
            rounds.append(Recount(poll, 1, True))
    return rounds, max([_RECOUNTS[0], *map(len, poll.census.classes)])


def labels_of(classes: list[Array], outcomes: list[Outcome]) -> Array:
    """The winners under the first rule, with a column for each output if there are several."""
    return winning_labels(classes, (outcome.winners[0] for outcome in outcomes))


def values_of(output: int, shape: Sequence[int], outcomes: list[Outcome]) -> FloatArray:
    """The probabilities or means under the first rule, in the given shape for each query."""
    values: FloatArray = outcomes[output].values[0].reshape(-1, *shape)
    return values
