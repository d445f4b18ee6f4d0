"""Scores against k."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, PercentFormatter

from nearkin.arrays import FloatArray
from nearkin.auto.target import as_target
from nearkin.auto.tuning import Grid, Tuning, compare_settings
from nearkin.errors import InputError
from nearkin.plots import palette
from nearkin.plots.axes import name_axis
from nearkin.plots.canvas import Entries, add_legend, entitle, panel
from nearkin.plots.layers import mark
from nearkin.plots.palette import BLUE, FAINT, GOLD, INK, MUTED, ORANGE
from nearkin.plots.reading import as_list
from nearkin.plots.text import k_name, p_name, short
from nearkin.selection.scores import default_scoring
from nearkin.tables.encoding import as_frame, type_text
from nearkin.voting.rules import check_neighbour_count

_MOST_CURVES = 8
_DASHED = (0, (4, 2))


class Point(NamedTuple):
    """One setting's score in each fold. A k of 0 stands for all rows."""

    k: int
    others: Mapping[str, str]
    """How each of the other parameters reads in a legend."""
    test: FloatArray
    train: FloatArray | None


def k_curve(
    X: Any,
    y: Any = None,
    *,
    n_neighbors: Iterable[int] = range(1, 21),
    p: Iterable[float] | float = 2,
    weights: Iterable[str] | str = "uniform",
    scale: Iterable[str | None] | str | None = None,
    cv: int | str = 5,
    scoring: str | None = None,
    per_fold: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Train and test scores against k, as the folds' mean and spread, or `per_fold`.

    `k_curve(search)` draws a fitted `KNeighborsSearchCV` or `GridSearchCV`. `k_curve(X, y)` first
    scores the given settings on all columns, as `nearkin tune` does; `cv` is a number of
    stratified folds or "loo". There is a curve for each combination of the settings besides k.
    """
    if y is None:
        return draw_curves(*_from_search(X), per_fold, ax)
    if not isinstance(cv, Integral) and cv != "loo":
        raise InputError('cv must be a number or "loo". For a splitter, draw a KNeighborsSearchCV.')
    table = type_text(as_frame(X))
    ks = [check_neighbour_count(k) or 0 for k in as_list(n_neighbors)]
    tuning = compare_settings(
        table,
        as_target(y, table.height),
        Grid(ks, as_list(p), as_list(scale), as_list(weights)),
        folds=None if cv == "loo" else int(cv),
        scoring=scoring,
    )
    return draw_tuning(tuning, per_fold, ax)


def draw_tuning(tuning: Tuning, per_fold: bool = False, ax: Axes | None = None) -> Axes:
    points = [
        Point(k, {"p": p_name(p), "scale": f"{scale or 'no'} scale", "weights": weights}, *scores)
        for k, p, scale, weights, *scores in tuning.trials
    ]
    return draw_curves(points, tuning.metric, per_fold, ax)


def draw_curves(points: Sequence[Point], metric: str, per_fold: bool, ax: Axes | None) -> Axes:
    best = max(points, key=_merit)
    curves, notes = _into_curves(points), []
    winner = next(name for name, curve in curves.items() if any(at is best for at in curve))
    if len(curves) > _MOST_CURVES:
        notes.append(f"The best {_MOST_CURVES} of {len(curves):,} settings")
        leading = sorted(curves, key=lambda name: -max(map(_merit, curves[name])))[:_MOST_CURVES]
        curves = {name: curve for name, curve in curves.items() if name in leading}

    ax, entries = panel(ax, 7.8, 4.4), Entries()
    is_alone = len(curves) == 1
    for (name, curve), colour in zip(
        curves.items(), palette.class_colours(len(curves)), strict=True
    ):
        curve.sort(key=lambda point: point.k)
        ks, alpha = np.array([point.k for point in curve]), 0.15 * (name == winner)
        test = np.array([point.test for point in curve])
        _draw(ax, ks, test, per_fold, alpha, color=colour, lw=2, label=f"{name} test".strip())
        if best.train is not None:
            style = {
                "color": ORANGE if is_alone else colour,
                "ls": _DASHED,
                "lw": 1.3 if is_alone else 0.8,
            }
            train = np.array([point.train for point in curve])
            _draw(ax, ks, train, per_fold, alpha * is_alone, label=f"{name} train".strip(), **style)
        entries += [(Line2D([], [], color=colour, lw=3), name)] * (not is_alone)
    entries.append((Line2D([], [], color=BLUE if is_alone else MUTED, lw=2), "test"))
    if best.train is not None:
        entries.append((Line2D([], [], color=ORANGE if is_alone else MUTED, ls=_DASHED), "train"))
    ax.scatter(best.k, best.test.mean(), s=220, marker="*", c=GOLD, edgecolors=INK, zorder=5)
    add_legend(ax, [*entries, (mark("*", GOLD, INK, 12), "best")])

    is_share = metric.endswith("accuracy")
    _mark_ks(ax, [point.k for point in points])
    if is_share:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    name = "R²" if metric == "r2" else metric.replace("_", " ")
    name_axis(ax.xaxis, "k")
    name_axis(ax.yaxis, name)
    if (folds := len(best.test)) > 1:
        spread = "each a thin line" if per_fold else "shaded to one standard deviation"
        spread += "" if is_alone or per_fold else " for the best"
        notes.insert(0, f"Mean of {folds} folds, {spread}")
    score = f"{best.test.mean():{'.1%' if is_share else '.4g'}}"
    entitle(ax, f"Best: {name} {score} at {k_name(best.k)}, {winner}".removesuffix(", "), notes)
    return ax


def _draw(
    ax: Axes, ks: FloatArray, scores: FloatArray, per_fold: bool, shade: float, **style: Any
) -> None:
    """A line through the mean scores. The vote of all rows is not on it, but beside it."""
    mean, spread, line, colour = scores.mean(axis=1), scores.std(axis=1), ks > 0, style["color"]
    marker = "o" if len(ks) <= 30 and "ls" not in style else ""
    ax.plot(ks[line], mean[line], marker=marker, ms=3.5, **style)
    face = "white" if "ls" in style else colour
    ax.plot(ks[~line], mean[~line], "D", ms=5.5, color=colour, mfc=face)
    if per_fold:
        ax.plot(ks[line], scores[line], color=colour, lw=0.7, alpha=0.45, ls=style.get("ls", "-"))
        ax.plot(ks[~line], scores[~line], "_", color=colour, alpha=0.6)
    elif shade:
        low, high = mean - spread, mean + spread
        ax.fill_between(ks[line], low[line], high[line], color=colour, alpha=shade, lw=0)
        ax.vlines(ks[~line], low[~line], high[~line], color=colour, alpha=shade, lw=8)


def _mark_ks(ax: Axes, ks: list[int]) -> None:
    """Whole numbers. Over a wide range they are spaced by ratio, as small k differ the most."""
    if max(ks) > 100 * min(ks) > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.minorticks_off()
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    zero = "0 (all)" * (0 in ks)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda k, _: f"{k:g}" if k else zero))


def _merit(point: Point) -> float:
    return round(float(np.nan_to_num(point.test.mean(), nan=-np.inf)), 12)


def _into_curves(points: Sequence[Point]) -> dict[str, list[Point]]:
    """Points by the settings in which they differ. All rows vote by a weighting of their own."""
    keys = dict.fromkeys(key for point in points for key in point.others)
    nearest = [point for point in points if point.k] or points
    varied = [
        key
        for key in keys
        if len({at.others.get(key) for at in (nearest if key == "weights" else points)}) > 1
    ]
    weightings = dict.fromkeys(point.others.get("weights", "") for point in nearest)
    curves: dict[str, list[Point]] = {}
    for point in points:
        for weights in [point.others.get("weights", "")] if point.k else weightings:
            others = {**point.others, "weights": weights}
            name = ", ".join(filter(None, map(others.get, varied)))
            curves.setdefault(name, []).append(point)
    return curves


def _from_search(search: Any) -> tuple[list[Point], str]:
    """The candidates of a fitted search, and the name of its score."""
    if not hasattr(search, "cv_results_"):
        raise InputError("Give X and y, or a KNeighborsSearchCV that has been fitted.")
    results, metric, column = search.cv_results_, search.scoring, "score"
    if "mean_test_score" not in results:
        names = [key[len("mean_test_") :] for key in results if key.startswith("mean_test_")]
        metric = column = search.refit if search.refit in names else names[0]
    if metric is None:
        metric = default_scoring(search.__sklearn_tags__().estimator_type == "classifier")

    def scores(side: str, slot: int) -> FloatArray:
        folds = [f"split{fold}_{side}_{column}" for fold in range(search.n_splits_)]
        keys = folds if folds[0] in results else [f"mean_{side}_{column}"]
        return np.array([results[key][slot] for key in keys])

    points = []
    for slot, candidate in enumerate(results["params"]):
        params = {name.rpartition("__")[2]: value for name, value in candidate.items()}
        if "n_neighbors" not in params:
            raise InputError("This search does not vary k. Add n_neighbors to its param_grid.")
        k = check_neighbour_count(params.pop("n_neighbors")) or 0
        others = {name: short(f"{name} = {value}") for name, value in params.items()}
        train = scores("train", slot) if f"mean_train_{column}" in results else None
        points.append(Point(k, others, scores("test", slot), train))
    return points, metric if isinstance(metric, str) else "score"
