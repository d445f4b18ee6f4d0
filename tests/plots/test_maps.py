import datetime
import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.path import Path
from sklearn.neighbors import KNeighborsClassifier

from naive import search
from naive.pictures import area, pixels, predict
from nearkin import InputError, plots
from nearkin.plots import maps
from nearkin.plots.palette import class_colours
from nearkin.voting import Rule

RNG = np.random.default_rng(0)
X = RNG.normal(size=(45, 2)) * [1, 4] + [0, 100]
CLASSES = np.digitize(X[:, 0] + RNG.normal(0, 0.5, 45), [-0.5, 0.5])
NUMBERS = X[:, 0] ** 2 + X[:, 1]
EVERYONE = Rule(None, "softmax")


def shown(ax):
    """The places of an image's pixels, and what each one holds."""
    (image,) = ax.images
    assert image.origin == "lower"
    assert (*ax.get_xlim(), *ax.get_ylim()) == tuple(image.get_extent())
    return pixels(image.get_extent(), *image.get_array().shape[::-1]), image.get_array().ravel()


def texts(ax):
    legend = ax.get_legend()
    return [text.get_text() for text in [*ax.texts, *(legend.get_texts() if legend else [])]]


@pytest.mark.parametrize(
    ("settings", "rule", "units"),
    [
        ({"n_neighbors": 1}, Rule(1), 1),
        ({"n_neighbors": 4, "p": 1, "tie_break": "prior"}, Rule(4, tie_break="prior"), 1),
        ({"p": np.inf, "scale": "standard"}, Rule(5), X.std(axis=0)),
        ({"p": 0.5, "weights": "distance", "scale": "minmax"}, Rule(5, "distance"), np.ptp(X, 0)),
        ({"n_neighbors": 0}, EVERYONE, 1),
    ],
)
def test_regions_are_the_naive_votes_in_original_units(settings, rule, units):
    places, image = shown(plots.decision_regions(X, CLASSES, grid_resolution=12, **settings))
    assert (image % 3 == predict(X, CLASSES, places, rule, settings.get("p", 2), units)).all()


def test_the_saved_picture_has_each_class_in_its_place_and_colour():
    ax = plots.decision_regions([[0, 0], [4, 0], [0, 4]], ["b", "a", "c"], n_neighbors=1)
    ax.figure.canvas.draw()
    canvas = np.asarray(ax.figure.canvas.buffer_rgba())[::-1] / 255
    for place, colour in zip([(3, 1), (1, 1), (1, 3)], class_colours(3), strict=True):
        x, y = ax.transData.transform(place).astype(int)
        np.testing.assert_allclose(canvas[y, x, :3], 1 - 0.24 * (1 - colour), atol=0.01)
    assert texts(ax) == ["a", "b", "c"]


@pytest.mark.parametrize("count", [1, 12, 300])
def test_any_number_of_classes(count):
    points, labels = RNG.normal(size=(300, 2)), np.arange(300) % count
    places, image = shown(plots.decision_regions(points, labels, n_neighbors=1, grid_resolution=30))
    assert (image % count == labels[search.nearest(points, places, 1)[1][:, 0]]).all()
    assert len(np.unique(class_colours(count), axis=0)) == count


def test_test_rows_have_their_own_marker_and_true_colour_and_no_vote():
    truth = np.append(CLASSES[30:-1], 3)  # a class that training lacks
    ax = plots.decision_regions(
        X[:30], CLASSES[:30], X_test=X[30:], y_test=truth, grid_resolution=8
    )
    train, test = ax.collections
    assert len(train.get_paths()[0]) != len(test.get_paths()[0])
    np.testing.assert_array_equal(test.get_offsets(), X[30:])
    np.testing.assert_allclose(test.get_facecolors()[:, :3], class_colours(4)[truth])
    accuracy = np.mean(predict(X[:30], CLASSES[:30], X[30:], Rule(5)) == truth)
    assert ax.get_title() == f"k = 5, p = 2: test accuracy {accuracy:.1%}"


