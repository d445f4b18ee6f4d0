import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nearkin import InputError, StratifiedFolds
from nearkin.classroom import knn_classifier, knn_regressor, strat_kfold_gen

X, y, Q = np.array([[0, 0], [3, 4], [1, 9]]), np.array([10, 20, 40]), [[0, 0]]


@pytest.mark.parametrize(
    ("distance", "distances"),
    [
        ("euclid", [0, 5, 82**0.5]),
        ("Euclidian", [0, 5, 82**0.5]),
        ("manhattan", [0, 7, 10]),
        ("hamming", [0, 2, 2]),
        (np.inf, [0, 4, 9]),
        (lambda a, b: abs(a[0] - b[0]), [0, 3, 1]),
    ],
)
def test_weighting_is_the_softmax_of_all_rows(distance, distances):
    want = np.average(y, weights=np.exp(np.negative(distances)))
    assert_allclose(knn_regressor(X, y, Q, 99, distance, weight=True), [want])
    assert_allclose(knn_regressor(X, y, Q, 0, distance), [want])


def test_the_classifier_is_weighted_by_default_and_the_regressor_is_not():
    assert knn_classifier([1, 1.1, 1.2], ["a", "b", "b"], [0]).tolist() == ["b"]
    assert knn_classifier([1, 1.1, 1.2], [["a"], ["b"], ["b"]], [0], weight=False).tolist() == ["a"]
    assert knn_regressor(X, y, [0, 0], k=2).tolist() == [15]


def test_mistakes_are_not_guessed_at():
    with pytest.raises(InputError, match="True or False, not 'uniform'"):
        knn_classifier(X, y, Q, weight="uniform")
    with pytest.raises(InputError, match=r"no label .* row 1"):
        knn_classifier(X, ["a", np.nan, "b"], Q)


@given(st.lists(st.integers(0, 4), min_size=6, max_size=40), st.integers(2, 6), st.booleans())
def test_folds_are_an_even_partition(labels, k, shuffle):
    labels = np.array(labels)
    folds = list(StratifiedFolds(k, shuffle=shuffle, random_state=0).split(labels, labels))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(labels)))
    assert all(sorted([*train, *test]) == list(range(len(labels))) for train, test in folds)
    counts = np.array([np.bincount(labels[test], minlength=5) for _, test in folds])
    assert len(counts) == k
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_shuffled_folds_follow_the_seed():
    first, again, other = (
        next(StratifiedFolds(shuffle=True, random_state=seed).split(range(50), [0] * 50))[1]
        for seed in (1, 1, 2)
    )
    assert list(first) == list(again) != list(other)


def test_fold_sizes():
    labels = np.repeat(["a", "b", "c"], [101, 50, 20])
    assert_array_equal(
        [len(f[3]) for f in strat_kfold_gen(labels, labels, 5)], [35, 34, 34, 34, 34]
    )


@pytest.mark.parametrize(("sizes", "k", "n_wrong"), [([9, 8, 1], 4, 1), ([3] * 5, 5, 0)])
def test_small_classes(sizes, k, n_wrong):
    labels = np.repeat(range(len(sizes)), sizes)
    folds = strat_kfold_gen(labels * 50 + np.arange(len(labels)), labels, k)
    assert sum((knn_classifier(*fold[:3]) != fold[3]).sum() for fold in folds) == n_wrong


@pytest.mark.parametrize("k", [1, 4, 2.5])
def test_impossible_folds_are_refused(k):
    with pytest.raises(InputError, match=f"3 rows into {k} folds"):
        strat_kfold_gen(X, y, k)
