import numpy as np
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

from nearkin import AutoKNNClassifier, AutoKNNRegressor, InputError
from nearkin.model.confidence import assess
from nearkin.model.panel import Method, Panel
from nearkin.search import Index
from nearkin.voting import Rule

QUICK = {"p": 2, "scale": "standard", "feature_weights": None}


def about(coverage):
    """Within three standard errors, for 750 calibrating and 3,000 new rows."""
    return pytest.approx(coverage, abs=3 * np.sqrt(coverage * (1 - coverage) / 600))


def share_held(sets, labels):
    return np.mean([label in each for label, each in zip(labels, sets, strict=True)])


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.98])
def test_intervals_cover_as_asked_and_follow_the_noise(regressor, new_fruit, coverage):
    rows, prices, _ = new_fruit
    low, high = regressor.predict_interval(rows, coverage).T
    assert np.mean((low <= prices) & (prices <= high)) == about(coverage)
    widths, sizes = high - low, rows["size"].to_numpy()
    assert widths[sizes > 7].mean() > 2 * widths[sizes < 3].mean()


@pytest.mark.parametrize("coverage", [0.8, 0.9, 0.98])
def test_sets_cover_as_asked_and_hold_the_prediction(classifier, new_fruit, coverage):
    rows, _, grades = new_fruit
    sets = classifier.predict_set(rows, coverage)
    assert share_held(sets, grades) == about(coverage)
    assert share_held(sets, classifier.predict(rows)) == 1


@pytest.mark.parametrize("k", [1, "all"])
def test_coverage_holds_for_the_narrowest_and_widest_vote(fruit, new_fruit, k):
    rows, prices, grades = new_fruit
    sets = AutoKNNClassifier(k, **QUICK).fit(fruit[0], fruit[2]).predict_set(rows)
    assert share_held(sets, grades) == about(0.9)
    low, high = AutoKNNRegressor(k, **QUICK).fit(*fruit[:2]).predict_interval(rows).T
    assert np.mean((low <= prices) & (prices <= high)) == about(0.9)


def test_too_few_rows_promise_nothing(fruit):
    rows, prices, grades = fruit
    eight, nine = (AutoKNNRegressor(**QUICK).fit(rows[:n], prices[:n]) for n in (8, 9))
    assert eight.predict_interval(rows[:1]).tolist() == [[-np.inf, np.inf]]
    assert np.isfinite(eight.predict_interval(rows[:1], 0.8)).all()
    assert np.isfinite(nine.predict_interval(rows[:1])).all()
    model = AutoKNNClassifier(**QUICK).fit(rows[:8], grades[:8])
    assert model.predict_set(rows[:1]) == [set(grades[:8])]


def test_a_constant_target_is_certain(fruit):
    model = AutoKNNRegressor(**QUICK).fit(fruit[0][:30], np.full(30, -2.5))
    np.testing.assert_allclose(model.predict_interval(fruit[0][:1]), [[-2.5, -2.5]])


def test_the_spread_counts_each_of_identical_rows_at_any_offset():
    targets = 1e12 + np.tile([0.0, 0.0, 2.0, 10.0], 500)
    panel = Panel(np.tile([[0.0], [1.0]], (1000, 1)), 2, targets, 0, np.ones(2000))
    spreads = panel.predict(np.array([[0.0], [1.0]]), [Method(Rule(1))], surveys=True)[2]
    np.testing.assert_allclose(spreads, [[1], [5]])


def test_everything_comes_from_one_search_a_voter(regressor, fruit, monkeypatch):
    searches, search = [], Index._search
    monkeypatch.setattr(Index, "_search", lambda *given: searches.append(search(*given)))
    found = assess(regressor.model_, fruit[0])
    assert len(searches) == len(regressor.model_.voters)
    np.testing.assert_array_equal(found.predictions, regressor.predict(fruit[0]))


def test_strange_rows_are_unfamiliar_and_ordinary_ones_are_not(classifier, regressor, new_fruit):
    rows = new_fruit[0]
    scaled = rows.with_columns(pl.col("size") * 1000)
    unknown = {"size": None, "colour": "mauve", "picked": None}
    for model in classifier, regressor:
        assert model.unfamiliar(rows).mean() < 0.01
        assert model.unfamiliar(rows.with_columns(size=None)).mean() < 0.01
        for strange in scaled, rows.clear(1), unknown:
            assert model.unfamiliar(strange).all()
    widths = np.diff(regressor.predict_interval(pl.concat([rows[:1], scaled[:1]])))
    assert widths[1] > 100 * widths[0]


def test_a_new_combination_of_familiar_values_is_unfamiliar_even_among_copies():
    x = np.repeat(np.random.default_rng(0).uniform(size=100), 5)
    model = AutoKNNRegressor(**QUICK).fit(np.column_stack([x, x]), x)
    assert model.unfamiliar([[0.501, 0.501], [0.1, 0.9]]).tolist() == [False, True]


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan"), "0.9"])
def test_a_coverage_that_is_no_share_is_refused(classifier, regressor, fruit, coverage):
    for method in classifier.predict_set, regressor.predict_interval:
        with pytest.raises(InputError, match="coverage must lie between 0 and 1"):
            method(fruit[0], coverage)


def test_no_rows_and_no_fit(classifier, regressor, fruit):
    none = fruit[0].clear()
    assert classifier.predict_set(none) == classifier.explain(none) == []
    assert regressor.predict_interval(none).shape == (0, 2)
    with pytest.raises(NotFittedError):
        AutoKNNClassifier().predict_set(fruit[0])