def test_an_estimator_may_come_first_or_last_and_is_left_unfitted():
    model, labels = KNeighborsClassifier(3, metric="cosine"), np.array(list("cab"))[CLASSES]
    for arguments in (model, X, labels), (X, labels, model):
        places, image = shown(plots.decision_regions(*arguments, grid_resolution=10))
        expected = KNeighborsClassifier(3, metric="cosine").fit(X, labels).predict(places)
        assert (np.array(list("abc"))[image % 3] == expected).all()
    assert not hasattr(model, "classes_")


def test_the_grid_has_p_down_and_k_across_and_marks_the_best():
    ks, ps, train, test = [0, 1, 7], [1, np.inf], (X[:30], CLASSES[:30]), (X[30:], CLASSES[30:])
    figure = plots.decision_grid(
        *train, X_test=test[0], y_test=test[1], n_neighbors=ks, p=ps, grid_resolution=8
    )
    settings, scores = [(p, k) for p in ps for k in ks], []
    for ax, (p, k) in zip(figure.axes, settings, strict=True):
        rule, (places, image) = Rule(k) if k else EVERYONE, shown(ax)
        assert (image % 3 == predict(*train, places, rule, p)).all()
        scores.append(np.mean(predict(*train, test[0], rule, p) == test[1]))
        assert ax.get_title().startswith(f"k = {k}")
        assert f"p = {'1' if p == 1 else '∞'}\ntest accuracy {scores[-1]:.1%}" in ax.get_title()
    assert len(set(scores)) > 1
    assert ["★" in ax.get_title() for ax in figure.axes] == [s == max(scores) for s in scores]


def test_the_grid_holds_out_a_third_of_each_class(iris):
    figure = plots.decision_grid(*iris, n_neighbors=3, p=2, grid_resolution=8)
    colours = figure.axes[0].collections[1].get_facecolors()
    assert sorted(np.unique(colours, axis=0, return_counts=True)[1]) == [16, 17, 17]
    assert "100 training and 50 test rows" in figure.get_suptitle()
    assert "mutual information" in figure.get_suptitle()


def test_a_grid_over_one_column_has_a_curve_for_each_k():
    train, test = (X[:30, :1], NUMBERS[:30]), {"X_test": X[30:, :1], "y_test": NUMBERS[30:]}
    figure = plots.decision_grid(*train, **test, n_neighbors=[1, 6], p=2, grid_resolution=9)
    for ax, k in zip(figure.axes, [1, 6], strict=True):
        xs, means = ax.lines[0].get_data()
        np.testing.assert_allclose(means, predict(*train, xs[:, None], Rule(k)))


def test_letters_that_no_font_has_get_one_warning_with_the_remedy(tmp_path):
    with pytest.warns(UserWarning, match="No installed font") as caught:
        plots.save(plots.classes(["a", "\U00018b00"]), tmp_path / "a.png")
    assert len(caught) == 1


def test_regression_curve_and_surface_are_the_naive_means():
    ax = plots.regression(X[:, 0], NUMBERS, n_neighbors=3, query=0.2, grid_resolution=40)
    xs, means = ax.lines[0].get_data()
    np.testing.assert_allclose(means, predict(X[:, :1], NUMBERS, xs[:, None], Rule(3)))
    at_query = predict(X[:, :1], NUMBERS, np.array([[0.2]]), Rule(3))
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[0.2, *at_query]])
    places, image = shown(plots.regression(X, NUMBERS, weights="distance", grid_resolution=9))
    np.testing.assert_allclose(image, predict(X, NUMBERS, places, Rule(5, "distance")))


