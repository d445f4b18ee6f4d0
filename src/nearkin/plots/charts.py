"""Charts of counts and rankings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from nearkin.arrays import Array
from nearkin.auto import rank_columns
from nearkin.auto.target import as_target, number_classes
from nearkin.errors import InputError
from nearkin.plots import palette
from nearkin.plots.axes import name_axis, name_ticks
from nearkin.plots.canvas import entitle, figure_of, panel
from nearkin.plots.palette import BLUE, INK, MUTED
from nearkin.plots.reading import joined
from nearkin.plots.rows import class_names
from nearkin.plots.text import short
from nearkin.tables.wording import counted

_MOST_BARS = 30
_MOST_NUMBERED = 30  # classes in a confusion matrix whose cells have room for their counts
_MOST_CONFUSED = 100
_SHARES = {"true": 1, "pred": 0, "all": None}


def classes(y: Any, *, ax: Axes | None = None) -> Axes:
    """How many rows each class has, in the colours that the other plots give it."""
    cells = as_target(y)
    labels, codes = number_classes(cells.drop_nulls())
    if not len(labels):
        raise InputError("y has only gaps. Give the class of at least one row.")
    counts = np.bincount(codes)
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS])
    ax = _bars(
        ax,
        class_names(labels[shown]),
        counts[shown],
        [f"{count:,}  ({count / len(codes):.1%})" for count in counts[shown]],
        palette.class_colours(len(labels))[shown],
    )
    notes = [f"The {len(shown)} largest are shown"] * (len(shown) < len(labels))
    if gaps := cells.null_count():
        notes.append(f"{counted(gaps, 'row')} without a class left out")
    kinds = "1 class" if len(labels) == 1 else f"{len(labels):,} classes"
    of_target = f" of {short(cells.name)}" * bool(cells.name)
    entitle(ax, f"{counted(len(codes), 'row')} in {kinds}{of_target}", notes)
    return ax


def feature_ranking(X: Any, y: Any, *, task: str | None = None, ax: Axes | None = None) -> Axes:
    """Each column's mutual information with the target, as `nearkin.rank_columns` finds it."""
    if len(as_target(y).drop_nulls()) < 3:
        raise InputError("Ranking the columns takes at least 3 rows with a target. Add rows.")
    ranking = rank_columns(X, y, task)
    if not ranking:
        raise InputError("Every column is constant, an identifier or free text. Give others.")
    names, information = list(ranking)[:_MOST_BARS], list(ranking.values())[:_MOST_BARS]
    ax = _bars(ax, names, np.array(information), [f"{nats:.3f}" for nats in information], BLUE)
    notes = [f"The first {len(names)} of {len(ranking):,} columns"] * (len(names) < len(ranking))
    entitle(
        ax, f"Mutual information with {short(as_target(y).name or 'the target')}, in nats", notes
    )
    return ax


def confusion(
    y_true: Any, y_pred: Any, *, normalize: str | None = None, ax: Axes | None = None
) -> Axes:
    """How many rows of each class, down, got each prediction, across.

    `normalize` shows shares instead: of each "true" class, of each "pred"iction, or of "all" rows.
    """
    if normalize is not None and normalize not in _SHARES:
        raise InputError(f'normalize must be "true", "pred", "all" or None, not {normalize!r}.')
    truth, predicted = as_target(y_true), as_target(y_pred)
    if len(truth) != len(predicted) or truth.null_count() or predicted.null_count():
        raise InputError("Give one true class and one prediction for each row, without gaps.")
    labels, codes = number_classes(joined(truth, predicted))
    if (size := len(labels)) > _MOST_CONFUSED:
        raise InputError(
            f"A confusion matrix holds at most {_MOST_CONFUSED} classes, and there are {size:,}. "
            "Give classes, not the numbers of a regression."
        )
    pairs = codes[: len(truth)] * size + codes[len(truth) :]
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    cells: Array = counts
    if normalize:
        cells = counts / counts.sum(axis=_SHARES[normalize], keepdims=True).clip(min=1)

    names = class_names(labels)
    side, margin = min(3.2 + 0.24 * size, 16), 0.055 * min(max(map(len, names)), 28)
    ax = panel(ax, side + margin + 0.3, side + margin * (margin > 0.6))
    # Mistakes are far fewer than right answers, and on a linear scale would all look white.
    shades = LinearSegmentedColormap.from_list("", ["#f5f7fa", BLUE])
    image = ax.imshow(cells, cmap=shades, norm=PowerNorm(0.5, vmin=0))
    if size <= _MOST_NUMBERED:
        _number_cells(ax, cells, "{:.0%}" if normalize else "{:,}")
    else:
        figure_of(ax).colorbar(image, ax=ax, shrink=0.4).outline.set_visible(False)
    for axis, name in (ax.xaxis, "predicted"), (ax.yaxis, "true"):
        name_ticks(axis, names, room=int(10 * side))
        name_axis(axis, f"{name} {truth.name or 'class'}", int(9 * side))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    right = np.trace(counts)
    entitle(ax, f"Accuracy {right / len(truth):.1%}", [f"{right:,} of {len(truth):,} rows right"])
    return ax


def _number_cells(ax: Axes, cells: Array, form: str) -> None:
    """Write each cell's figure in it. In a large matrix, zeros would only hide the rest."""
    for (line, place), cell in np.ndenumerate(cells):
        if cell or len(cells) <= 10:
            colour = "white" if cell > 0.5 * cells.max() else INK if cell else "#b4bac2"
            text = ax.text(place, line, form.format(cell), ha="center", va="center", color=colour)
            text.set(fontsize=10 - len(cells) / 9, in_layout=False)


def _bars(
    ax: Axes | None, names: Sequence[str], sizes: Array, texts: Sequence[str], colours: Any
) -> Axes:
    """Bars from the top down, each with its figure at its end in place of an axis."""
    ax = panel(ax, 6.4, 1 + 0.3 * len(names))
    bars = ax.barh(range(len(names)), sizes, height=0.68, color=colours)
    ax.bar_label(bars, texts, padding=5, size=9, color=MUTED)
    name_ticks(ax.yaxis, names, 40)
    ax.set(xticks=[], xlim=(0, 1.25 * sizes.max() or 1), ylim=(len(names) - 0.4, -0.6))
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(length=0)
    return ax
