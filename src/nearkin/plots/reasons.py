"""One prediction, drawn as the training rows behind it."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.arrays import FloatArray
from nearkin.errors import InputError
from nearkin.model.explanation import Explanation, Neighbors, labels_of
from nearkin.plots import palette
from nearkin.plots.axes import name_ticks
from nearkin.plots.canvas import panel
from nearkin.plots.palette import BLUE, GOLD, INK, MUTED
from nearkin.plots.text import literal, number, short
from nearkin.tables.wording import counted

_MOST_NEIGHBOURS = 12
_MOST_COLUMNS = 6


def explanation(model: Any, X: Any = None) -> Figure:
    """The neighbours behind one prediction: their cells, what sets them apart, and their weights.

    Give a fitted or loaded table model and one row `X`, or one result of `model.explain`.
    """
    why = _one_explanation(model, X)
    names = list(why.column_shares)[:_MOST_COLUMNS]
    shown = [(why.neighbors, at) for at in range(min(len(why.neighbors), _MOST_NEIGHBOURS))]
    # The query is line 0. A blank line sets the rival apart.
    lines = dict(enumerate(shown, 1))
    if why.rival is not None:
        lines[len(lines) + 2] = why.rival, 0

    width, height = 1.3 * len(names), max(lines) + 1
    figure = plt.figure(figsize=(width + 4.8, 1.5 + 0.3 * height), layout="constrained")
    cells, bars = figure.subplots(1, 2, sharey=True, width_ratios=[width, 3.2])
    _draw_cells(panel(cells), why, names, lines)
    _draw_weights(panel(bars), why, lines)
    for ax in cells, bars:
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0, labeltop=True, labelbottom=False)

    notes = ["A cell is darker the more of that row's distance it causes"]
    if len(rest := why.neighbors.weights[_MOST_NEIGHBOURS:]):
        notes.append(
            f"Not shown: {counted(len(rest), 'neighbour')}, {rest.sum():.0%} of the weight"
        )
    if why.unfamiliar:
        notes.append("This row is unlike any in training, so the prediction is a guess")
    title = _verdict(why)
    figure.suptitle(title, x=0.01, ha="left", size=12, color=INK, **literal(title))
    figure.supxlabel(". ".join(notes) + ".", x=0.01, ha="left", size=9, color=MUTED, wrap=True)
    return figure


def _draw_cells(
    ax: Axes, why: Explanation, names: list[str], lines: dict[int, tuple[Neighbors, int]]
) -> None:
    places = [why.query.columns.index(name) for name in names]
    shares: FloatArray = np.zeros((max(lines) + 1, len(names)))
    rows, titles = {0: why.query[names].row(0)}, ["query", *[""] * max(lines)]
    for line, (some, at) in lines.items():
        shares[line], rows[line] = some.column_shares[at, places], some.values[names].row(at)
        titles[line] = f"row {some.rows[at]}" if some.ids is None else str(some.ids[at])
    ax.pcolormesh(
        np.arange(len(names) + 1) - 0.5,
        np.arange(len(shares) + 1) - 0.5,
        shares,
        cmap="Greys",
        vmin=0,
        vmax=2.2,
        edgecolors="white",
    )
    ax.axhspan(-0.46, 0.46, color=GOLD, alpha=0.35, linewidth=0)
    for line, row in rows.items():
        for place, cell in enumerate(row):
            text = _text(cell, 15)
            ax.text(place, line, text, ha="center", va="center", size=9, **literal(text))
    if why.rival is not None:
        ax.text(-0.5, max(lines) - 0.6, "Nearest of another class", size=9, color=MUTED)
    headings = [f"{short(name, 16)}\n{why.column_shares[name]:.0%} of distance" for name in names]
    ax.set_xticks(range(len(names)), headings, **literal(*headings))
    name_ticks(ax.yaxis, titles)
    ax.set_ylim(len(shares) - 0.5, -0.5)


def _draw_weights(ax: Axes, why: Explanation, lines: dict[int, tuple[Neighbors, int]]) -> None:
    labels = [labels_of(some.labels[[at]])[0] for some, at in lines.values()]
    weights = np.array([some.weights[at] for some, at in lines.values()])
    colours: Any = BLUE
    if classes := list(why.probabilities or ()):
        colours = palette.class_colours(len(classes))[[*map(classes.index, labels)]]
    ax.barh(list(lines), weights, height=0.68, color=colours)
    reach = abs(weights).max()
    for line, weight, label in zip(lines, weights, labels, strict=True):
        text = f"{weight:.1%}   {_text(label, 20)}"
        ax.text(max(weight, 0) + reach / 25, line, text, va="center", size=9, **literal(text))
    ax.set_xlim(min(0, weights.min()), 2.3 * reach)
    heading = f"weight and {short(why.target, 24)}"
    ax.set_xticks([0], [heading], ha="left", **literal(heading))


def _verdict(why: Explanation) -> str:
    answer = f"{short(why.target)}: {_text(why.prediction, 40)}"
    if why.probabilities:
        return f"{answer}, with {why.probabilities[why.prediction]:.0%} of the vote"
    if why.interval and np.isfinite(why.interval).all():
        return f"{answer}, 90% interval {number(why.interval[0])} to {number(why.interval[1])}"
    return answer


def _text(cell: object, most: int) -> str:
    return (
        "(gap)" if cell is None else number(cell) if isinstance(cell, float) else short(cell, most)
    )


def _one_explanation(model: Any, X: Any) -> Explanation:
    found = model.explain(X) if hasattr(model, "explain") and X is not None else model
    if isinstance(found, list) and len(found) == 1:
        (found,) = found
    if not isinstance(found, Explanation):
        raise InputError(
            "Give a fitted AutoKNNClassifier or AutoKNNRegressor and a table of one row, "
            "or one result of its explain method."
        )
    return found