@pytest.mark.parametrize("p", [0.5, 1, 2, np.inf])
def test_a_query_is_joined_to_its_neighbours_inside_the_ball(p):
    query, units = np.array([0.3, 101]), X.std(axis=0)
    ax = plots.scatter(X, CLASSES, query=query, n_neighbors=4, p=p, scale="standard")
    distances, rows = search.nearest(X / units, [query / units], 4, p=p)
    (spokes,) = (each for each in ax.collections if isinstance(each, LineCollection))
    np.testing.assert_allclose(spokes.get_segments(), [(query, X[row]) for row in rows[0]])
    rim = search.distances(ax.patches[0].get_xy() / units, [query / units], p=p)
    np.testing.assert_allclose(rim, distances[0, -1], rtol=1e-6)


@pytest.mark.parametrize("scale", [None, "standard", "quantile"])
def test_voronoi_cells_fill_the_frame_and_agree_with_one_neighbour(scale):
    ax = plots.voronoi(X, CLASSES, scale=scale)
    (cells,) = (each for each in ax.collections if isinstance(each, PolyCollection))
    polygons = [path.vertices for path in cells.get_paths()]
    frame = np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim())
    assert sum(map(area, polygons)) == pytest.approx(
        frame, rel=1e-4 if scale == "quantile" else 1e-9
    )
    settings = {"n_neighbors": 1, "scale": scale, "grid_resolution": 25}
    places, nearest = shown(plots.decision_regions(X, np.arange(45), **settings))
    owners = np.argmax([Path(polygon).contains_points(places) for polygon in polygons], axis=0)
    assert np.mean(owners == nearest % 45) >= (0.98 if scale == "quantile" else 1)  # curved sides


def test_voronoi_keeps_a_constant_column():
    ax = plots.voronoi([[0, 0], [2, 0], [6, 0], [8, 0]], limits=(-1, 9, -1, 1))
    assert [area(path.vertices) for path in ax.collections[0].get_paths()] == [4, 6, 6, 4]


def test_of_many_columns_the_most_informative_are_shown_and_the_plot_says_so(iris):
    ax = plots.scatter(*iris)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal_length", "petal_width")
    assert "mutual information" in texts(ax)[0]
    ax = plots.scatter(*iris, features=["Sepal_Width", 0], query=iris[0][7])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("sepal_width", "sepal_length")
    assert ax.lines[0].get_xydata().tolist() == [[3.4, 5.0]]
    assert not ax.texts
    ax = plots.scatter(*iris, query=[5, 3, 2.8, 0.9])
    assert ax.lines[0].get_xydata().tolist() == [[2.8, 0.9]]


def test_gaps_dates_and_categories():
    days = [datetime.date(2024, 3, day) for day in (1, 9, 17, 25)]
    table = pd.DataFrame({"day": [*days, None], "smoker": ["no", "yes", "no", "yes", "no"]})
    ax = plots.scatter(table, ["a", "b", None, "a", "b"])
    ax.figure.canvas.draw()
    assert np.rint(ax.collections[0].get_offsets()[:, 1]).tolist() == [0, 1, 1]
    assert texts(ax)[0] == "1 row without a target left out\n1 row with a gap left out"
    assert ax.get_xticklabels()[1].get_text().startswith("2024-03-")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["no", "yes"]


@pytest.mark.parametrize("p", [0, 1, 2])
def test_each_level_has_a_band_and_all_are_equally_far_apart(p):
    levels = np.arange(45) % 4
    table = pl.DataFrame({"x": X[:, 0], "town": np.array(list("abcd"))[levels]})
    places, image = shown(plots.decision_regions(table, CLASSES, p=p, grid_resolution=12))
    bands = np.rint(places[:, 1]).astype(int)
    assert np.bincount(bands).tolist() == [36] * 4
    points, queries = np.c_[X[:, 0], np.eye(4)[levels]], np.c_[places[:, 0], np.eye(4)[bands]]
    assert (image == predict(points, CLASSES, queries, Rule(5), p)).all()
    with pytest.raises(InputError, match="numbers or dates"):
        plots.voronoi(table, CLASSES)


