import pickle
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import DistanceMetric
from sklearn.neighbors import NearestNeighbors

from naive import metrics as naive
from nearkin import InputError
from nearkin.search import Index, planning, resolve_metric

EXACT = [*naive.SETS, "nan_euclidean", "canberra", "braycurtis"]
ROUNDED = ["correlation", "seuclidean", "mahalanobis", "haversine", "jensenshannon"]


def index_of(X, metric, **params):
    return Index(X, resolve_metric(metric, params=params))


def rows_for(metric, n, columns, seed):
    rng = np.random.default_rng(seed)
    if metric == "haversine":
        return rng.uniform(-1, 1, (n, 2)) * [np.pi / 2, np.pi]
    rows = rng.random((n, columns))
    if metric in naive.SETS:
        return rows * (rng.random(rows.shape) < 0.3)
    if metric == "nan_euclidean":
        return np.where(rng.random(rows.shape) < 0.3, np.nan, np.rint(rows * 5))
    return rows


def every_key(index, Q):
    table = np.empty((index.n_rows if Q is None else len(Q), index.n_rows))
    index.visit_all(Q, table.__setitem__)
    return table


@pytest.mark.parametrize("metric", EXACT + ROUNDED)
@pytest.mark.parametrize(("n", "columns"), [(90, 4), (700, 3), (333, 70)])
def test_every_search_agrees_with_the_naive_one(metric, n, columns):
    X, Q = rows_for(metric, n, columns, 0), rows_for(metric, 23, columns, 1)
    index, table = pickle.loads(pickle.dumps(index_of(X, metric))), naive.distances(X, Q, metric)
    tolerance = 0 if metric in EXACT else 1e-8
    assert_allclose(every_key(index, Q), table, rtol=tolerance)
    for k in 1, 7, n:
        distances, rows = index.nearest(Q, k)
        assert_array_equal(rows, naive.nearest(table, k)[1])
        assert_allclose(distances, naive.nearest(table, k)[0], rtol=tolerance)
    assert_array_equal(
        index.nearest(None, 5)[1], naive.nearest(every_key(index, X), 5, leave_out=True)[1]
    )
    radius = np.sort(table, axis=None)[table.size // 10] * (1 + tolerance)
    offsets, rows, _ = index.within(Q, radius)
    assert_array_equal(np.diff(offsets), (table <= radius).sum(axis=1))
    assert (table[np.repeat(np.arange(len(Q)), np.diff(offsets)), rows] <= radius).all()


@pytest.mark.parametrize("metric", [name for name in EXACT + ROUNDED if name != "russellrao"])
def test_a_row_is_at_distance_zero_from_itself(metric):
    X = rows_for(metric, 200, 9, 2)
    if metric != "jensenshannon":
        X[0], X[1] = 0, np.nan if metric == "nan_euclidean" else 0.1
    assert not np.diag(every_key(index_of(X, metric), X)).any()
    assert not index_of(X, metric).nearest(X[::-1], 1)[0].any()


@pytest.mark.parametrize(
    "metric",
    ["correlation", "seuclidean", "mahalanobis", "nan_euclidean", "canberra", "braycurtis"],
)
@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600, 2.0**1020])
def test_no_scale_changes_an_answer(metric, scale):
    X, Q = rows_for(metric, 250, 5, 3), rows_for(metric, 20, 5, 4)
    distances, rows = index_of(X, metric).nearest(Q, 6)
    scaled = index_of(X * scale, metric).nearest(Q * scale, 6)
    assert_array_equal(scaled[1], rows)
    assert_array_equal(scaled[0], distances * (scale if metric == "nan_euclidean" else 1))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("n", [300, 3000])
def test_far_clusters_and_ties_on_a_grid(metric, n):
    rng = np.random.default_rng(5)
    grid = rng.integers(4, size=(n + 40, 3)) + rng.choice([-1e9, 1e9], (n + 40, 1))
    X, Q = grid[:n], grid[n:]
    params = {"VI": [[2, 1, 0], [1, 3, 1], [0, 1, 2]]} if metric[0] == "m" else {"V": [1, 4, 0.25]}
    wanted = naive.nearest(naive.distances(X, Q, metric, **params), 40)
    assert_array_equal(index_of(X, metric, **params).nearest(Q, 40), wanted)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_constant_column_counts_for_nothing(metric):
    X = np.c_[[9, 7, 8, 6, 5, 3, 11], np.full(7, 0.1)]
    given = [{"V": X.var(axis=0)}, {"V": [X[:, 0].var(), 0]}] if metric == "seuclidean" else []
    for params in [{}, *given]:
        distances, rows = index_of(X, metric, **params).nearest([[0, 0.1], [0, 0.2]], 2)
        assert_array_equal(rows, [[5, 4], [5, 4]])
        assert_allclose(distances * X[:, 0].std(ddof=0 if params else 1), [[3, 5], [3, 5]])
    assert_array_equal(index_of(np.ones((3, 2)), metric).nearest([[5, 5]], 2), [[[0, 0]], [[0, 1]]])


KINDS = {
    "signed": lambda rng, shape: rng.normal(size=shape),
    "counts": lambda rng, shape: rng.poisson(rng.exponential(9, shape)),
    "offset": lambda rng, shape: 1.8e9 + rng.random(shape),
    "any size": lambda rng, shape: 10 ** rng.uniform(-300, 300, shape),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["canberra", "braycurtis", "mahalanobis"])
