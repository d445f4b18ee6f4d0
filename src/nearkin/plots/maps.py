"""Rows in the plane of two columns, with what the method makes of them."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.plots.canvas import Entries, entitle
from nearkin.plots.geometry import Window
from nearkin.plots.layers import Map, mark
from nearkin.plots.palette import GOLD, INK
from nearkin.plots.plane import Plane
from nearkin.plots.reading import Features, read_query, read_rows
from nearkin.plots.rows import Rows, levelled
from nearkin.plots.text import extras, score_name, setting_name
from nearkin.selection.scores import SCORERS
from nearkin.voting import Outcome, Rule, make_rule
from nearkin.voting.rules import Weights

Limits: TypeAlias = tuple[float, float, float, float] | None

_RESOLUTION, _FINEST = 700, 4000
_MOST_CELLS = 20_000
_MOST_PAIRS = 5e8  # of a pixel and a row, in an image of the vote of all rows
_STAR = mark("*", GOLD, INK, 13)


def scatter(
    X: Any,
    y: Any = None,
    *,
    query: Any = None,
    n_neighbors: int | str = 5,
    p: float = 2,
    weights: Weights = "uniform",
    scale: str | None = None,
    features: Features = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows coloured by their target, and a starred `query` joined to its neighbours.

    The parameters mean what they do for `decision_regions`.
    """
    rows = read_rows(X, y, features=features).in_two_columns()
    if query is None:
        picture = Map(rows, rows.window())
        return _finish(picture, picture.panel(ax), f"{len(rows):,} rows")
    rule, at = make_rule(n_neighbors, weights), read_query(query, rows)
    verdict = Plane(rows, scale).verdict(at, p, rule)
    picture = Map(rows, _window(rows, at))
    ax = picture.panel(ax)
    picture.query(ax, at, verdict)
    star = _STAR, "query" if y is None else f"query: {picture.answer(verdict.answer)}"
    return _finish(picture, ax, setting_name(rule, p, scale), [star], true_shapes=scale is None)


