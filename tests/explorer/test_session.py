import sys

import numpy as np
import pytest

import nearkin
from naive import search
from naive.pictures import pixels, predict
from nearkin.explorer import session as sessions
from nearkin.explorer import steps
from nearkin.explorer.session import Click, Session, Settings
from nearkin.plots.reading import read_rows
from nearkin.selection.folds import splits, stratified_folds
from nearkin.voting import Rule

RNG = np.random.default_rng(2)
X = RNG.normal(size=(40, 3)) + np.repeat([[0, 0, 0], [6, 0, 0]], 20, axis=0)
Y = np.repeat([0, 1], 20)
PLAIN = Settings(0, 1, scale=None)
REACH = 0.01, 0.01


@pytest.fixture(autouse=True)
def _small_images(monkeypatch):
    monkeypatch.setattr(steps, "SHARP", 10)
    monkeypatch.setattr(steps, "_PAIRS_AT_A_TIME", 8000)


def finished(session, settings, *clicks):
    parts = session.change(settings, clicks)
    while not session.is_finished:
        parts |= session.refine()
    return parts


def left_out(X, y, rule, p=2):
    rows = np.arange(len(X))
    return np.hstack([predict(X[rows != r], y[rows != r], X[[r]], rule, p) for r in rows])


@pytest.mark.parametrize("rule", [Rule(4, "distance"), Rule(None, "softmax")])
def test_regions_and_scores_are_the_naive_ones(rule):
    settings = PLAIN._replace(x=2, k=rule.k or 0, p=1, weights="distance")
    parts, points = finished(Session(read_rows(X, Y)), settings), X[:, [2, 1]]
    window, image = parts["regions"]
    assert (image.ravel() == predict(points, Y, pixels(window, 10, 10), rule, 1)).all()
    assert parts["curve"].scores[settings.k] == np.mean(left_out(points, Y, rule, 1) == Y)


def test_a_draft_is_refined_in_bands(monkeypatch):
    monkeypatch.setattr(steps, "SHARP", 50)
    monkeypatch.setattr(steps, "_STEP_SECONDS", 0)
    monkeypatch.setattr(steps, "_DRAFT_SECONDS", 0)
    monkeypatch.setattr(steps, "_IMAGE_SECONDS", 1e6)
    settings = PLAIN._replace(k=1, zoom=(2, 4, -1, 1))
    assert len(Session(read_rows(X, Y)).change(settings)["regions"].answers) < 50
    image = finished(Session(read_rows(X, Y)), settings)["regions"].answers
    nearest = search.nearest(X[:, :2], pixels(settings.zoom, 50, 50), 1)[1][:, 0]
    assert (image.ravel() == Y[nearest]).all()


def test_only_what_changed_is_made_again():
    session = Session(read_rows(X, Y))
    finished(session, settings := PLAIN)
    for change, expected in [
        ({"query": (1, 1)}, {"query"}),
        ({"cells": True}, {"cells"}),
        ({"k": 7}, {"query", "regions"}),
        ({"p": 1}, {"query", "regions", "curve"}),
        ({}, set()),
    ]:
        assert set(finished(session, settings := settings._replace(**change))) == expected


def test_an_outlier_matters_at_one_neighbour_and_not_at_five():
    session, settings = Session(read_rows(X, Y)), PLAIN._replace(k=1, query=(6, 0.01))
    outlier = Click((6, 0), REACH, 0)
    assert finished(session, settings)["query"].verdict.answer == 1
    assert finished(session, settings, outlier)["query"].verdict.answer == 0
    assert finished(session, settings._replace(k=5))["query"].verdict.answer == 1
    parts = finished(session, settings, outlier, Click(X[3, :2], REACH, 0))  # both are removed
    assert parts["query"].verdict.answer == 1
    assert (parts["dots"].values == np.delete(X[:, :2], 3, axis=0)).all()
    assert len(finished(session, settings._replace(restores=1))["dots"]) == 40


def test_a_large_table_draws_a_sample_and_computes_on_all(monkeypatch):
    monkeypatch.setattr(sessions, "MOST_DOTS", 8)
    monkeypatch.setattr(steps, "_SMALL_TABLE", 8)
    session, points = Session(read_rows(X, Y)), X[:, 1:]
    parts = finished(session, settings := PLAIN._replace(x=1, y=2, k=3, cells=True))
    assert len(parts["dots"]) == len(parts["cells"].rows) == 8
    window, image = parts["regions"]
    assert (image.ravel() == predict(points, Y, pixels(window, 10, 10), Rule(3))).all()
    folds = list(splits(stratified_folds(Y, 10, np.random.default_rng(0))))
    right = [predict(points[a], Y[a], points[b], Rule(3)) == Y[b] for a, b in folds]
    assert parts["curve"].scores[3] == pytest.approx(np.mean(right))
    dots = parts["dots"].values
    assert (
        finished(session, settings, Click(dots[2], REACH, 0))["dots"].values
        == np.delete(dots, 2, 0)
    ).all()


def test_regression_as_a_surface_and_against_the_target():
    y = X[:, 0] * X[:, 1]
    session = Session(read_rows(X, y))
    window, image = finished(session, PLAIN)["regions"]
    np.testing.assert_allclose(image.ravel(), predict(X[:, :2], y, pixels(window, 10, 10), Rule(5)))
    parts = finished(session, PLAIN._replace(y=3, k=1, query=(3, 0)), Click((3, 7.5), REACH, 0))
    assert parts["query"].at.tolist() == [3, 7.5]
    assert parts["regions"].answers.shape == (10,)


def test_a_click_in_a_band_adds_a_row_of_that_level():
    table = {"x": X[:, 0], "town": list("abcd") * 10}
    session, settings = (
        Session(read_rows(table, Y)),
        PLAIN._replace(k=1, cells=True, query=(6, 2.4)),
    )
    parts = finished(session, settings, Click((6, 1.6), REACH, 0))
    assert parts["query"].verdict.rows.tolist() == [40]
    assert parts["cells"] is None


def test_a_missing_extra_is_named_once_the_page_is_needed(monkeypatch):
    monkeypatch.setitem(sys.modules, "panel", None)
    with pytest.raises(ModuleNotFoundError, match="explore extra"):
        nearkin.explore(X, Y)._ipython_display_()


def test_what_cannot_be_explored_is_named():
    with pytest.raises(nearkin.InputError, match='"kind" is no column'):
        nearkin.explore("example:iris", "kind")
    with pytest.raises(nearkin.InputError, match="two columns"):
        nearkin.explore(X[:, :1], Y)


def test_a_target_taken_from_the_table_is_not_also_an_axis():
    iris = nearkin.read_table("example:iris")
    rows = nearkin.explore(iris, iris["species"])._rows
    assert [column.name for column in rows.columns] == iris.columns[:4]
    assert rows.target == "species"
