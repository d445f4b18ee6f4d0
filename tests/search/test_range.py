"""No cancellation, overflow or underflow changes an answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from naive import search as naive
from nearkin.search import Index, resolve_metric

pytestmark = pytest.mark.usefixtures("finder")


def nearest(X, Q, k, metric="minkowski", p=2):
    return Index(X, resolve_metric(metric, p)).nearest(Q, k)


@pytest.mark.parametrize("exponent", [-1060, -1000, -560, -130, 130, 560, 1010])
@pytest.mark.parametrize("p", [2, 1, np.inf, 3, 10, 150, 0.5])
def test_any_scale(p, exponent):
    table = np.random.default_rng(0).normal(size=(420, 6))
    if exponent < -1000:  # Subnormal distances have few digits, so keep them whole.
        table = np.rint(table * 50) / 16 * (np.arange(6) == 0)
    X, Q = table[:400], table[400:]
    distances, rows = nearest(np.ldexp(X, exponent), np.ldexp(Q, exponent), 5, p=p)
    wanted_distances, wanted_rows = naive.nearest(X, Q, 5, p=p)
    assert_array_equal(rows, wanted_rows)
    assert_allclose(np.ldexp(distances, -exponent), wanted_distances, rtol=1e-12)


@pytest.mark.parametrize("exponent", [-600, 600])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_ties_stay_in_row_order_at_any_scale(metric, exponent):
    X = np.random.default_rng(0).integers(5, size=(300, 4)).astype(float)
    assert_array_equal(
        nearest(np.ldexp(X, exponent), None, 9, metric)[1], nearest(X, None, 9, metric)[1]
    )


@pytest.mark.parametrize("p", [2, 1, 3, 0.5, 40])
@pytest.mark.parametrize("wild", [1e20, 1e150, 1e305])
def test_a_few_wild_values_hide_no_neighbour(p, wild):
    table = np.random.default_rng(0).normal(size=(1530, 4))
    X, Q = table[:1500], table[1500:]
    wanted = naive.nearest(X[3:], Q, 5, p=p)[1] + 3
    X[:3, 1] = wild
    assert_array_equal(nearest(X, Q, 5, p=p)[1], wanted)
    assert_array_equal(np.sort(nearest(X, X[:1] * [1, 0.9, 1, 1], 3, p=p)[1]), [[0, 1, 2]])


@pytest.mark.parametrize("p", [2, 1, np.inf, 3, 0.5])
@pytest.mark.parametrize("far", [1e6, 1e14, 1e60])
def test_a_query_far_outside_the_data(p, far):
    table = np.random.default_rng(0).normal(size=(1505, 4))
    X, Q = table[:1500], table[1500:] * far
    assert_array_equal(nearest(X, Q, 5, p=p)[1], naive.nearest(X, Q, 5, p=p)[1])


@pytest.mark.parametrize("p", [150, 2000, 1e300])
@pytest.mark.parametrize("unit", [1e-4, 100])
def test_a_very_large_order(p, unit):
    X = np.array([[9, 0], [0, 7], [5, 0], [0, 3], [8, 0], [0, 6]]) * unit
    distances, rows = nearest(X, [[0, 0]], 2, p=p)
    assert rows.tolist() == [[3, 2]]
    assert_allclose(distances, [[3 * unit, 5 * unit]])


def test_a_tiny_order_ranks_distances_that_overflow():
    X = np.array([9.0, 7, 8, 6, 5, 3])[:, None] * np.ones(4)
    assert nearest(X, np.zeros((1, 4)), 2, p=0.001)[1].tolist() == [[5, 4]]


def test_tiny_angles():
    angles = np.array([9.0, 7, 8, 6, 5, 3]) * 1e-9
    distances, rows = nearest(np.column_stack([np.ones(6), angles]), [[1, 0]], 2, "cosine")
    assert rows.tolist() == [[5, 4]]
    assert_allclose(distances, [angles[[5, 4]] ** 2 / 2], rtol=1e-9)


def test_multiples_of_a_row_are_at_cosine_distance_zero_and_right_angles_at_one():
    X = [[0, 0, 5], [3, 9, 0], [0, 0, 0], [7, 21, 0]]
    distances, rows = nearest(X, [[1, 3, 0]], 4, "cosine")
    assert (distances.tolist(), rows.tolist()) == ([[0, 0, 1, 1]], [[1, 3, 0, 2]])


def test_a_float64_query_is_not_rounded_to_the_training_type():
    assert nearest(np.array([[1], [2], [7]], np.float32), [[1.5 + 1e-9]], 1)[1] == 1


def test_geometric_spacing_keeps_the_tree_shallow():
    assert nearest((2.0 ** -np.arange(1000))[:, None], [[0.3]], 2)[1].tolist() == [[2, 3]]


def test_every_row_tied():
    assert_array_equal(nearest(np.eye(700), np.zeros((1, 700)), 3)[1], [[0, 1, 2]])
    found = Index(np.eye(700), resolve_metric()).neighbourhoods(np.zeros((2, 700)), k=3)
    assert found.offsets.tolist() == [0, 700, 1400]


def test_identical_rows_are_one_entry():
    X = np.repeat([[0.0, 0], [1, 0], [5, 5]], [100_000, 99_990, 10], axis=0)
    found = Index(X, resolve_metric()).neighbourhoods([[0.5, 0]], k=3)
    assert (found.rows.tolist(), found.counts.tolist()) == ([0, 100_000], [100_000, 99_990])
