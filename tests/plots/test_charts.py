import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from naive.pictures import predict
from nearkin import (
    AutoKNNClassifier,
    InputError,
    KNeighborsClassifier,
    KNeighborsSearchCV,
    StratifiedFolds,
    plots,
    rank_columns,
)
from nearkin.voting import Rule

RNG = np.random.default_rng(1)
X = RNG.normal(size=(36, 3))
Y = (X[:, 0] + RNG.normal(0, 0.7, 36) > 0).astype(int)


def bars(ax):
    names = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(names, [bar.get_width() for bar in ax.patches], strict=True))


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found.get_xydata()


def test_classes_are_counted_in_the_order_of_their_labels():
    ax = plots.classes([10, 2, 2, None, 10, 2, 1])
    assert list(bars(ax).items()) == [("1", 1), ("2", 3), ("10", 2)]
    assert ax.get_title() == "6 rows in 3 classes"


def test_the_ranking_is_that_of_rank_columns(iris):
    assert list(bars(plots.feature_ranking(*iris)).items()) == list(rank_columns(*iris).items())


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_confusion_is_scikit_learns_matrix(normalize):
    truth, predicted = RNG.choice(list("abc"), 50), RNG.choice(list("bcd"), 50)
    ax = plots.confusion(truth, predicted, normalize=normalize)
    expected = confusion_matrix(truth, predicted, normalize=normalize)
    np.testing.assert_allclose(ax.images[0].get_array(), expected)
    assert [label.get_text() for label in ax.get_xticklabels()] == list("abcd")


def test_the_k_curve_shows_the_naive_scores_of_each_fold():
    ax = plots.k_curve(X, Y, n_neighbors=[0, 1, 4, 9], cv=3, per_fold=True)

    def scores(rule, side):
        folds = StratifiedFolds(3).split(X, Y)
        return [np.mean(predict(X[f[0]], Y[f[0]], X[f[side]], rule) == Y[f[side]]) for f in folds]

    for side, label in enumerate(["train", "test"]):
        expected = np.array([scores(Rule(k), side) for k in (1, 4, 9)])
        np.testing.assert_allclose(line(ax, label).T, [[1, 4, 9], expected.mean(axis=1)])
    np.testing.assert_allclose([each.get_ydata() for each in ax.lines[2:5]], expected.T)
    everyone = np.mean(scores(Rule(None, "softmax"), 1))
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[0, everyone]])


@pytest.mark.parametrize("kind", [KNeighborsSearchCV, GridSearchCV])
def test_a_search_gets_a_curve_for_each_other_setting(kind):
    grid = {"kneighborsclassifier__n_neighbors": [5, 1, 3], "kneighborsclassifier__p": [1, 2]}
    search = kind(make_pipeline(StandardScaler(), KNeighborsClassifier()), grid, cv=3).fit(X, Y)
    ax = plots.k_curve(search)
    means = search.cv_results_["mean_test_score"].reshape(3, 2)[[1, 2, 0]]
    for p in 1, 2:
        np.testing.assert_allclose(line(ax, f"p = {p} test").T, [[1, 3, 5], means[:, p - 1]])
    assert f"accuracy {search.best_score_:.1%}" in ax.get_title()
    with pytest.raises(InputError, match="fitted"):
        plots.k_curve(kind(KNeighborsClassifier(), grid))


def test_an_explanation_shows_each_neighbours_weight_and_cells(iris):
    table, species = iris
    model = AutoKNNClassifier(5, p=2, scale="standard", feature_weights=None)
    model.fit(table[::2], species[::2])
    (why,) = model.explain(table[133])
    figure = plots.explanation(model, table[133])
    cells, weights = figure.axes
    expected = [*why.neighbors.weights, *why.rival.weights]
    assert [bar.get_width() for bar in weights.patches] == expected
    assert cells.get_yticklabels()[1].get_text() == f"row {why.neighbors.rows[0]}"
    assert [float(text.get_text()) for text in cells.texts[4:8]] == [
        why.neighbors.values[name][0] for name in why.column_shares
    ]
    assert figure.get_suptitle().startswith(f"species: {why.prediction}")
    with pytest.raises(InputError, match="one row"):
        plots.explanation(model, table[:2])


@pytest.mark.parametrize("kind", [int, float])
def test_confusion_takes_true_for_one(kind):
    truth, predicted = Y.astype(kind), X[:, 0] > 0
    for pair in (truth, predicted), (predicted, truth):
        cells = plots.confusion(*pair).images[0].get_array()
        np.testing.assert_array_equal(cells, confusion_matrix(*pair))


def test_the_k_curve_refuses_a_misspelt_scale():
    with pytest.raises(InputError, match=r"scale must be one of .* not 'standardised'"):
        plots.k_curve(X, Y, scale=["minmax", "standardised"])


def test_a_setting_that_is_listed_twice_has_one_curve():
    once = plots.k_curve(X, Y, p=[1, 2], scale="minmax")
    twice = plots.k_curve(X, Y, p=[1, 2, 2.0], scale=["minmax"] * 2)
    assert twice.get_title() == once.get_title()
    np.testing.assert_array_equal(line(twice, "p = 2 test"), line(once, "p = 2 test"))


def test_the_k_curve_needs_a_value_of_each_setting():
    with pytest.raises(InputError, match="at least one value"):
        plots.k_curve(X, Y, p=[])
