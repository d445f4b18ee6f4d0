import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from nearkin import InputError, rank_columns, read_table
from nearkin.auto import Options, choosing, fit_model, infer_task
from nearkin.auto.drafting import number_line


def shop(n, seed=0):
    """A table of every kind of column, with ties, copies and gaps, and a price for each row."""
    rng = np.random.default_rng(seed)
    size, town = rng.integers(12, size=n).astype(float), rng.integers(5, size=n)
    price = size + np.array([0, 6, 1, 7, 3])[town] + rng.normal(size=n)
    size[rng.random(n) < 0.1] = np.nan
    table = {
        "size": size,
        "town": np.array(["Ayr", "Bath", "Cork", "Deal", "Ely"])[town],
        "new": rng.random(n) < 0.5,
        "day": np.datetime64("2020-01-01") + rng.integers(2, size=n).astype("timedelta64[D]"),
    }
    return pl.DataFrame(table), pl.Series("price", price)


def grades(price, names=("high", "low", "mid")):
    return pl.Series("grade", np.array(names)[np.digitize(price, [7, 11])])


def noise(n, width, seed=0):
    return pl.DataFrame(np.random.default_rng(seed).normal(size=(n, width)), orient="row")


X, PRICE = shop(240)
Q, Q_PRICE = shop(100, seed=1)
GRADE = grades(PRICE)
PLAIN = {"feature_weights": None, "scale": "standard", "p": 2}


@pytest.fixture(scope="module")
def classifier():
    return fit_model(X, GRADE)


@pytest.fixture(scope="module")
def regressor():
    return fit_model(X, PRICE)


def test_shuffling_rows_and_renaming_classes_changes_nothing(classifier, regressor):
    order = np.random.default_rng(0).permutation(X.height)
    other = fit_model(X[order], grades(PRICE, ["z", "x", "y"]).gather(order))
    np.testing.assert_allclose(other.predict_proba(Q)[:, [2, 0, 1]], classifier.predict_proba(Q))
    assert other.score.value == classifier.score.value
    np.testing.assert_allclose(
        fit_model(X[order], PRICE.gather(order)).predict(Q), regressor.predict(Q)
    )


def test_the_order_and_names_of_columns_change_nothing(classifier, regressor):
    table, queries = (each[:, ::-1].rename(lambda name: name[::-1]) for each in (X, Q))
    for model, target in (classifier, GRADE), (regressor, PRICE):
        other = fit_model(table, target)
        assert [column.name for column in other.columns] == table.columns
        assert other.score == model.score
        found, expected = other.consult(other.read(queries)), model.consult(model.read(Q))
        np.testing.assert_array_equal(found.values, expected.values)


def test_contributions_reproduce_predictions(classifier, regressor):
    for model, answers in (
        (classifier, np.eye(3)[classifier.answers]),
        (regressor, PRICE.to_numpy()),
    ):
        offsets, rows, weights = model.contributions(model.read(Q))
        terms = weights[:, None] * answers[rows].reshape(len(rows), -1)
        expected = model.consult(model.read(Q)).values
        np.testing.assert_allclose(np.add.reduceat(terms, offsets[:-1]), expected, atol=1e-9)


def test_the_score_is_near_that_on_fresh_rows(classifier, regressor):
    table, price = shop(2000, seed=2)
    accuracy = np.mean(classifier.predict(table) == grades(price).to_numpy())
    r2 = metrics.r2_score(price, regressor.predict(table))
    for score, fresh in (classifier.score, accuracy), (regressor.score, r2):
        assert abs(score.value - fresh) < score.high - score.low < 0.12
        assert fresh > 0.75
    assert regressor.score.baseline == pytest.approx(0, abs=1e-9)
    assert classifier.score.baseline == GRADE.value_counts()["count"].max() / X.height
    guesses = classifier.decide(classifier.held_out.predictions)
    recalls = metrics.recall_score(GRADE.gather(classifier.held_out.rows), guesses, average=None)
    assert classifier.score.recall == dict(zip(classifier.classes, recalls, strict=True))


