import pickle
import tracemalloc
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

from nearkin import InputError, KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

ESTIMATORS = [NearestNeighbors, KNeighborsClassifier, KNeighborsRegressor]
rng = np.random.default_rng(0)
X, Q, y = rng.normal(size=(60, 3)), rng.normal(size=(20, 3)), rng.integers(0, 3, 60)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks(kind):
    reason = "A weight multiplies a row's vote, while repeating the row would also use up seats."
    exceptions = {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }
    check_estimator(kind(), expected_failed_checks=exceptions, on_skip=None)
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("targets", [y, np.c_[y, y[::-1] * 5]])
def test_equal_to_scikit_learn_without_ties(weights, targets):
    ours = KNeighborsClassifier(4, weights=weights, tie_break="lowest").fit(X, targets)
    theirs = neighbors.KNeighborsClassifier(4, weights=weights).fit(X, targets)
    our_means = KNeighborsRegressor(weights=weights).fit(X, targets)
    their_means = neighbors.KNeighborsRegressor(weights=weights).fit(X, targets)
    for queries in Q, None:
        assert_array_equal(ours.predict(queries), theirs.predict(queries))
        assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
        assert_allclose(our_means.predict(queries), their_means.predict(queries))


@pytest.mark.parametrize("p", [1, 2, 3])
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_graph_and_attributes_equal_scikit_learns(p, mode):
    ours, theirs = NearestNeighbors(p=p).fit(X), neighbors.NearestNeighbors(p=p).fit(X)
    for queries in Q, None:
        got, want = (model.kneighbors_graph(queries, 3, mode) for model in (ours, theirs))
        assert type(got) is type(want)
        assert_allclose(got.toarray(), want.toarray())
    for name in "effective_metric_", "effective_metric_params_", "n_samples_fit_":
        assert getattr(ours, name) == getattr(theirs, name)


def test_in_a_cross_validated_pipeline():
    ours, theirs = (
        cross_val_score(make_pipeline(StandardScaler(), model), X, X[:, 0], cv=3)
        for model in (KNeighborsRegressor(), neighbors.KNeighborsRegressor())
    )
    assert_allclose(ours, theirs)


def test_pickling_keeps_collapsed_rows():
    rows, labels = np.tile(X.round(), (20, 1)), np.arange(1200) % 7
    model = KNeighborsClassifier(30, weights="distance").fit(rows, labels)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(Q), model.predict_proba(Q))


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    def frame(rows, names="abc"):
        return library.DataFrame(dict(zip(names, rows.T, strict=True)))

    labels = np.array(["x", "y", "z"])[y]
    model = KNeighborsClassifier().fit(frame(X), library.Series(labels))
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.predict(frame(Q)), KNeighborsClassifier().fit(X, labels).predict(Q))
    with pytest.raises(InputError, match="same order"):
        model.predict(frame(Q, "cba"))
    with pytest.raises(InputError, match="Column 'b' holds"):
        NearestNeighbors().fit(library.DataFrame({"a": [0.5], "b": ["fig"]}))
    assert not hasattr(model.fit(X, y), "feature_names_in_")
    with pytest.warns(UserWarning, match=r"2\*\*53 in column 'ns'"):
        NearestNeighbors().fit(library.DataFrame({"a": [0.5, 1], "ns": [2**60, 2**60 + 1]}))


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("value", [date(2020, 1, 1), datetime(2020, 1, 1), timedelta(1)])
def test_dates_are_not_read_as_numbers(library, value):
    frame = library.DataFrame({"a": [0.5], "when": [value]})
    with pytest.raises(InputError, match="Column 'when' holds"):
        NearestNeighbors().fit(frame)
    for targets in frame, frame["when"]:
        with pytest.raises(InputError, match="numbers"):
            KNeighborsRegressor().fit([[0]], targets)


@pytest.mark.parametrize("rows", [[[1, 2], [None, 4]], np.ma.masked_equal([[1, 2], [3, 4]], 3)])
def test_gaps_of_any_spelling_are_named(rows):
    with pytest.raises(InputError, match="NaN at row 1, column 0"):
        NearestNeighbors().fit(rows)


@pytest.mark.parametrize("form", [list, lambda rows: np.array(rows, object)])
def test_huge_integers_among_python_numbers_get_a_warning(form):
    with pytest.warns(UserWarning, match=r"2\*\*53 in column 1"):
        NearestNeighbors().fit(form([[0.5, 2**60], [1e300, 2**60 + 1]]))


def test_fit_keeps_its_own_copy():
    rows, targets, weights = X.copy(), y.astype(float), np.ones(60)
    model = KNeighborsRegressor().fit(rows, targets, weights)
    before = model.predict(Q)
    rows[:], targets[:], weights[::2] = 0, 0, 9
    assert_array_equal(model.predict(Q), before)


