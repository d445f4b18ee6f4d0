"""The look that all figures share, and saving them."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from nearkin.errors import InputError
from nearkin.plots.palette import FAINT, INK, MUTED
from nearkin.plots.text import literal, short
from nearkin.tables.atomic import atomic_write

_FORMATS = ("png", "svg", "pdf")
LEGEND_LINES, LEGEND_LETTERS = 20, 28
Entries = list[tuple[Artist, str]]


def panel(ax: Axes | None, width: float = 7.4, height: float = 5.0) -> Axes:
    """The given axes, or those of a new figure, with their frame toned down."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelcolor=MUTED, labelsize=9)
    return ax


def entitle(ax: Axes, title: str, notes: Sequence[str] = ()) -> None:
    """A title, with a small line below it for each note."""
    pad = 8 + 11.5 * len(notes)
    ax.set_title(title, x=0, ha="left", pad=pad, size=12, color=INK, **literal(title))
    if notes:
        lines = "\n".join(notes)
        ax.annotate(
            lines,
            (0, 1),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            va="bottom",
            size=9,
            color=MUTED,
            **literal(lines),
        )


def add_legend(home: Axes | Figure, entries: Entries, title: str = "") -> None:
    """A legend beside the picture, or on it if no layout engine would make room."""
    if not entries:
        return
    handles, names = zip(*entries, strict=True)
    style = {
        "title": short(title, LEGEND_LETTERS),
        "ncols": 1 + (len(entries) > LEGEND_LINES),
        "alignment": "left",
        "fontsize": 9,
        "title_fontsize": 9,
        "columnspacing": 0.6,
    }
    legend: Legend
    if isinstance(home, Figure):
        legend = home.legend(handles, names, loc="outside right center", frameon=False, **style)
    elif figure_of(home).get_layout_engine():
        legend = home.legend(
            handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, **style
        )
    else:
        legend = home.legend(handles, names, loc="upper left", edgecolor=FAINT, **style)
    for text in *legend.get_texts(), legend.get_title():
        text.set(color=INK, **literal(text.get_text()))


def figure_of(drawn: Axes | Figure) -> Figure:
    return cast(Figure, drawn.get_figure(root=True))


def file_format(path: str | os.PathLike[str]) -> str:
    """The kind of picture that a file's name asks for."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        raise InputError(f"Cannot draw into {path}. End the name in .png, .svg or .pdf.")
    return extension


def save(drawn: Axes | Figure, path: str | os.PathLike[str]) -> None:
    """Write what a plot returned as PNG, SVG or PDF, whole or not at all, and close its figure."""
    figure, extension = figure_of(drawn), file_format(path)
    try:
        with atomic_write(path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # `literal` has said what to do.
            figure.savefig(file, format=extension, dpi=150, bbox_inches="tight")
    finally:
        plt.close(figure)