@pytest.mark.parametrize("options", [Options(), Options(best=2)])
def test_random_labels_score_at_chance(options):
    width = 200 if options.best is None else 30
    labels = pl.Series("y", np.random.default_rng(1).permutation(200) % 2)
    score = fit_model(noise(200, width), labels, options).score
    assert score.value == pytest.approx(0.5, abs=0.1)  # three standard errors


def test_useless_columns_get_little_weight():
    table = noise(400, 30)
    target = pl.Series("y", (table[:, 3] * table[:, 7] + table[:, 3] > 0))
    model = fit_model(table, target)
    assert set(list(model.importances)[:2]) == {"column_3", "column_7"}
    assert model.score.value > 0.85


def test_a_nearly_empty_row_is_nobodys_neighbour():
    values = noise(200, 20).to_numpy().copy()
    values[0, 1:] = np.nan
    for p in 1, 2:
        options = Options(5, p, "uniform", feature_weights=None)
        model = fit_model(pl.DataFrame(values, orient="row"), noise(200, 1)[:, 0], options)
        rows = model.contributions(noise(400, 20, seed=1).to_numpy()).rows
        assert np.mean(rows == 0) < 2 / 200


def test_thousands_of_levels_take_few_coordinates_and_still_tell():
    rng = np.random.default_rng(0)
    codes = np.append(rng.integers(100, size=2000), np.arange(100, 2100))
    table = pl.DataFrame({"shop": [f"s{code}" for code in codes]})
    model = fit_model(table, pl.Series("y", np.where(codes < 100, np.sin(codes), 0)))
    assert all(panel.index.n_columns <= 20 for panel in model.panels)
    found = model.predict({"shop": ["s1", "S5", "never seen", None]})
    np.testing.assert_allclose(found[:2], np.sin([1, 5]), atol=0.1)
    assert np.isfinite(found).all()


def test_levels_of_a_few_rows_each_still_tell():
    rng = np.random.default_rng(0)
    codes, table = rng.integers(200, size=1000), noise(1000, 3)
    target = pl.Series("y", rng.normal(size=200)[codes] + table[:, 0] * table[:, 1])
    table = table.with_columns(shop=pl.Series([f"s{code}" for code in codes]))
    assert fit_model(table, target).score.value > 0.65


def test_one_wild_value_does_not_flatten_the_top_of_the_scale():
    values = np.append(np.linspace(0, 1, 500), 1e12)
    low, high = number_line(0, values, "blended").place(np.array([0.975, 0.99]))[:, 0]
    assert high - low > 0.03


def test_effects_that_bend_add_up():
    table, queries = noise(600, 8), noise(500, 8, seed=1).to_numpy()
    model = fit_model(table, pl.Series("y", np.sum(table.to_numpy() ** 2, axis=1) > 7.3))
    assert np.mean(model.predict(queries) == (np.sum(queries**2, axis=1) > 7.3)) > 0.8


def test_a_wide_table_is_narrowed_but_keeps_its_columns():
    table = noise(150, 120)
    model = fit_model(table, pl.Series("y", table[:, 5] - table[:, 50] + table[:, 99]))
    assert set(list(model.importances)[:3]) == {"column_5", "column_50", "column_99"}
    assert model.score.value > 0.9
    assert (len(model.columns), model.ignored) == (120, {})


def test_the_day_of_the_week_is_found_in_dates():
    days = np.datetime64("2021-01-04") + np.arange(430).astype("timedelta64[D]")
    table, weekend = pl.DataFrame({"day": days}), pl.Series("y", np.arange(430) % 7 >= 5)
    model = fit_model(table[:400], weekend[:400])
    assert (model.predict(table[400:]) == weekend[400:].to_numpy()).all()


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        (None, "passthrough"),
        ("standard", StandardScaler()),
        ("minmax", MinMaxScaler()),
        ("robust", RobustScaler()),
    ],
)
def test_fixed_settings_give_the_plain_method(scale, scaler):
    rows, queries = (np.exp(noise(n, 3, n).to_numpy()) * [1, 10, 100] for n in (80, 50))
    labels = np.arange(80) % 3
    options = Options(4, 3, "distance", scale, None)
    model = fit_model(pl.DataFrame(rows, orient="row"), pl.Series("y", labels), options)
    peer = make_pipeline(scaler, KNeighborsClassifier(4, p=3, weights="distance")).fit(rows, labels)
    np.testing.assert_allclose(model.predict_proba(queries), peer.predict_proba(queries))


