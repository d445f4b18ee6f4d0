import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, neighbors
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nearkin import InputError, KNeighborsClassifier, KNeighborsRegressor, KNeighborsSearchCV
from nearkin.search import Index

rng = np.random.default_rng(0)
X = rng.integers(0, 4, (48, 3)) * np.array([1.0, 1, 5])  # many ties
numbers = X[:, 0] + rng.normal(size=48)
labels = np.array(["fig", "pear", "plum"])[np.digitize(numbers, [0.8, 2])]
weights = rng.choice([0.5, 1, 2], 48)
GRID = {"n_neighbors": [4, 1, 9], "weights": ["uniform", "triangular"]}
PIPE_GRID = {f"knn__{name}": values for name, values in GRID.items()}


def pipeline(model, first=None):
    return Pipeline([("scale", first or StandardScaler()), ("knn", model)])


def assert_same_search(estimator, grid, y, X=X, fit_params=None, **options):
    ours, theirs = (
        kind(estimator, grid, **{"cv": 3} | options).fit(X, y, **fit_params or {})
        for kind in (KNeighborsSearchCV, GridSearchCV)
    )
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    for name, want in theirs.cv_results_.items():
        got = ours.cv_results_[name]
        if name == "params":
            assert got == want
        elif name.startswith("param_"):
            assert (got.tolist(), got.dtype) == (want.tolist(), want.dtype)
        elif not name.endswith("_time"):
            assert_allclose(got, want, atol=1e-12, err_msg=name)
    assert (ours.best_params_, ours.n_splits_) == (theirs.best_params_, theirs.n_splits_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y) == theirs.score(X, y)


def test_every_kind_of_parameter():
    grid = [
        {"n_neighbors": np.array([2, 6]), "p": [1, 2.5], "ties": ["share", "first"]},
        {"n_neighbors": ["all", 4], "weights": ["softmax"], "temperature": [0.1, 3]},
        {"tie_break": ["random", "prior"], "class_weight": [None, "balanced"]},
    ]
    assert_same_search(
        KNeighborsClassifier(2, random_state=1), grid, labels, return_train_score=True
    )


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_on_a_frame(library):
    grid = {"knn__n_neighbors": [1, 5], "scale": ["passthrough", MinMaxScaler()]}
    frame = library.DataFrame(dict(zip("abc", X.T, strict=True)))
    params = {"knn__sample_weight": weights * (X[:, 1] > 0)}
    assert_same_search(
        pipeline(KNeighborsRegressor()), grid, library.Series(numbers), frame, params
    )


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (GroupKFold(3), np.arange(48) % 7),
        (TimeSeriesSplit(2), None),
        (PredefinedSplit([-1] * 36 + [0] * 12), None),
        ([(np.flatnonzero(labels != "fig"), np.arange(48))], None),
    ],
)
def test_splitters(cv, groups):
    assert_same_search(KNeighborsClassifier(), GRID, labels, fit_params={"groups": groups}, cv=cv)


def test_several_scorers_with_weights():
    scoring = {
        "fast": "neg_log_loss",
        "named": "average_precision",
        "made": make_scorer(fbeta_score, beta=2),
    }
    options = {"scoring": scoring, "refit": "made", "fit_params": {"sample_weight": weights}}
    assert_same_search(KNeighborsClassifier(), GRID, numbers > 1.5, **options)


def test_a_callable_that_returns_several_scores():
    def scoring(model, X, y):
        return {"r2": model.score(X, y), "spread": model.predict(X).std() / model[-1].n_neighbors}

    assert_same_search(
        pipeline(KNeighborsRegressor()), PIPE_GRID, numbers, scoring=scoring, refit="r2"
    )


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
def test_several_outputs(kind):
    assert_same_search(kind(), GRID, np.c_[numbers > 1, numbers > 2].astype(int))


@pytest.mark.parametrize("wrap", [False, True])
def test_leave_one_out_equals_a_fit_for_each_row(wrap):
    model = KNeighborsClassifier(class_weight="balanced")
    grid = {"knn__n_neighbors" if wrap else "n_neighbors": [2, 5]}
    estimator = pipeline(model) if wrap else model
    assert_same_search(estimator, grid, labels[:16], X[:16], cv=LeaveOneOut())


@pytest.mark.parametrize("first", [None, "passthrough"])
def test_leave_one_out_pools_scores_that_need_many_rows(first):
    model = KNeighborsRegressor(3)
    search = KNeighborsSearchCV(pipeline(model, first) if first else model, {}, cv="loo")
    assert_allclose(search.fit(X, numbers).best_score_, model.fit(X, numbers).score(None, numbers))


