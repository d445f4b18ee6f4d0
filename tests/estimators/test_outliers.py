import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import neighbors

from naive.dropins import outlier_factors
from naive.search import distances
from nearkin import KNeighborsTransformer, LocalOutlierFactor

rng = np.random.default_rng(0)
X, Q = rng.standard_t(3, size=(300, 3)), rng.standard_t(3, size=(40, 3))


@pytest.mark.parametrize("contamination", ["auto", 0.1])
def test_equal_to_scikit_learn_without_ties(contamination):
    ours, theirs = (
        kind(contamination=contamination, novelty=True).fit(X)
        for kind in (LocalOutlierFactor, neighbors.LocalOutlierFactor)
    )
    assert_allclose(ours.negative_outlier_factor_, theirs.negative_outlier_factor_)
    assert_allclose(ours.decision_function(Q), theirs.decision_function(Q), atol=1e-8)
    assert_array_equal(ours.predict(Q), theirs.predict(Q))


def test_tied_rows_share_their_seats():
    grid = np.random.default_rng(1).integers(9, size=(1340, 3))
    model = LocalOutlierFactor(12, novelty=True).fit(grid[:1300])
    assert_allclose(-model.negative_outlier_factor_, outlier_factors(grid[:1300], None, 12))
    assert_allclose(
        -model.score_samples(grid[1300:]), outlier_factors(grid[:1300], grid[1300:], 12)
    )


def test_more_ties_than_are_kept_in_memory():
    model = LocalOutlierFactor(2, metric="hamming").fit(np.arange(2100)[:, None])
    assert_allclose(model.negative_outlier_factor_, -1)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_the_scale_changes_nothing(scale):
    factors = [LocalOutlierFactor().fit(rows).negative_outlier_factor_ for rows in (X, X * scale)]
    assert_allclose(*factors)


@pytest.mark.parametrize("copies", [21, 100, 5000])
def test_duplicates_neither_explode_nor_hide_an_outlier(copies):
    rows = np.r_[np.random.default_rng(2).random((300, 2)), np.full((copies, 2), 0.5), [[3, 3]]]
    factors = -LocalOutlierFactor().fit(rows).negative_outlier_factor_
    assert factors[:-1].max() < 3 < factors[-1] < 30
    assert_allclose(factors[300:-1], 1)


def test_piles_alone():
    piles = np.r_[np.repeat([0, 1, 2], 50), 40][:, None]
    assert_allclose(LocalOutlierFactor().fit(piles).negative_outlier_factor_, [-1] * 150 + [-38])
    assert LocalOutlierFactor().fit_predict([[0]] * 50 + [[1]]).tolist() == [1] * 50 + [-1]
    assert_allclose(LocalOutlierFactor().fit(np.ones((50, 2))).negative_outlier_factor_, -1)


def test_every_form_of_input_gives_the_same_factors():
    rows = np.r_[X[:100], np.zeros((9, 3))]
    wanted = LocalOutlierFactor(5).fit(rows).negative_outlier_factor_
    for metric, given in [
        ("euclidean", sparse.csr_array(rows)),
        ("precomputed", distances(rows, rows)),
        ("precomputed", KNeighborsTransformer(n_neighbors=30).fit_transform(rows)),
    ]:
        assert_allclose(
            LocalOutlierFactor(5, metric=metric).fit(given).negative_outlier_factor_, wanted
        )
