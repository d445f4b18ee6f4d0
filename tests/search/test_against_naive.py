"""Each finder gives the rows, in the order, of the naive search."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from naive import search as naive
from nearkin.search import TIE_TOLERANCE, Index, resolve_metric

pytestmark = pytest.mark.usefixtures("finder")

KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "grid": lambda rng, shape: rng.integers(3, size=shape),
    "bytes": lambda rng, shape: rng.integers(256, size=shape, dtype=np.uint8),
    "decimals": lambda rng, shape: rng.integers(30, size=shape) / 10,
    "float32 far from zero": lambda rng, shape: rng.normal(3000, size=shape).astype(np.float32),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "unscaled": lambda rng, shape: rng.random(shape) * 10.0 ** rng.integers(-6, 7, shape[1]),
    "far clusters": lambda rng, shape: rng.random(shape) + rng.choice([-1e9, 1e9], (shape[0], 1)),
    "copies": lambda rng, shape: rng.normal(size=(9, shape[1]))[rng.integers(9, size=shape[0])],
    "mostly zeros": lambda rng, shape: rng.random(shape) < 0.1,
    "column-major": lambda rng, shape: rng.normal(size=shape[::-1]).T,
}
ORDERS = [2, 1, np.inf, 0, 3, 1.5, 0.5, 0.05, 0.01, 15]


@st.composite
def searches(draw):
    """(X, Q, the metric as the naive search takes it, an index)"""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = (
        draw(st.sampled_from([2, 9, 70, 600, 2500])),
        rng.choice([1, 2, 3, 7, 8, 13, 35]),
    )
    table = KINDS[rng.choice(list(KINDS))](rng, (rows + 11, columns))
    X, Q = table[:rows].copy(order="K"), table[rows:] * rng.choice([1, 1, 1, 50])
    name = rng.choice(["minkowski"] * 6 + ["sqeuclidean", "hamming"])
    p, w = rng.choice(ORDERS), None
    if rng.random() < 0.25:
        w = np.append(rng.choice([0, 0.25, 1, 4], columns - 1), 2)
    index = Index(X, resolve_metric(str(name), p, {"w": w}))
    return X, Q, {"metric": name, "p": p, "w": w}, index


def assert_lists(index, found, table, reach):
    found = index.spell_out(found)
    assert_array_equal(found.queries, np.arange(len(table)))
    for query, distances in enumerate(table):
        own = slice(*found.offsets[query : query + 2])
        wanted = np.argsort(distances, kind="stable")[: np.sum(distances <= reach[query])]
        assert_array_equal(found.rows[own][: len(wanted)], wanted)
        assert (found.distances[own] <= reach[query] * (1 + 2 * TIE_TOLERANCE)).all()


@settings(max_examples=150)
@given(searches(), st.sampled_from([1, 5, 40, 500, 2500]))
def test_nearest(search, k):
    X, Q, metric, index = search
    distances, rows = index.nearest(Q, min(k, len(X)))
    wanted_distances, wanted_rows = naive.nearest(X, Q, min(k, len(X)), **metric)
    assert_array_equal(rows, wanted_rows)
    assert_allclose(distances, wanted_distances, rtol=1e-13)


@given(searches(), st.sampled_from([1, 5, 60]))
def test_neighbourhoods_hold_every_tie(search, k):
    X, Q, metric, index = search
    k, table = min(k, len(X)), naive.distances(X, Q, **metric)
    reach = np.sort(table)[:, k - 1] * (1 + TIE_TOLERANCE)
    assert_lists(index, index.neighbourhoods(Q, k=k), table, reach)


@given(searches(), st.sampled_from([0, 0.02, 0.6, 1]))
def test_a_radius_includes_its_edge(search, share):
    X, Q, metric, index = search
    table = naive.distances(X, Q, **metric)
    distances, rows = index.nearest(Q, int(share * (len(X) - 1)) + 1)
    edges = table[np.arange(len(Q)), rows[:, -1]]
    assert_lists(index, index.neighbourhoods(Q, radius=distances[:, -1]), table, edges)


@pytest.mark.parametrize("kind", ["normal", "grid", "copies"])
def test_each_row_is_left_out_of_its_own_neighbours(kind):
    X = KINDS[kind](np.random.default_rng(0), (1100, 5))
    index = Index(X, resolve_metric())
    assert_array_equal(index.nearest(None, 7)[1], naive.nearest(X, None, 7)[1])
    table = naive.distances(X, X)
    np.fill_diagonal(table, np.nan)
    assert_lists(index, index.neighbourhoods(None, k=7), table, np.sort(table)[:, 6])
    assert_lists(index, index.neighbourhoods(None, radius=1), table, np.ones(len(X)))

    keys = np.empty_like(table)
    index.visit_all(None, keys.__setitem__)
    assert_array_equal(keys, table)


@pytest.mark.parametrize("columns", [2, 5, 40])
def test_cosine(columns):
    table = np.random.default_rng(0).normal(size=(1530, columns))
    table[::100] = 0
    X, Q = table[:1500], table[1501:]
    distances, rows = Index(X, resolve_metric("cosine")).nearest(Q, 20)
    wanted_distances, wanted_rows = naive.nearest(X, Q, 20, metric="cosine")
    assert_array_equal(rows, wanted_rows)
    assert_allclose(distances, wanted_distances, rtol=1e-9)


def test_a_callable():
    X = np.random.default_rng(0).integers(4, size=(60, 3))
    metric = resolve_metric(lambda a, b, times: times * abs(a - b).sum(), params={"times": 2})
    distances, rows = Index(X, metric).nearest(None, 5)
    wanted_distances, wanted_rows = naive.nearest(X, None, 5, p=1)
    assert_array_equal(rows, wanted_rows)
    assert_array_equal(distances, 2 * wanted_distances)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_threads_batches_and_pickling_change_nothing(metric):
    table = np.random.default_rng(0).integers(6, size=(43000, 6))
    X, Q = table[:40000], table[40000:]
    index = Index(X, resolve_metric(metric), threads=1)
    wanted = index.nearest(Q, 8, threads=1)
    assert_array_equal(Index(X, resolve_metric(metric), 5).nearest(Q, 8, threads=5), wanted)
    assert_array_equal(pickle.loads(pickle.dumps(index)).nearest(Q, 8), wanted)
    assert_array_equal(np.hstack([index.nearest(part, 8) for part in np.split(Q, 100)]), wanted)


def test_the_index_keeps_its_own_copy():
    X = np.random.default_rng(0).normal(size=(300, 4))
    index, wanted = Index(X, resolve_metric()), naive.nearest(X, None, 3)
    X[:] = 0
    assert_array_equal(index.nearest(None, 3), wanted)