def test_work_is_shared(monkeypatch):
    searches, transforms, visit = [], [], Index.visit
    monkeypatch.setattr(Index, "visit", lambda *a, **k: searches.append(1) or visit(*a, **k))
    model = pipeline(
        KNeighborsClassifier(), FunctionTransformer(lambda X: transforms.append(1) or X)
    )
    KNeighborsSearchCV(model, PIPE_GRID | {"knn__p": [1, 2]}, cv=3, refit=False).fit(X, labels)
    assert (len(searches), len(transforms)) == (3 * 2, 3 * 2)
    searches.clear()
    KNeighborsSearchCV(KNeighborsClassifier(), GRID, cv="loo").fit(X, labels)
    assert len(searches) == 1


def test_k_that_a_fold_cannot_hold_is_dropped():
    search = KNeighborsSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 32, 33, 40]}, cv=3)
    with pytest.warns(UserWarning, match="n_neighbors=33, 40 .* dropped"):
        search.fit(X, labels)
    assert search.cv_results_["param_n_neighbors"].tolist() == [1, 32]
    with pytest.raises(InputError, match="n_neighbors=40"):
        search.set_params(param_grid={"n_neighbors": [40]}).fit(X, labels)


def test_a_class_of_one_row_spoils_no_score():
    scoring = ["accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovr"]
    search = KNeighborsSearchCV(KNeighborsClassifier(), GRID, scoring=scoring, refit=False)
    results = search.fit(X, ["date", *labels[1:]]).cv_results_
    assert np.isfinite([results[f"mean_test_{name}"] for name in scoring]).all()


def test_classes_all_smaller_than_the_number_of_folds():
    y = np.repeat(np.arange(5), 3)
    assert KNeighborsSearchCV(KNeighborsClassifier(1), {}).fit(y[:, None], y).best_score_ == 1


def test_nan_is_never_chosen():
    search = KNeighborsSearchCV(KNeighborsRegressor(), {"p": [-1, 1]})
    with pytest.warns(FitFailedWarning, match="p=-1"):
        assert search.fit(X, numbers).best_params_ == {"p": 1}
    assert search.cv_results_["rank_test_score"].tolist() == [2, 1]
    with pytest.raises(InputError, match="score is NaN"):
        KNeighborsSearchCV(KNeighborsRegressor(), {}, cv=LeaveOneOut()).fit(X, numbers)


def test_bad_values_are_named_by_the_users_row_number():
    rows = np.where(np.arange(48)[:, None] == 40, np.nan, X)
    with pytest.raises(InputError, match="row 40, column 0"):
        KNeighborsSearchCV(KNeighborsRegressor(), GRID).fit(rows, numbers)


def test_other_estimators_are_refused():
    with pytest.raises(InputError, match="not sklearn"):
        KNeighborsSearchCV(neighbors.KNeighborsClassifier(), GRID).fit(X, labels)


def test_nested_cross_validation():
    ours, theirs = (
        cross_val_score(kind(KNeighborsClassifier(), GRID, cv=2), X, labels, cv=2)
        for kind in (KNeighborsSearchCV, GridSearchCV)
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
def test_scikit_learns_checks(kind):
    check_estimator(KNeighborsSearchCV(kind(), {"n_neighbors": [1, 2]}, cv=2), on_skip=None)


@pytest.mark.parametrize(("is_bare", "weighs_scores"), [(True, True), (True, False), (False, True)])
def test_routed_metadata_goes_where_it_is_requested(is_bare, weighs_scores):
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(60, 3)), rng.normal(size=60)
    params = {"sample_weight": rng.exponential(size=60), "groups": np.arange(60) % 7}
    with config_context(enable_metadata_routing=True):
        model = KNeighborsRegressor().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=weighs_scores)
        grid = {"n_neighbors" if is_bare else "knn__n_neighbors": [1, 4, 9]}
        if not is_bare:
            scaler = StandardScaler().set_fit_request(sample_weight=True)
            model = Pipeline([("scale", scaler), ("knn", model)])
        ours, theirs = (
            kind(model, grid, cv=GroupKFold(3)).fit(rows, targets, **params)
            for kind in (KNeighborsSearchCV, GridSearchCV)
        )
        np.testing.assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, theirs)))
        np.testing.assert_allclose(ours.predict(rows), theirs.predict(rows))


@pytest.mark.parametrize("is_bare", [True, False])
def test_leave_one_out_weighs_its_scores(is_bare):
    given, model = weights * (labels != "fig"), KNeighborsClassifier(4)
    right = model.fit(X, labels, given).predict(None) == labels
    with config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        whole = model if is_bare else Pipeline([("same", FunctionTransformer()), ("knn", model)])
        search = KNeighborsSearchCV(whole, {}, cv="loo").fit(X, labels, sample_weight=given)
    assert search.best_score_ == pytest.approx(np.average(right, weights=given))
