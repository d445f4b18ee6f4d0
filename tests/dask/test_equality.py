"""Any chunking gives the local estimators' answers. Small whole numbers make ties common."""

from typing import NamedTuple

import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import get_scorer

import nearkin
import nearkin.dask
from nearkin.voting import TIE_BREAKS, TIES, WEIGHTINGS

METRICS = [
    {},
    {"p": 1},
    {"p": 0.5},
    {"metric": "sqeuclidean"},
    {"metric": "cosine"},
    {"metric": "seuclidean", "metric_params": {"V": [0.01, 1, 3]}},
    {"metric_params": {"w": [2, 0, 1]}},
]
seeds = st.integers(0, 2**32)


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    Q: np.ndarray | None
    rng: np.random.Generator

    def chunked(self, values):
        """Up to six chunks, some empty and some of a row or two."""
        if values is None:
            return None
        edges = [0, *np.sort(self.rng.integers(0, len(values) + 1, 3)), len(values)]
        edges.insert(1, min(edges[1], self.rng.integers(3)))
        edges.insert(2, edges[1])
        return da.from_array(values, (tuple(np.diff(edges).tolist()), *values.shape[1:]))

    def pick(self, choices):
        return list(choices)[self.rng.integers(len(choices))]

    def both(self, name, **params):
        local = getattr(nearkin, name)(**params)
        sharded = getattr(nearkin.dask, name)(**params)
        given = (self.X,) if name == "NearestNeighbors" else (self.X, self.y, self.weights)
        return local.fit(*given), sharded.fit(*map(self.chunked, given))


def draw(seed, classes=True):
    rng = np.random.default_rng(seed)
    size = 2000 if rng.random() < 0.15 else 40  # Large shards collapse their identical rows.
    X = rng.integers(0, 3, (size, 3)).astype(float)
    y = np.array(["ant", "bee", "cicada"])[rng.integers(0, 3, size)]
    y[-1] = "aphid"  # sorts among the others, and most shards lack it
    weights = rng.choice([0, 1, 1, 1, 2.5], size) if rng.random() < 0.4 else None
    Q = rng.integers(0, 5, (25, 3)) / 2 if rng.random() < 0.6 else None
    return Case(X, y if classes else rng.normal(size=(size, 2)), weights, Q, rng)


def vote_settings(case):
    weights = case.pick([*WEIGHTINGS, np.cosh])
    return {"n_neighbors": case.pick([1, 2, 4, 9]), "weights": weights, "ties": case.pick(TIES)}


def assert_same_classes(case, **params):
    params |= {"class_weight": case.pick([None, None, "balanced", {"ant": 2, "aphid": 0}])}
    local, sharded = case.both("KNeighborsClassifier", random_state=1, **params)
    Q = case.chunked(case.Q)
    labels, shares = dask.compute(sharded.predict(Q), sharded.predict_proba(Q))
    assert_array_equal(sharded.classes_, local.classes_)
    assert_array_equal(labels, local.predict(case.Q))
    assert_allclose(shares, local.predict_proba(case.Q), rtol=1e-12, atol=1e-300)
    assert_array_equal(sharded.classes_[shares.argmax(axis=1)], labels)


def same_neighbours(seed):
    case = draw(seed)
    params = {"n_neighbors": case.pick([1, 3, 12]), **case.pick(METRICS)}
    local, sharded = case.both("NearestNeighbors", **params)
    distances, rows = dask.compute(*sharded.kneighbors(case.chunked(case.Q)))
    assert rows.dtype == np.int64
    assert_array_equal(rows, local.kneighbors(case.Q)[1])
    assert_array_equal(distances, local.kneighbors(case.Q)[0])


def same_classes(seed):
    case = draw(seed)
    params = vote_settings(case) | case.pick(METRICS)
    assert_same_classes(case, tie_break=case.pick(TIE_BREAKS), **params)


def same_means(seed):
    case = draw(seed, classes=False)
    params = vote_settings(case) | case.pick(METRICS)
    if case.rng.random() < 0.3:
        params |= {"n_neighbors": "all", "weights": case.pick(["softmax", "distance"])}
    local, sharded = case.both("KNeighborsRegressor", **params)
    means = sharded.predict(case.chunked(case.Q)).compute()
    assert_allclose(means, local.predict(case.Q), rtol=1e-12, atol=1e-14)


def same_vote_of_all(seed):
    case = draw(seed)
    ranked = ["triangular", "optimal"] if len(case.X) < 100 else []
    weights = case.pick(["softmax", "softmax", "uniform", "distance", *ranked])
    params = {"temperature": case.pick([1e-3, 1]), "tie_break": case.pick(TIE_BREAKS)}
    assert_same_classes(case, n_neighbors="all", weights=weights, **params, **case.pick(METRICS))


