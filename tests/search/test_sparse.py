import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from naive import metrics as naive
from nearkin import InputError
from nearkin.search import Index, resolve_metric

WEIGHTS = np.random.default_rng(0).integers(3, size=40) * 0.7
METRICS = [
    *((name, {}) for name in ["cosine", "sqeuclidean", "hamming", "jaccard", "yule"]),
    *(("minkowski", {"p": p}) for p in [0, 0.5, 1, 2, 3, 150, np.inf]),
    *(("minkowski", {"p": p, "w": WEIGHTS}) for p in [1, 2]),
    ("hamming", {"w": WEIGHTS}),
]
KINDS = {
    "reals": lambda rng, shape: rng.normal(size=shape),
    "counts": lambda rng, shape: rng.integers(3, size=shape),
    "offset": lambda rng, shape: 1.8e9 + rng.random(shape),
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e170,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-170,
}


def everything(index, Q):
    table = np.empty((index.n_rows if Q is None else Q.shape[0], index.n_rows))
    index.visit_all(Q, table.__setitem__)
    distances, rows = index.nearest(Q, 6)
    ties = index.spell_out(index.neighbourhoods(Q, k=3))
    return [table, distances, rows, ties.offsets, ties.rows, *index.within(Q, distances[:, -1])]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("name", "params"), METRICS)
def test_sparse_and_dense_forms_agree_to_the_bit(name, params, kind):
    rng = np.random.default_rng(1)
    rows = KINDS[kind](rng, (170, 40)) * (rng.random((170, 40)) < np.linspace(0.6, 0, 40) ** 2)
    rows[[5, 9, 160]], rows[[20, 161]] = 0, rows[30]
    X, Q, metric = rows[:150], rows[150:], resolve_metric(name, params=params)
    dense, thin = Index(X, metric), pickle.loads(pickle.dumps(Index(sparse.coo_matrix(X), metric)))
    for index, queries, dense_queries in [
        (thin, sparse.csc_array(Q), Q),
        (thin, Q, Q),
        (dense, sparse.csr_array(Q), Q),
        (thin, None, None),
    ]:
        pairs = zip(everything(index, queries), everything(dense, dense_queries), strict=True)
        for found, wanted in pairs:
            assert_array_equal(found, wanted)


def test_cosine_among_rows_that_are_nearly_parallel():
    X, Q = np.split(1 + np.random.default_rng(4).integers(3, size=(330, 9)) * 1e-7, [300])
    metric = resolve_metric("cosine")
    found, wanted = (everything(Index(rows, metric), Q) for rows in (sparse.csr_array(X), X))
    for own, other in zip(found, wanted, strict=True):
        assert_array_equal(own, other)


@pytest.mark.parametrize("name", ["cosine", "euclidean"])
@pytest.mark.parametrize("signs", [[1], [1, -1]])
def test_leaving_out_the_commonest_words_loses_no_neighbour(name, signs):
    rng, words = np.random.default_rng(5), np.arange(1, 301)
    counts = rng.poisson(3 / words, (4040, 300)) * rng.choice(signs, (4040, 300))
    X, Q = np.split(counts * np.log(1.2 * words), [4000])
    metric = resolve_metric(name)
    found, wanted = (everything(Index(rows, metric), Q) for rows in (sparse.csr_array(X), X))
    for own, other in zip(found, wanted, strict=True):
        assert_array_equal(own, other)


def test_untidy_matrices_are_read_rightly_and_left_as_they_are():
    X = sparse.csr_array(([1.0, 2, 0, 3, -3, 4], [2, 2, 0, 1, 1, 0], [0, 3, 6]), shape=(2, 3))
    before = X.data.copy(), X.indices.copy()
    assert_array_equal(Index(X, resolve_metric()).nearest(X, 2)[0], [[0, 5], [0, 5]])
    assert_array_equal(Index(X, resolve_metric("jaccard")).nearest(X, 2)[0], [[0, 1], [0, 1]])
    assert_array_equal((X.data, X.indices), before)


@pytest.mark.parametrize("name", ["cosine", "euclidean", "jaccard"])
def test_wide_rows_are_never_made_dense(name):
    narrow = sparse.random_array((3000, 500), density=0.02, format="csr", rng=2)
    parts = narrow.data, narrow.indices.astype(np.int64) << 26, narrow.indptr
    X = sparse.csr_array(parts, shape=(3000, 2**35))
    wanted = Index(narrow[:2900], resolve_metric(name)).nearest(narrow, 3)
    Index(X[:9], resolve_metric(name)).nearest(X[:9], 3)  # Compiles, for int64 columns.
    tracemalloc.start()
    found = Index(X[:2900], resolve_metric(name)).nearest(X, 3, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found, wanted, atol=1e-12)
    assert peak < 40e6


def test_bad_sparse_input_names_the_place():
    X = sparse.lil_array((4, 9))
    X[2, 7] = np.nan
    with pytest.raises(InputError, match="NaN at row 2, column 7"):
        Index(X, resolve_metric())
    with pytest.raises(InputError, match="correlation metric does not take sparse input"):
        Index(sparse.eye_array(3), resolve_metric("correlation"))


def test_precomputed_distances_dense_and_sparse():
    rng = np.random.default_rng(3)
    table, metric = rng.integers(6, size=(70, 70)) * 1.0, resolve_metric("precomputed")
    stored = rng.random(table.shape) < 0.5
    graph = sparse.coo_array((table[stored], np.nonzero(stored)), shape=table.shape)
    for given, known in (table, table), (graph, np.where(stored, table, np.nan)):
        index = Index(given, metric)
        assert_array_equal(index.nearest(given, 9), naive.nearest(known, 9))
        assert_array_equal(index.nearest(None, 9), naive.nearest(known, 9, leave_out=True))
        assert_array_equal(everything(index, given)[0], known)
        assert_array_equal(np.diff(index.within(given, 0)[0]), (known == 0).sum(axis=1))


def test_bad_precomputed_distances_name_the_place():
    metric = resolve_metric("precomputed")
    graph = sparse.csr_array(([0.0, 1, 1, 0], [0, 1, 0, 2], [0, 2, 3, 4]))
    with pytest.raises(InputError, match="row 2 of the precomputed graph stores 0 besides itself"):
        Index(graph, metric).nearest(None, 1)
    with pytest.raises(InputError, match=r"Negative values.*row 0, column 1"):
        Index(graph, metric).nearest([[0, -1, 2]], 1)
    with pytest.raises(TypeError, match="dok format"):
        Index(graph.todok(), metric)