@pytest.mark.parametrize(
    "fixed",
    [{"n_neighbors": "all", "weights": "softmax"}, {"p": 0.5}, {"scale": "quantile"}],
)
def test_a_value_fixes_that_choice(fixed):
    model = fit_model(X[:80], PRICE[:80], Options(**fixed))
    assert all(space.items() >= fixed.items() for space in model.settings["spaces"])
    assert np.isfinite(model.predict(Q)).all()


def test_given_column_weights_stretch_or_drop_columns():
    table = pl.DataFrame({"a": [0.0, 1, 9], "b": [2.0, 0, 9], "c": [5.0, 0, 1]})
    options = Options(1, 1, "uniform", None, {"A": 3, 2: 0})
    model = fit_model(table, pl.Series("y", [0.5, 1.5, 2.5]), options)
    assert model.ignored == {"c": "weight 0"}
    assert model.predict({"a": 0, "b": 0}).tolist() == [0.5]


def test_balanced_classes_raise_the_rare_class_recall():
    table = noise(500, 2)
    rare = pl.Series("y", table[:, 0] + noise(500, 1, seed=1)[:, 0] > 2)
    recalls = [
        fit_model(table, rare, Options(class_weight=weight)).score.recall["True"]
        for weight in (None, "balanced")
    ]
    assert recalls[0] + 0.25 < recalls[1]


def test_rows_without_a_target_or_a_weight_take_no_part(regressor):
    table, price = pl.concat([Q, X]), pl.concat([Q_PRICE.scatter(range(50), None), PRICE])
    weights = np.append(np.arange(100) < 50, np.ones(X.height))
    model = fit_model(table, price, sample_weight=weights, ids=pl.Series(range(1000, 1340)))
    assert model.row_numbers.tolist() == list(range(100, 340))
    assert model.ids[0] == 1100
    np.testing.assert_array_equal(model.predict(Q), regressor.predict(Q))


def test_sample_weights_steer_the_choice():
    table, heavy = noise(300, 2), np.arange(300) % 2 == 0
    target = pl.Series("y", np.where(heavy, table[:, 0], table[:, 1]))
    for weights, column in (np.where(heavy, 50, 1.0), 0), (np.where(heavy, 1.0, 50), 1):
        model = fit_model(table, target, sample_weight=weights)
        assert model.importances[f"column_{column}"] > 0.7
        assert model.score.value > 0.8


def test_a_scorer_steers_the_choice_and_names_the_score():
    def hedging(estimator, X, y):
        return -estimator.predict_proba(X).max(axis=1).mean()

    model = fit_model(X, GRADE, Options(scoring=hedging, **PLAIN))
    assert (model.settings["n_neighbors"], model.score.metric) == (64, "hedging")
    model = fit_model(X, GRADE, Options(scoring="matthews_corrcoef", **PLAIN))
    guesses, truth = model.decide(model.held_out.predictions), GRADE.gather(model.held_out.rows)
    assert model.score.value == pytest.approx(metrics.matthews_corrcoef(truth, guesses))
    assert model.score.low < model.score.value < model.score.high


def test_groups_are_kept_together():
    people = np.repeat(np.arange(60), 4)
    table, labels = noise(60, 4)[people] + noise(240, 4, seed=1) * 0.01, pl.Series("y", people % 2)
    assert fit_model(table, labels).score.value > 0.95
    assert fit_model(table, labels, Options(cv=GroupKFold(3)), groups=people).score.value < 0.7


def test_a_time_series_is_scored_on_its_future():
    model = fit_model(X, PRICE, Options(cv=TimeSeriesSplit(3)))
    assert sorted(model.held_out.rows) == list(range(60, 240))