PROPERTIES = [same_neighbours, same_classes, same_means, same_vote_of_all]


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("holds", PROPERTIES)
@settings(max_examples=3, suppress_health_check=list(HealthCheck))
@given(seed=seeds)
def test_on_a_cluster(holds, seed):
    with dask.config.set({"array.chunk-size": draw(seed).X.nbytes // 5}):  # for several shards
        holds(seed)


@pytest.mark.parametrize("holds", PROPERTIES)
@settings(max_examples=25)
@given(seed=seeds)
def test_in_this_process(holds, seed):
    """Here the shards are the chunks as they come."""
    with dask.config.set(scheduler="sync"):
        holds(seed)


def test_a_tie_among_all_rows_that_only_the_farthest_break():
    X = np.r_[np.repeat(np.arange(50.0), 2), 60, 61][:, None]
    y = np.r_[np.tile([0, 1], 50), 1, 0]
    model = nearkin.dask.KNeighborsClassifier("all").fit(da.from_array(X, 15), y)
    assert model.predict([[0], [62]]).compute().tolist() == [1, 0]


def test_several_columns_of_classes():
    case = draw(3)
    case = case._replace(y=case.rng.integers(0, 3, (len(case.X), 2)))
    for k in 4, "all":
        local, sharded = case.both("KNeighborsClassifier", n_neighbors=k, class_weight="balanced")
        assert_array_equal(sharded.predict(None), local.predict(None))
        assert_allclose(dask.compute(*sharded.predict_proba(None)), local.predict_proba(None))


@pytest.mark.parametrize("sizes", [(0, 1), (1e-200, 1), (1e120, 1)])
def test_shards_of_different_magnitude_agree_on_squared_distances(sizes):
    X = np.random.default_rng(0).normal(size=(20, 3)) * np.repeat(sizes, 10)[:, None]
    local = nearkin.NearestNeighbors(n_neighbors=15, metric="sqeuclidean").fit(X)
    sharded = nearkin.dask.NearestNeighbors(**local.get_params()).fit(da.from_array(X, 10))
    assert_array_equal(dask.compute(*sharded.kneighbors()), local.kneighbors())


@pytest.mark.parametrize("k", [12, "all"])
@pytest.mark.parametrize(("sizes", "weights"), [((1e250, 1e308), (1, 1)), ((1, 1), (1e300, 1e307))])
def test_shards_of_different_magnitude_agree_on_means(k, sizes, weights):
    rng = np.random.default_rng(0)
    X, y = rng.random((20, 2)), rng.random(20) * np.repeat(sizes, 10)
    given = X, y, np.repeat(weights, 10)
    local = nearkin.KNeighborsRegressor(k).fit(*given)
    sharded = nearkin.dask.KNeighborsRegressor(k).fit(*(da.from_array(a, 10) for a in given))
    assert_allclose(sharded.predict(X), local.predict(X), rtol=1e-12)
    assert sharded.score(da.from_array(X, 10), y) == pytest.approx(local.score(X, y))


def test_large_chunks_of_queries_go_round_in_blocks(monkeypatch):
    monkeypatch.setattr("nearkin.dask.routing.MOST_ENTRIES", 20)
    case = draw(5, classes=False)
    local, sharded = case.both("KNeighborsRegressor")
    means = sharded.predict(da.from_array(case.X[:25], 15))
    assert means.chunks == ((15, 10), (2,))
    assert_allclose(means, local.predict(case.X[:25]))
    assert_allclose(sharded.predict(None), local.predict(None))
    assert sharded.score(case.X[:25], case.y[:25]) == pytest.approx(
        local.score(case.X[:25], case.y[:25])
    )


@pytest.mark.parametrize(
    "scoring",
    ["accuracy", "neg_log_loss", "f1_macro", "r2", "neg_root_mean_squared_error"],
)
def test_scores_for_every_k(scoring):
    classes = scoring in ("accuracy", "neg_log_loss", "f1_macro")
    case = draw(1, classes)._replace(weights=None)
    name = "KNeighborsClassifier" if classes else "KNeighborsRegressor"
    local, sharded = case.both(name, weights="softmax")
    Q, weights, ks = case.X + 0.5, case.rng.random(len(case.X)), [3, "all", 1, 10**6, 8]
    scores = sharded.score_by_k(
        case.chunked(Q), case.chunked(case.y), ks, scoring=scoring, sample_weight=weights
    )
    expected = [
        get_scorer(scoring)(local.set_params(n_neighbors=k), Q, case.y, sample_weight=weights)
        for k in [3, "all", 1, 8]
    ]
    assert_allclose(scores, np.insert(expected, 3, np.nan))


def test_leave_one_out_scores_come_from_one_search():
    case = draw(2)
    local, sharded = case.both("KNeighborsClassifier")
    scores = sharded.score_by_k(n_neighbors=range(1, 11))
    hits = [local.set_params(n_neighbors=k).predict(None) == case.y for k in range(1, 11)]
    assert_allclose(scores, np.mean(hits, axis=1))

    def visits(lazy):
        return sum("visit" in key[0] for key in lazy.dask)

    assert visits(scores) == visits(sharded.predict(None)) > 0
