from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import impute

from naive.dropins import imputed
from nearkin import InputError, KNNImputer


def with_gaps(rows, share, seed=0):
    return np.where(np.random.default_rng(seed).random(rows.shape) < share, np.nan, rows)


X = with_gaps(np.random.default_rng(1).normal(size=(150, 6)), 0.15)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weights": "distance", "n_neighbors": 3, "add_indicator": True},
        {"weights": lambda d: 1 / (1 + d), "keep_empty_features": True},
        {"missing_values": -9.5, "add_indicator": True},
    ],
)
def test_equal_to_scikit_learn_without_ties(settings):
    rows = np.nan_to_num(np.c_[X, np.full(150, np.nan)], nan=settings.get("missing_values", np.nan))
    ours, theirs = (kind(**settings).fit(rows[:100]) for kind in (KNNImputer, impute.KNNImputer))
    assert_allclose(ours.transform(rows), theirs.transform(rows))
    names = list(theirs.get_feature_names_out())
    if "keep_empty_features" in settings and "x6" not in names:  # It keeps the column unnamed.
        names.append("x6")
    assert list(ours.get_feature_names_out()) == names


@pytest.mark.parametrize("k", [1, 4, 60])
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_ties_and_scarce_donors_agree_with_the_naive_way(k, share):
    rows = with_gaps(np.random.default_rng(2).integers(4, size=(130, 4)), share)
    filled = KNNImputer(n_neighbors=k).fit(rows[:90]).transform(rows)
    assert_allclose(filled, imputed(rows[:90], rows, k))
    assert_allclose(KNNImputer(n_neighbors=k).fit(rows[89::-1]).transform(rows), filled)


def test_more_ties_than_one_batch_holds():
    rows = np.c_[np.zeros(1500), np.r_[np.arange(1000), np.full(500, np.nan)]]
    assert_allclose(KNNImputer().fit_transform(rows)[1000:, 1], 499.5)


def test_a_timestamp_does_not_blur_the_neighbours():
    rows = np.array([[9, 90], [5, 50], [2, 20], [0, 7], [0.5, np.nan]]) + np.array([1.8e9, 0])
    assert KNNImputer(n_neighbors=1).fit_transform(rows)[4, 1] == 7


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_other_cells_and_the_input_stay_as_they_are(dtype):
    rows, known = X.astype(dtype), ~np.isnan(X)
    imputer = KNNImputer().fit(rows)
    filled = imputer.transform(rows)
    assert filled.dtype == dtype
    assert_array_equal(filled[known], rows[known])
    assert_array_equal(rows, X.astype(dtype))
    assert_array_equal(imputer.set_params(copy=False).transform(rows), filled)
    assert_array_equal(rows, filled)
    assert_array_equal(imputer.transform(X.astype(dtype)), filled)


def test_integers_that_float64_blurs_get_a_warning():
    with pytest.warns(UserWarning, match="beyond 2..53 in column 1"):
        KNNImputer(missing_values=-1, n_neighbors=1).fit(np.array([[1, 2**60], [-1, 5]]))


def test_masked_cells_are_gaps_and_dates_are_not_numbers():
    masked = np.ma.masked_equal([[1, 10], [2, -1], [3, 30]], -1)
    assert KNNImputer(n_neighbors=2).fit_transform(masked)[1, 1] == 20
    with pytest.raises(InputError, match="Column 'day' holds Date"):
        KNNImputer(n_neighbors=1).fit(pl.DataFrame({"x": [0.5], "day": [date(2024, 5, 1)]}))


def test_bad_values_name_the_place():
    with pytest.raises(InputError, match="infinity at row 1, column 0"):
        KNNImputer().fit(X).transform([[1] * 6, [np.inf] * 6])
    with pytest.raises(InputError, match="NaN at row 0, column 1"):
        KNNImputer(missing_values=0).fit([[0, np.nan]])
