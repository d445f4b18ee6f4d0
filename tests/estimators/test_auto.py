import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from nearkin import AutoKNNClassifier, AutoKNNRegressor, InputError
from nearkin.auto import choosing, honesty, learning
from nearkin.estimators import auto

rng = np.random.default_rng(0)
X = pd.DataFrame({"size": rng.normal(size=60), "town": rng.choice(["Ayr", "Bath"], 60)})
y = pd.Series(np.where(X["size"] > 0, "big", "small"), name="kind")


@pytest.fixture
def hasty(monkeypatch):
    """Less learning and fewer folds, for tests of conventions."""
    monkeypatch.setattr(learning, "_STEPS", 2)
    monkeypatch.setattr(choosing, "MOST_LEARNING_ROWS", 8)
    monkeypatch.setattr(honesty, "_ENOUGH_ROWS", 1)
    monkeypatch.setattr(honesty, "_ABSENT_SHARE", 1)
    monkeypatch.setattr(honesty, "_RESAMPLES", 2)


pytestmark = pytest.mark.usefixtures("hasty")


@pytest.mark.parametrize("kind", [AutoKNNClassifier, AutoKNNRegressor])
def test_scikit_learn_conventions(kind):
    reason = "A weight multiplies a row's vote and leaves k alone."
    exceptions = {"check_sample_weight_equivalence_on_dense_data": reason}
    check_estimator(kind(), expected_failed_checks=exceptions, on_skip=None)


def test_columns_are_matched_by_name_or_else_by_position():
    model = AutoKNNClassifier().fit(X, y)
    expected = model.predict_proba(X)
    assert (model.model_.target, list(model.feature_names_in_)) == ("kind", ["size", "town"])
    for table in X.assign(kind=y).iloc[:, ::-1].rename(columns=str.upper), X.to_numpy():
        np.testing.assert_array_equal(model.predict_proba(table), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)
    assert model.predict(X[:0]).shape == (0,)
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("labels", [y, y == "big", (y == "big") * np.int8(7), y.astype("category")])
def test_labels_come_back_as_they_were_given(labels):
    found = AutoKNNClassifier(1).fit(X, labels).predict(X)
    assert found.dtype == np.asarray(labels).dtype
    assert (found == labels).all()


def test_fits_repeat_unless_the_seed_differs():
    seeds = None, None, 1
    found = [AutoKNNClassifier(random_state=s).fit(X, y).model_.held_out.rows for s in seeds]
    assert found[0].tolist() == found[1].tolist() != found[2].tolist()


def test_a_missing_target_is_an_error():
    with pytest.raises(InputError, match="row 3"):
        AutoKNNRegressor().fit(X, X["size"].mask(X.index == 3))


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_fit_shows_progress_on_a_terminal_only(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(auto, "progress_bar", partial(auto.progress_bar, patience=0))
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(is_terminal)))
    monkeypatch.setenv("TERM", "xterm")
    AutoKNNClassifier().fit(X, y)
    shown = capsys.readouterr()
    assert (shown.out, "Choosing settings" in shown.err) == ("", is_terminal)


def test_huge_targets_and_weights_are_scored():
    huge = X["size"] * 1e200
    assert AutoKNNRegressor(1).fit(X, huge).score(X, huge) == pytest.approx(1)
    score = AutoKNNClassifier().fit(X, y, sample_weight=1e200).model_.score
    assert 0.5 < score.low < score.value


def test_a_model_keeps_the_units_of_its_table():
    table = {"mass": [f"{mass} kg" for mass in range(50, 80)]}
    model = AutoKNNClassifier().fit(table, ["light"] * 15 + ["heavy"] * 15)
    assert model.predict({"mass": ["78 kg"]}).tolist() == ["heavy"]
    with pytest.raises(InputError, match="kg"):
        model.predict({"mass": ["150 lb"]})
