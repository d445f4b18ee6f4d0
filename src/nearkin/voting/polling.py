"""Search and vote in one pass, counting each batch on the thread that found it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray, Rows
from nearkin.errors import InputError
from nearkin.kernels.search.matrix import STORED_TYPES
from nearkin.search import Index, Neighbourhoods
from nearkin.search.copies import distinct_rows
from nearkin.search.neighbourhoods import offsets_of
from nearkin.voting import everyone
from nearkin.voting.ballots import Ballots
from nearkin.voting.counting import NOBODY, Outcome, Series, count_into, into_series, shares
from nearkin.voting.electorate import Electorate
from nearkin.voting.rules import KERNELS, Rule

# Too few cells of queries are not worth a look for repeats, and too many not worth a copy.
_CELLS_TO_COLLAPSE = range(1 << 10, 1 << 23)
_MOST_ENTRIES = 1 << 18  # in the ballots that a thread counts at once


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
    repeats = None
    if electorates[0].leaders is not None:  # Queries repeat where training rows do.
        Q, repeats = _without_repeats(Q)
    poll = _Poll(index, electorates, Q, len(rules), probabilities, threads)
    by_slot = dict(enumerate(rules))
    if radius is not None:
        poll.within(radius, by_slot)
    else:
        if with_k := {slot: rule for slot, rule in by_slot.items() if rule.k}:
            poll.nearest(with_k)
        if without_k := {slot: rule for slot, rule in by_slot.items() if not rule.k}:
            poll.all_rows(without_k)
    return poll.outcomes if repeats is None else [each.take(repeats) for each in poll.outcomes]


def vote_shares(index: Index, electorate: Electorate, Q: Array | None, rule: Rule) -> Ballots:
    """Each row that has a say in a query, nearest first. A query's `weights` sum to 1."""
    found = index.spell_out(index.neighbourhoods(Q, k=rule.reach(index.n_rows - (Q is None))))
    return shares(electorate.ballots_of_rows(found, index.n_columns, leave_out=Q is None), rule)


def _without_repeats(Q: Rows | None) -> tuple[Rows | None, IntArray | None]:
    """The distinct queries, and where each of `Q` is among them."""
    if not isinstance(Q, np.ndarray) or Q.ndim != 2 or Q.size not in _CELLS_TO_COLLAPSE:
        return Q, None
    if Q.dtype.kind not in "biuf" or not max(float(Q.max()), -float(Q.min())) < 2**53:
        return Q, None  # The search may have to name a row, or warn of a column.
    dtype = Q.dtype if Q.dtype in STORED_TYPES else np.float64
    return distinct_rows(np.require(Q, dtype, ["C", "A"]))


