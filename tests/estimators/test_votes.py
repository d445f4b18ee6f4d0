"""Votes that are easy to get wrong, and changes that must not alter one."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import softmax

from nearkin import InputError, KNeighborsClassifier, KNeighborsRegressor
from nearkin.voting import WEIGHTINGS


def column(*values):
    return np.array(values, float)[:, None]


@st.composite
def tied_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows, levels = rng.choice([40, 700]), rng.choice([3, 9])
    X, Q = (rng.integers(0, levels, (n, 3)) * 0.1 for n in (n_rows, 150))
    # Classes of different sizes, or the last resort would be the order of their names.
    y = rng.permutation(np.digitize(np.arange(n_rows) / n_rows, [0.25, 0.58]))
    params = {
        "n_neighbors": draw(st.sampled_from([1, 2, 6, "all"])),
        "weights": draw(st.sampled_from([*WEIGHTINGS])),
    }
    return X, y, Q, params, rng


@settings(max_examples=30)
@given(tied_tables())
def test_shuffling_rows_and_renaming_classes_change_nothing(table):
    X, y, Q, params, rng = table
    order, names = rng.permutation(len(X)), rng.permutation(["fig", "pear", "plum"])
    want = KNeighborsClassifier(**params).fit(X, y).predict(Q)
    got = KNeighborsClassifier(**params).fit(X[order], names[y[order]]).predict(Q)
    assert_array_equal(got, names[want])
    means = (KNeighborsRegressor(**params).fit(X[o], y[o]).predict(Q) for o in (order, order[::-1]))
    assert_allclose(*means, atol=1e-12)


@settings(max_examples=30)
@given(tied_tables(), st.sampled_from(["nearest", "random"]))
def test_threads_and_batches_change_no_digit(table, tie_break):
    X, y, Q, params, _ = table
    classifier = KNeighborsClassifier(**params, tie_break=tie_break).fit(X, y)
    regressor = KNeighborsRegressor(**params).fit(X, y)
    for model, ask in (classifier, classifier.predict_proba), (regressor, regressor.predict):
        model.n_jobs = 3
        whole = ask(Q)
        model.n_jobs = 1
        assert_array_equal(np.concatenate([*map(ask, np.split(Q[::-1], [1, 8]))])[::-1], whole)


def test_random_tie_break_follows_the_seed_and_the_row():
    Q = np.c_[np.zeros(600), np.arange(600)]
    first, again, other = (
        KNeighborsClassifier(2, tie_break="random", random_state=seed).fit(
            [[-1, 0], [1, 0]], [0, 1]
        )
        for seed in (1, 1, 2)
    )
    assert 0.42 < first.predict(Q).mean() < 0.58
    assert 0.42 < (first.predict(Q) == other.predict(Q)).mean() < 0.58
    assert_array_equal(first.predict(Q), again.predict(np.asfortranarray(Q, np.int16)))
    assert_array_equal(first.predict(Q), again.predict(Q * [-1, 1]))


@pytest.mark.parametrize(("tie_break", "want"), [("nearest", "c"), ("prior", "b"), ("lowest", "a")])
def test_tie_breaks(tie_break, want):
    model = KNeighborsClassifier(3, tie_break=tie_break).fit(column(1, 2, 3, 9), list("cabb"))
    assert model.predict([[0]]) == model.classes_[model.predict_proba([[0]]).argmax()] == want


@pytest.mark.parametrize(("ties", "want"), [("share", 15), ("first", 10)])
def test_distances_that_differ_by_rounding_are_tied(ties, want):
    model = KNeighborsRegressor(1, ties=ties).fit(column(0.1 + 0.2, -0.3, 5), [10, 20, 0])
    assert model.predict([[0]]) == want


def test_exact_matches_take_the_whole_vote():
    model = KNeighborsRegressor(3, weights="distance").fit(column(4, 4, 5, 9), [1, 7, 100, 0])
    assert model.predict([[4]]) == 4
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 20)) + 1e8, rng.normal(size=80)
    assert_array_equal(model.fit(X, y).predict(X), y)


@pytest.mark.parametrize("k", [2, "all"])
@pytest.mark.parametrize("scale", [1e-305, 1e300])
def test_inverse_distances_stay_in_range(k, scale):
    model = KNeighborsRegressor(k, weights="distance").fit(column(1, 4) * scale, [5e12, 10e12])
    assert_allclose(model.predict([[0]]), 6e12)


@pytest.mark.parametrize("k", [2, "all"])
@pytest.mark.parametrize("far", [800, 1e6, 1e12])
def test_softmax_is_stable_far_away(k, far):
    model = KNeighborsClassifier(k, weights="softmax", temperature=2)
    model.fit(column(far, far + 2, far * 3), [0, 1, 2])
    assert_allclose(model.predict_proba([[0]]), [[1 / (1 + 1 / np.e), 1 / (1 + np.e), 0]])


def test_softmax_of_all_rows_is_accurate_over_its_whole_range():
    distances = np.linspace(0, 690, 1001)
    model = KNeighborsClassifier("all", weights="softmax").fit(column(*distances), range(1001))
    assert_allclose(model.predict_proba([[0]])[0], softmax(-distances), rtol=3e-15)


@pytest.mark.parametrize("k", [3, "all"])
@pytest.mark.parametrize("weights", WEIGHTINGS)
def test_distances_that_overflow_still_vote(k, weights):
    X = column(3, 5, 6, 7) * np.ones(4)
    model = KNeighborsClassifier(k, weights=weights, p=0.001).fit(X, [1, 1, 0, 2])
    assert model.predict(np.zeros((1, 4))) == 1
    assert_allclose(model.predict_proba(np.zeros((1, 4))).sum(), 1)


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["no", "yes"]),
        np.array(["no", "yes"], object),
        np.array([False, True]),
        np.array([-3, 90], np.int8),
        np.array([1.0, 3.0], np.float32),
        np.array([2**63 + 1, 2**63 + 2], np.uint64),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
)
def test_labels_keep_their_type(classes):
    model = KNeighborsClassifier(2).fit(column(0, 1, 8, 9), classes[[1, 1, 0, 0]])
    assert_array_equal(model.predict(column(9, 0)), classes, strict=True)


@pytest.mark.parametrize("k", [3, "all"])
@pytest.mark.parametrize("size", [1e-310, 1e200, 1.7e308])
@pytest.mark.parametrize("copies", [1, 400])
def test_targets_of_any_size(k, size, copies):
    X, y = np.repeat(column(0, 1, 3), copies, 0), np.tile([1, 0.9, 0.5], copies)
    plain, scaled = (KNeighborsRegressor(k, weights="softmax").fit(X, y * s) for s in (1, size))
    assert_allclose(scaled.predict(X + 0.2) / size, plain.predict(X + 0.2), rtol=1e-12)
    assert scaled.score(X, y * size) == pytest.approx(plain.score(X, y), abs=1e-11)
    if k == "all" or copies > 1:
        assert_allclose(scaled.predict(None) / size, plain.predict(None), rtol=1e-12)


@pytest.mark.parametrize("k", [4, "all"])
def test_the_mean_of_the_largest_float_is_finite(k):
    rng, largest = np.random.default_rng(0), np.finfo(float).max
    model = KNeighborsRegressor(k, weights="distance").fit(rng.random((9, 1)), [largest] * 9)
    assert_allclose(model.predict(rng.random((50, 1))) / largest, 1)


def test_only_the_ratios_of_a_functions_weights_matter():
    model = KNeighborsRegressor(2, weights=lambda d: 1e308 / d).fit(column(1, 3), [10, 50])
    assert model.predict([[0]]) == pytest.approx(20)


def test_more_outputs_than_fit_a_vector():
    y = np.arange(57.0).reshape(3, 19)
    assert_array_equal(KNeighborsRegressor(2).fit(column(0, 1, 9), y).predict([[0]]), y[:1] + 9.5)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_repeated_queries_get_the_answer_that_each_gets_alone(dtype):
    rng = np.random.default_rng(0)
    X, y, Q = rng.integers(0, 4, (900, 3)), rng.integers(0, 5, 900), rng.integers(0, 5, (600, 3))
    model = KNeighborsClassifier(20, tie_break="random").fit(X, y)
    in_small_batches = np.vstack([*map(model.predict_proba, np.split(Q, 6))])
    assert_array_equal(model.predict_proba(Q.astype(dtype, order="F")), in_small_batches)
    with pytest.raises(InputError, match="row 599, column 0"):
        model.predict(np.vstack([Q[1:], [np.nan, 0, 0]]))


@pytest.mark.parametrize("params", [{}, {"n_neighbors": "all", "weights": np.ones_like}])
def test_memory_does_not_grow_with_queries_times_the_classes_of_identical_rows(params):
    y = np.append(np.arange(2000), 7)
    model = KNeighborsClassifier(n_jobs=1, **params).fit(np.zeros((2001, 1)), y)
    model.predict([[0]])
    tracemalloc.start()
    labels = model.predict(np.arange(2000.0)[:, None])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (labels == 7).all()
    assert peak < 60e6  # All ballots at once would take 220 MB.


@pytest.mark.parametrize("forms", [(csr_array, csr_array), (np.array, csr_array)])
def test_sparse_rows_draw_the_same_lots_as_dense_ones(forms):
    X, Q = np.array([[-1, 0], [1, 0]]), np.c_[np.zeros(40), np.arange(40)]
    model = KNeighborsClassifier(2, tie_break="random", random_state=0)
    want = model.fit(X, [0, 1]).predict(Q)
    assert_array_equal(model.fit(forms[0](X), [0, 1]).predict(forms[1](Q)), want)


@pytest.mark.parametrize("dtype", ["U", ">U9", "S"])
def test_many_rows_of_text_labels(dtype):
    labels = np.array(["pear", "", "fig", "figs"], dtype)[np.arange(3000) ** 2 % 7 % 4][::2]
    X = np.arange(1500)[:, None]
    model = KNeighborsClassifier(1).fit(X, labels)
    assert_array_equal(model.classes_, np.unique(labels))
    assert_array_equal(model.predict(X), labels)


def test_a_single_class():
    model = KNeighborsClassifier(2).fit(column(0, 1, 2), [7, 7, 7])
    assert model.predict([[5]]) == 7
    assert model.predict_proba([[5]]).tolist() == [[1]]


@pytest.mark.parametrize("y", [np.array([126, 127, 0], np.int8), 1e10 + np.arange(3)])
def test_means_are_float64(y):
    model = KNeighborsRegressor(2).fit(column(0, 1, 5).astype(np.float32), y)
    assert model.predict(np.zeros((1, 1), np.float32)) == float(y[0]) + 0.5


def test_scoring_against_zeros_overflows_nothing():
    X = column(0, 1, 3)
    assert KNeighborsRegressor(1).fit(X, [1, 2, 3]).score(X, [0, 0, 0]) == 0
    assert KNeighborsRegressor(1).fit(X, [0, 0, 0]).score(X, [0, 0, 0]) == 1


def test_zero_neighbours_is_the_softmax_vote_of_all_rows():
    X, y = [[0.0], [1.0], [3.0]], [0, 1, 1]
    pulls = np.exp([0, -1, -3])
    for weights in "uniform", "distance":
        model = KNeighborsClassifier(0, weights=weights).fit(X, y)
        assert model.predict_proba([[0.0]])[0, 0] == pytest.approx(pulls[0] / pulls.sum())