def test_a_bound_rules_out_no_neighbour(metric, kind):
    X, Q = np.split(KINDS[kind](np.random.default_rng(12), (6040, 3)), [6000])
    Q[0], Q[1] = 0, X[7]
    for params in [{}, {"w": [0.3, 1, 7]}][: 1 + (metric != "mahalanobis")]:
        index = index_of(X, metric, **params)
        table = every_key(index, Q)
        if metric != "mahalanobis" and not params:
            assert_array_equal(table, naive.distances(X, Q, metric))
        distances, rows = index.nearest(Q, 9)
        assert_array_equal((distances, rows), naive.nearest(table, 9))
        offsets, _, _ = index.within(Q, distances[:, -1])
        assert_array_equal(np.diff(offsets), (table <= distances[:, -1:]).sum(axis=1))


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("braycurtis", {}),
        ("nan_euclidean", {"missing_values": -1, "squared": True}),
        (DistanceMetric.get_metric("manhattan"), {}),
        (DistanceMetric.get_metric("minkowski", p=3), {}),
    ],
)
def test_names_and_parameters_mean_what_they_do_in_scikit_learn(metric, params):
    X, Q = np.split(np.random.default_rng(13).normal(size=(90, 4)), [80])
    X[::3, 1] = Q[::2, 2] = -1
    wanted = NearestNeighbors(metric=metric, metric_params=params).fit(X).kneighbors(Q)
    assert_allclose(index_of(X, metric, **params).nearest(Q, 5), wanted)


def test_mahalanobis_with_a_repeated_column_or_a_given_covariance():
    X, Q = rows_for("", 100, 3, 6), rows_for("", 10, 3, 7)
    wanted = naive.nearest(naive.distances(X, Q, "mahalanobis"), 4)
    repeated = index_of(np.c_[X, X[:, 0] * 1e6], "mahalanobis").nearest(np.c_[Q, Q[:, 0] * 1e6], 4)
    assert_allclose(repeated, wanted)
    assert_allclose(index_of(X, "mahalanobis", V=np.cov(X.T)).nearest(Q, 4), wanted)


def test_correlation_survives_an_offset_and_constant_rows():
    X = np.random.default_rng(8).integers(50, size=(80, 6)) + 0.0
    X[3] = 7
    plain, shifted = (index_of(rows, "correlation").nearest(None, 5) for rows in (X, X + 1e15))
    assert_array_equal(shifted, plain)
    assert_array_equal(plain[0][3], 1)


def test_haversine_at_the_date_line_the_pole_and_a_millimetre(finder):
    rng = np.random.default_rng(9)
    centres = np.array([[0.3, np.pi], [0.3, -np.pi], [np.pi / 2 - 1e-9, 1], [-0.8, 2]])
    places = centres[rng.integers(4, size=2050)] + rng.uniform(-1e-9, 1e-9, (2050, 2))
    X, Q = places[:2000], places[2000:]
    distances, rows = index_of(X, "haversine").nearest(Q, 5)
    wanted = naive.nearest(naive.distances(X, Q, "haversine"), 5)
    assert_array_equal(rows, wanted[1])
    assert_allclose(distances, wanted[0], rtol=1e-12)


def test_a_haversine_index_is_hardly_larger_than_its_places(monkeypatch):
    monkeypatch.setattr(planning, "prefers_tree", lambda *_: True)  # whatever `finder` was left at
    X = rows_for("haversine", 100_000, 2, 14)
    index_of(X[:600], "haversine")
    tracemalloc.start()
    index = Index(X, resolve_metric("haversine"), threads=1)  # Others let go of their work later.
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < 1.5 * X.nbytes
    assert_array_equal(index.points()[:, :2], X)


def test_a_callable_runs_on_the_calling_thread_alone():
    X, threads = rows_for("", 60, 3, 10), set()

    def scaled_gap(a, b, factor):
        threads.add(threading.get_ident())
        return abs(a[0] - b[0]) * factor

    found = index_of(X, scaled_gap, factor=2).nearest(None, 3, threads=4)
    assert_array_equal(found, naive.nearest(abs(X[:, :1] - X[:, 0]) * 2, 3, leave_out=True))
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("metric", ["jaccard", "nan_euclidean", "mahalanobis", "canberra"])
def test_memory_is_bounded(metric):
    X = rows_for(metric, 4000, 6, 11)  # All the distances would take 128 MB.
    index_of(X[:600], metric).nearest(X[:9], 2)
    tracemalloc.start()
    index_of(X, metric).nearest(X, 2, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def test_scipy_is_left_alone_unless_needed():
    code = (
        "import sys; from nearkin.search import Index, resolve_metric\n"
        "Index([[0, 1], [1, 1]], resolve_metric('jaccard')).nearest(None, 1)\n"
        "sys.exit('scipy.sparse' in sys.modules or 'scipy.spatial' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("metric", "params", "message"),
    [
        ("eucldean", {}, "no metric 'eucldean'.*euclidean"),
        ("jaccard", {"w": [1, 1, 1]}, "no parameter 'w'"),
        ("seuclidean", {"V": [1, 1]}, "2 variances V, but 3 columns"),
        ("seuclidean", {"V": [1, -1, 1]}, "at least 0"),
        ("seuclidean", {"V": [1, np.nan, 1]}, "finite number for each column"),
        ("mahalanobis", {"VI": np.eye(2)}, "2 rows in V or VI, but 3 columns"),
        ("mahalanobis", {"VI": 1 - np.eye(3)}, "positive semi-definite"),
        ("haversine", {}, "needs 2 columns"),
        ("precomputed", {}, "must be square.*4 x 3"),
        ("jensenshannon", {}, "only zeros"),
        (lambda a, b: np.nan, {}, "NaN distance to training row 0"),
    ],
)
def test_bad_settings_name_the_cause(metric, params, message):
    with pytest.raises(InputError, match=message):
        index_of(np.eye(4, 3), metric, **params).nearest(None, 1)