def _in_parts(found: Neighbourhoods, growth: int) -> Iterator[Neighbourhoods]:
    """Runs of queries whose ballots stay small, if an entry may become `growth` entries."""
    if len(found.rows) * growth <= _MOST_ENTRIES:
        yield found
        return
    sizes = offsets_of(np.minimum(found.counts, growth))[found.offsets[:-1]]
    firsts = np.unique(sizes // _MOST_ENTRIES, return_index=True)[1].tolist()
    for first, stop in pairwise([*firsts, len(sizes)]):
        offsets = found.offsets[first : stop + 1]
        queries, entries = found.queries[first:stop], slice(offsets[0], offsets[-1])
        rows, counts, keys = found.rows[entries], found.counts[entries], found.keys[entries]
        yield Neighbourhoods(queries, offsets - offsets[0], rows, counts, keys, found.power)


class _Poll:
    """Searches for the same queries, each of which fills the slots of some rules."""

    def __init__(
        self,
        index: Index,
        electorates: Sequence[Electorate],
        Q: Rows | None,
        n_rules: int,
        probabilities: bool,
        threads: int | None,
    ) -> None:
        self.index, self.electorates, self.Q = index, electorates, Q
        self.probabilities, self.threads = probabilities, threads
        self.leave_out = Q is None
        self.n_voters = index.n_rows - self.leave_out
        if not self.n_voters:
            raise InputError("Leaving out the only training row leaves no voter. Add rows.")
        n_queries = index.n_rows if Q is None else np.shape(Q)[0]
        self.outcomes = [
            Outcome.blank(n_rules, n_queries, each.width, each.has_classes, probabilities)
            for each in electorates
        ]

    def nearest(self, rules: dict[int, Rule]) -> None:
        reach = max(rule.reach(self.n_voters) for rule in rules.values())
        self.index.visit(self.Q, self._counter(rules, reach), k=reach, threads=self.threads)

    def within(self, radius: float, rules: dict[int, Rule]) -> None:
        has_edge = any(rule.weights in KERNELS for rule in rules.values())
        counter = self._counter(rules, self.n_voters, radius if has_edge else None)
        self.index.visit(self.Q, counter, radius=radius, threads=self.threads)

    def all_rows(self, rules: dict[int, Rule]) -> None:
        """Sum the votes where the rule allows, since ranking the rows takes far longer."""
        if ranked := {slot: rule for slot, rule in rules.items() if everyone.needs_ranks(rule)}:
            counter = self._counter(ranked, self.n_voters)
            self.index.visit(self.Q, counter, radius=np.inf, threads=self.threads)
        if not (summed := {slot: rule for slot, rule in rules.items() if slot not in ranked}):
            return
        # Each output has blocs of its own, and a row that is left out would change its bloc.
        blocs = None if self.leave_out or self.electorates[1:] else self.electorates[0].blocs

        def add_up(queries: IntArray, keys: FloatArray) -> None:
            for electorate, outcome in zip(self.electorates, self.outcomes, strict=True):
                voters = electorate if blocs is None else electorate.delegates
                for slot, rule in summed.items():
                    tied = self._declare(outcome, slot, rule, voters, queries, keys)
                    if tied.any():
                        found = everyone.ranked(queries[tied], keys[tied], self.index.metric.power)
                        if blocs is not None:
                            found = found._replace(counts=blocs.counts[found.rows])
                        self._recount(outcome, slot, rule, voters, found)

        self.index.visit_all(self.Q, add_up, self.threads, None if blocs is None else blocs.rows)

    def _counter(
        self, rules: dict[int, Rule], reach: int, edge: float | None = None
    ) -> Callable[[Neighbourhoods], None]:
        """What counts a batch of neighbourhoods."""
        by_ties: dict[str, list[Series]] = {}
        for series in into_series(rules):
            by_ties.setdefault(series.rule.ties, []).append(series)

        # These rules give each seat an entry, or a cell for the user's function.
        by_seat = "first" in by_ties or any(callable(rule.weights) for rule in rules.values())

        def count(found: Neighbourhoods) -> None:
            for electorate, outcome in zip(self.electorates, self.outcomes, strict=True):
                growth = max(electorate.most_blocs, reach if by_seat else 1)
                for part, (ties, series) in product(_in_parts(found, growth), by_ties.items()):
                    singly = reach if ties == "first" else None
                    ballots = electorate.ballots(
                        part, self.index.n_columns, leave_out=self.leave_out, singly=singly
                    )
                    ballots = ballots if edge is None else ballots.with_edge(edge)
                    self._count(outcome, electorate, part.queries, ballots, series)

        return count

    def _declare(
        self,
        outcome: Outcome,
        slot: int,
        rule: Rule,
        electorate: Electorate,
        queries: IntArray,
        keys: FloatArray,
    ) -> BoolArray:
        """Fill a slot from the summed votes of all rows. Returns where classes are tied."""
        totals = everyone.add_up(keys, self.index.metric.power, electorate, rule).totals
        if self.leave_out and electorate.balanced:
            own = np.arange(len(queries)), electorate.choices[queries]
            totals[own] *= electorate.classmate_boost(queries)
        part, tied = everyone.declare(totals, electorate.has_classes, self.probabilities)
        outcome.put(slice(slot, slot + 1), queries, part)
        return tied

    def _recount(
        self, outcome: Outcome, slot: int, rule: Rule, electorate: Electorate, found: Neighbourhoods
    ) -> None:
        ballots = electorate.ballots_of_rows(found, self.index.n_columns, leave_out=self.leave_out)
        series = into_series({slot: rule._replace(ties="share")})  # Every row has a seat.
        self._count(outcome, electorate, found.queries, ballots, series)

    def _count(
        self,
        outcome: Outcome,
        electorate: Electorate,
        queries: IntArray,
        ballots: Ballots,
        series: Sequence[Series],
    ) -> None:
        points = None
        if any(each.rule.tie_break == "random" for each in series):
            Q = self.Q
            points = self._own_points[queries] if Q is None else self.index.as_points(Q[queries])
        own = electorate.choices[queries] if self.leave_out and electorate.has_classes else NOBODY
        count_into(outcome, queries, ballots, series, electorate.class_counts, points, own)

    @cached_property
    def _own_points(self) -> Rows:
        return self.index.points()
