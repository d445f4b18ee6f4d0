"""Decision regions for many settings, side by side."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.arrays import Array
from nearkin.errors import InputError
from nearkin.plots.canvas import panel
from nearkin.plots.geometry import Window
from nearkin.plots.layers import Map
from nearkin.plots.maps import image_side
from nearkin.plots.palette import INK, MUTED
from nearkin.plots.plane import Plane
from nearkin.plots.reading import Features, as_list, read_rows
from nearkin.plots.rows import Rows
from nearkin.plots.text import extras, k_name, literal, p_name, score_name
from nearkin.search import TIE_TOLERANCE
from nearkin.voting import Rule, make_rule
from nearkin.voting.rules import Weights

_MOST_PANELS = 144
_RESOLUTION = 300
_ROOM = 28  # letters along a panel


def decision_grid(
    X: Any,
    y: Any,
    *,
    n_neighbors: Iterable[int] | int = (0, 1, 5, 15),
    p: Iterable[float] | float = (0.5, 1, 2, np.inf),
    weights: Weights = "uniform",
    ties: str = "share",
    tie_break: str = "nearest",
    scale: str | None = None,
    X_test: Any = None,
    y_test: Any = None,
    features: Features = None,
    grid_resolution: int | None = None,
    random_state: int | None = 0,
) -> Figure:
    """A panel for each p, down, and each k, across, with the best test score marked.

    Without `X_test`, a third of each class is held out, as `random_state` shuffles it. A numeric
    target gives surfaces or curves, and R². The other parameters mean what they do for
    `decision_regions`, except that `grid_resolution` is 300 by default.
    """
    rows = read_rows(X, y, X_test, y_test, features=features)
    if X_test is None:
        rows = rows.holding_out_a_third(random_state)
    rules = [make_rule(k, weights, ties=ties, tie_break=tie_break) for k in as_list(n_neighbors)]
    return draw_grid(rows, rules, as_list(p), scale, grid_resolution)


def draw_grid(
    rows: Rows, rules: list[Rule], ps: list[float], scale: str | None, resolution: int | None = None
) -> Figure:
    if not 0 < len(rules) * len(ps) <= _MOST_PANELS:
        raise InputError(
            f"{len(rules)} values of k by {len(ps)} of p make {len(rules) * len(ps):,} panels. "
            f"Ask for 1 to {_MOST_PANELS}."
        )
    rows = rows.for_predictions()
    if not rows.is_test.any():
        raise InputError("No test row has a target and both columns. Give other test rows.")
    plane, picture = Plane(rows.train, scale), Map(rows, rows.window(), _ROOM)
    images = [_images(plane, picture.window, p, rules, resolution) for p in ps]
    scores = np.array([plane.scores(p, rules, rows.test) for p in ps])
    is_best = scores >= np.fmax.reduce(scores, axis=None) - TIE_TOLERANCE

    size = (
        max(6, 0.5 + picture.key_width + 2.5 * len(rules)),
        1 + 2.35 * len(ps) + (not rows.classes),
    )
    figure = plt.figure(figsize=size, layout="constrained")
    panels = figure.subplots(len(ps), len(rules), sharex=True, sharey=True, squeeze=False)
    picture.frame(panels[-1, 0])  # The others share its limits and ticks.
    for ax in panels[-1, 1:]:
        picture.mark_axis(ax.xaxis)
    for ax in panels[:-1, 0]:
        picture.mark_axis(ax.yaxis)
    for (line, place), ax in np.ndenumerate(panels):
        picture.regions(panel(ax), images[line][place])
        picture.dots(ax, 0.4)
        ax.tick_params(left=place == 0, bottom=line == len(ps) - 1)
        score = score_name(float(scores[line, place]), bool(rows.classes))
        title = f"{k_name(rules[place].k)}, {p_name(ps[line])}\ntest {score}"
        _entitle(ax, title, is_best[line, place])
    picture.key(figure)
    weights = next((rule.weights for rule in rules if rule.k), "uniform")
    sizes = f"{len(rows.train):,} training and {len(rows.test):,} test rows"
    notes = ", ".join([sizes, *extras(weights, scale)]), *picture.notes
    caption = ". ".join(notes) + "."
    if len(caption) > 12 * size[0]:
        caption = "\n".join(notes)
    figure.suptitle(caption, size=10, color=MUTED, **literal(caption))
    return figure


def _images(
    plane: Plane, window: Window, p: float, rules: list[Rule], resolution: int | None
) -> list[Array]:
    """An image for each rule. One search serves every k, and another the vote of all rows."""
    images: dict[int, Array] = {}
    for all_rows_vote in {rule.k is None for rule in rules}:
        chosen = {at: rule for at, rule in enumerate(rules) if (rule.k is None) == all_rows_vote}
        side = image_side(resolution, _RESOLUTION, all_rows_vote, plane.rows)
        found = plane.regions(*window.pixels(side, side), p, list(chosen.values()))
        images.update(zip(chosen, found, strict=True))
    return [images[at] for at in range(len(rules))]


def _entitle(ax: Axes, title: str, is_best: bool) -> None:
    # A fixed y spares Matplotlib a search for the title's place, which is slow.
    weight = "bold" if is_best else "normal"
    ax.set_title(f"{title} ★" if is_best else title, y=1, size=9.5, color=INK, weight=weight)
    ax.spines[:].set(visible=is_best, color=INK, linewidth=2)
