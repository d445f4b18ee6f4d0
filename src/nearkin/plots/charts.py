"""Charts of counts and rankings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from nearkin.arrays import Array
from nearkin.auto import rank_columns
from nearkin.auto.target import number_classes
from nearkin.errors import InputError
from nearkin.plots import palette
from nearkin.plots.canvas import entitle, name_axis, name_ticks, panel
from nearkin.plots.palette import BLUE, INK, MUTED
from nearkin.plots.rows import as_target, class_names, joined
from nearkin.plots.text import short
from nearkin.tables.wording import counted

_MOST_BARS = 30
_MOST_NUMBERED = 25  # classes in a confusion matrix whose cells have room for their counts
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
    name_axis(ax.yaxis, cells.name)
    kinds = "1 class" if len(labels) == 1 else f"{len(labels):,} classes"
    entitle(ax, f"{counted(len(codes), 'row')} in {kinds}", notes)
    return ax


def feature_ranking(X: Any, y: Any, *, task: str | None = None, ax: Axes | None = None) -> Axes:
    """Each column's mutual information with the target, as `nearkin.rank_columns` finds it."""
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

    side = min(3.4 + 0.3 * size, 14)
    ax = panel(ax, side + 0.5, side)
    ax.imshow(cells, cmap=LinearSegmentedColormap.from_list("", ["#f5f7fa", BLUE]), vmin=0)
    for (line, place), cell in np.ndenumerate(cells if size <= _MOST_NUMBERED else cells[:0]):
        colour = "white" if cell > 0.75 * cells.max() else INK if cell else "#b4bac2"
        text = f"{cell:.0%}" if normalize else f"{cell:,}"
        ax.text(place, line, text, ha="center", va="center", size=10 - size // 8, color=colour)
    names = class_names(labels)
    for axis, name in (ax.xaxis, "predicted"), (ax.yaxis, "true"):
        name_ticks(axis, names)
        name_axis(axis, f"{name} {truth.name or 'class'}")
    if max(map(len, names)) * size > 40:
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    right = np.trace(counts)
    entitle(ax, f"Accuracy {right / len(truth):.1%}", [f"{right:,} of {len(truth):,} rows right"])
    return ax


def _bars(
    ax: Axes | None, names: Sequence[str], sizes: Array, texts: Sequence[str], colours: Any
) -> Axes:
    """Bars from the top down, each with its figure at its end in place of an axis."""
    ax = panel(ax, 6.4, 1 + 0.36 * len(names))
    bars = ax.barh(range(len(names)), sizes, height=0.68, color=colours)
    ax.bar_label(bars, texts, padding=5, size=9, color=MUTED)
    name_ticks(ax.yaxis, names, 40)
    ax.set(xticks=[], xlim=(0, 1.25 * sizes.max() or 1), ylim=(len(names) - 0.4, -0.6))
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(length=0)
    return ax
