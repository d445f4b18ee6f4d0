"""Every route to a vote, against the naive voter."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from naive import search as naive_search
from naive import voting as naive
from nearkin.search import Index, copies, resolve_metric
from nearkin.voting import (
    TIE_BREAKS,
    TIES,
    WEIGHTINGS,
    Electorate,
    Rule,
    count,
    everyone,
    merge,
    vote,
    vote_shares,
)

N_CLASSES = 4


def by_rank_and_distance(distances):
    return 1 / (1 + distances) / np.arange(1, distances.shape[1] + 1)


class Case(NamedTuple):
    X: np.ndarray
    Q: np.ndarray | None
    p: float
    weights: np.ndarray
    labels: np.ndarray
    targets: np.ndarray
    rules: list[Rule]
    collapse: bool

    def index(self, rows=slice(None)):
        """Small tables are not collapsed unless told to be."""
        if not self.collapse:
            return Index(self.X[rows], resolve_metric(p=self.p))
        with patch("nearkin.search.planning.find_copies", all_copies):
            return Index(self.X[rows], resolve_metric(p=self.p))

    def queries(self):
        """For each query, the rows that may vote and their distances."""
        table = naive_search.distances(self.X, self.X if self.Q is None else self.Q, p=self.p)
        for query, distances in enumerate(table):
            rows = np.delete(np.arange(len(self.X)), query if self.Q is None else [])
            yield query, rows, distances[rows]


def all_copies(points):
    _, first, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
    leaders, following = first[inverse], np.full(len(points), copies.NONE)
    for leader in first:
        members = np.flatnonzero(leaders == leader)
        following[members[:-1]] = members[1:]
    arrays = leaders, following, np.bincount(leaders, minlength=len(points))
    return copies.Copies(*(array.astype(np.int32) for array in arrays))


@st.composite
def cases(draw, may_leave_out=True):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows, n_columns = rng.integers(2, 18), rng.integers(1, 4)
    # Tenths give distances that are equal, and others that differ only by rounding.
    table = rng.integers(0, rng.choice([2, 4, 50]), (n_rows + 4, n_columns)) * 0.1
    is_left_out = may_leave_out and draw(st.booleans())
    styles = [
        (
            [*WEIGHTINGS, by_rank_and_distance][rng.integers(8)],
            rng.choice([0.1, 1.0]),
            str(rng.choice(TIES)),
            str(rng.choice([*TIE_BREAKS])),
        )
        for _ in range(2)
    ]
    return Case(
        table[4:],
        None if is_left_out else table[:4],
        rng.choice([0.5, 1, 2]),
        rng.choice([1.0, 2.0, 0.3], n_rows) if rng.random() < 0.4 else np.ones(n_rows),
        rng.integers(0, N_CLASSES, n_rows),
        rng.normal(size=(n_rows, 2)),
        [
            Rule(int(k) or None, *style)
            for k in rng.integers(0, n_rows + 1 - is_left_out, 3)
            for style in styles
        ],
        draw(st.booleans()),
    )


@settings(max_examples=150)
@given(cases(), st.booleans())
def test_classes_match_the_naive_vote(case, balanced):
    index = case.index()
    electorate = Electorate.of_classes(
        case.labels, N_CLASSES, case.weights, index.leaders, balanced
    )
    winners, probabilities = vote(index, electorate, case.Q, case.rules, probabilities=True)
    assert_array_equal(winners, probabilities.argmax(axis=2))
    assert_array_equal(winners, vote(index, electorate, case.Q, case.rules).winners)
    for query, rows, distances in case.queries():
        labels = case.labels[rows]
        weights = case.weights[rows] / (np.bincount(labels)[labels] if balanced else 1)
        for slot, rule in enumerate(case.rules):
            allowed, want = naive.classify(
                distances, labels, N_CLASSES, rule, index.n_columns, weights
            )
            assert_allclose(probabilities[slot, query], want, atol=1e-12)
            assert winners[slot, query] in allowed


@settings(max_examples=100)
@given(cases())
def test_means_and_shares_match_the_naive_vote(case):
    index = case.index()
    electorate = Electorate.of_numbers(case.targets, case.weights, index.leaders)
    means = vote(index, electorate, case.Q, case.rules).values
    for slot, rule in enumerate(case.rules):
        listed = vote_shares(index, electorate, case.Q, rule)
        for query, rows, distances in case.queries():
            want = naive.shares(distances, rule, index.n_columns, case.weights[rows])
            assert_allclose(means[slot, query], want @ case.targets[rows], atol=1e-12)
            own = listed.owners == query
            got = np.bincount(listed.rows[own], listed.weights[own], len(case.X))
            assert_allclose(got[rows], want, atol=1e-12)


@given(cases(may_leave_out=False), st.integers(1, 4))
def test_merged_shards_vote_as_the_whole(case, n_shards):
    whole = case.index()
    electorate = Electorate.of_classes(case.labels, N_CLASSES, case.weights, whole.leaders)
    for rule in case.rules:
        reach, merged = rule.reach(len(case.X)), []
        for rows in np.array_split(np.arange(len(case.X)), min(n_shards, len(case.X))):
            index = case.index(rows)
            shard = Electorate.of_classes(
                case.labels[rows], N_CLASSES, case.weights[rows], index.leaders
            )
            found = index.neighbourhoods(case.Q, k=min(reach, len(rows)))
            ballots = shard.ballots(
                found, index.n_columns, singly=reach if rule.ties == "first" else None
            )
            merged = [merge([ballots._replace(rows=rows[ballots.rows]), *merged], reach)]
        got = count(merged[0], [rule], electorate.class_counts, probabilities=True, queries=case.Q)
        want = vote(whole, electorate, case.Q, [rule], probabilities=True)
        assert_array_equal(got.winners, want.winners)
        assert_allclose(got.values, want.values, atol=1e-12)


@given(cases(may_leave_out=False), st.sampled_from(["uniform", "distance", "softmax"]))
def test_merged_totals_equal_the_totals_of_all_rows(case, weights):
    keys, rule = naive_search.distances(case.X, case.Q), Rule(None, weights, 0.1)

    def totals(rows):
        electorate = Electorate.of_numbers(case.targets[rows], case.weights[rows])
        return everyone.add_up(keys[:, rows].copy(), 1.0, electorate, rule)

    merged = everyone.merge_totals([totals(slice(1)), totals(slice(1, None))], 1.0, rule)
    assert_allclose(merged.totals, totals(slice(None)).totals, atol=1e-12)


def test_a_query_without_voters_has_no_winner_and_no_mean():
    index = Index(np.array([[0.0], [1.0]]), resolve_metric())
    found, rules = index.neighbourhoods([[9.0], [0.9]], radius=0.5), [Rule(None)]
    classes = Electorate.of_classes([0, 1], 2)
    assert count(classes.ballots(found, 1), rules, classes.class_counts).winners.tolist() == [
        [-1, 1]
    ]
    means = count(Electorate.of_numbers([3, 4]).ballots(found, 1), rules).values
    assert_array_equal(means.ravel(), [np.nan, 4])


def test_copies_are_never_spelled_out():
    X = np.repeat([[0.0, 0], [1, 0], [5, 5]], [100_000, 99_990, 10], axis=0)
    index = Index(X, resolve_metric())
    electorate = Electorate.of_classes(np.arange(len(X)) % 4 == 0, 2, leaders=index.leaders)
    Q = np.array([[0.25, 0]])
    assert electorate.ballots(index.neighbourhoods(Q, k=3), 2).counts.tolist() == [25_000, 75_000]
    outcome = vote(index, electorate, Q, [Rule(3), Rule(3, ties="first")], probabilities=True)
    assert_allclose(outcome.values[:, 0], [[3 / 4, 1 / 4], [2 / 3, 1 / 3]])


def test_a_left_out_target_does_not_leak_through_its_copies():
    index = Index(np.zeros((1000, 1)), resolve_metric())
    electorate = Electorate.of_numbers(np.append(1e30, np.ones(999)), leaders=index.leaders)
    assert vote(index, electorate, None, [Rule(3)]).values[0, 0, 0] == 1