def voronoi(
    X: Any,
    y: Any = None,
    *,
    query: Any = None,
    scale: str | None = None,
    features: Features = None,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row's cell, the places to which it is nearest by Euclidean distance.

    Identical rows share a cell, in the colour of the first. The other parameters mean what they do
    for `decision_regions`.
    """
    return draw_cells(read_rows(X, y, features=features), scale, query, limits, ax)


def draw_cells(
    rows: Rows,
    scale: str | None,
    query: Any = None,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    if rows.has_categories:
        rows = rows.without_categories().noting("Columns of categories have no cells")
        if len(rows.columns) < 2:
            raise InputError(
                "Voronoi cells take two columns of numbers or dates. Draw regions for categories."
            )
    rows = rows.in_two_columns()
    plane, at = Plane(rows, scale), None if query is None else read_query(query, rows)
    picture = Map(rows, _window(rows, at, limits))
    ax = picture.panel(ax)
    if picture.window.holds(rows.values).sum() <= _MOST_CELLS:
        picture.cells(ax, plane.cells(picture.window))
    else:
        pixels = picture.window.pixels(_RESOLUTION, _RESOLUTION)
        picture.regions(ax, plane.regions(*pixels, 2, [Rule(1, ties="first")])[0])
        picture.notes.append("The cells are too small to outline")
    if at is not None:
        picture.query(ax, at, plane.verdict(at, 2, Rule(1)))
    title = ", ".join(["Voronoi cells", *extras("uniform", scale)])
    return _finish(
        picture, ax, title, [] if at is None else [(_STAR, "query")], true_shapes=scale is None
    )


def decision_regions(
    X: Any,
    y: Any,
    estimator: Any = None,
    *,
    n_neighbors: int | str = 5,
    p: float = 2,
    weights: Weights = "uniform",
    ties: str = "share",
    tie_break: str = "nearest",
    scale: str | None = None,
    X_test: Any = None,
    y_test: Any = None,
    query: Any = None,
    features: Features = None,
    limits: Limits = None,
    grid_resolution: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The class predicted at each place, under the rows in their true colours.

    Parameters
    ----------
    X, y
        The training rows, as any table or array, and their classes.
    estimator
        Any classifier or pipeline, in place of the next six settings. A copy of it is fitted to
        the two columns shown. It may also come first, as in scikit-learn's displays.
    n_neighbors, p, weights, ties, tie_break
        As for `KNeighborsClassifier`, except that a k of 0 is the softmax vote of all rows.
    scale
        None, "standard", "minmax", "robust" or "quantile". The axes keep their own units.
    X_test, y_test
        Rows that are drawn as triangles and scored, and take no part in the vote.
    query
        A value for each of the two columns, or a whole row, to be starred.
    features
        Columns by name or position; by default all. Of more than two, those with most mutual
        information are shown.
    limits
        Left, right, bottom and top. By default, a little more than the rows take.
    grid_resolution
        The number of predictions along each axis: by default 700, or fewer if very many rows vote.
    """
    X, y, estimator = _in_order(X, y, estimator)
    rows = read_rows(X, y, X_test, y_test, features=features, task="classification")
    rule = make_rule(n_neighbors, weights, ties=ties, tie_break=tie_break)
    return draw_predictions(rows, rule, p, scale, estimator, query, limits, grid_resolution, ax)


def regression(
    X: Any,
    y: Any,
    estimator: Any = None,
    *,
    n_neighbors: int | str = 5,
    p: float = 2,
    weights: Weights = "uniform",
    ties: str = "share",
    scale: str | None = None,
    X_test: Any = None,
    y_test: Any = None,
    query: Any = None,
    features: Features = None,
    limits: Limits = None,
    grid_resolution: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The predicted number: a curve over one column, or a surface over two.

    The parameters mean what they do for `decision_regions`.
    """
    X, y, estimator = _in_order(X, y, estimator)
    rows = read_rows(X, y, X_test, y_test, features=features, task="regression")
    rule = make_rule(n_neighbors, weights, ties=ties)
    return draw_predictions(rows, rule, p, scale, estimator, query, limits, grid_resolution, ax)


def draw_predictions(
    rows: Rows,
    rule: Rule,
    p: float,
    scale: str | None,
    estimator: Any = None,
    query: Any = None,
    limits: Limits = None,
    resolution: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Regions, a surface or a curve, whichever suits the rows."""
    rows = rows.for_predictions()
    side = image_side(resolution, _RESOLUTION, rule.k is None, rows)
    at, verdict = None if query is None else read_query(query, rows), None
    if estimator is None:
        plane, title = Plane(rows.train, scale), setting_name(rule, p, scale)
        verdict = None if at is None else plane.verdict(at, p, rule)
        predict: Callable[[FloatArray], Array] = partial(plane.predict, p=p, rule=rule)
    else:
        predict, title = _predictor(estimator, rows.train), type(estimator).__name__

    answer = np.nan if at is None else predict(at[None])[0]
    if at is not None and len(rows.columns) == 1:
        at = np.append(at, answer)
    picture = Map(rows, _window(rows, at, limits))
    xs, ys = picture.window.pixels(side, side)
    if estimator is None:
        answers = plane.regions(xs, ys, p, [rule])[0]
    else:
        mesh = np.stack(np.meshgrid(*(xs, ys)[: len(rows.columns)]), axis=-1)
        answers = predict(mesh.reshape(-1, len(rows.columns))).reshape(mesh.shape[:-1])
    ax, more = picture.panel(ax), Entries()
    picture.regions(ax, answers)
    if len(test := rows.test):
        title += f": test {score_name(_score(test, predict(test.values)), bool(rows.classes))}"
    if at is not None:
        picture.query(ax, at, verdict)
        more.append((_STAR, f"query: {picture.answer(answer)}"))
    return _finish(picture, ax, title, more, true_shapes=at is not None and scale is None)


def image_side(asked: int | None, usual: int, all_rows_vote: bool, rows: Rows) -> int:
    """The pixels along an image. Where each one measures every row, the default must be fewer."""
    if asked is None:
        affordable = int((_MOST_PAIRS / np.sum(~rows.is_test)) ** (1 / len(rows.columns)))
        return min(usual, max(affordable, 32)) if all_rows_vote else usual
    if not isinstance(asked, Integral) or not 2 <= asked <= _FINEST:
        raise InputError(f"grid_resolution must be from 2 to {_FINEST:,}, not {asked!r}.")
    return asked


def _in_order(first: Any, second: Any, third: Any) -> tuple[Any, Any, Any]:
    """X, y and the estimator, which may have come first."""
    return (second, third, first) if hasattr(type(first), "fit") else (first, second, third)


def _predictor(estimator: Any, train: Rows) -> Callable[[FloatArray], Array]:
    """A copy of the estimator, fitted to the rows, that answers with class numbers or numbers."""
    from sklearn.base import clone

    def exact(values: FloatArray) -> FloatArray:
        return np.column_stack([*map(levelled, train.columns, values.T)])

    labels = train.labels
    fitted = clone(estimator).fit(
        exact(train.values), train.truth if labels is None else labels[train.truth]
    )
    if labels is None:
        return lambda values: np.ravel(fitted.predict(exact(values)))
    order = np.argsort(labels)
    return lambda values: order[np.searchsorted(labels[order], fitted.predict(exact(values)))]


def _score(test: Rows, answers: Array) -> float:
    if test.classes:
        return float(np.mean(answers == test.truth))
    outcome = Outcome(np.empty((0, len(test)), np.int64), answers[None, :, None])
    return float(SCORERS["r2"].score(test.truth[:, None], outcome, np.ones(len(test)))[0])


def _window(rows: Rows, query: FloatArray | None, limits: Limits = None) -> Window:
    if limits is None:
        return rows.window() if query is None else rows.window(query)
    edges = np.ravel(limits).astype(np.float64)
    if len(edges) != 4 or not (np.isfinite(edges).all() and (edges[::2] < edges[1::2]).all()):
        raise InputError(f"limits must be (left, right, bottom, top), not {limits!r}.")
    return Window(*edges.tolist())


def _finish(
    picture: Map, ax: Axes, title: str, more: Entries | None = None, true_shapes: bool = False
) -> Axes:
    picture.dots(ax)
    picture.frame(ax, true_shapes=true_shapes and not picture.rows.has_categories)
    picture.key(ax, more)
    entitle(ax, title, picture.notes)
    return ax
