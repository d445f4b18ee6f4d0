import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors

from naive.search import distances
from nearkin import (
    InputError,
    NearestNeighbors,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)

rng = np.random.default_rng(0)
X, Q, y = rng.random((200, 2)), rng.random((30, 2)), rng.integers(0, 3, 200)


@pytest.mark.parametrize("p", [0.5, 1, 2])
@pytest.mark.parametrize("leave_out", [False, True])
@pytest.mark.parametrize("levels", [4, 1000])
def test_search_agrees_with_the_naive_one(p, leave_out, levels):
    rows = np.random.default_rng(1).integers(levels, size=(1100, 3))
    table, radii = distances(rows, rows, p=p), np.arange(1100) % 3 * (levels // 4)
    if leave_out:
        np.fill_diagonal(table, np.nan)
    found = NearestNeighbors(p=p).fit(rows).radius_neighbors(None if leave_out else rows, radii)
    for line, radius, own, numbers in zip(table, radii, *found, strict=True):
        wanted = np.argsort(line, kind="stable")[: np.count_nonzero(line <= radius)]
        assert numbers.tolist() == wanted.tolist()
        assert own.tolist() == line[wanted].tolist()


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("targets", [y, np.c_[y, y[::-1] * 5]])
def test_votes_equal_scikit_learns(weights, targets):
    ours = RadiusNeighborsClassifier(0.2, weights=weights, tie_break="lowest").fit(X, targets)
    theirs = neighbors.RadiusNeighborsClassifier(0.2, weights=weights).fit(X, targets)
    our_means = RadiusNeighborsRegressor(0.2, weights=weights).fit(X, targets)
    their_means = neighbors.RadiusNeighborsRegressor(0.2, weights=weights).fit(X, targets * 1.0)
    for queries in Q, None:
        assert_array_equal(ours.predict(queries), theirs.predict(queries))
        assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
        assert_allclose(our_means.predict(queries), their_means.predict(queries))


def test_a_kernel_is_as_wide_as_the_radius():
    model = RadiusNeighborsRegressor(4, weights="triangular").fit([[1], [3], [50]], [0, 8, 99])
    with pytest.warns(UserWarning, match="query row 1;"):
        assert_allclose(model.predict([[0], [30], [54], [2]]), [2, np.nan, 99, 4])
    model = RadiusNeighborsClassifier(4, weights="epanechnikov").fit([[1], [3]], ["a", "b"])
    assert_allclose(model.predict_proba([[0]]), [[15 / 22, 7 / 22]])


@pytest.mark.parametrize(
    "weights", ["uniform", "distance", "softmax", "gaussian", "optimal", np.exp]
)
def test_an_empty_radius_gives_nan_even_for_whole_targets(weights):
    model = RadiusNeighborsRegressor(1, weights=weights).fit([[0], [1]], np.array([3, 4], "i1"))
    with pytest.warns(UserWarning, match="no neighbors within radius 1 of query row 0 and 1 more"):
        assert np.isnan(model.predict([[9], [-9]])).all()


@pytest.mark.parametrize(
    ("labels", "label", "wanted"),
    [
        (["a", "b", "b"], "unknown", "unknown"),
        (np.array([1, 2, 2], "u1"), -1, -1),
        ([1, 2, 2], 0.5, 0.5),
        ([1, 2, 2], "most_frequent", 2),
    ],
)
@pytest.mark.filterwarnings("ignore:Outlier label")
def test_an_outlier_label_comes_out_whole(labels, label, wanted):
    model = RadiusNeighborsClassifier(outlier_label=label).fit([[0], [5], [6]], labels)
    assert model.predict([[0], [99]]).tolist() == [labels[0], wanted]
    assert model.predict_proba([[99]]).tolist() == [[0, label == "most_frequent"]]


def test_an_outlier_without_a_label_is_named():
    with pytest.raises(InputError, match=r"query row 1, so no class has a vote\. Raise"):
        RadiusNeighborsClassifier().fit(X, y).predict([[0, 0], [9, 9]])
    with pytest.raises(InputError, match="radius must be a number of at least 0"):
        RadiusNeighborsClassifier(-1).fit(X, y)


def test_rows_of_weight_zero_are_nobodys_neighbours():
    weights, radii = np.arange(200) % 3, np.linspace(0, 0.3, 200)
    graph = RadiusNeighborsRegressor().fit(X, y, weights).radius_neighbors_graph(None, radii)
    wanted = (distances(X, X) <= radii[:, None]) & (weights > 0) & ~np.eye(200, dtype=bool)
    assert_array_equal(graph.toarray(), wanted)