def test_weights_multiply_votes_and_leave_k_alone():
    rows, labels = [[0], [1], [2], [9]], ["a", "a", "b", "b"]
    model = KNeighborsClassifier(3, class_weight={"b": 2}).fit(rows, labels, [1, 1, 3, 1])
    assert_allclose(model.predict_proba([[0]]), [[2 / 8, 6 / 8]])


@pytest.mark.parametrize("scale", [5e-324, 1e307])
def test_only_the_ratios_of_weights_matter(scale):
    model = KNeighborsRegressor(2).fit([[0], [1]], [1e10 + 0.5, 0.5], [scale, 3 * scale])
    assert_allclose(model.predict([[0]]), 2.5e9 + 0.5, rtol=1e-14)


def test_rows_of_weight_zero_are_left_out():
    kept = np.arange(60) % 3 > 0
    model = KNeighborsClassifier(class_weight="balanced").fit(X, y, sample_weight=kept)
    without = KNeighborsClassifier(class_weight="balanced").fit(X[kept], y[kept])
    assert_array_equal(model.predict_proba(Q), without.predict_proba(Q))
    assert_array_equal(model.kneighbors(Q)[1], np.flatnonzero(kept)[without.kneighbors(Q)[1]])
    assert_array_equal(model.predict(None)[kept], without.predict(None))
    assert_array_equal(model.predict(None)[~kept], without.predict(X[~kept]))
    with pytest.raises(InputError, match="row 7, column 0"):
        model.fit(np.where(np.arange(60)[:, None] == 7, np.nan, X), y, sample_weight=kept)


@pytest.mark.parametrize("k", [3, "all"])
def test_memory_does_not_grow_with_queries_times_classes(k):
    rows = np.arange(3000.0)[:, None]
    model = KNeighborsClassifier(k, weights="softmax", n_jobs=2).fit(rows, np.arange(3000))
    model.predict(rows[:1])
    tracemalloc.start()
    predicted, (_, peak) = model.predict(rows), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(predicted, np.arange(3000))
    assert peak < 3000 * 3000 * 8 / 4


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_neighbors": -1}, "n_neighbors .* -1"),
        ({"n_neighbors": 2.5}, "n_neighbors .* 2.5"),
        ({"n_neighbors": 61}, "n_neighbors=61 .* n_samples=60"),
        ({"n_neighbors": 61, "weights": "gaussian"}, "n_neighbors=61 .* n_samples=60"),
        ({"weights": "near"}, "weights must be one of uniform"),
        ({"weights": lambda d: d[:, :1]}, "one weight for each distance"),
        ({"weights": lambda d: -d}, "negative weight"),
        ({"weights": lambda d: 0 * d}, "zero weights"),
        ({"temperature": 0}, "temperature"),
        ({"ties": "last"}, "ties must be"),
        ({"tie_break": None}, "tie_break must be"),
        ({"p": -1}, "p=-1"),
        ({"algorithm": "fast"}, "algorithm must be"),
        ({"class_weight": {0: -1}}, "negative weight"),
        ({"class_weight": "even"}, "class_weight"),
    ],
)
def test_bad_settings_are_named(params, message):
    with pytest.raises(InputError, match=message):
        KNeighborsClassifier(**params).fit(X, y).predict(Q)


@pytest.mark.parametrize(
    ("kind", "targets", "weights", "message"),
    [
        (KNeighborsClassifier, [0, 1], None, "3 rows"),
        (KNeighborsClassifier, [0, 1.5, 1], None, "continuous. y is 1.5 in row 1"),
        (KNeighborsClassifier, ["a", "b", None], None, "row 2"),
        (KNeighborsClassifier, ["a", np.nan, "b"], None, "row 1"),
        (KNeighborsClassifier, pd.array(["a", pd.NA, "b"]), None, "row 1"),
        (KNeighborsClassifier, np.array(["a", 1, "b"], object), None, "different types"),
        (KNeighborsClassifier, np.array(["2020", "NaT", "2021"], "M8[Y]"), None, "row 1"),
        (KNeighborsClassifier, np.ma.masked_equal([0, 1, 2], 2), None, "row 2"),
        (KNeighborsRegressor, np.ma.masked_equal([0, 1, 2], 2), None, "row 2"),
        (KNeighborsRegressor, [0, np.inf, 1], None, "row 1"),
        (KNeighborsRegressor, ["a", "b", "c"], None, "must hold numbers"),
        (KNeighborsRegressor, [0, 1, 2], [1, 1, -1], "negative in row 2"),
        (KNeighborsRegressor, [0, 1, 2], [0, 0, 0], "zero"),
    ],
)
def test_bad_targets_are_named(kind, targets, weights, message):
    with pytest.raises(InputError, match=message):
        kind(1).fit(X[:3], targets, weights)
