import json

import numpy as np
import polars as pl
import pytest

from nearkin import AutoKNNClassifier, AutoKNNRegressor
from nearkin.auto import Options, fit_model
from nearkin.model.explaining import explain

PLAIN = {"p": 1, "scale": None, "feature_weights": None, "weights": "distance"}


def test_weights_reproduce_each_probability(classifier, fruit, new_fruit):
    rows = new_fruit[0][:20]
    answers = classifier.explain(rows), classifier.predict(rows), classifier.predict_proba(rows)
    for each, label, probabilities in zip(*answers, strict=True):
        near = each.neighbors
        votes = [near.weights[near.labels == name].sum() for name in classifier.classes_]
        np.testing.assert_allclose(votes, probabilities, atol=1e-12)
        assert each.prediction == label != each.rival.labels[0]
        assert near.values.equals(fruit[0][near.rows])
        assert (near.labels == fruit[2][near.rows]).all()
        assert sum(each.column_shares.values()) == pytest.approx(1)


@pytest.mark.parametrize("k", ["auto", 4, "all"])
def test_weights_reproduce_each_number(k):
    rng = np.random.default_rng(0)
    X, queries = rng.uniform(size=(150, 2)), rng.uniform(size=(10, 2))
    model = AutoKNNRegressor(k).fit(X, X @ [3, 1], sample_weight=rng.uniform(1, 2, 150))
    explanations = model.explain(queries)
    sums = [each.neighbors.weights @ each.neighbors.labels for each in explanations]
    np.testing.assert_allclose(sums, model.predict(queries))
    assert [each.interval for each in explanations] == list(
        map(tuple, model.predict_interval(queries))
    )
    assert any(each.neighbors.weights.min() < 0 for each in explanations) == (k == "auto")


@pytest.fixture(scope="module")
def worked():
    table = pl.DataFrame({"a": [9.5, 1.0, 0.0, 5.0, 20.0], "b": [9.5, 0.0, 3.0, 1.0, 20.0]})
    target, ids = pl.Series("y", [None, "p", "p", "q", "q"]), pl.Series(list("vwxyz"))
    model = fit_model(table, target, Options(n_neighbors=2, **PLAIN), ids=ids)
    return explain(model, {"b": 0, "a": 0})[0]


def test_a_worked_example(worked):
    near, rival = worked.neighbors, worked.rival
    assert (near.rows.tolist(), near.ids) == ([1, 2], ["w", "x"])
    assert [*near.distances, *near.weights] == pytest.approx([1, 3, 0.75, 0.25])
    assert worked.column_shares == pytest.approx({"a": 0.75, "b": 0.25})
    assert (rival.ids, rival.distances[0], rival.weights[0]) == (["y"], pytest.approx(6), 0)
    report = json.loads(json.dumps(worked.to_dict(first_row=1), allow_nan=False))
    assert [each["row"] for each in (*report["neighbors"], report["rival"])] == [2, 3, 4]


def test_the_printed_form(worked):
    assert repr(worked).splitlines() == [
        "y: p (votes: p 100.0%)",
        "                          id  y  distance  weight    a    b",
        "query                                                0    0",
        "neighbours                 w  p         1   75.0%    1    0",
        "                           x  p         3   25.0%    0    3",
        "nearest of another class   y  q         6    0.0%    5    1",
        "share of distance                                  75%  25%",
    ]


def test_gaps_and_unseen_levels_are_shown_as_given(regressor):
    (odd,) = regressor.explain({"size": None, "colour": "mauve", "picked": "2020-02-03"})
    report = json.loads(json.dumps(odd.to_dict(), allow_nan=False))
    assert report["query"] == {"size": None, "colour": "mauve", "picked": "2020-02-03"}
    assert "unlike any in training" in repr(odd)


def test_users_text_stays_text():
    nasty = "<i>\x1b[2J\n"
    table = {f"{nasty}name": [f"{nasty}a", f"{nasty}b"] * 4}
    model = AutoKNNClassifier(1, **PLAIN).fit(table, pl.Series(nasty, [f"{nasty}x", "z"] * 4))
    explanations = model.explain(table)
    assert "\x1b" not in repr(explanations) + explanations._repr_html_()
    assert "<i>\\x1b[2J\\nname" in repr(explanations)
    assert "<i>" not in explanations._repr_html_()
    assert repr(explanations).endswith("3 more explanations.")
