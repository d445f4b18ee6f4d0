"""Search and vote in one pass, counting each batch on the thread that found it."""

from collections.abc import Callable, Sequence

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.errors import InputError
from nearkin.search import Index, Neighbourhoods
from nearkin.voting import everyone
from nearkin.voting.ballots import Ballots
from nearkin.voting.counting import Outcome, Series, count_into, into_series, shares
from nearkin.voting.electorate import Electorate
from nearkin.voting.rules import KERNELS, Rule

_ALL = slice(None)


def vote(
    index: Index,
    electorate: Electorate,
    Q: Array | None,
    rules: Sequence[Rule],
    *,
    probabilities: bool = False,
    threads: int | None = None,
) -> Outcome:
    """The outcome of each rule for each query. `Q=None` leaves out each training row in turn.

    All rules with a k share one search, and so do all those without.
    """
    return vote_each(index, [electorate], Q, rules, probabilities=probabilities, threads=threads)[0]


def vote_each(
    index: Index,
    electorates: Sequence[Electorate],
    Q: Array | None,
    rules: Sequence[Rule],
    *,
    probabilities: bool = False,
    radius: float | None = None,
    threads: int | None = None,
) -> list[Outcome]:
    """As `vote`, for several sets of labels on the same rows, and optionally within a radius."""
    n_queries = index.n_rows if Q is None else np.shape(Q)[0]
    outcomes = [_blank(each, len(rules), n_queries, probabilities) for each in electorates]

    def poll(slots: IntArray | slice, chosen: Sequence[Rule]) -> None:
        def store(queries: IntArray, parts: list[Outcome]) -> None:
            for outcome, part in zip(outcomes, parts, strict=True):
                outcome.put(slots, queries, part)

        visit_votes(
            index,
            electorates,
            Q,
            chosen,
            store,
            probabilities=probabilities,
            radius=radius,
            threads=threads,
        )

    unlimited = [rule.k is None for rule in rules]
    if any(unlimited) and not all(unlimited):
        for slots in np.flatnonzero(unlimited), np.flatnonzero(np.logical_not(unlimited)):
            poll(slots, [rules[slot] for slot in slots.tolist()])
    else:
        poll(_ALL, rules)
    return outcomes


def visit_votes(
    index: Index,
    electorates: Sequence[Electorate],
    Q: Array | None,
    rules: Sequence[Rule],
    consume: Callable[[IntArray, list[Outcome]], None],
    *,
    probabilities: bool = False,
    radius: float | None = None,
    threads: int | None = None,
) -> None:
    """Call `consume(queries, outcomes)` for batches of queries, on the worker threads.

    There is an outcome for each electorate. With a `radius`, the rows within it are on offer.
    Otherwise, if any rule has no k, every row is measured.
    """
    poll = _Poll(index, Q, rules, probabilities, radius)

    def on_neighbourhoods(found: Neighbourhoods) -> None:
        consume(found.queries, [poll.count_nearest(each, found) for each in electorates])

    def on_keys(queries: IntArray, keys: FloatArray) -> None:
        consume(queries, [poll.count_all(each, queries, keys) for each in electorates])

    if radius is not None:
        index.visit(Q, on_neighbourhoods, radius=radius, threads=threads)
    elif any(rule.k is None for rule in rules) and poll.reach == poll.n_voters:
        index.visit_all(Q, on_keys, threads=threads)
    else:
        index.visit(Q, on_neighbourhoods, k=poll.reach, threads=threads)


def vote_shares(index: Index, electorate: Electorate, Q: Array | None, rule: Rule) -> Ballots:
    """Each row that has a say in a query, nearest first. A query's `weights` sum to 1."""
    found = index.spell_out(index.neighbourhoods(Q, k=rule.reach(index.n_rows - (Q is None))))
    return shares(electorate.ballots_of_rows(found, index.n_columns, leave_out=Q is None), rule)


def _blank(electorate: Electorate, n_rules: int, n_queries: int, probabilities: bool) -> Outcome:
    return Outcome.blank(
        n_rules, n_queries, electorate.width, electorate.has_classes, probabilities
    )


class _Poll:
    """What the batches of one search have in common."""

    def __init__(
        self,
        index: Index,
        Q: Array | None,
        rules: Sequence[Rule],
        probabilities: bool,
        radius: float | None,
    ) -> None:
        self.index, self.Q, self.rules, self.probabilities = index, Q, rules, probabilities
        self.leave_out = Q is None
        self.n_voters = index.n_rows - self.leave_out
        if not self.n_voters:
            raise InputError("Leaving out the only training row leaves no voter. Add rows.")
        self.series = into_series(rules)
        self.edge = radius if any(rule.weights in KERNELS for rule in rules) else None
        self.reach = max(rule.reach(self.n_voters) for rule in rules)
        self.is_random = any(series.rule.tie_break == "random" for series in self.series)
        self.own_points = index.points() if self.is_random and Q is None else None

    def count_nearest(self, electorate: Electorate, found: Neighbourhoods) -> Outcome:
        outcome = _blank(electorate, len(self.rules), len(found.queries), self.probabilities)
        for ties, singly in ("share", None), ("first", self.reach):
            if series := [each for each in self.series if each.rule.ties == ties]:
                ballots = electorate.ballots(
                    found, self.index.n_columns, leave_out=self.leave_out, singly=singly
                )
                if self.edge is not None:
                    ballots = ballots.with_edge(self.edge)
                self._count(outcome, electorate, found.queries, ballots, series)
        return outcome

    def count_all(self, electorate: Electorate, queries: IntArray, keys: FloatArray) -> Outcome:
        power = self.index.metric.power
        outcome = _blank(electorate, len(self.rules), len(queries), self.probabilities)
        for slot, rule in enumerate(self.rules):
            place = slice(slot, slot + 1)
            undecided = np.arange(len(queries))
            if not everyone.needs_ranks(rule):
                totals = everyone.add_up(keys, power, electorate, rule).totals
                if self.leave_out and electorate.balanced:
                    own = undecided, electorate.choices[queries]
                    totals[own] *= electorate.classmate_boost(queries)
                part, tied = everyone.declare(totals, electorate.has_classes, self.probabilities)
                outcome.put(place, undecided, part)
                undecided = undecided[tied]
            if len(undecided):
                found = everyone.ranked(queries[undecided], keys[undecided], power)
                ballots = electorate.ballots_of_rows(
                    found, self.index.n_columns, leave_out=self.leave_out
                )
                part = _blank(electorate, 1, len(undecided), self.probabilities)
                self._count(part, electorate, found.queries, ballots, into_series([rule]))
                outcome.put(place, undecided, part)
        return outcome

    def _count(
        self,
        outcome: Outcome,
        electorate: Electorate,
        queries: IntArray,
        ballots: Ballots,
        series: Sequence[Series],
    ) -> None:
        rows = None if self.own_points is None else self.own_points[queries]
        if self.is_random and self.Q is not None:
            rows = self.index.as_points(self.Q[queries])
        if self.leave_out:
            own = electorate.choices[queries]
            count_into(outcome, ballots, series, electorate.class_counts, rows, own)
        else:
            count_into(outcome, ballots, series, electorate.class_counts, rows)
