"""What all the drop-ins have in common, and the neighbour graphs."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster, impute, manifold, neighbors
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks
from threadpoolctl import threadpool_limits

import nearkin
from naive.search import distances

rng = np.random.default_rng(0)
X, Q, y = rng.normal(size=(60, 3)), rng.normal(size=(20, 3)), rng.integers(0, 3, 60)

ESTIMATORS = [
    nearkin.RadiusNeighborsClassifier(),
    nearkin.RadiusNeighborsClassifier(outlier_label="most_frequent"),
    nearkin.RadiusNeighborsRegressor(),
    nearkin.KNeighborsTransformer(),
    nearkin.RadiusNeighborsTransformer(),
    nearkin.LocalOutlierFactor(9),  # Some checks fit 10 rows.
    nearkin.LocalOutlierFactor(9, novelty=True),
    nearkin.KNNImputer(),
    nearkin.KNNImputer(add_indicator=True),
]
TRANSFORMER_CHECKS = [
    checks.check_get_feature_names_out_error,
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_global_output_transform_pandas,
    checks.check_set_output_transform_polars,
]


@pytest.mark.filterwarnings("ignore:There are no neighbors", "ignore:X (has|does not have).* names")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    exceptions = {}
    if getattr(estimator, "outlier_label", "") is None:
        reason = "It asks about rows that have no neighbour, which is an error without a label."
        names = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
        exceptions = dict.fromkeys([*names, "check_class_weight_classifiers"], reason)
    checks.check_estimator(estimator, expected_failed_checks=exceptions, on_skip=None)
    more = TRANSFORMER_CHECKS if hasattr(estimator, "transform") else []
    for check in [checks.check_dataframe_column_names_consistency, *more]:
        check(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "name", [name for name in nearkin.__all__ if hasattr(neighbors, name)] + ["KNNImputer"]
)
def test_parameters_and_methods_are_scikit_learns(name):
    ours, theirs = getattr(nearkin, name), getattr(neighbors, name, impute.KNNImputer)
    methods = [n for n in dir(theirs) if n[0] != "_" and inspect.isfunction(getattr(theirs, n))]
    for mine, other in [(ours, theirs), *((getattr(ours, n), getattr(theirs, n)) for n in methods)]:
        own = inspect.signature(mine).parameters
        for wanted in inspect.signature(other).parameters.values():
            found = own[wanted.name]
            assert (found.kind, repr(found.default)) == (wanted.kind, repr(wanted.default))


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("include_self", [False, True, "auto"])
@pytest.mark.parametrize(
    ("name", "size"), [("kneighbors_graph", 4), ("radius_neighbors_graph", 0.2)]
)
def test_graph_functions_equal_scikit_learns(name, size, mode, include_self):
    settings = {"mode": mode, "include_self": include_self, "metric": "cosine"}
    wanted = getattr(neighbors, name)(X, size, **settings)
    for given in X, nearkin.NearestNeighbors(metric="cosine").fit(X):
        graph = getattr(nearkin, name)(given, size, **settings)
        assert (type(graph), graph.nnz) == (type(wanted), wanted.nnz)
        assert_allclose(graph.toarray(), wanted.toarray(), atol=1e-12)


@pytest.mark.parametrize(
    ("graph", "model"),
    [
        (nearkin.KNeighborsTransformer(n_neighbors=8), manifold.Isomap(n_neighbors=7)),
        (nearkin.RadiusNeighborsTransformer(radius=0.8), cluster.DBSCAN(0.8, min_samples=3)),
        (
            nearkin.KNeighborsTransformer(n_neighbors=17),
            manifold.TSNE(perplexity=5, max_iter=250, init="random", random_state=0, n_jobs=1),
        ),
        (
            nearkin.KNeighborsTransformer(n_neighbors=9),
            cluster.SpectralClustering(
                3, n_neighbors=9, affinity="nearest_neighbors", random_state=0
            ),
        ),
    ],
)
def test_graphs_feed_scikit_learns_models(graph, model):
    def result(estimator):
        if hasattr(estimator, "fit_predict"):
            return estimator.fit_predict(X)
        return np.abs(estimator.fit_transform(X))

    setting = {"metric": "precomputed"}
    if hasattr(model, "affinity"):
        setting = {"affinity": "precomputed_nearest_neighbors"}
    chained = make_pipeline(graph, clone(model).set_params(**setting))
    with threadpool_limits(1):
        assert_allclose(result(chained), result(model), atol=1e-6)


@pytest.mark.parametrize("weights", [None, np.arange(60) % 4])
@pytest.mark.parametrize(
    "model",
    [
        nearkin.KNeighborsClassifier(2, tie_break="random", random_state=0),
        nearkin.KNeighborsRegressor("all", weights="softmax"),
        nearkin.RadiusNeighborsClassifier(3, weights="distance"),
    ],
    ids=repr,
)
def test_sparse_and_precomputed_input_predict_as_dense_does(model, weights):
    train, test = (np.maximum(rows, 0) for rows in (X, Q))
    dense = clone(model).fit(train, y, weights)
    thin = clone(model).fit(sparse.csc_matrix(train), y, weights)
    for fitted in dense, thin:
        assert_array_equal(fitted.predict(sparse.coo_array(test)), dense.predict(test))
    assert_array_equal(thin.predict(None), dense.predict(None))
    if "random" not in repr(model):
        given = (
            clone(model).set_params(metric="precomputed").fit(distances(train, train), y, weights)
        )
        assert_array_equal(given.predict(distances(train, test)), dense.predict(test))
        assert_array_equal(given.predict(None), dense.predict(None))


@pytest.mark.parametrize(
    ("metric", "rows"),
    [("precomputed", distances(X, X)), ("cosine", sparse.csr_array(X)), ("seuclidean", X)],
)
def test_the_tuner_takes_them_too(metric, rows):
    model, grid = nearkin.KNeighborsClassifier(metric=metric), {"n_neighbors": [1, 4, 9]}
    ours, theirs = (
        kind(model, grid, cv=3).fit(rows, y) for kind in (nearkin.KNeighborsSearchCV, GridSearchCV)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert len(nearkin.KNeighborsSearchCV(model, grid, cv="loo").fit(rows, y).predict(rows)) == 60


@pytest.mark.parametrize("weights", ["uniform", "distance", "softmax", "triangular", "gaussian"])
def test_rows_with_nothing_in_common_still_give_a_number(weights):
    model = nearkin.KNeighborsRegressor(2, metric="nan_euclidean", weights=weights)
    model.fit([[1, np.nan], [2, np.nan], [np.nan, 3], [4, np.nan]], [10, 20, 30, 60])
    means = model.predict([[np.nan, np.nan], [np.nan, 3.5]])
    assert means[0] == 30
    assert 29 < means[1] < 31


def test_fit_takes_a_tree_or_a_fitted_estimator_of_the_same_metric():
    model = nearkin.KNeighborsRegressor(p=1)
    wanted = clone(model).fit(X, y).predict(Q)
    for given in neighbors.KDTree(X, metric="l1"), nearkin.NearestNeighbors(p=1).fit(X):
        assert_array_equal(model.fit(given, y).predict(Q), wanted)
        with pytest.raises(nearkin.InputError, match=r"another metric|estimator has 1"):
            nearkin.NearestNeighbors().fit(given)
    cosine = nearkin.NearestNeighbors(metric="cosine")
    for given in clone(cosine), clone(cosine).fit(X):
        with pytest.raises(nearkin.InputError, match="Fit on the rows instead"):
            cosine.fit(given)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: nearkin.LocalOutlierFactor(61).fit(X),
        lambda: nearkin.KNNImputer(n_neighbors=61).fit(X),
        lambda: nearkin.KNeighborsTransformer(n_neighbors=61, mode="connectivity").fit_transform(X),
        lambda: nearkin.kneighbors_graph(X, 61),
    ],
)
def test_k_above_the_number_of_rows_is_an_error(attempt):
    with pytest.raises(nearkin.InputError, match=r"n_neighbors=61.*n_samples=60"):
        attempt()