def test_the_count_of_differing_columns_sees_values_that_rows_have():
    points, labels = np.array([[1.0, 1], [3, 4], [3, 5], [5, 2]]), np.array([0, 1, 1, 2])
    settings = {"n_neighbors": 1, "p": 0, "limits": (-0.5, 7.5, -0.5, 7.5), "grid_resolution": 8}
    places, image = shown(plots.decision_regions(points, labels, **settings))
    assert (image == predict(points, labels, places, Rule(1), 0)).all()
    assert set(image) == {0, 1, 2}


def test_ticks_far_from_the_origin_are_whole_values():
    ax = plots.scatter([[5e6, 0], [5e6 + 2, 1]])
    ax.figure.canvas.draw()
    assert 5e6 + 1 in [float(label.get_text()) for label in ax.get_xticklabels()]


def test_many_classes_are_named_inside_their_regions_and_long_names_stay_apart():
    points = np.argwhere(np.ones((6, 4)))
    names = [f"{'very ' * 9}long {number:02}" for number in range(24)]
    ax = plots.decision_regions(points, names, n_neighbors=1, grid_resolution=60)
    assert len(set(texts(ax)[-24:])) == 24
    assert len(ax.texts) > 8
    for text in ax.texts:
        assert (np.rint(text.get_position()) == points[int(text.get_text()[-2:])]).all()


def test_large_tables_get_pictures_that_cost_less(monkeypatch):
    monkeypatch.setattr(maps, "_MOST_PAIRS", 45 * 40**2)
    monkeypatch.setattr(maps, "_MOST_CELLS", 10)
    assert plots.decision_regions(X, CLASSES, n_neighbors=0).images[0].get_size() == (40, 40)
    monkeypatch.setattr(maps, "_RESOLUTION", 20)
    places, image = shown(ax := plots.voronoi(X, CLASSES))
    assert (image == CLASSES[search.nearest(X, places, 1)[1][:, 0]]).all()
    assert "too small to outline" in texts(ax)[0]


def test_users_text_stays_text_and_settings_stay_untouched():
    names, labels = ["długość $ do $", r"Ширина $\oops{$"], ["$a^$", "_b", "<b>"]
    before = dict(matplotlib.rcParams)
    table, target = pl.DataFrame(X, names), pl.Series("$t_$", np.array(labels)[CLASSES])
    _, axes = plt.subplots(2, 2)
    plots.decision_regions(table, target, query=(0, 100), grid_resolution=8, ax=axes[0, 0])
    plots.classes(target, ax=axes[0, 1])
    plots.confusion(target, target, ax=axes[1, 0])
    assert plots.feature_ranking(table, target, ax=axes[1, 1]) is axes[1, 1]
    assert dict(matplotlib.rcParams) == before
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plt.savefig(svg := io.StringIO(), format="svg")
    for text in *names, "$a^$", "_b", "&lt;b&gt;", "$t_$":
        assert f">{text}</text>" in svg.getvalue()


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((X, CLASSES[:5]), {}, "each of the 45 rows"),
        ((X[:, 0], CLASSES), {}, "two columns"),
        ((X, CLASSES), {"features": ["height", 0]}, 'no column "height"'),
        ((X, CLASSES), {"query": [1, 2, 3]}, "one row with a value for each"),
        ((X, CLASSES), {"scale": "log"}, "scale must be"),
        ((X, CLASSES), {"n_neighbors": 46}, "45"),
        ((X, CLASSES), {"X_test": X}, "both X_test and y_test"),
        ((X, CLASSES), {"limits": (1, 0, 0, 1)}, "limits"),
        ((X, CLASSES), {"grid_resolution": 10**6}, "grid_resolution"),
        (({"a": [f"n{n}" for n in range(45)]}, CLASSES), {}, 'Cannot draw "a"'),
        ((X, [None] * 45), {}, "only gaps"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(arguments, settings, message):
    with pytest.raises(InputError, match=message):
        plots.decision_regions(*arguments, **settings)
    assert not plt.get_fignums()
