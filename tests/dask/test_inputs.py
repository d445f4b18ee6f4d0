"""Dataframes, Parquet folders and bad input."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import nearkin
from nearkin import InputError
from nearkin.dask import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": rng.normal(size=60), "b": pd.array(rng.integers(0, 9, 60), "Int32")})
TABLE["kind"] = np.where(TABLE.a > 0, "high", "low")
FEATURES = TABLE[["a", "b"]]
X, y = rng.normal(size=(60, 3)), rng.integers(0, 2, 60)


def with_value(values, row, value):
    changed = values.astype(float)
    changed[row] = value
    return da.from_array(changed, 20)


@pytest.mark.usefixtures("client")
def test_a_parquet_folder_by_its_path_or_as_a_dataframe(tmp_path):
    dd.from_pandas(TABLE, npartitions=4).to_parquet(tmp_path)
    local = nearkin.KNeighborsClassifier().fit(FEATURES, TABLE.kind)
    model = KNeighborsClassifier().fit(tmp_path, "kind")
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert_array_equal(model.predict(tmp_path), local.predict(FEATURES))
    assert model.score(tmp_path, "kind") == local.score(FEATURES, TABLE.kind)

    frame = dd.read_parquet(tmp_path)
    labelled = frame.assign(guess=model.predict(frame[["a", "b"]])).compute()
    assert labelled.guess.tolist() == local.predict(FEATURES).tolist()


def test_parts_whose_types_differ_lose_no_digit(tmp_path):
    pd.DataFrame({"a": [1, 2], "y": [10, 20]}).to_parquet(tmp_path / "0.parquet")
    pd.DataFrame({"a": [1.5, 2.5], "y": [0.5, 0.25]}).to_parquet(tmp_path / "1.parquet")
    model = KNeighborsRegressor(1).fit(tmp_path, "y")
    assert model.predict(tmp_path).compute().tolist() == [10, 20, 0.5, 0.25]


def test_weights_by_name_and_queries_that_still_hold_the_target():
    frame = dd.from_pandas(TABLE.assign(w=np.arange(60) % 3), npartitions=3)
    local = nearkin.KNeighborsClassifier().fit(FEATURES, TABLE.kind, np.arange(60) % 3)
    model = KNeighborsClassifier().fit(frame, "kind", "w")
    assert_allclose(model.predict_proba(frame), local.predict_proba(FEATURES))
    assert model.score(frame, "kind") == local.score(FEATURES, TABLE.kind)


@pytest.mark.usefixtures("client")
def test_a_model_on_a_cluster_refuses_to_be_saved_without_its_rows():
    with pytest.raises(TypeError, match="on its cluster"):
        pickle.dumps(NearestNeighbors().fit(X))


@pytest.mark.usefixtures("client")
def test_labels_stay_with_their_rows_through_a_shuffle():
    frame = dd.from_pandas(TABLE, npartitions=6).shuffle("b")
    model = KNeighborsClassifier(1).fit(frame[["a", "b"]], frame.kind)
    assert model.predict(FEATURES).compute().tolist() == TABLE.kind.tolist()


@pytest.mark.parametrize("kind", ["str", "category", "bool"])
def test_filtered_partitions_and_types_of_label(kind):
    table = TABLE.assign(kind=TABLE.a > 0 if kind == "bool" else TABLE.kind.astype(kind))
    frame = dd.from_pandas(table.assign(n=range(60)), npartitions=6).query("n > 25")
    model = KNeighborsClassifier().fit(frame[["a", "b"]], frame.kind)
    local = nearkin.KNeighborsClassifier().fit(FEATURES[26:], table.kind[26:])
    labels = model.predict(frame[["a", "b"]])
    assert labels.chunks == ((0, 0, 4, 10, 10, 10),)
    assert labels.compute().tolist() == local.predict(FEATURES[26:]).tolist()


def test_chunks_split_by_column_or_of_unknown_length():
    rows, kept = da.from_array(X, (25, 2)), X[:, 0] > 0
    rows = rows[rows[:, 0] > 0]
    model = KNeighborsRegressor().fit(rows, y[kept], sample_weight=2)
    assert_allclose(
        model.predict(rows), nearkin.KNeighborsRegressor().fit(X[kept], y[kept]).predict(X[kept])
    )
    assert np.isnan(rows.shape[0])


def test_predictions_are_lazy():
    def fail(block):
        raise RuntimeError("computed")

    queries = da.from_array(X, 20).map_blocks(fail, meta=X[:0])
    model = clone(KNeighborsClassifier(3)).fit(X, y)
    results = model.predict(queries), model.predict_proba(queries), *model.kneighbors(queries)
    assert [each.shape for each in results] == [(60,), (60, 2), (60, 3), (60, 3)]
    with pytest.raises(RuntimeError, match="computed"):
        dask.compute(*results)


def test_the_graph_of_neighbours():
    graph = NearestNeighbors().fit(da.from_array(X, 20)).kneighbors_graph(mode="distance")
    expected = nearkin.NearestNeighbors().fit(X).kneighbors_graph(mode="distance")
    assert_array_equal(graph.toarray(), expected.toarray())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(with_value(X, 45, np.nan), y), "training data contains NaN at row 45,"),
        (lambda m: m.fit(X, y).predict(with_value(X, 21, np.inf)).compute(), "at row 21,"),
        (lambda m: m.fit(da.from_array(X, 20), with_value(y, 50, 0.5)), "0.5 in row 50"),
        (lambda m: m.fit(da.from_array(X, 20), y, with_value(y, 30, -1)), "negative in row 30"),
        (lambda m: m.fit(da.from_array(X, 20), y, 0), "Every row's weight is zero"),
        (lambda m: m.fit(da.ma.masked_equal(da.from_array(X, 20), X[41, 1]), y), "row 41,"),
        (lambda m: m.fit(X, ["a"] * 59 + [np.nan]), "row 59"),
        (lambda m: m.fit(X, y).score(X, np.c_[y, y]), "predicts 1 for each row"),
        (lambda m: m.fit(da.from_array(X), y[1:]), "X has 60 rows"),
        (lambda m: m.fit(da.from_array(X[:0]), y[:0]), "is empty"),
        (lambda m: m.fit(da.from_array(X[0]), y), "2D array"),
        (lambda m: m.fit(X, y).predict(da.from_array(X[:, :2])), "has 2 features"),
        (lambda m: m.fit(dd.from_pandas(TABLE), y), "kind|string to float"),
        (lambda m: m.fit(dd.from_pandas(TABLE), "sort"), "no column 'sort'"),
        (lambda m: m.fit(FEATURES, y).predict(dd.from_pandas(TABLE[["b", "a"]])), "same order"),
        (lambda m: m.fit("no-such-folder", "kind"), "no-such-folder"),
        (lambda m: m.set_params(n_neighbors=61).fit(X, y).predict(X), "n_samples=60"),
        (lambda m: m.set_params(metric="seuclidean").fit(X, y), "metric_params="),
        (lambda m: m.set_params(metric="precomputed").fit(X, y), "Precomputed"),
        (lambda m: m.fit(sparse.csr_array(X), y), "no sparse"),
        (lambda m: nearkin.KNeighborsSearchCV(m, {"p": [1]}).fit(X, y), "use score_by_k"),
        (lambda m: m.set_params(p=-1).fit(X, y), "p must be"),
        (lambda m: m.set_params(class_weight={0: -1}).fit(X, y), "negative weight"),
        (lambda m: m.set_params(class_weight="even").fit(X, y), "class_weight"),
        (lambda m: m.fit(X, y).score_by_k(scoring="r2"), "Cannot score"),
        (lambda m: m.fit(X, y).score_by_k(X, y + 1, scoring="f1_macro").compute(), "rows lack"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(KNeighborsClassifier())


def test_a_gap_among_the_labels_of_a_dataframe():
    frame = dd.from_pandas(TABLE.assign(kind=TABLE.kind.mask(TABLE.index == 33)), npartitions=3)
    with pytest.raises(InputError, match="row 33"):
        KNeighborsClassifier().fit(frame, "kind")


def test_integers_that_float64_blurs():
    with pytest.warns(UserWarning, match="beyond 2\\*\\*53 in column 1"):
        NearestNeighbors().fit(da.from_array(np.array([[1, 2], [3, 2**60]]), 1))
    with pytest.warns(UserWarning, match="beyond 2\\*\\*53 in column 'ns'"):
        NearestNeighbors().fit(dd.from_pandas(TABLE[["a"]].assign(ns=2**60)))


def test_predicting_before_fitting():
    with pytest.raises(NotFittedError):
        KNeighborsRegressor().predict(X)