def test_large_tables_are_sampled_and_report_progress(monkeypatch):
    monkeypatch.setattr(choosing, "MOST_LEARNING_ROWS", 100)
    monkeypatch.setattr(choosing, "_MOST_ROWS", 200)
    calls = []
    model = fit_model(X, PRICE, progress=lambda *call: calls.append(call))
    assert len(model.values) == X.height
    assert model.score.value > 0.7
    assert calls == [(done, len(calls) - 1) for done in range(len(calls))]


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_units_do_not_matter(factor):
    table = noise(60, 2)
    target = pl.Series("y", table[:, 0] / factor)
    assert fit_model(table * factor, target).score.value > 0.9


def test_a_class_of_one_row_and_three_rows_in_all():
    model = fit_model(pl.DataFrame({"x": [0.0, 1, 9]}), pl.Series("y", ["a", "a", "b"]))
    assert model.score.recall["b"] == 0
    assert model.predict([[0.5]]).tolist() == ["a"]


def test_a_column_that_gives_the_target_away_is_named(regressor):
    assert not regressor.suspects
    assert list(fit_model(X.with_columns(tax=PRICE * 0.2), PRICE, Options(**PLAIN)).suspects) == [
        "tax"
    ]
    iris = read_table("example:iris")
    assert not fit_model(iris[:, :4], iris[:, 4], Options(**PLAIN)).suspects


@pytest.mark.filterwarnings("ignore:.*taken as categories")
def test_the_lifeboat_gives_survival_away(data):
    table = read_table(data / "wild/titanic_openML.csv")
    model = fit_model(table.drop("survived"), table["survived"], Options(**PLAIN))
    assert list(model.suspects) == ["boat"]


def test_ranking_is_repeatable_and_not_fooled_by_many_levels():
    table = X.with_columns(shelf=pl.Series([f"s{row % 80}" for row in range(X.height)]))
    order = np.random.default_rng(0).permutation(X.height)
    for target in PRICE, GRADE:
        ranking = rank_columns(table, target)
        assert set(list(ranking)[:2]) == {"size", "town"}
        assert ranking == rank_columns(table[order], target.gather(order))
    model = fit_model(table, GRADE, Options(best=2, **PLAIN))
    assert [column.name for column in model.columns] == ["size", "town"]
    assert model.ignored["new"] == "not among the best 2"
    assert len(model.predict(Q["town", "size"])) == Q.height


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["a", "b"], "classification"),
        ([True, False], "classification"),
        ([float(n) for n in range(20)] + [None], "classification"),
        (range(21), "regression"),
        ([0.5, 1], "regression"),
    ],
)
def test_task_follows_the_target(cells, task):
    assert infer_task(pl.Series(cells, strict=False)) == task


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 500}, "there are 240 training rows"),
        ({"n_neighbors": -1}, "n_neighbors must be"),
        ({"scale": "zscore"}, "scale must be one of"),
        ({"feature_weights": {"sise": 1}}, '"sise", which is no column'),
        ({"feature_weights": {"size": -1}}, "numbers of 0 or more"),
        ({"feature_weights": dict.fromkeys(X.columns, 0)}, "No column is left"),
        ({"class_weight": {"hi": 2}}, '"hi", which no row has'),
        ({"scoring": "acuracy"}, "scoring must be"),
        ({"scoring": "r2"}, "Cannot score"),
        ({"scoring": "f1"}, "Cannot score"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_bad_options_name_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        fit_model(X, GRADE, Options(**options))


def test_fitting_and_predicting_import_no_heavy_library():
    program = """
import sys, polars as pl
from nearkin.auto import fit_model
table = pl.DataFrame({"x": [0.5 * n for n in range(40)], "c": ["a", "b"] * 20})
fit_model(table, table["x"].alias("y")).predict(table)
print(sorted({"sklearn", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_columns_are_ranked_against_a_table_of_one_column():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    labels = rows[:, 1] > 0
    for target in labels[:, None], pl.DataFrame({"kind": labels}):
        assert rank_columns(rows, target) == rank_columns(rows, labels)
    with pytest.raises(InputError, match="each of the 40 rows"):
        rank_columns(rows, labels[1:])
