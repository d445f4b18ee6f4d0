"""The look that all figures share, and saving them."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import cast

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from nearkin.errors import InputError
from nearkin.plots.palette import FAINT, INK, MUTED
from nearkin.plots.text import literal, short
from nearkin.tables.atomic import atomic_write
from nearkin.tables.encoding import Column

_FORMATS = ("png", "svg", "pdf")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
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


def name_axis(axis: Axis, name: str) -> None:
    axis.set_label_text(short(name, 60), color=INK, **literal(name))


def name_ticks(axis: Axis, names: Sequence[str], most: int = 28) -> None:
    """A name at each of 0, 1, 2 and so on."""
    names = [short(name, most) for name in names]
    axis.set_ticks(range(len(names)), names, color=INK, **literal(*names))


def mark_units(axis: Axis, column: Column) -> None:
    """Ticks in the column's own units. Call it once the axis has its limits."""
    if column.kind == "category":
        name_ticks(axis, column.levels)
    elif column.kind == "date":
        low, high = (_EPOCH + timedelta(seconds=end) for end in axis.get_view_interval())
        days = AutoDateLocator(UTC, minticks=2, maxticks=5).tick_values(low, high)
        moments = [moment for moment in num2date(days, UTC) if low <= moment <= high]
        form = "%Y-%m-%d\n%H:%M:%S" if any(at.time() != time() for at in moments) else "%Y-%m-%d"
        axis.set_ticks([at.timestamp() for at in moments], [f"{at:{form}}" for at in moments])


def add_legend(home: Axes | Figure, entries: Entries, title: str = "") -> None:
    """A legend beside the picture, or on it if no layout engine would make room."""
    if not entries:
        return
    handles, names = zip(*entries, strict=True)
    style = {"title": short(title, 28), "alignment": "left", "fontsize": 9, "title_fontsize": 9}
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
        with atomic_write(path) as file:
            figure.savefig(file, format=extension, dpi=150, bbox_inches="tight")
    finally:
        plt.close(figure)
